package main

import (
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"testing"

	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/model/modeltest"
)

func TestDoctorTriesTheModelOnce(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"flow.yml": "model: scripted\ngates: [{run: ls}]\n"})
	for want, reply := range map[string]modeltest.Reply{
		`✓ +model scripted +answered`:    modeltest.Say("ok"),
		`✗ +model scripted .*wrong key`:  modeltest.Fail(http.StatusUnauthorized, "wrong key"),
		`✗ +model scripted .*overloaded`: modeltest.Fail(http.StatusServiceUnavailable, "overloaded"),
	} {
		server := modeltest.New(t, func(modeltest.Request) modeltest.Reply { return reply })
		doctor := exec.Command(testkit.Flow(t), "doctor")
		doctor.Dir, doctor.Env = repo.Dir, append(server.Env(), "PATH="+os.Getenv("PATH"), "HOME="+t.TempDir())
		if out, _ := doctor.CombinedOutput(); !regexp.MustCompile(want).Match(out) || len(server.Requests()) != 1 {
			t.Errorf("after %d requests, want %s in:\n%s", len(server.Requests()), want, out)
		}
	}
}
