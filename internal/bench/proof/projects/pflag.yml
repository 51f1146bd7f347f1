name: spf13/pflag
tip: 5fdac2d
gate: go test -count=1 -vet=off ./...
sources: ["*.go", ":!*_test.go"]
tests: ["*_test.go"]
commits: 22
reference: go test -count=1 -vet=off -cover -coverpkg=./... -coverprofile="$COVERAGE" ./...
module: github.com/spf13/pflag/
mutants: 3
