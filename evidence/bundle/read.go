package bundle

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
)

// A Bundle is an archive that has been read. Nothing in it can be trusted until [Bundle.Verify] finds it intact.
type Bundle struct {
	// Manifest and Events are empty if they could not be read.
	Manifest Manifest
	Events   []evidence.Event

	// spool holds all members end to end, so that no name in the archive ever becomes a path.
	spool    *os.File
	size     int64
	members  map[string]member
	byDigest map[evidence.Digest]member
	sealed   envelope
	said     statement
	// damaged means that the archive could not be read to its end.
	damaged bool
	faults  []Problem
}

type member struct {
	offset, size int64
	digest       evidence.Digest
}

// A Problem is one way in which a bundle is not what was signed, or does not bear out its verdict.
type Problem struct {
	// Member is empty if the problem is the archive's.
	Member  string `json:"member,omitempty"`
	Message string `json:"message"`
}

// Open reads a bundle into one temporary file, which Close removes. An error means that the file
// is no bundle, is too large or has a newer format. Damage is for Verify to report.
func Open(ctx context.Context, path string) (*Bundle, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	b := &Bundle{members: map[string]member{}, byDigest: map[evidence.Digest]member{}}
	if b.spool, err = os.CreateTemp("", "flow-bundle-*"); err != nil {
		return nil, err
	}
	if err := b.load(ctx, file); err != nil {
		_ = b.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return b, nil
}

// Close removes the temporary file.
func (b *Bundle) Close() error { return errors.Join(b.spool.Close(), os.Remove(b.spool.Name())) }

func (b *Bundle) load(ctx context.Context, file *os.File) error {
	entries := 0
	err := walkArchive(file, func(name string, mode fs.FileMode, size int64, content io.Reader) error {
		if entries++; entries > MaxMembers || size > MaxSize-b.size {
			return errTooLarge
		}
		// Other tools add folders, and a leading "./", when they pack the same members again.
		name = strings.TrimPrefix(name, "./")
		if ctx.Err() != nil || mode.IsDir() && slices.Contains([]string{"", ".", "records", "content", "trees"}, strings.TrimSuffix(name, "/")) {
			return context.Cause(ctx)
		}
		return b.keep(name, mode, content)
	})
	if _, local := errors.AsType[*fs.PathError](err); local || errors.Is(err, errNotArchive) || errors.Is(err, errTooLarge) || ctx.Err() != nil {
		return err
	} else if err != nil {
		b.damaged, b.faults = true, append(b.faults, Problem{Message: "the archive is damaged: " + err.Error()})
		return nil
	}
	_, hasEnvelope := b.members[envelopeName]
	if _, hasEvents := b.members[eventsName]; !hasEnvelope && !hasEvents {
		return fmt.Errorf("it is an archive, but not a flow bundle: it has no %s", envelopeName)
	}
	data, err := b.read(envelopeName)
	if err == nil {
		b.sealed, b.said, err = unseal(data)
	}
	if err != nil {
		b.damaged, b.faults = true, append(b.faults, Problem{envelopeName, err.Error()})
	} else if b.Manifest = b.said.Predicate; b.Manifest.Format > Format {
		return fmt.Errorf("it has format %d and this flow reads up to %d; upgrade flow", b.Manifest.Format, Format)
	}
	return nil
}

func (b *Bundle) keep(name string, mode fs.FileMode, content io.Reader) error {
	if _, twice := b.members[name]; twice {
		b.faults = append(b.faults, Problem{name, "was added a second time"})
		return nil
	} else if !mode.IsRegular() {
		b.faults = append(b.faults, Problem{name, "is not a plain file"})
	}
	sum := sha256.New()
	size, err := io.Copy(io.MultiWriter(b.spool, sum), content)
	if err != nil {
		return fmt.Errorf("in %s: %w", name, err)
	}
	kept := member{b.size, size, evidence.Digest(hex.EncodeToString(sum.Sum(nil)))}
	b.size += size
	b.members[name], b.byDigest[kept.digest] = kept, kept
	return nil
}

var errMissing = errors.New("is missing")

func (b *Bundle) read(name string) ([]byte, error) {
	m, ok := b.members[name]
	if !ok {
		return nil, errMissing
	} else if m.size > maxDocument {
		return nil, fmt.Errorf("is larger than %d MiB", maxDocument>>20)
	}
	content := make([]byte, m.size)
	_, err := b.spool.ReadAt(content, m.offset)
	return content, err
}

func (b *Bundle) stream(name string) (io.Reader, error) {
	m, ok := b.members[name]
	if !ok {
		return nil, errMissing
	}
	return io.NewSectionReader(b.spool, m.offset, m.size), nil
}

func (b *Bundle) decode(name string, value any) error {
	data, err := b.read(name)
	if err != nil {
		return err
	} else if err := json.Unmarshal(data, value); err != nil {
		return fmt.Errorf("is malformed: %w", err)
	}
	return nil
}

func (b *Bundle) readEvents() ([]evidence.Event, error) {
	data, err := b.read(eventsName)
	if err != nil {
		return nil, err
	}
	var events []evidence.Event
	for line := range bytes.Lines(data) {
		var event evidence.Event
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("is malformed in line %d: %w", len(events)+1, err)
		} else if event.Seq != int64(len(events)+1) || event.Run != b.Manifest.Run || (event.Start != nil) != (len(events) == 0) {
			return nil, fmt.Errorf("line %d is not the run's event %[1]d", len(events)+1)
		}
		events = append(events, event)
	}
	if len(events) == 0 {
		return nil, errors.New("is empty")
	}
	return events, nil
}

// Record returns a bundled record.
func (b *Bundle) Record(_ context.Context, id evidence.RecordID) (record evidence.Record, _ error) {
	if err := b.decode(recordName(id), &record); err != nil {
		return record, fmt.Errorf("%s %w", recordName(id), err)
	}
	return record, nil
}

// Open streams bundled content, such as a record's output.
func (b *Bundle) Open(_ context.Context, digest evidence.Digest) (io.ReadCloser, error) {
	m, ok := b.byDigest[digest]
	if !ok {
		return nil, fmt.Errorf("content %s: %w in the bundle", digest, evidence.ErrNotFound)
	}
	return io.NopCloser(io.NewSectionReader(b.spool, m.offset, m.size)), nil
}
