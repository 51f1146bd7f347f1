// Command speed measures how soon flow blocks a regression in a real project with a slow suite.
//
//	go run ./internal/bench/speed -plant PROJECT.yml -plan PLAN.json REPOSITORY
//	go run ./internal/bench/speed -flow BINARY -plan PLAN.json REPOSITORY
//
// The first form finds seeded one-line regressions that the suite catches. The second times flow and the baselines on
// them, and prints a table. Both go on where they were stopped. The files in projects say how to set each project up.
//
// REPOSITORY must be a clone made for this, since it is edited and gets a commit. The program needs sh and GNU coreutils.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/flow/flow/internal/bench/clone"
)

type options struct {
	project, plan, flow, work string
	only                      []string
	count, repeat             int
	seed                      uint64
	cut                       float64
}

func main() {
	var o options
	flag.StringVar(&o.project, "plant", "", "plant regressions, with the commands in this project `file`")
	flag.StringVar(&o.flow, "flow", "", "measure this `binary`")
	flag.StringVar(&o.plan, "plan", "", "the `file` of regressions, outside the repository")
	flag.StringVar(&o.work, "work", "", "a `folder` for results.jsonl and the stores; a new one starts a new run (default: PLAN.work)")
	only := flag.String("only", strings.Join(steps, ","), "the `rows` to measure; with none, the table so far is printed")
	flag.IntVar(&o.count, "n", 20, "how many regressions")
	flag.IntVar(&o.repeat, "repeat", 1, "how often to time the suite, the fix and the first verify")
	flag.Uint64Var(&o.seed, "seed", 1, "the seed of a new plan")
	flag.Float64Var(&o.cut, "cut", 0, "end a stop after this `share` of the suite's time, and count it as the suite or more")
	flag.Parse()
	log.SetFlags(0)
	if flag.NArg() != 1 || o.plan == "" || (o.project == "") == (o.flow == "") {
		log.Fatal("usage: speed (-plant PROJECT.yml | -flow BINARY) -plan PLAN.json [flags] REPOSITORY")
	}
	if o.work == "" {
		o.work = strings.TrimSuffix(o.plan, ".json") + ".work"
	}
	o.only = strings.FieldsFunc(*only, func(r rune) bool { return r == ',' })
	if err := o.start(flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func (o options) start(repository string) error {
	for _, step := range o.only {
		if !slices.Contains(steps, step) {
			return fmt.Errorf("-only: %q is not one of %s", step, strings.Join(steps, ", "))
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if o.project != "" {
		return plant(ctx, o, checkout{clone.Clone{Dir: repository}})
	}
	return measure(ctx, o, checkout{clone.Clone{Dir: repository}})
}
