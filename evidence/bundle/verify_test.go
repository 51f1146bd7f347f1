package bundle

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/testkit"
)

const fixture = "testdata/format-1.tgz"

var writeFixture = flag.Bool("write-fixture", false, "make the fixture of the current format, if no release has that format yet")

func rejectedBundle(t *testing.T) string {
	repo := newRepo(t)
	repo.Write(testkit.Files{"answer.txt": "41\n"})
	return judgeAndPack(t, repo, "b.tgz")
}

func TestBundlesOfFormat1StillVerify(t *testing.T) {
	if *writeFixture {
		must(0, os.WriteFile(fixture, must(os.ReadFile(rejectedBundle(t))), 0o600))
	}
	if check := verify(t, fixture); !check.Intact || check.Result.Verdict != evidence.Rejected {
		t.Fatalf("%+v", check)
	}
}

func TestAnyChangedAddedOrMissingMemberIsNamed(t *testing.T) {
	original := unpack(fixture)
	expect := func(path, member string) {
		t.Helper()
		if check := verify(t, path); check.Intact || check.Result != nil || !slices.ContainsFunc(check.Problems, func(p Problem) bool { return p.Member == member }) {
			t.Errorf("%s is not named: %+v", member, check)
		}
	}
	for _, format := range []string{"b.tgz", "b.zip"} {
		if check := verify(t, original.pack(t, format)); !check.Intact {
			t.Fatalf("%+v", check)
		}
		for name := range original {
			members := maps.Clone(original)
			members[name] = slices.Clone(members[name])
			members[name][len(members[name])/2] ^= 1
			expect(members.pack(t, format), name)
			delete(members, name)
			expect(members.pack(t, format), name)
			expect(original.pack(t, format, name), name)
		}
		outside := filepath.Join(t.TempDir(), "escaped")
		for _, name := range []string{"notes.txt", "../escaped", outside} {
			members := maps.Clone(original)
			members[name] = []byte("x")
			expect(members.pack(t, format), name)
		}
		if _, err := os.Stat(outside); err == nil {
			t.Error("a member was written to its path")
		}
	}
}

// forge edits the facts, and then makes the verdict, the log's results and all digests follow from them.
func (c contents) forge(t *testing.T, edits ...string) {
	var old evidence.Result
	must(0, json.Unmarshal(c[verdictName], &old))
	facts := c[contentName(old.Facts)]
	for pair := range slices.Chunk(edits, 2) {
		pattern := regexp.MustCompile(pair[0])
		if !pattern.Match(facts) {
			t.Fatalf("the facts have no %s:\n%s", pair[0], facts)
		}
		facts = pattern.ReplaceAll(facts, []byte(pair[1]))
	}
	result := must(gates.Derive(facts))
	result.Facts = digestOf(facts)
	c[contentName(result.Facts)] = facts
	c.setResult(result)
}

func (c contents) setResult(result evidence.Result) {
	var log bytes.Buffer
	for line := range bytes.Lines(c[eventsName]) {
		var event evidence.Event
		if must(0, json.Unmarshal(line, &event)); event.Result != nil {
			event.Result = &result
		}
		must(0, json.NewEncoder(&log).Encode(event))
	}
	c[eventsName], c[verdictName] = log.Bytes(), must(document(result))
	c.sign(func(m *Manifest) { m.Verdict, m.Tree = result.Verdict, result.Tree })
}

func (c contents) replace(suffix, from, to string) {
	for name, content := range c {
		if strings.HasSuffix(name, suffix) {
			c[name] = bytes.ReplaceAll(content, []byte(from), []byte(to))
		}
	}
	c.sign(func(*Manifest) {})
}

