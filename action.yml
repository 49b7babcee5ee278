name: lsp-recorder
description: Review what a coding agent never saw, and keep its records through a merge
inputs:
  token:
    description: For the comment. It needs pull-requests write.
    default: ${{ github.token }}
  fail-on:
    description: Kinds of findings that fail the job, with commas between them
    default: ""
  wait-seconds:
    description: How long to wait for the notes of the newest commit
    default: "30"
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/lsp-recorder"
        "$RUNNER_TEMP/lsp-recorder/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - shell: bash
      run: '"$RUNNER_TEMP/lsp-recorder/bin/python" -P -m lsp_recorder.action'
      env:
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_WAIT_SECONDS: ${{ inputs.wait-seconds }}
