package bundle

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/testkit"
)

var testKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{7}, ed25519.SeedSize))

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newRepo(t testing.TB) *testkit.Repo {
	return testkit.NewRepo(t, testkit.Files{
		"flow.yml":   "gates:\n  - {name: test, kind: test, run: sh check.sh}\n  - {name: lint, kind: lint, run: echo clean}\n",
		"check.sh":   "echo TAP version 13; echo 1..2; echo ok 1 - starts\nif grep -q 42 answer.txt; then echo ok 2 - answers; else echo not ok 2 - answers; exit 1; fi\n",
		"answer.txt": "42\n",
	})
}

// judgeAndPack bundles a verification of the work tree.
func judgeAndPack(t testing.TB, repo *testkit.Repo, name string) string {
	workspace, path := repo.Open(), filepath.Join(t.TempDir(), name)
	result := must(gates.Judge(t.Context(), workspace, gates.Request{Base: "HEAD", Task: "Tidy up.\n"}))
	must(Write(t.Context(), path, workspace.Store, result.ID, Options{Key: testKey, Trees: workspace}))
	return path
}

type contents map[string][]byte

func unpack(path string) contents {
	file := must(os.Open(path))
	defer file.Close()
	members := contents{}
	must(0, walkArchive(file, func(name string, _ fs.FileMode, _ int64, content io.Reader) (err error) {
		members[name], err = io.ReadAll(content)
		return err
	}))
	return members
}

// pack writes the members, and then the extra ones again.
func (c contents) pack(t testing.TB, name string, extra ...string) string {
	var out bytes.Buffer
	archive := newArchiver(&out, name, time.Time{})
	for _, name := range append(slices.Sorted(maps.Keys(c)), extra...) {
		must(must(archive.create(name, int64(len(c[name])))).Write(c[name]))
	}
	must(0, archive.close())
	return writeTemp(t, name, out.Bytes())
}

func writeTemp(t testing.TB, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	must(0, os.WriteFile(path, content, 0o600))
	return path
}

func digestOf(content []byte) evidence.Digest {
	return evidence.Digest(fmt.Sprintf("%x", sha256.Sum256(content)))
}

// sign does what a holder of the key could: it makes all digests fit again.
func (c contents) sign(edit func(*Manifest)) {
	_, said, _ := unseal(c[envelopeName])
	manifest := said.Predicate
	manifest.Members = map[string]evidence.Digest{}
	for name, content := range c {
		if name != envelopeName {
			manifest.Members[name] = digestOf(content)
		}
	}
	edit(&manifest)
	c[envelopeName] = must(seal(manifest, testKey))
}

func verify(t testing.TB, path string) Check {
	b := must(Open(t.Context(), path))
	defer b.Close()
	return must(b.Verify(t.Context(), Fingerprint(testKey), gates.Audit))
}
