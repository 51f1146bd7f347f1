# yaml-language-server: $schema=docs/flow.schema.json
version: 1
gates:
  - name: types
    kind: types
    run: go vet ./...
  - name: lint
    kind: lint
    run: golangci-lint run ./...
  - name: test
    kind: test
    # CI has just run every package with the race detector, and names fewer here.
    run: go test ${FLOW_TEST_PACKAGES:-./...}
    timeout: 20m
protect:
  # Stored formats that every later release must open.
  - "**/testdata/format-*"
