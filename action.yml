name: lsp-recorder
description: Review what a coding agent never saw, and keep its records through a merge
inputs:
  token:
    description: For the comment, and for git if the checkout kept no credentials
    default: ${{ github.token }}
  fail-on:
    description: Kinds of findings that fail the job, with commas between them
    default: ""
  wait-seconds:
    description: How long to wait for the notes of the newest commit
    default: "30"
  use-servers:
    description: Run the language servers that the base branch's .lsp-recorder.toml names
    default: "false"
  sarif-file:
    description: Where to write the review for code scanning
    default: ""
runs:
  using: composite
  steps:
    - id: own
      shell: bash
      run: |
        for python in python3 python3.14 python3.13 python3.12 python3.11; do
          if "$python" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "python-path=$(command -v "$python")" >>"$GITHUB_OUTPUT"
            break
          fi
        done
    - id: fetched
      if: steps.own.outputs.python-path == ''
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false # the job's own Python stays as it is
    - shell: bash
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/lsp-recorder"
        "$RUNNER_TEMP/lsp-recorder/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
      env:
        PYTHON: ${{ steps.own.outputs.python-path || steps.fetched.outputs.python-path }}
    - shell: bash
      run: '"$RUNNER_TEMP/lsp-recorder/bin/python" -P -m lsp_recorder.action'
      env:
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_WAIT_SECONDS: ${{ inputs.wait-seconds }}
        INPUT_USE_SERVERS: ${{ inputs.use-servers }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
