name: google/uuid
tip: "2d3c2a9"
gate: go test -count=1 -vet=off ./...
sources: ["*.go", ":!*_test.go"]
tests: ["*_test.go"]
commits: 12
reference: go test -count=1 -vet=off -cover -coverpkg=./... -coverprofile="$COVERAGE" ./...
module: github.com/google/uuid/
