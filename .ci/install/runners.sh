# The JavaScript runners and the pytest plugins with which parts of a gate are tested.
runner_packages="jest@30.5.2 vitest@4.1.12 mocha@12.0.3 tsx@4.23.18 typescript@5.9.3 c8@10.1.3 eslint@9.39.5 globals@17.15.1"
if [ "$(cat "$FLOW_TOOLS/node/installed" 2>/dev/null)" != "$runner_packages" ]; then
  mkdir -p "$FLOW_TOOLS/node"
  # shellcheck disable=SC2086 # The list is meant to be split.
  npm install --prefix "$FLOW_TOOLS/node" --no-audit --no-fund --save-exact $runner_packages
  echo "$runner_packages" >"$FLOW_TOOLS/node/installed"
fi
export FLOW_TEST_NODE_MODULES="$FLOW_TOOLS/node/node_modules"

# The plugins have an environment of their own, since they slow every start of pytest.
plugin_packages="pytest==9.2.0 pytest-xdist==3.9.0 pytest-cov==7.1.0 coverage==7.18.1"
if [ "$(cat "$FLOW_TOOLS/pytest-plugins/installed" 2>/dev/null)" != "$plugin_packages" ]; then
  python3 -m venv "$FLOW_TOOLS/pytest-plugins"
  # shellcheck disable=SC2086 # The list is meant to be split.
  "$FLOW_TOOLS/pytest-plugins/bin/pip" install --quiet $plugin_packages
  echo "$plugin_packages" >"$FLOW_TOOLS/pytest-plugins/installed"
fi
export FLOW_TEST_PYTEST_PLUGINS="$FLOW_TOOLS/pytest-plugins"

# Changed lines are measured in another way from Python 3.12 on.
FLOW_TEST_NEW_PYTHON=$(command -v python3)
if ! python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then
  FLOW_TEST_NEW_PYTHON="$FLOW_TOOLS/new-python/bin/python"
  [ -x "$FLOW_TEST_NEW_PYTHON" ] || micromamba create --quiet --yes --prefix "$FLOW_TOOLS/new-python" --channel conda-forge python=3.12
fi
export FLOW_TEST_NEW_PYTHON

# Vitest 3 loads a reporter in another way.
if [ ! -x "$FLOW_TOOLS/node/older/node_modules/.bin/vitest" ]; then
  npm install --prefix "$FLOW_TOOLS/node/older" --no-audit --no-fund --save-exact vitest@3.2.7 vite@6.4.6
fi