func TestSigningAgainDoesNotHideAnEdit(t *testing.T) {
	original := unpack(rejectedBundle(t))
	var result evidence.Result
	must(0, json.Unmarshal(original[verdictName], &result))
	green := []string{`"outcome":"failed"`, `"outcome":"passed"`}
	exitZero := []string{`"exit_code":1`, `"exit_code":0`}
	allPass := []string{`"passed":1,"failed":1`, `"passed":2,"failed":0`, `"status":"failed"`, `"status":"passed"`}
	for name, test := range map[string]struct {
		edit func(contents)
		want string
	}{
		"nothing":              {func(c contents) { c.forge(t) }, ""},
		"the statement":        {func(c contents) { c.sign(func(m *Manifest) { m.Verdict = evidence.Verified }) }, "and the log that it is rejected"},
		"the statement's tree": {func(c contents) { c.sign(func(m *Manifest) { m.Tree = m.Base }) }, "about other code than the log"},
		"verdict.json":         {func(c contents) { c.replace(verdictName, "rejected", "verified") }, "not the verdict that ends the log"},
		"the task":             {func(c contents) { c.replace(taskName, "Tidy", "Mess") }, "not the one in the log"},
		"the output":           {func(c contents) { c.replace(".log", "not ok", "    ok") }, "not the output that its record names"},
		"the verdict everywhere": {func(c contents) {
			edited := result
			edited.Verdict = evidence.Verified
			c.setResult(edited)
		}, "says verified, but the evidence gives rejected"},
		"the proof everywhere": {func(c contents) {
			edited := result
			edited.Proof = &evidence.Proof{Changed: 3, Run: 3}
			c.setResult(edited)
		}, "or proof than the evidence gives"},
		"the findings everywhere": {func(c contents) {
			edited := result
			edited.Findings = []evidence.Finding{}
			c.setResult(edited)
		}, "other trees, gates, claims, findings or proof"},
		"an outcome":       {func(c contents) { c.forge(t, green...) }, "shows failed"},
		"a missing tool":   {func(c contents) { c.forge(t, `"outcome":"failed"`, `"outcome":"could_not_run"`) }, "shows failed"},
		"the exit status":  {func(c contents) { c.forge(t, slices.Concat(green, exitZero, allPass)...) }, "exited with 0"},
		"the counts":       {func(c contents) { c.forge(t, `"passed":1,`, `"passed":15,`) }, "has 1 passed, 1 failed"},
		"the failing test": {func(c contents) { c.forge(t, `"name":"answers"`, `"name":"other"`) }, "other failing tests"},
		"the command":      {func(c contents) { c.forge(t, `"echo clean"`, `"golangci-lint run"`) }, `ran "echo clean"`},
		"the judged tree":  {func(c contents) { c.forge(t, `("base":"(\w+)","tree":)"\w+"`, `$1"$2"`) }, "not on the judged tree"},
		"each gate's tree": {func(c contents) { c.forge(t, string(result.Tree), string(result.Base)) }, "ran on other files"},
		"a pass, no record": {func(c contents) {
			c.forge(t, slices.Concat(green, []string{`"evidence":"ev-\w+"`, `"evidence":""`})...)
		}, "with no record"},
		"a dropped gate": {func(c contents) { c.forge(t, `\{"spec":\{"name":"test".*?(\{"spec")`, `$1`) }, "the declared gate test is left out"},
		"a gate dropped from the policy too": {func(c contents) {
			c.replace("", "- {name: test", "# {name: test")
			c.forge(t, `\{"spec":\{"name":"test".*?(\{"spec")`, `$1`)
		}, "other checks or results than the log shows"},
		"the record too, but not its output": {func(c contents) {
			c.replace(".json", `"exit_code": 1`, `"exit_code": 0`)
			c.forge(t, slices.Concat(green, exitZero, allPass)...)
		}, "has 1 passed, 1 failed"},
		"a dropped record": {func(c contents) {
			delete(c, recordName(result.Gates[0].Evidence))
			c.sign(func(*Manifest) {})
		}, "is missing, though event"},
	} {
		members := maps.Clone(original)
		test.edit(members)
		if check := verify(t, members.pack(t, "b.tgz")); check.Intact != (test.want == "") || !strings.Contains(fmt.Sprint(check.Problems), test.want) {
			t.Errorf("%s: got %v, want %q", name, check.Problems, test.want)
		}
	}
}

func TestAnotherReleasesBundleStaysReadableAndGainsNothing(t *testing.T) {
	fromAnother := func(c contents) Check {
		c.sign(func(m *Manifest) { m.Flow = "v0.0.1" })
		return verify(t, c.pack(t, "b.tgz"))
	}
	repo := newRepo(t)
	repo.Write(testkit.Files{"notes.txt": "tidy\n"})
	if check := fromAnother(unpack(judgeAndPack(t, repo, "b.tgz"))); !check.Intact || check.Result.Verdict != evidence.Verified {
		t.Errorf("where both releases agree: %+v", check)
	}
	members := unpack(rejectedBundle(t))
	members.forge(t, `"outcome":"failed"`, `"outcome":"passed"`, `"passed":1,"failed":1`, `"passed":2,"failed":0`, `"status":"failed"`, `"status":"passed"`)
	check := fromAnother(members)
	if !check.Intact || check.Result.Verdict != evidence.Unverified || !strings.Contains(fmt.Sprint(check.Notes), "flow v0.0.1 judged it verified") {
		t.Errorf("where they differ: %+v", check)
	}
}

