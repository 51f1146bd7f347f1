package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/flow/flow/internal/disk"
)

// A folder is all that the server and the player share.
type folder string

// The files of a request, after its number.
const (
	bodyFile  = "request.json"
	toolsFile = "tools.json"
	// textFile is written last, and so announces the request.
	textFile  = "txt"
	replyFile = "reply.json"
	// goneFile says that the client no longer waits.
	goneFile = "gone"
)

func (f folder) file(number int, kind string) string {
	return filepath.Join(string(f), fmt.Sprintf("%04d.%s", number, kind))
}

// shown holds the number of the request that the player saw last.
func (f folder) shown() string { return filepath.Join(string(f), "shown") }

func (f folder) finished() string { return filepath.Join(string(f), "finished") }

func exists(file string) bool {
	_, err := os.Stat(file)
	return err == nil
}

// publish never lets the other side read half a file.
func publish(file string, content []byte) error { return disk.Write(file, content, 0o644) }

// waitUntil reports whether ready came true before the context ended.
func waitUntil(ctx context.Context, ready func() bool) bool {
	for !ready() {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(100 * time.Millisecond):
		}
	}
	return true
}
