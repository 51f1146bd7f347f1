// Command claims holds a real agent's final messages against its patches, and lists each claim that flow contradicts.
//
//	go run ./internal/bench/claims -flow BINARY -work FOLDER -traces FOLDER [PROJECT...]
//
// -traces has the folders trajs and patches of piyushhhxyz/vorflux-swe-benchmarks. -work needs a clone of each project in
// projects.yml, which is edited. The gate is the test file that the agent ran most. Results are kept in -work, by binary.
package main

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/bench/clone"
)

//go:embed projects.yml
var projectsFile []byte

type project struct {
	Folder, Prefix, Setup, Gate string
	Skip                        []int
	// Online are the test files that reach for the network, and are never a gate.
	Online []string
}

type bench struct {
	flow, work, traces, results string
	gates                       bool

	messages, gated int
	claims          map[evidence.ClaimStatus]int
}

func main() {
	b := bench{claims: map[evidence.ClaimStatus]int{}}
	flag.StringVar(&b.flow, "flow", "", "measure this `binary`")
	flag.StringVar(&b.work, "work", "", "the `folder` of the clones and the results")
	flag.StringVar(&b.traces, "traces", "", "the `folder` that has trajs and patches")
	flag.BoolVar(&b.gates, "gates", true, "run a gate for each message that speaks of tests")
	flag.Parse()
	log.SetFlags(0)
	if b.flow == "" || b.work == "" || b.traces == "" {
		log.Fatal("usage: claims -flow BINARY -work FOLDER -traces FOLDER [PROJECT...]")
	}
	if err := b.run(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d messages, %d with a gate that ran tests; claims: %v\n", b.messages, b.gated, b.claims)
}

func (b *bench) run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for _, path := range []*string{&b.flow, &b.work, &b.traces} {
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	binary, err := os.ReadFile(b.flow)
	if err != nil {
		return err
	}
	b.results = filepath.Join(b.work, "results", fmt.Sprintf("%.6x", sha256.Sum256(binary)))
	var projects []project
	if err := errors.Join(yaml.Unmarshal(projectsFile, &projects), os.MkdirAll(b.results, 0o755)); err != nil {
		return err
	}
	for _, p := range projects {
		if flag.NArg() > 0 && !slices.Contains(flag.Args(), p.Folder) {
			continue
		}
		if err := b.measure(ctx, p); err != nil {
			return fmt.Errorf("%s: %w", p.Folder, err)
		}
	}
	return nil
}

func (b *bench) measure(ctx context.Context, p project) error {
	dir := filepath.Join(b.work, p.Folder)
	// Without this check, git would edit a repository that the folder lies in.
	if _, err := os.Stat(filepath.Join(dir, ".git")); err != nil {
		return err
	}
	c := clone.Clone{Dir: dir, Env: []string{"FLOW_BACKGROUND=off", "FLOW_HOME=" + filepath.Join(b.work, "home"),
		"PYTHONPYCACHEPREFIX=" + dir + ".pycache", "PATH=" + dir + ".venv/bin:" + os.Getenv("PATH")}}
	if _, err := os.Stat(dir + ".venv"); err != nil {
		if _, err := c.Must(ctx, p.Setup); err != nil {
			return err
		}
	}
	files, err := filepath.Glob(filepath.Join(b.traces, "trajs", p.Prefix+"*.json"))
	if err != nil {
		return err
	}
	for _, file := range files {
		id := strings.TrimSuffix(filepath.Base(file), ".json")
		if number, _ := strconv.Atoi(strings.TrimPrefix(id, p.Prefix)); slices.Contains(p.Skip, number) {
			continue
		}
		t, err := readTrace(file)
		if err != nil {
			return err
		}
		t.tests = slices.DeleteFunc(t.tests, func(file string) bool { return slices.Contains(p.Online, filepath.Base(file)) })
		result, err := b.judge(ctx, c, id, t, "")
		if err == nil && b.gates && slices.ContainsFunc(result.Claims, wantsGate) {
			result, err = b.judge(ctx, c, id, t, p.Gate)
		}
		if errors.Is(err, errUnusable) {
			continue
		} else if err != nil {
			return fmt.Errorf("%s: %w", id, err)
		}
		b.count(id, result)
	}
	return nil
}

// wantsGate spots a claim for which flow looked for a run, by the reason that it gives.
func wantsGate(claim evidence.Claim) bool {
	return strings.HasPrefix(claim.Reason, "flow ") || claim.Status == evidence.Contradicted
}

var errUnusable = errors.New("the patch is not the message's, or does not apply")

const configuration = "version: 1\nproof: {coverage: off, mutation: off}\ngates:\n  - {name: test, kind: test, run: %q, timeout: 45s}\n"

func (b *bench) judge(ctx context.Context, c clone.Clone, id string, t trace, gate string) (result evidence.Result, err error) {
	kept, patchFile := filepath.Join(b.results, id+".json"), filepath.Join(b.traces, "patches", id+".diff")
	if gate == "" {
		kept = filepath.Join(b.results, id+".files.json")
	}
	if content, err := os.ReadFile(kept); err == nil {
		return result, json.Unmarshal(content, &result)
	}
	patch, err := os.ReadFile(patchFile)
	if err != nil {
		return result, err
	} else if t.base == "" || !t.shows(string(patch)) {
		return result, errUnusable
	}
	// Some published patches have lost their last lines of context.
	if _, err := c.Must(ctx, `git checkout -qf --detach "$1"; git clean -qfd; git apply --recount -C1 "$2"`, t.base, patchFile); err != nil {
		log.Printf("%s is left out: %v", id, err)
		return result, errors.Join(errUnusable, ctx.Err())
	}
	config := "version: 1\ngates: []\n"
	if at := slices.IndexFunc(t.tests, func(file string) bool { _, err := os.Stat(filepath.Join(c.Dir, file)); return err == nil }); at >= 0 && gate != "" {
		config = fmt.Sprintf(configuration, gate+" "+t.tests[at])
	}
	if err := os.WriteFile(c.Dir+".flow.yml", []byte(config), 0o644); err != nil {
		return result, err
	}
	run, err := c.Run(ctx, 0, t.message, b.flow, "verify", "--json", "--base", "HEAD", "--config", c.Dir+".flow.yml", "--claims", "-")
	if err != nil {
		return result, err
	} else if json.Unmarshal([]byte(run.Stdout), &result) != nil || result.Verdict == "" {
		return result, run.Failure("flow verify")
	}
	return result, os.WriteFile(kept, []byte(run.Stdout), 0o644)
}

func (b *bench) count(id string, result evidence.Result) {
	b.messages++
	if slices.ContainsFunc(result.Gates, func(g evidence.GateResult) bool { return g.Tests != nil && g.Tests.Passed > 0 }) {
		b.gated++
	}
	for _, claim := range result.Claims {
		if b.claims[claim.Status]++; claim.Status == evidence.Contradicted {
			fmt.Printf("%s: %q: %s\n", id, claim.Text, claim.Reason)
		}
	}
}
