# The real Python SDKs that record through the proxy, and the package whose formats flow shares.
contract_packages="openai==3.76.1 anthropic==2.25.0 openai-agents==0.28.0 langgraph==1.3.6 langchain-openai==1.8.11 pytest-agentcontract==0.1.1"
if [ "$(cat "$FLOW_TOOLS/contracts-venv/installed" 2>/dev/null)" != "$contract_packages" ]; then
  python3 -m venv "$FLOW_TOOLS/contracts-venv"
  # shellcheck disable=SC2086 # The list is meant to be split.
  "$FLOW_TOOLS/contracts-venv/bin/pip" install --quiet $contract_packages
  echo "$contract_packages" >"$FLOW_TOOLS/contracts-venv/installed"
fi
export FLOW_TEST_SDK_PYTHON="$FLOW_TOOLS/contracts-venv/bin/python"
