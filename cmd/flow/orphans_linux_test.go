package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/flow/flow/internal/testkit"
)

func TestAGateEndsWhenFlowIsKilled(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "setsid")
	// The children stay in the group, leave the session, lose their parent too, and drop the environment.
	const gate = `child() { "$@" sh -c 'trap "" HUP TERM; echo $$ >> ../pids; exec sleep 60'; }
		child env & child setsid & (child setsid &); child setsid env -i &
		trap '' HUP TERM; echo $$ >> ../pids; exec sleep 60`
	repo := testkit.NewRepo(t, testkit.Files{"flow.yml": "gates: [{run: sh gate.sh}]\n", "gate.sh": gate})
	flow := flowIn(t, repo, "verify")
	flow.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := flow.Start(); err != nil {
		t.Fatal(err)
	}
	eventually := func(holds func() bool) bool {
		for limit := time.Now().Add(30 * time.Second); !holds() && time.Now().Before(limit); {
			time.Sleep(20 * time.Millisecond)
		}
		return holds()
	}
	var pids []string
	started := eventually(func() bool {
		listed, _ := os.ReadFile(filepath.Join(repo.Dir, "../pids"))
		pids = strings.Fields(string(listed))
		return len(pids) == 5
	})
	_, _ = syscall.Kill(-flow.Process.Pid, syscall.SIGKILL), flow.Wait()
	if !started {
		t.Fatalf("the gate started only %v", pids)
	}
	for _, pid := range pids {
		if !eventually(func() bool {
			stat, err := os.ReadFile("/proc/" + pid + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		}) {
			t.Fatalf("process %s of %v still runs", pid, pids)
		}
	}
}
