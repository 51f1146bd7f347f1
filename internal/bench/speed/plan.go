package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"go.yaml.in/yaml/v3"
)

// A project says how to run one repository. Its commands are for sh, at the root.
type project struct {
	Name string
	// Gate is the whole suite.
	Gate string
	// Sources less Tests are the product. Both are globs.
	Sources, Tests []string
	// Cover writes LCOV or a Go profile to $COVERAGE. Module is what that puts before each path.
	Cover, Module string
	// Compile and then Screen, the suite with fail-fast, are run on each mutant. $FILE is the changed file.
	Compile, Screen string
	// A mutant hangs if Screen outlasts Limit, is killed, or prints one of Hangs.
	Limit time.Duration
	Hangs []string
	// Prepare warms the caches and builds the rival's data, which must be under $TMPDIR.
	Prepare string
	// Forget lists what a run leaves in the checkout that could teach the next.
	Forget []string
	// Rival is the ecosystem's own way to run the tests that a change to $FILE affects.
	Rival struct{ Name, Run string }
	// Function and Test are a small honest change.
	Function, Test addition
	// Rehearse adds a run with Function to the history, since only a run on a change shows what each test ran.
	Rehearse bool
}

// An addition is text for the end of a file.
type addition struct{ File, Text string }

func readProject(file string) (p project, err error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return p, err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	decoder.KnownFields(true)
	if err := decoder.Decode(&p); err != nil {
		return p, fmt.Errorf("%s: %w", file, err)
	}
	return p, nil
}

type fate string

const (
	kept       fate = "kept"
	survived   fate = "survived"
	uncompiled fate = "does not compile"
	hung       fate = "hung"
)

// A plan holds a project's mutants in the order of the draw. Those with no fate are not screened yet.
type plan struct {
	Project project
	Commit  string
	Seed    uint64
	Mutants []mutant
}

func readPlan(file string) (p plan, err error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return p, err
	}
	if err := json.Unmarshal(content, &p); err != nil {
		return p, fmt.Errorf("%s: %w", file, err)
	}
	return p, nil
}

func (p plan) write(file string) error {
	content, err := json.MarshalIndent(p, "", " ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(file+".new", content, 0o644); err != nil {
		return err
	}
	return os.Rename(file+".new", file)
}

func (p plan) with(f fate) (found []mutant) {
	for _, m := range p.Mutants {
		if m.Fate == f {
			found = append(found, m)
		}
	}
	return found
}

func (p plan) counts() string {
	return fmt.Sprintf("%s at %.10s, seed %d: %d mutants kept; %d survived, %d did not compile, %d hung", p.Project.Name, p.Commit, p.Seed,
		len(p.with(kept)), len(p.with(survived)), len(p.with(uncompiled)), len(p.with(hung)))
}
