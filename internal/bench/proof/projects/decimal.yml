name: shopspring/decimal
tip: 9620fb7
sources: ["*.go", ":!*_test.go"]
tests: ["*_test.go"]
cost:
  Go: go test -count=1 ./...
