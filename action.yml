name: flow verify
description: Judge a pull request by its base's checks, with annotations, a job summary, JUnit XML and an evidence bundle.

inputs:
  base:
    description: The revision from before the work. By default, the pull request's base or the commit before the push.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  task:
    description: A task file with acceptance checks.
    default: ""
  claims:
    description: The text whose claims are checked, such as the pull request's description.
    default: ""
  working-directory:
    description: Where the repository is checked out.
    default: .
  fail-on:
    description: "`unverified` fails the job unless the work is verified; `rejected` lets an unverified one through."
    default: unverified
  artifact-name:
    description: The name of the artifact with the bundle and the reports. Each job of a matrix needs its own.
    default: flow-evidence

outputs:
  verdict:
    description: verified, rejected or unverified
    value: ${{ steps.verify.outputs.verdict }}
  junit:
    description: The path of the JUnit XML file.
    value: ${{ steps.verify.outputs.reports }}/junit.xml
  bundle:
    description: The path of the evidence bundle.
    value: ${{ steps.verify.outputs.reports }}/evidence.bundle

runs:
  using: composite
  steps:
    # setup-go would replace the Go that the job has chosen for its own gates, so this one fetches what it needs by itself.
    - name: Build flow
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        GOTOOLCHAIN: auto
        GOWORK: "off"
        GOFLAGS: -buildvcs=false
        CGO_ENABLED: "0"
      run: go build -o "$RUNNER_TEMP/flow-bin/" ./cmd/flow

    - name: Verify
      id: verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_BASE: ${{ inputs.base }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_CLAIMS: ${{ inputs.claims }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/verify.sh" "$RUNNER_TEMP/flow-bin/flow"

    - name: Keep the evidence
      if: ${{ !cancelled() && steps.verify.outputs.verdict != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.verify.outputs.reports }}
