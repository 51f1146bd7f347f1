package related

import (
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/treepath"
)

// A test is one that the gate may have: a definition, the rest of a file, or what a runner alone names.
type test struct {
	facts.Pick
	// file holds its code, and definition is its name there. Either may be unknown.
	file       *file
	definition string
}

// key stands for a test in the store.
func (t *test) key() uint64 {
	return hash64(t.File + "\x00" + t.Definition + "\x00" + t.Suite + "\x00" + t.Name)
}

// A catalogue lists a gate's tests, and finds them by what a runner calls them.
type catalogue struct {
	x       *index
	tests   []*test
	defined definitions[*test]
	// rest stands for the tests of a file that have no definition there, and fileOf finds the file of a suite.
	rest   map[*file]*test
	named  map[facts.Pick]*test
	fileOf func(suiteAndFile [2]string) *file
	// byName means that the runner's tests are programs, which it knows by names of its own.
	byName bool
}

func (x *index) catalogue(past history) *catalogue {
	c := &catalogue{x: x, rest: map[*file]*test{}, named: map[facts.Pick]*test{}}
	c.fileOf = lazy.ByKey(c.findFile)
	declared := x.cmakeTests()
	c.byName = len(declared) > 0 || slices.Contains(past.Runners, "ctest")
	for _, f := range lists.Filter(x.files, x.runs) {
		seen := map[string]bool{}
		for _, name := range f.Tests {
			if t := (&test{facts.Pick{File: f.path, Definition: name}, f, name}); !seen[name] {
				seen[name], c.tests = true, append(c.tests, t)
				c.defined.add(name, t)
			}
		}
		if len(f.Tests) > 0 || f.Open {
			c.rest[f] = &test{Pick: facts.Pick{File: f.path}, file: f}
			if f.Open || past.Tests[c.rest[f].key()].Ran {
				c.tests = append(c.tests, c.rest[f])
			}
		}
	}
	if c.byName {
		c.tests = slices.DeleteFunc(c.tests, func(t *test) bool { return t.file.family == native })
	}
	for _, t := range declared {
		if c.named[t.Pick] == nil {
			c.named[t.Pick], c.tests = t, append(c.tests, t)
		}
	}
	for _, pick := range past.Named {
		c.byRunnersName(pick)
	}
	return c
}

func (c *catalogue) byRunnersName(pick facts.Pick) *test {
	if c.named[pick] == nil {
		t := &test{Pick: pick}
		if found := c.defined.namedBy(pick.Name); len(found) > 0 && c.byName {
			t.file, t.definition = found[0].file, found[0].definition
		}
		c.named[pick], c.tests = t, append(c.tests, t)
	}
	return c.named[pick]
}

// find gives more than one test where the report does not tell namesakes apart.
func (c *catalogue) find(ran facts.Test) (found []*test) {
	best := unplaced
	for _, t := range c.defined.namedBy(ran.Name) {
		switch score := c.fit(ran, t.file); {
		case c.byName && t.file.family == native:
		case score > best, score == best && found == nil:
			best, found = score, []*test{t}
		case score == best && t.Definition == found[0].Definition:
			found = append(found, t)
		}
	}
	f := c.fileOf([2]string{ran.Suite, ran.File})
	switch {
	case found != nil:
		return found
	case f != nil:
		if !f.Open {
			f.Open, c.tests = true, append(c.tests, c.rest[f])
		}
		return []*test{c.rest[f]}
	case ran.Parent:
		return nil
	}
	return []*test{c.byRunnersName(facts.Pick{Suite: ran.Suite, Name: ran.Name})}
}

func (c *catalogue) fit(ran facts.Test, f *file) int {
	if f.family != golang || c.x.goFolder(ran.Suite) == "" {
		return fit(ran, f.path)
	} else if c.x.goFolder(ran.Suite) == f.folder() {
		return certain
	}
	return elsewhere
}

func (c *catalogue) findFile(suiteAndFile [2]string) (found *file) {
	ran, best := facts.Test{Suite: suiteAndFile[0], File: suiteAndFile[1]}, likely
	for _, name := range []string{ran.Suite, path.Join(c.x.gate.Dir, ran.Suite), ran.File} {
		if f := c.x.byPath[name]; c.rest[f] != nil && f.family != rust {
			return f
		}
	}
	for _, f := range c.x.files {
		if c.rest[f] != nil && (f.family == python || f.family == jvm) && strings.Contains(ran.Suite, treepath.Stem(f.path)) {
			if score := fit(ran, f.path); score > best {
				best, found = score, f
			}
		}
	}
	return found
}
