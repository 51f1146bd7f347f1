# .ci/run checks flow on Linux. This runs its tests on the other systems. Tests that need a tool which is not there skip.
name: Windows and macOS

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - name: Keep the line ends of test data
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Hook lines, shells, links and processes
        run: go test ./internal/host ./internal/git ./internal/disk ./hooks/internal/install ./evidence/internal/capture
      - name: Everything
        if: ${{ !cancelled() }}
        run: go test -timeout 45m ./...
