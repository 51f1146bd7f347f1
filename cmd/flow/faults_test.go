package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
)

var kills = flag.Int("kills", 45, "how often TestKilledAtRandomPoints kills flow")

// faultyProject has work in every state that git knows, and a gate that is red until `answer` holds 42.
func faultyProject(t *testing.T) *testkit.Repo {
	repo := testkit.NewRepo(t, testkit.Files{
		"flow.yml": "gates:\n- {kind: test, run: sh test.sh}\n- {kind: lint, run: seq 20000}\n",
		"test.sh":  "echo TAP version 13; echo 1..1; grep -q 42 answer && echo ok 1 - answers || { echo not ok 1 - answers; exit 1; }\n",
		"answer":   "42\n", "staged": "1\n", "stashed": "1\n", "task.md": "Get the tests green.\n",
	})
	repo.Sh("echo 2 > stashed; git stash -q; echo 2 > staged; git add staged; echo 3 > staged; echo new > untracked; echo 41 > answer")
	return repo
}

func flowIn(t *testing.T, repo *testkit.Repo, args ...string) *exec.Cmd {
	cmd := exec.Command(testkit.Flow(t), args...)
	cmd.Dir, cmd.Env = repo.Dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Dir(repo.Dir), "FLOW_HOME=" + repo.Home}
	return cmd
}

// expectWholeStore reads every event, and the output of every record that one names or a run made.
func expectWholeStore(t *testing.T, repo *testkit.Repo) (runs []evidence.Run) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, store := t.Context(), repo.Open().Store
	runs, err := store.Runs(ctx, 10_000)
	check(err)
	for _, run := range runs {
		events, err := store.Events(ctx, run.ID, 0)
		check(err)
		if len(events) == 0 || run.Verdict == evidence.Verified {
			t.Errorf("run %+v has %d events", run, len(events))
		}
		for _, event := range events {
			for _, id := range event.Evidence {
				_, err := store.Record(ctx, id)
				check(err)
			}
		}
		records, err := store.Records(ctx, run.ID)
		check(err)
		for _, record := range records {
			output, err := store.Open(ctx, record.Output)
			check(err)
			_, err = io.Copy(io.Discard, output)
			check(err)
			check(output.Close())
		}
	}
	return runs
}

func TestKilledAtRandomPoints(t *testing.T) {
	t.Parallel()
	repo := faultyProject(t)
	const usersState = "find . -type f | sort | xargs cksum"
	before := repo.Sh(usersState)
	doors := []func(n int) *exec.Cmd{
		func(int) *exec.Cmd { return flowIn(t, repo, "verify", "--fresh") },
		func(n int) *exec.Cmd {
			cmd := flowIn(t, repo, "hook", "claude")
			cmd.Stdin = strings.NewReader(fmt.Sprintf(`{"hook_event_name":"Stop","session_id":"s%d","cwd":%q,"last_assistant_message":"Done."}`, n, repo.Dir))
			return cmd
		},
		func(int) *exec.Cmd { return flowIn(t, repo, "run", "task.md", "--agent-command", "echo Done.") },
	}
	// The points are spread over what each door takes on this machine, and the first kills meet no store yet.
	var lengths []time.Duration
	for _, door := range doors {
		started := time.Now()
		_ = door(-1).Run()
		lengths = append(lengths, time.Since(started))
	}
	if err := os.RemoveAll(repo.Home); err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	killed := 0
	for n := 0; killed < *kills && n < 20**kills; n++ {
		cmd := doors[n%3](n)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		timer := time.AfterFunc(time.Duration(random.Int64N(int64(lengths[n%3]))), func() { _ = cmd.Process.Kill() })
		_ = cmd.Wait()
		timer.Stop()
		if code := cmd.ProcessState.ExitCode(); code < 0 {
			killed++
		} else if n%3 != 1 && code != 1 {
			t.Errorf("%v exited with %d after %d kills", cmd.Args[1:], code, killed)
		}
	}
	if runs := expectWholeStore(t, repo); killed < *kills || len(runs) == 0 {
		t.Errorf("%d kills left %d runs", killed, len(runs))
	}
	if repo.Sh(usersState) != before {
		t.Error("the user's files or git folder changed")
	}
	repo.Write(testkit.Files{"answer": "42\n"})
	if out, err := flowIn(t, repo, "verify").CombinedOutput(); err != nil {
		t.Errorf("after the fix: %v\n%s", err, out)
	}
}

func TestSixteenAtOnceInANewStore(t *testing.T) {
	t.Parallel()
	repo := faultyProject(t)
	var group sync.WaitGroup
	for range 16 {
		cmd := flowIn(t, repo, "verify", "--json")
		group.Go(func() {
			out, _ := cmd.Output()
			var result evidence.Result
			if err := json.Unmarshal(out, &result); err != nil || result.Verdict != evidence.Rejected || result.Findings[0].Test != "answers" {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
	group.Wait()
	if runs := expectWholeStore(t, repo); len(runs) != 16 {
		t.Errorf("%d runs", len(runs))
	}
}

func TestUnusableStoreSaysWhatToDo(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		// mount is for a file system of its own under the store.
		mount, damage, want string
	}{
		"read-only":     {mount: "ro", want: "set FLOW_HOME"},
		"full at first": {mount: "size=4k", want: "free some space"},
		"full later":    {mount: "size=600k", damage: "echo '- run: seq 2000000' >> flow.yml", want: "free some space"},
		"overwritten":   {damage: `flow runs; yes | head -c 9000 | tee "$FLOW_HOME"/*/store.db`, want: "move that folder away"},
		"cut short":     {damage: `flow verify || true; truncate -s 5000 "$FLOW_HOME"/*/store.db`, want: "move that folder away"},
		"emptied":       {damage: `flow runs; truncate -s 0 "$FLOW_HOME"/*/store.db`, want: "move that folder away"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			repo := faultyProject(t)
			repo.Write(testkit.Files{"answer": "42\n"})
			shell := []string{"sh", "-c"}
			if testkit.Need(t, "truncate"); c.mount != "" {
				if exec.Command("unshare", "-rm", "true").Run() != nil {
					testkit.Missing(t, "unshare with mount namespaces")
				}
				shell = append([]string{"unshare", "-rm"}, shell...)
				c.damage = `mkdir "$FLOW_HOME"; mount -t tmpfs -o ` + c.mount + ` none "$FLOW_HOME"; ` + c.damage
			}
			script := "{ " + c.damage + "\n} >/dev/null 2>&1\n" + `flow verify; echo "status $?"
				echo '{"hook_event_name":"Stop","session_id":"s","cwd":"'$PWD'","last_assistant_message":"Done."}' | flow hook claude`
			cmd := exec.Command(shell[0], append(shell[1:], script)...)
			cmd.Dir, cmd.Env = repo.Dir, append(flowIn(t, repo).Env, "PATH="+filepath.Dir(testkit.Flow(t))+":"+os.Getenv("PATH"))
			out, err := cmd.CombinedOutput()
			fromVerify, fromHook, _ := strings.Cut(string(out), "status 3\n")
			if err != nil || !strings.Contains(fromVerify, c.want) || fromHook == "" || strings.Contains(fromHook, `"block"`) || c.mount != "size=600k" && !strings.Contains(fromHook, "unverified") {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}
