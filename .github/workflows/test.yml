name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  whole:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/run

  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false # the samples are read byte for byte
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install from the lock file
        run: |
          python -m pip install uv
          uv pip install --system --only-binary :all: --require-hashes -r requirements.lock
          uv pip install --system --no-deps --editable .
      - name: Extract and search
        env:
          EXTRACTOR_WORKSPACE: ${{ runner.temp }}/a memory
          EXTRACTOR_SESSIONS: examples/sessions
          EXTRACTOR_SMALL_MODELS: "false"
        run: |
          extract --date 2026-04-14 --facts examples/facts.json
          extractor recall --scope all libheif | grep libheif
      - name: Add and remove a real task
        if: runner.os == 'Windows'
        env:
          ANTHROPIC_API_KEY: dummy-key
          EXTRACTOR_SESSIONS: examples/sessions
        run: |
          extractor init --yes --scheduler schtasks
          extractor doctor --format json > doctor.json || true
          grep "The nightly job is installed" doctor.json
          extractor init --yes --remove
      - name: The quick tests
        # Many tests need a pty, fork or a script as a program.
        run: pytest -q -n auto -m "not slow and not models" ${{ runner.os == 'Windows' && 'tests/core tests/verify' || '' }}
