// Package overlay is a cache program for go and golangci-lint. It reads the user's cache and writes only to another.
// `go doc cmd/go/internal/cacheprog` has the protocol.
package overlay

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/flow/flow/internal/disk"
)

// A Kind is the first argument of the re-executed program.
type Kind string

// Build serves the go command, and Lint golangci-lint.
const (
	Build Kind = "--flow-build-cache"
	Lint  Kind = "--flow-lint-cache"
)

// The child is caught here so that any program that links this package can serve, test binaries included.
func init() {
	if len(os.Args) > 3 && (Kind(os.Args[1]) == Build || Kind(os.Args[1]) == Lint) {
		if err := (cache{Kind(os.Args[1]), os.Args[2], os.Args[3:]}).serve(os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, "flow: cache program:", err)
			syscall.Exit(1)
		}
		syscall.Exit(0)
	}
}

// Command is the value for GOCACHEPROG. It is empty if this program cannot be started again, which leaves a cold cache.
func Command(kind Kind, own string, borrowed ...string) string {
	self, _ := os.Executable()
	words := append([]string{self, string(kind), own}, borrowed...)
	if _, err := os.Stat(self); err != nil || strings.Contains(strings.Join(words, ""), `"`) {
		return ""
	}
	return `"` + strings.Join(words, `" "`) + `"`
}

type request struct {
	ID                 int64
	Command            string
	ActionID, OutputID []byte
	// ObjectID is the name that OutputID has in older versions.
	ObjectID []byte
	BodySize int64
}

type response struct {
	ID            int64
	Err           string   `json:",omitempty"`
	KnownCommands []string `json:",omitempty"`
	Miss          bool     `json:",omitempty"`
	OutputID      []byte   `json:",omitempty"`
	Size          int64
	Time          time.Time `json:",omitzero"`
	DiskPath      string    `json:",omitempty"`
}

// A cache has folders in the go command's own layout, so that a version without cache programs can share own.
type cache struct {
	kind     Kind
	own      string
	borrowed []string
}

func (c cache) serve(in io.Reader, out io.Writer) error {
	lines, replies := bufio.NewReaderSize(in, 64<<10), json.NewEncoder(out)
	reply := response{KnownCommands: []string{"get", "put", "close"}}
	for {
		if err := replies.Encode(reply); err != nil {
			return err
		}
		var r request
		line, err := nextLine(lines)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if err := json.Unmarshal(line, &r); err != nil {
			return err
		}
		switch reply = (response{}); r.Command {
		case "get":
			reply = c.get(r.ActionID)
		case "put":
			if reply, err = c.put(r, lines); err != nil {
				reply.Err = err.Error()
			}
		case "close":
			return replies.Encode(response{ID: r.ID})
		}
		reply.ID = r.ID
	}
}

// nextLine skips empty lines.
func nextLine(lines *bufio.Reader) ([]byte, error) {
	for {
		if line, err := lines.ReadBytes('\n'); len(line) > 1 || err != nil {
			return line, err
		}
	}
}

func (c cache) get(action []byte) response {
	if found := lookUp(c.own, action); !found.Miss {
		return found
	}
	for _, folder := range c.borrowed {
		if found := lookUp(folder, action); !found.Miss && !c.hasFindings(folder, action, found.DiskPath) {
			return found
		}
	}
	return response{Miss: true}
}

// hasFindings reports whether a borrowed result has a linter's findings, which name the files of whichever
// checkout was linted first.
func (c cache) hasFindings(folder string, action []byte, result string) bool {
	if c.kind == Build {
		// What go vet printed is an entry of its own. Holding back only that one would read as no findings.
		key := sha256.Sum256(slices.Concat([]byte("subkey:"), action, []byte("stdout")))
		printed, _ := os.ReadFile(lookUp(folder, key[:]).DiskPath)
		return bytes.Contains(printed, []byte(`"posn"`))
	}
	// An entry begins with the name of its type. What is not a package's facts must name no path.
	entry, err := os.ReadFile(result)
	return err != nil || !bytes.Contains(entry[:min(len(entry), 40)], []byte("\x04Fact")) && bytes.ContainsAny(entry, `/\`)
}

const entryFormat = "v1 %x %x %20d %20d\n"

func fileOf(folder string, id []byte, suffix string) string {
	return filepath.Join(folder, fmt.Sprintf("%.1x", id), fmt.Sprintf("%x-%s", id, suffix))
}

func lookUp(folder string, action []byte) (found response) {
	var named []byte
	var nanoseconds int64
	entry, _ := os.ReadFile(fileOf(folder, action, "a"))
	if _, err := fmt.Sscanf(string(entry), entryFormat, &named, &found.OutputID, &found.Size, &nanoseconds); err != nil {
		return response{Miss: true}
	}
	found.Time, found.DiskPath = time.Unix(0, nanoseconds), fileOf(folder, found.OutputID, "d")
	if info, err := os.Stat(found.DiskPath); err != nil || !info.Mode().IsRegular() || info.Size() != found.Size {
		return response{Miss: true}
	}
	return found
}

func (c cache) put(r request, lines *bufio.Reader) (stored response, err error) {
	var body []byte
	if r.BodySize > 0 {
		if body, err = nextLine(lines); err != nil {
			return stored, err
		}
	}
	if r.OutputID == nil {
		r.OutputID = r.ObjectID
	}
	stored.DiskPath = fileOf(c.own, r.OutputID, "d")
	err = disk.Replace(stored.DiskPath, 0o600, func(file *os.File) error {
		_, err := io.CopyN(file, base64.NewDecoder(base64.StdEncoding, bytes.NewReader(bytes.Trim(body, "\"\n"))), r.BodySize)
		return err
	})
	if err != nil {
		return stored, err
	}
	entry := fmt.Appendf(nil, entryFormat, r.ActionID, r.OutputID, r.BodySize, time.Now().UnixNano())
	return stored, disk.Write(fileOf(c.own, r.ActionID, "a"), entry, 0o600)
}
