name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # Tests that need an agent host, a browser or an embedding model are skipped here. `.ci/release` runs those.
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      # The tests look for mdbrain's programs beside the interpreter, which on Windows holds only in a venv.
      - name: Make an environment
        run: |
          python -m venv .venv
          echo "$GITHUB_WORKSPACE/.venv/${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}" >> "$GITHUB_PATH"
      - run: python -m pip install -e ".[test]"
      - run: python -m pytest -n auto

  lint-and-install:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python -m pip install -e ".[lint,semantic]"
      - run: ruff check .
      - run: ruff format --check .
      - run: mypy
      - run: mypy --platform win32
      - run: lint-imports
      - run: .ci/check-installs wheel
