package main

import (
	"context"
	"log"
	"path/filepath"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/bench/clone"
)

// A patch is an agent's answer to an issue. Resolved says whether it passed the benchmark's hidden tests.
type patch struct {
	ID, Base, Tests string
	Resolved        bool
}

// request has the patch's related tests as the gate.
func (b *bench) request(p patch) request {
	return request{base: "HEAD", gate: b.Gate + " " + p.Tests, coverage: "report", mutation: "off"}
}

func (b *bench) apply(ctx context.Context, p patch, to clone.Clone) error {
	// Some published patches have lost their last lines of context.
	_, err := to.Must(ctx, `git apply --recount -C1 "$1"`, filepath.Join(b.work, b.PatchesIn, p.ID+".diff"))
	return err
}

// A half counts the resolved patches, or the others.
type half struct{ patches, unrun, unmeasured, verified, verifiedUnrun int }

func (h *half) add(j judgement) {
	verified, unrun := j.Result.Verdict == evidence.Verified, len(j.proof().Unrun) > 0
	h.patches++
	h.unrun += count(unrun)
	h.unmeasured += count(j.Result.Proof == nil || len(j.proof().Unmeasured) > 0)
	h.verified += count(verified)
	h.verifiedUnrun += count(verified && unrun)
}

func patches(ctx context.Context, all []*bench) error {
	var resolved, unresolved half
	for _, b := range all {
		for _, p := range b.Patches {
			if b.flow == "" {
				break
			}
			j, err := b.judge(ctx, p.ID, b.request(p), func() error {
				if err := b.checkOut(ctx, p.Base); err != nil {
					return err
				}
				return b.apply(ctx, p, b.Clone)
			})
			if err != nil {
				return err
			}
			j.remarks(p.ID)
			log.Printf("%s: resolved %t, %s, %d of %d lines ran, not %v", p.ID, p.Resolved, j.Result.Verdict, j.proof().Run, j.proof().Changed, j.proof().Unrun)
			if p.Resolved {
				resolved.add(j)
			} else {
				unresolved.add(j)
			}
		}
	}
	heading("Patches", "Number", "With unrun lines", "Unmeasured", "Verified", "Verified, with unrun lines")
	print := func(title string, h half) { row(title, h.patches, h.unrun, h.unmeasured, h.verified, h.verifiedUnrun) }
	print("Unresolved", unresolved)
	print("Resolved", resolved)
	return nil
}
