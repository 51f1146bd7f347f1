// Command proof measures flow's proof of a change on real projects: how well its unrun lines agree with other coverage
// tools, what coverage and mutants cost, and how often a real agent's patches have unrun lines.
//
//	go run ./internal/bench/proof -flow BINARY -work FOLDER internal/bench/proof/projects/*.yml
//
// FOLDER needs a clone of each project, named as its file is, which is edited. Every answer is kept in FOLDER/results, so
// a run goes on where it was stopped, and a new binary repeats only flow's side. With no -flow, it only collects the
// other tools' answers. The program needs sh and GNU coreutils.
//
// With -only exam, it measures the examiner on the patches, with the model that the environment
// names. Each gets a repository of its own under -exams, which is reused, and goes by a number that hides its outcome.
package main

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
)

type options struct {
	flow, work string
	// digest tells builds of flow apart.
	digest  string
	samples int
	exams   examOptions
}

// A step measures the projects that take part in it, and prints a table.
type step func(context.Context, []*bench) error

var steps = map[string]step{"agreement": agreement, "cost": cost, "mutants": mutants, "patches": patches, "exam": exam}

func main() {
	var o options
	flag.StringVar(&o.flow, "flow", "", "measure this `binary`")
	flag.StringVar(&o.work, "work", "", "the `folder` of the clones and the results")
	flag.IntVar(&o.samples, "samples", 5, "how often to time each gate")
	only := flag.String("only", "agreement,cost,mutants,patches", "the `tables` to make; there is also exam")
	o.exams.declare(flag.CommandLine)
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() == 0 || o.work == "" || o.samples < 1 {
		log.Fatal("usage: proof [-flow BINARY] -work FOLDER [flags] PROJECT.yml...")
	}
	if err := o.start(strings.Split(*only, ","), flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func (o options) start(only, files []string) (err error) {
	for _, name := range only {
		if steps[name] == nil {
			return fmt.Errorf("-only: there is no table %q", name)
		}
	}
	if o.work, err = filepath.Abs(o.work); err != nil {
		return err
	}
	if o.flow != "" {
		if o.flow, err = filepath.Abs(o.flow); err != nil {
			return err
		}
		binary, err := os.ReadFile(o.flow)
		if err != nil {
			return err
		}
		o.digest = fmt.Sprintf("%.6x", sha256.Sum256(binary))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var all []*bench
	for _, file := range files {
		b, err := o.open(ctx, file)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		all = append(all, b)
	}
	for _, name := range only {
		if err := steps[name](ctx, all); err != nil {
			return err
		}
	}
	return nil
}

func row(cells ...any) {
	for _, cell := range cells {
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}

func heading(titles ...any) {
	fmt.Println()
	row(titles...)
	fmt.Println(strings.Repeat("|---", len(titles)) + "|")
}
