version: 2
project_name: flow
builds:
  - main: ./cmd/flow
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/flow/flow/internal/version.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md, docs]
checksum:
  name_template: checksums.txt
changelog:
  use: git
release:
  github:
    owner: flow
    name: flow
