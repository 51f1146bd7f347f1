// Package library shows how to use flow from Go. Each example runs under `go test`, with a
// scripted model, and needs no key.
package library
