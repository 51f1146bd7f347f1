version: 1
examine: off
proof:
  coverage: ask
gates:
  - name: test
    kind: test
    run: go test ./...
  - name: checkout
    run: go run . 42
