name: Record Metal

on:
  workflow_dispatch:
    inputs:
      runner:
        description: The label of a Mac runner that has a Metal device (macOS 15 or newer)
        default: macos-15
        required: true

permissions:
  contents: read

jobs:
  record:
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install Rust
        run: rustup toolchain install 1.95.0 --profile minimal
      - run: make record DEVICE=metal
        env:
          RUSTUP_TOOLCHAIN: 1.95.0
      - run: make book
      - name: Keep the records, to be unpacked into rust_snippets/recorded/candle and committed
        uses: actions/upload-artifact@v4
        with:
          name: metal-records
          path: rust_snippets/recorded/candle/**/*.metal.*
          if-no-files-found: error
