version: "2"
run:
  tests: true
  timeout: 10m
linters:
  default: standard
  disable:
    # go vet is a gate of its own.
    - govet
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      # Closing what was only read, and printing to a terminal, have no error worth handling.
      - std-error-handling
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
