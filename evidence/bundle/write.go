package bundle

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/internal/diffs"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/version"
)

// Trees is where a run's trees can be read. A [evidence.Workspace] is one.
type Trees interface {
	Resolve(ctx context.Context, revision string) (evidence.TreeID, error)
	Patch(ctx context.Context, from, to evidence.TreeID) ([]byte, error)
}

// Options say what goes into a bundle besides the store's evidence.
type Options struct {
	// Key signs the bundle. See [SigningKey].
	Key ed25519.PrivateKey
	// Trees gives the diff. If it is nil, the bundle has none.
	Trees Trees
	// NoResume leaves out the trees with which an unfinished run could go on elsewhere.
	NoResume bool
	// Reports, if set, renders the members that are for people, by name. The diff is masked, and lacks the content of large files.
	Reports func(events []evidence.Event, diff []byte) (map[string][]byte, error)
}

// ErrNotResumable means that an unfinished run can be bundled only with [Options.NoResume].
var ErrNotResumable = errors.New("it could not be resumed from a bundle")

type packer struct {
	store    *evidence.Store
	archive  archiver
	masker   *mask.Masker
	manifest Manifest
	size     int64
}

// Write packs a run, or the latest if the ID is empty, into a file. The file appears only when it is complete.
func Write(ctx context.Context, path string, store *evidence.Store, id evidence.RunID, options Options) (Manifest, error) {
	if len(options.Key) != ed25519.PrivateKeySize {
		return Manifest{}, errors.New("a bundle needs a key to sign it")
	}
	run, events, err := plumbing.Of(store).Load(ctx, id)
	if err != nil {
		return Manifest{}, err
	} else if len(events) == 0 || events[0].Start == nil || events[0].Start.Base == "" {
		return Manifest{}, fmt.Errorf("%s is of the kind %q and judges no tree; bundle a run, a verification or a hook decision", run.ID, run.Kind)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return Manifest{}, fmt.Errorf("%s is not a file; name the file to write", path)
	}
	p := &packer{store: store, masker: plumbing.Of(store).Masker().Certain()}
	err = disk.Replace(path, 0o600, func(file *os.File) error {
		out, now := bufio.NewWriterSize(file, 256<<10), time.Now().UTC().Truncate(time.Second)
		p.archive = newArchiver(out, path, now)
		if err := p.pack(ctx, events, options, now); err != nil {
			return fmt.Errorf("run %s: %w", run.ID, err)
		}
		return cmp.Or(p.archive.close(), out.Flush(), file.Sync())
	})
	if err != nil {
		return Manifest{}, err
	}
	return p.manifest, nil
}

func (p *packer) pack(ctx context.Context, events []evidence.Event, options Options, now time.Time) error {
	var result *evidence.Result
	p.manifest, result = describe(events)
	p.manifest.Created, p.manifest.Flow, p.manifest.Members = now, version.String(), map[string]evidence.Digest{}
	documents, err := p.documents(ctx, events, result)
	if err != nil {
		return err
	}
	for name, content := range documents {
		if hidden := p.hide(name, content); !bytes.Equal(hidden, content) {
			return errLateSecret(name)
		}
	}
	records, err := p.records(ctx, events, documents)
	if err != nil {
		return err
	}
	if err := p.addCode(ctx, events, options, documents); err != nil {
		return err
	}
	documents[signerName] = PublicPEM(options.Key)
	for _, name := range slices.Sorted(maps.Keys(documents)) {
		if err := p.addDocument(name, documents[name]); err != nil {
			return err
		}
	}
	for _, record := range records {
		if err := p.addRecord(ctx, record); err != nil {
			return err
		}
	}
	sealed, err := seal(p.manifest, options.Key)
	if err != nil {
		return err
	}
	defer delete(p.manifest.Members, envelopeName)
	return p.addDocument(envelopeName, sealed)
}

// hide masks a member as it was masked when it was stored.
func (p *packer) hide(name string, content []byte) []byte {
	if name == eventsName {
		return p.masker.Events(content)
	} else if json.Valid(content) {
		return p.masker.JSON(content)
	}
	return p.masker.Bytes(content)
}

// errLateSecret is for stored evidence, which cannot be masked afterwards without breaking its digests.
func errLateSecret(name string) error {
	return fmt.Errorf("%s would hold the value of a secret variable that was not set when it was recorded; run again with the variable set, or unset it if it is no secret", name)
}

// documents gathers the log and all that it names, but for the records.
func (p *packer) documents(ctx context.Context, events []evidence.Event, result *evidence.Result) (map[string][]byte, error) {
	start := events[0].Start
	documents := map[string][]byte{taskName: []byte(start.Task), policyName: []byte(start.Policy)}
	maps.DeleteFunc(documents, func(_ string, content []byte) bool { return len(content) == 0 })
	var log bytes.Buffer
	digests := images(events[0])
	for _, event := range events {
		if err := json.NewEncoder(&log).Encode(event); err != nil {
			return nil, err
		}
		if event.Result != nil && event.Result.Facts != "" {
			digests = append(digests, event.Result.Facts)
		}
	}
	documents[eventsName] = log.Bytes()
	for _, digest := range slices.Compact(digests) {
		content, err := plumbing.Of(p.store).Read(ctx, digest)
		if err != nil {
			return nil, err
		}
		documents[contentName(digest)] = content
	}
	var err error
	if result != nil {
		documents[verdictName], err = document(result)
	}
	return documents, err
}

// images lists the task's pictures, which a run keeps in the store.
func images(start evidence.Event) []evidence.Digest {
	type image struct{ Content evidence.Digest }
	var setup struct{ Images []image }
	_ = json.Unmarshal(start.Data, &setup)
	return lists.Map(setup.Images, func(i image) evidence.Digest { return i.Content })
}

