package hooks_test

import (
	"bytes"
	"fmt"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/flow/flow/internal/testkit"
)

// BenchmarkStop runs the built program for stops with nothing to rerun, each beside `git status --porcelain`
// on the same repository, and reports the medians.
func BenchmarkStop(b *testing.B) {
	flow := testkit.Flow(b)
	for _, tree := range []struct {
		name            string
		size, installed int
	}{{"2000 files", 2000, 0}, {"50000 files", 50000, 0}, {"2000 files and 40000 installed", 2000, 40000}} {
		b.Run(tree.name, func(b *testing.B) {
			files := testkit.Files{"flow.yml": "gates: [{run: test -d src}]\n", ".gitignore": "node_modules/\n", "node_modules/x/index.js": ""}
			for i := range tree.size {
				files[fmt.Sprintf("src/area%d/package%d/file%d.txt", i/500, i/20, i)] = fmt.Sprintln(i % 100)
			}
			for i := range tree.installed {
				files[fmt.Sprintf("node_modules/package%d/lib%d/file%d.js", i/80, i/8, i)] = ""
			}
			repo := testkit.NewRepo(b, files)
			timed := func(b *testing.B, stdin, want, program string, args ...string) cost {
				cmd := exec.Command(program, args...)
				cmd.Dir, cmd.Stdin = repo.Dir, bytes.NewBufferString(stdin)
				start := time.Now()
				out, err := cmd.Output()
				took := time.Since(start)
				if err != nil || !bytes.HasPrefix(out, []byte(want)) {
					b.Fatalf("%s: %s, %v", program, out, err)
				}
				return cost{took, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()}
			}
			const passed = `{"systemMessage":"flow: verified`
			for _, c := range []struct{ name, edit, message, want string }{
				{"nothing changed", "", "The parser is in src/area0. It reads one line at a time and keeps no state.", "{}"},
				{"verified before", "date > notes", "Done.", passed},
				{"verified before, new message", "date > more", "Done. All checks pass, round N.", passed},
			} {
				b.Run(c.name, func(b *testing.B) {
					round := 0
					hook := func(event, want string) cost {
						round++
						message := bytes.ReplaceAll([]byte(c.message), []byte("N."), fmt.Appendf(nil, "%d.", round))
						payload := fmt.Sprintf(`{"session_id":%q,"hook_event_name":%q,"prompt":"Look around.","last_assistant_message":%q}`, c.name, event, message)
						return timed(b, payload, want, flow, "hook", "claude")
					}
					// git status rewrites the index until its entries are too old to be racy.
					repo.Sh("git status; sleep 1.1; git status")
					hook("UserPromptSubmit", "{}")
					repo.Sh(c.edit + "\nsleep 0.1")
					hook("Stop", c.want)
					var ours, gits []cost
					for b.Loop() {
						gits = append(gits, timed(b, "", "", "git", "status", "--porcelain"))
						ours = append(ours, hook("Stop", c.want))
					}
					b.ReportMetric(0, "ns/op")
					reportMedians(b, "flow", ours)
					reportMedians(b, "git-status", gits)
				})
			}
		})
	}
}

type cost struct{ wall, cpu time.Duration }

func reportMedians(b *testing.B, name string, costs []cost) {
	var walls, cpus []time.Duration
	for _, c := range costs {
		walls, cpus = append(walls, c.wall), append(cpus, c.cpu)
	}
	for unit, times := range map[string][]time.Duration{"-ms": walls, "-cpu-ms": cpus} {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds()*1000, name+unit)
	}
}
