# An independent implementation of DSSE, which the bundle tests check flow's envelope with.
dsse_package="securesystemslib[crypto]==1.6.0"
if [ "$(cat "$FLOW_TOOLS/dsse/installed" 2>/dev/null)" != "$dsse_package" ]; then
  python3 -m venv "$FLOW_TOOLS/dsse"
  "$FLOW_TOOLS/dsse/bin/pip" install --quiet "$dsse_package"
  echo "$dsse_package" >"$FLOW_TOOLS/dsse/installed"
fi
export FLOW_TEST_DSSE_PYTHON="$FLOW_TOOLS/dsse/bin/python"