var recordID = lazy.Regexp(`ev-[0-9a-f]{12}`)

// records returns the run's own records and those of other runs that its steps, verdicts or facts cite.
func (p *packer) records(ctx context.Context, events []evidence.Event, documents map[string][]byte) ([]evidence.Record, error) {
	records, err := p.store.Records(ctx, p.manifest.Run)
	if err != nil {
		return nil, err
	}
	// An ID in a text may be a model's invention, so only a gate's is required.
	var cited []evidence.RecordID
	required, own := map[evidence.RecordID]bool{}, map[evidence.RecordID]bool{}
	for _, event := range events {
		if cited = append(cited, event.Evidence...); event.Gate != nil {
			required[event.Gate.Evidence] = true
		}
		if event.Result != nil {
			for _, id := range recordID().FindAll(documents[contentName(event.Result.Facts)], -1) {
				cited = append(cited, evidence.RecordID(id))
			}
		}
	}
	for _, record := range records {
		own[record.ID] = true
	}
	slices.Sort(cited)
	for _, id := range slices.Compact(cited) {
		if own[id] {
			continue
		} else if record, err := p.store.Record(ctx, id); err == nil {
			records = append(records, record)
		} else if required[id] || !errors.Is(err, evidence.ErrNotFound) {
			return nil, err
		}
	}
	return records, nil
}

// addCode adds the diff, the reports that show it, and an unfinished run's trees.
func (p *packer) addCode(ctx context.Context, events []evidence.Event, options Options, documents map[string][]byte) error {
	m := &p.manifest
	var diff diffs.Masked
	if options.Trees != nil {
		var err error
		if diff, err = p.addPatch(ctx, diffName, options.Trees, Step{m.Base, m.Tree}); err != nil {
			return fmt.Errorf("its diff cannot be made: %w", err)
		}
		m.Masked = diff.Files
	}
	if m.Kind == "run" && m.Status != evidence.Finished && !options.NoResume {
		if err := p.addTrees(ctx, events, options.Trees); err != nil {
			return err
		}
	}
	if options.Reports == nil {
		return nil
	}
	reports, err := options.Reports(events, diff.Preview)
	for name, content := range reports {
		documents[name] = p.masker.Bytes(content)
	}
	return err
}

// addTrees chains patches from the run's commit, so that the base's uncommitted work comes along.
func (p *packer) addTrees(ctx context.Context, events []evidence.Event, trees Trees) error {
	if trees == nil {
		return fmt.Errorf("%w, as its trees are not at hand", ErrNotResumable)
	} else if p.manifest.Commit == "" {
		return fmt.Errorf("%w, as it began before the repository's first commit", ErrNotResumable)
	}
	from, err := trees.Resolve(ctx, p.manifest.Commit)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotResumable, err)
	}
	for _, event := range events {
		if _, done := p.manifest.Members[patchName(event.Tree)]; done || !marksTree(event) {
			continue
		}
		patch, err := p.addPatch(ctx, patchName(event.Tree), trees, Step{from, event.Tree})
		if err != nil {
			return err
		} else if len(patch.Files) > 0 {
			return fmt.Errorf("%w, as that takes its files unmasked and there is a secret in %s", ErrNotResumable, plain.List(patch.Files, 5))
		}
		p.manifest.Trees, from = append(p.manifest.Trees, Step{from, event.Tree}), event.Tree
	}
	return nil
}

// addPatch masks a patch into a temporary file, since an archive needs a member's size before its content.
func (p *packer) addPatch(ctx context.Context, name string, trees Trees, step Step) (diffs.Masked, error) {
	spool, err := os.CreateTemp("", "flow-bundle-*")
	if err != nil {
		return diffs.Masked{}, err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	masked, err := diffs.Mask(ctx, spool, trees, step.From, step.To)
	if err != nil {
		return masked, err
	}
	size, err := spool.Seek(0, io.SeekCurrent)
	if err != nil {
		return masked, err
	}
	return masked, p.add(name, size, io.NewSectionReader(spool, 0, size))
}

func (p *packer) addRecord(ctx context.Context, record evidence.Record) error {
	data, err := document(record)
	if err != nil {
		return err
	} else if !bytes.Equal(p.masker.JSON(data), data) {
		return errLateSecret(recordName(record.ID))
	} else if err := p.addDocument(recordName(record.ID), data); err != nil {
		return err
	}
	output, err := p.store.Open(ctx, record.Output)
	if err != nil {
		return err
	}
	defer output.Close()
	sum := sha256.New()
	masked := p.masker.Writer(sum)
	if err := cmp.Or(p.add(outputName(record.ID), record.OutputBytes, io.TeeReader(output, masked)), masked.Close(), context.Cause(ctx)); err != nil {
		return err
	} else if hex.EncodeToString(sum.Sum(nil)) != string(record.Output) {
		return errLateSecret(outputName(record.ID))
	}
	return nil
}

func (p *packer) addDocument(name string, content []byte) error {
	if len(content) > maxDocument {
		return fmt.Errorf("%s would be larger than %d MiB", name, maxDocument>>20)
	}
	return p.add(name, int64(len(content)), bytes.NewReader(content))
}

func (p *packer) add(name string, size int64, content io.Reader) error {
	if p.size += size; p.size > MaxSize || len(p.manifest.Members) == MaxMembers {
		return errTooLarge
	}
	member, err := p.archive.create(name, size)
	if err != nil {
		return err
	}
	sum := sha256.New()
	_, err = io.Copy(io.MultiWriter(member, sum), content)
	p.manifest.Members[name] = evidence.Digest(hex.EncodeToString(sum.Sum(nil)))
	return err
}
