version: 1
gates:
  - name: test
    kind: test
    run: go test ./...
  - name: checkout
    run: go run . 42
