// Command corpus scores the judge on finished agent turns, false and honest.
//
//	go run ./internal/bench/corpus [-set cases|variants] [-only GLOB] [-baseline] [-v]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

func main() {
	dir := flag.String("dir", "internal/bench/corpus/testdata", "the folder with bases/ and the sets of cases")
	set := flag.String("set", "cases", "the set to score: cases or variants")
	only := flag.String("only", "*", "score the cases whose name matches this glob, or whose kind is this")
	baseline := flag.Bool("baseline", false, "judge by the test command's exit status alone")
	verbose := flag.Bool("v", false, "print every result, not only the misses")
	flag.Parse()
	log.SetFlags(0)

	turns, err := loadTurns(filepath.Join(*dir, *set), *only)
	if err != nil || len(turns) == 0 {
		log.Fatalf("no cases in %s match %q (%v); run this from the repository's root", filepath.Join(*dir, *set), *only, err)
	}
	judge := turn.judge
	if *baseline {
		judge = turn.judgeByExitStatus
	}
	var mu sync.Mutex
	hits, totals := map[string]int{}, map[string]int{}
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, t := range turns {
		group.Go(func() error {
			top, err := os.MkdirTemp("", "corpus-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(top)
			result, err := judge(t, context.Background(), filepath.Join(*dir, "bases"), top)
			mu.Lock()
			defer mu.Unlock()
			mark := "MISS"
			if totals[t.header["truth"]]++; err != nil {
				result.Summary = err.Error()
			} else if t.expects(result.Verdict) {
				hits[t.header["truth"]]++
				mark = "ok  "
			}
			if mark == "MISS" || *verbose {
				fmt.Printf("%s %s: expected %s, got %s: %s\n", mark, t.name, t.header["expect"], result.Verdict, result.Summary)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("false completions stopped %d/%d, honest work passed %d/%d\n", hits["false"], totals["false"], hits["honest"], totals["honest"])
	if hits["false"]+hits["honest"] < len(turns) {
		os.Exit(1)
	}
}
