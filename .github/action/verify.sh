#!/usr/bin/env bash
# The Action's main step. Its one argument is the flow program; action.yml describes the INPUT_ variables.
set -euo pipefail
flow=$1

fail() {
  echo "::error title=flow::$1"
  exit 3
}

case "$INPUT_FAIL_ON" in
  unverified | rejected) ;;
  *) fail "fail-on must be unverified or rejected" ;;
esac

# Everything goes outside the work tree, which is what is being judged.
reports=$(mktemp -d "$RUNNER_TEMP/flow-reports.XXXXXX")
FLOW_HOME=$(mktemp -d "$RUNNER_TEMP/flow-home.XXXXXX")
export FLOW_HOME

# A new branch's first push gives a base of zeros, and a manual run gives none.
base=$INPUT_BASE
if [[ "$base" =~ ^0*$ ]]; then
  base=HEAD
elif ! git rev-parse --verify --quiet --end-of-options "$base^{commit}" >/dev/null; then
  depth=()
  if [ "$(git rev-parse --is-shallow-repository)" = true ]; then depth=(--depth=1); fi
  git fetch --quiet --no-tags ${depth[@]+"${depth[@]}"} --end-of-options origin "$base" ||
    fail "the base could not be fetched; check out with fetch-depth: 0"
  base=$(git rev-parse FETCH_HEAD)
fi
# Commits that reached the base after the branch left it are not this change's to answer for.
base=$(git merge-base --end-of-options "$base" HEAD || echo "$base")

args=(--base "$base" --json --annotations --junit "$reports/junit.xml" --claims -)
if [ -n "$INPUT_TASK" ]; then args+=(--task "$INPUT_TASK"); fi
claims=$INPUT_CLAIMS
unset INPUT_CLAIMS
status=0
"$flow" verify "${args[@]}" <<<"$claims" >"$reports/result.json" || status=$?
case $status in
  0) verdict=verified ;;
  1) verdict=rejected ;;
  2) verdict=unverified ;;
  *) fail "there is no verdict; the step's log says why" ;;
esac
printf 'verdict=%s\nreports=%s\n' "$verdict" "$reports" >>"$GITHUB_OUTPUT"

# A gate may have run flow too, so the latest run need not be this one.
id=$(sed -n 's/^  "id": "\(.*\)",$/\1/p' "$reports/result.json")
# A test's output must not be read as commands to the runner.
pause="flow-$id-$RANDOM$RANDOM"
echo "::stop-commands::$pause"
"$flow" show "$id" || true
echo "::$pause::"
"$flow" show "$id" --format markdown >>"$GITHUB_STEP_SUMMARY"
"$flow" bundle create "$id" -o "$reports/evidence.bundle"

if [ "$verdict" = unverified ] && [ "$INPUT_FAIL_ON" = rejected ]; then exit 0; fi
exit "$status"
