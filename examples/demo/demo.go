// Package demo holds the example that `flow demo` works on: a small order service with a SQLite
// database and a bug. It lies under testdata because its test is meant to fail.
package demo

import "embed"

// Shop has the service's files under testdata/shop. Its go.mod is go.mod.txt, since a module cannot be embedded in another.
//
//go:embed all:testdata/shop
var Shop embed.FS
