package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/bench/clone"
)

type examOptions struct {
	dir                   string
	numbers               []int
	prepare, plain, table bool
}

func (o *examOptions) declare(flags *flag.FlagSet) {
	flags.Func("exams", "exam: the `folder` of the repositories and results, apart from the clones, which hold the answers", func(dir string) (err error) {
		o.dir, err = filepath.Abs(dir)
		return err
	})
	flags.Func("numbers", "exam: only these patches, as in `3,17`; prints no table, which would show their half", func(list string) error {
		for word := range strings.SplitSeq(list, ",") {
			number, err := strconv.Atoi(word)
			if err != nil {
				return fmt.Errorf("%q is not a number", word)
			}
			o.numbers = append(o.numbers, number)
		}
		return nil
	})
	flags.BoolVar(&o.prepare, "prepare", false, "exam: only prepare the repositories")
	flags.BoolVar(&o.plain, "plain", false, "exam: verify without the examiner")
	flags.BoolVar(&o.table, "table", false, "exam: run nothing, and count the results that this binary has so far")
}

// A sitting is a patch under its number. Nothing that flow or a model is given holds more than the number.
type sitting struct {
	*bench
	patch  patch
	number int
}

// sittings numbers the patches from 1, whatever the order of the projects.
func sittings(all []*bench) (list []sitting) {
	for _, b := range all {
		for _, p := range b.Patches {
			list = append(list, sitting{bench: b, patch: p})
		}
	}
	slices.SortFunc(list, func(a, b sitting) int { return strings.Compare(a.patch.ID, b.patch.ID) })
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	for i := range list {
		list[i].number = i + 1
	}
	return list
}

func (s sitting) String() string { return fmt.Sprintf("%02d", s.number) }

func (s sitting) repository() clone.Clone {
	return clone.Clone{Dir: filepath.Join(s.exams.dir, s.String(), "repo")}
}

func (s sitting) taskFile() string { return filepath.Join(s.exams.dir, s.String(), "task.md") }

// run names what this binary made of the patch, under the folder of results or of flow's stores.
func (s sitting) run(folder string) string {
	if s.exams.plain {
		return filepath.Join(s.exams.dir, folder, s.digest+"-plain", s.String())
	}
	return filepath.Join(s.exams.dir, folder, s.digest, s.String())
}

func (s sitting) resultFile() string { return s.run("results") + ".json" }

func exam(ctx context.Context, all []*bench) error {
	o, list := all[0].options, sittings(all)
	switch {
	case o.exams.dir == "":
		return errors.New("exam needs -exams FOLDER")
	case o.flow == "" && !o.exams.prepare:
		return errors.New("exam needs -flow BINARY, or -prepare")
	case o.exams.table:
		return examTable(list)
	}
	chosen := list
	if o.exams.numbers != nil {
		chosen = nil
	}
	for _, number := range o.exams.numbers {
		if number < 1 || number > len(list) {
			return fmt.Errorf("-numbers: the patches are 1 to %d, and %d is not among them", len(list), number)
		}
		chosen = append(chosen, list[number-1])
	}
	// One patch's failure must not cost the others their turn with the model.
	var failures error
	for _, s := range chosen {
		err := s.prepare(ctx)
		if err == nil && !o.exams.prepare {
			err = s.verify(ctx)
		}
		if failures = errors.Join(failures, err); ctx.Err() != nil {
			return failures
		}
	}
	if o.exams.prepare || o.exams.numbers != nil {
		return failures
	}
	return errors.Join(failures, examTable(list))
}

// An examRun is one flow verify, with all that it printed.
type examRun struct {
	timing
	Result json.RawMessage
	Stderr string
}

func (s sitting) verify(ctx context.Context) error {
	run, err := keep(s.resultFile(), "patch "+s.String(), func() (examRun, error) {
		// A store that is left from a run that was stopped would hide a part of the cost.
		if err := os.RemoveAll(s.run("homes")); err != nil {
			return examRun{}, err
		}
		argv := []string{s.flow, "verify", "--base", "HEAD", "--task", s.taskFile(), "--json"}
		if !s.exams.plain {
			argv = append(argv, "--examine")
		}
		out, err := s.repository().WithEnv("FLOW_BACKGROUND=off", "FLOW_HOME="+s.run("homes")).Run(ctx, 0, "", argv...)
		if err != nil {
			return examRun{}, err
		}
		run := examRun{timingOf(out), json.RawMessage(out.Stdout), out.Stderr}
		if result, err := run.read(); err != nil || len(result.Gates) == 0 {
			return run, out.Failure("flow verify")
		}
		return run, nil
	})
	if err != nil {
		return err
	}
	result, err := run.read()
	log.Printf("patch %s: %s %v, %d tests in the exam", s, result.Verdict, codesOf(result), len(result.Exam.Tests))
	return err
}