func TestAgainstFindsADiffThatHidesAChange(t *testing.T) {
	repo := newRepo(t)
	repo.Write(testkit.Files{"notes.txt": "harmful\n"})
	members, workspace := unpack(judgeAndPack(t, repo, "b.tgz")), repo.Open()
	members.replace(diffName, "harmful", "helpful")
	b := must(Open(t.Context(), members.pack(t, "b.tgz")))
	defer b.Close()
	check := must(b.Verify(t.Context(), "", gates.Audit))
	must(0, b.Against(t.Context(), &check, workspace, b.Manifest.Tree, "HEAD"))
	if len(check.Problems) != 1 || check.Problems[0].Member != diffName {
		t.Errorf("%+v", check)
	}
}

func TestDamagedAndOversizedArchives(t *testing.T) {
	temp := t.TempDir()
	whole, members := must(os.ReadFile(fixture)), unpack(fixture)
	flipped := slices.Clone(whole)
	flipped[len(flipped)-6] ^= 1
	var linked bytes.Buffer
	links := tar.NewWriter(&linked)
	must(0, cmp.Or(links.WriteHeader(&tar.Header{Name: envelopeName, Typeflag: tar.TypeSymlink, Linkname: "elsewhere"}), links.Close()))
	for name, content := range map[string][]byte{"cut": whole[:len(whole)/2], "checksum": flipped, "doubled": slices.Concat(whole, whole), "link": linked.Bytes()} {
		path := writeTemp(t, "b.tgz", content)
		t.Setenv("TMPDIR", temp)
		if verify(t, path).Intact {
			t.Errorf("%s is intact", name)
		}
	}
	var hugeTar, hugeZip bytes.Buffer
	must(0, tar.NewWriter(&hugeTar).WriteHeader(&tar.Header{Name: "huge", Size: MaxSize + 1}))
	zipper := zip.NewWriter(&hugeZip)
	must(zipper.CreateRaw(&zip.FileHeader{Name: "huge", UncompressedSize64: 1 << 63}))
	must(0, zipper.Close())
	for _, content := range [][]byte{hugeTar.Bytes(), hugeZip.Bytes()} {
		if _, err := Open(t.Context(), writeTemp(t, "huge", content)); !errors.Is(err, errTooLarge) {
			t.Errorf("got %v", err)
		}
	}
	members.sign(func(m *Manifest) { m.Format++ })
	if _, err := Open(t.Context(), members.pack(t, "b.tgz")); !strings.Contains(fmt.Sprint(err), "upgrade flow") {
		t.Errorf("got %v", err)
	}
	if left := must(os.ReadDir(temp)); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestSecuresystemslibAcceptsTheEnvelope(t *testing.T) {
	python := cmp.Or(os.Getenv("FLOW_TEST_DSSE_PYTHON"), "python3")
	if exec.Command(python, "-c", "import securesystemslib.dsse").Run() != nil {
		testkit.Missing(t, "Python with securesystemslib, in $FLOW_TEST_DSSE_PYTHON")
	}
	members := unpack(rejectedBundle(t))
	check := func(envelope []byte) (string, error) {
		out, err := exec.Command(python, "testdata/check_envelope.py", writeTemp(t, "envelope.json", envelope), writeTemp(t, "signer.pub", members[signerName])).CombinedOutput()
		return string(out), err
	}
	sealed, said, _ := unseal(members[envelopeName])
	if out, err := check(members[envelopeName]); err != nil || strings.TrimSpace(out) != string(said.Predicate.Tree) {
		t.Fatalf("%v: %s", err, out)
	}
	sealed.PayloadType += "x"
	if out, _ := check(must(document(sealed))); !strings.Contains(out, "VerificationError") {
		t.Errorf("an edited envelope gave: %s", out)
	}
}

// FuzzVerify signs whatever one member has become, so that all of the checking is reached.
func FuzzVerify(f *testing.F) {
	original := unpack(fixture)
	names := slices.Sorted(maps.Keys(original))
	for i, name := range names {
		f.Add(uint8(i), original[name])
	}
	f.Fuzz(func(t *testing.T, index uint8, content []byte) {
		members, name := maps.Clone(original), names[int(index)%len(names)]
		if members[name] = content; strings.HasPrefix(name, "content/") {
			members[name], members[contentName(digestOf(content))] = original[name], content
			for _, citing := range []string{eventsName, verdictName} {
				members[citing] = bytes.ReplaceAll(members[citing], []byte(digestOf(original[name])), []byte(digestOf(content)))
			}
		}
		if name != envelopeName {
			members.sign(func(*Manifest) {})
		}
		b, err := Open(t.Context(), members.pack(t, "b.zip"))
		if err != nil {
			return
		}
		defer b.Close()
		if check := must(b.Verify(t.Context(), "", gates.Audit)); check.Intact && (check.Result == nil || check.Result.Verdict != evidence.Rejected) {
			t.Errorf("%+v", check)
		}
	})
}
