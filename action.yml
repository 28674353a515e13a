name: paircoder-rtl gate
description: Lint, simulate and synthesize every Verilog design in a repository, with no model and no key.

inputs:
  path:
    description: The folder to gate.
    default: .
  base:
    description: >-
      A git reference. Only the targets that differ from it are checked. The default is the base of a pull
      request, which needs `fetch-depth: 0` in the checkout. Give an empty string to check every target.
    default: ${{ github.event.pull_request.base.sha }}
  packages:
    description: Python packages that your tests import, as arguments for `pip install`.
    default: ""
  artifact-name:
    description: The name under which reports and failing waveforms are kept. It must be unique in a run.
    default: paircoder-gate
  upload-sarif:
    description: Set to true to send the findings to code scanning. The job needs the security-events permission.
    default: "false"

outputs:
  reports:
    description: The folder that holds junit.xml, gate.sarif, gate.html and the failing waveforms.
    value: ${{ runner.temp }}/${{ inputs.artifact-name }}

runs:
  using: composite
  steps:
    # The job's own Python is left alone. So each step below puts this one's library first in LD_LIBRARY_PATH: on many
    # runners it is found in no other way, and an earlier setup-python may have put another release's there.
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false

    - id: install
      name: Install paircoder-rtl
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PACKAGES: ${{ inputs.packages }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        read -r -d '' -a packages <<< "$PACKAGES" || true
        "$PYTHON" -m venv "$RUNNER_TEMP/paircoder-venv"
        "$RUNNER_TEMP/paircoder-venv/bin/pip" install --quiet "${GITHUB_ACTION_PATH}[fusesoc]" "${packages[@]}"
        pins=$(sha256sum < "$GITHUB_ACTION_PATH/paircoder_rtl/toolchain/catalog.py")
        echo "pins=${pins:0:16}" >> "$GITHUB_OUTPUT"

    - id: tools
      name: Restore Icarus, Verilator and Yosys
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/paircoder-programs
        key: paircoder-programs-${{ runner.os }}-${{ runner.arch }}-${{ steps.install.outputs.pins }}

    - name: Install them if they were not cached
      if: steps.tools.outputs.cache-hit != 'true'
      shell: bash
      env:
        PAIRCODER_PROGRAMS: ${{ runner.temp }}/paircoder-programs
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$RUNNER_TEMP/paircoder-venv/bin/paircoder-rtl" doctor --install

    # Saved before the gate runs, so that a failing design does not cost the next run its tools.
    - if: steps.tools.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/paircoder-programs
        key: ${{ steps.tools.outputs.cache-primary-key }}

    - name: Restore earlier verdicts
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/paircoder-cache
        key: paircoder-verdicts-${{ runner.os }}-${{ inputs.artifact-name }}-${{ github.sha }}
        restore-keys: paircoder-verdicts-${{ runner.os }}-${{ inputs.artifact-name }}-

    - id: gate
      name: Gate
      shell: bash
      env:
        PAIRCODER_PROGRAMS: ${{ runner.temp }}/paircoder-programs
        PAIRCODER_CACHE: ${{ runner.temp }}/paircoder-cache
        FOLDER: ${{ inputs.path }}
        BASE: ${{ inputs.base }}
        REPORTS: ${{ runner.temp }}/${{ inputs.artifact-name }}
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        PATH="$PATH:$RUNNER_TEMP/paircoder-venv/bin" "$RUNNER_TEMP/paircoder-venv/bin/paircoder-rtl" gate \
          ${BASE:+"--base=$BASE"} --junit "$REPORTS/junit.xml" --sarif "$REPORTS/gate.sarif" \
          --html "$REPORTS/gate.html" --artifacts "$REPORTS/waveforms" -- "$FOLDER"

    - name: Keep the reports and failing waveforms
      if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ runner.temp }}/${{ inputs.artifact-name }}
        if-no-files-found: ignore

    - name: Send the findings to code scanning
      if: ${{ !cancelled() && inputs.upload-sarif == 'true' }}
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ runner.temp }}/${{ inputs.artifact-name }}/gate.sarif
        category: ${{ inputs.artifact-name }}
