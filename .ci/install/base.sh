# The linter, the release tools, Postgres, and the Python and Rust tools that the judge's tests run.
apt_install() {
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  DEBIAN_FRONTEND=noninteractive "${as_root[@]}" apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || apt_install postgresql

python_packages="pytest==9.2.0 ruff==0.17.8 mypy==2.5.0"
if [ "$(cat "$FLOW_TOOLS/python/installed" 2>/dev/null)" != "$python_packages" ]; then
  python3 -m venv "$FLOW_TOOLS/python"
  # shellcheck disable=SC2086 # The list is meant to be split.
  "$FLOW_TOOLS/python/bin/pip" install --quiet $python_packages
  echo "$python_packages" >"$FLOW_TOOLS/python/installed"
fi

cargo clippy --version >/dev/null 2>&1 || rustup component add clippy

if [ ! -x "$FLOW_TOOLS/release/bin/golangci-lint" ] || [ ! -x "$FLOW_TOOLS/release/bin/goreleaser" ]; then
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$FLOW_TOOLS/release" --channel conda-forge golangci-lint=2.12.2 goreleaser=2.11.2
  else
    # Building them takes several minutes.
    GOBIN="$FLOW_TOOLS/release/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
    GOBIN="$FLOW_TOOLS/release/bin" go install github.com/goreleaser/goreleaser/v2@v2.13.0
  fi
fi
if [ ! -x "$FLOW_TOOLS/apidiff/apidiff" ]; then
  GOBIN="$FLOW_TOOLS/apidiff" go install golang.org/x/exp/cmd/apidiff@v0.0.0-20261121134650-e1094eeca1b5
fi
export PATH="$FLOW_TOOLS/python/bin:$FLOW_TOOLS/release/bin:$FLOW_TOOLS/apidiff:$PATH"
