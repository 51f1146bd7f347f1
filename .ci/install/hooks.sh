# The real agent CLIs that the hook tests drive against a scripted model, actionlint for the Action,
# and PowerShell for the lines that hosts run on Windows.
powershell_install=
if ! command -v pwsh >/dev/null && [ ! -x "$FLOW_TOOLS/powershell/powershell/pwsh" ]; then
  micromamba create --quiet --yes --prefix "$FLOW_TOOLS/powershell" --channel conda-forge powershell=7.6.6 &
  powershell_install=$!
fi
agent_packages="@anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 @github/copilot@1.0.102 opencode-ai@1.19.5"
if [ "$(cat "$FLOW_TOOLS/agents/installed" 2>/dev/null)" != "$agent_packages" ]; then
  mkdir -p "$FLOW_TOOLS/agents"
  # shellcheck disable=SC2086 # The list is meant to be split.
  npm install --prefix "$FLOW_TOOLS/agents" --no-audit --no-fund --save-exact $agent_packages
  echo "$agent_packages" >"$FLOW_TOOLS/agents/installed"
fi
if [ ! -x "$FLOW_TOOLS/actionlint/actionlint" ]; then
  GOBIN="$FLOW_TOOLS/actionlint" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7
fi
[ -z "$powershell_install" ] || wait "$powershell_install"
# The CLIs stay off the PATH, where `flow init` would take them for hosts in use.
export FLOW_TEST_AGENTS="$FLOW_TOOLS/agents/node_modules/.bin"
export PATH="$FLOW_TOOLS/actionlint:$PATH:$FLOW_TOOLS/powershell/powershell"
