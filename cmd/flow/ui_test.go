package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testkit"
)

func TestUIServesOnLoopbackUntilInterrupted(t *testing.T) {
	repo := testkit.NewRepo(t, nil)
	t.Chdir(repo.Dir)
	t.Setenv("FLOW_HOME", repo.Home)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	printed, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		status <- execute(ctx, &app{stdout: stdout, stderr: io.Discard}, []string{"ui"})
	}()
	address, _ := bufio.NewReader(printed).ReadString('\n')
	bare, token, _ := strings.Cut(strings.TrimSpace(address), "?token=")
	if !strings.HasPrefix(bare, "http://127.0.0.1:") || len(token) < 20 {
		t.Fatalf("the address is %q", address)
	}
	for path, want := range map[string]int{"": http.StatusUnauthorized, "?token=" + token: http.StatusOK, "events?token=" + token: http.StatusOK} {
		response, err := http.Get(bare + path)
		if err != nil || response.StatusCode != want {
			t.Fatalf("/%s: %v, %v", path, response, err)
		}
		// The stream stays open, and must not hold up the end.
		defer response.Body.Close()
	}
	interrupt()
	if got := <-status; got != 0 {
		t.Errorf("exit status %d", got)
	}
}
