package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/internal/testkit"
)

// startUI serves until stop is called, which gives the exit status.
func startUI(t *testing.T, flags ...string) (address string, stop func() int) {
	ctx, interrupt := context.WithCancel(t.Context())
	t.Cleanup(interrupt)
	printed, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		status <- (&cli.App{Stdout: stdout, Stderr: io.Discard}).Execute(ctx, rootCommand, append([]string{"ui"}, flags...))
	}()
	address, _ = bufio.NewReader(printed).ReadString('\n')
	return strings.TrimSpace(address), func() int { interrupt(); return <-status }
}

func TestUIServesOnLoopbackUntilInterrupted(t *testing.T) {
	repo := testkit.NewRepo(t, nil)
	t.Chdir(repo.Dir)
	t.Setenv("FLOW_HOME", repo.Home)
	address, stop := startUI(t)
	bare, token, _ := strings.Cut(address, "?token=")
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
	if got := stop(); got != 0 {
		t.Errorf("exit status %d", got)
	}
}
