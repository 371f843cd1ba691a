name: Build on macOS and Windows

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  book:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: macos-15
            build: make book
          - os: windows-latest
            build: python scripts/make_venv.py && .venv/Scripts/torch2rust build
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: ${{ matrix.build }}
        shell: bash
