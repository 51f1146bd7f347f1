package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/wire"
)

const bytesPerToken = 4

func serve(ctx context.Context, dir folder, command []string) error {
	if entries, _ := os.ReadDir(string(dir)); len(entries) > 0 {
		return fmt.Errorf("%s is not empty, and its replies would answer new requests", dir)
	} else if err := os.MkdirAll(string(dir), 0o755); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	web := &http.Server{Handler: &server{dir: dir}, ReadHeaderTimeout: time.Minute}
	go func() { _ = web.Serve(listener) }()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "OPENAI_BASE_URL=http://"+listener.Addr().String()+"/v1", "OPENAI_API_KEY=dummy-key-of-the-relay")
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return errors.Join(cmd.Run(), web.Close(), publish(dir.finished(), nil))
}

// A server is not modeltest's, since it must notice a client that has stopped waiting.
type server struct {
	dir folder
	mu  sync.Mutex
	// asked[0] is request 1.
	asked []*exchange
}

type exchange struct {
	wire.Request
	number int
	body   []byte
	// abandoned means that the client left before the reply.
	abandoned bool
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	api := wire.Of(r)
	if api == wire.Other {
		wire.WriteError(w, http.StatusNotFound, "not_found", "the relay has nothing at "+r.URL.Path)
		return
	}
	body, readErr := io.ReadAll(http.MaxBytesReader(w, r.Body, 64<<20))
	request, err := wire.ParseRequest(api, body, "\n")
	var reply wire.Reply
	if err = cmp.Or(readErr, err); err == nil {
		reply, err = s.ask(r.Context(), request, body)
	}
	if err != nil {
		wire.WriteError(w, http.StatusBadRequest, "relay_error", err.Error())
		return
	}
	wire.WriteReply(w, request, reply)
}

func (s *server) ask(ctx context.Context, request wire.Request, body []byte) (reply wire.Reply, err error) {
	e, err := s.announce(request, body)
	if err != nil {
		return reply, err
	}
	file := s.dir.file(e.number, replyFile)
	if !waitUntil(ctx, func() bool { return exists(file) }) {
		s.mu.Lock()
		defer s.mu.Unlock()
		e.abandoned = true
		return reply, errors.Join(ctx.Err(), publish(s.dir.file(e.number, goneFile), nil))
	}
	content, err := os.ReadFile(file)
	if err = cmp.Or(err, json.Unmarshal(content, &reply)); err != nil {
		return reply, err
	}
	size := len(reply.Text)
	for i, call := range reply.Calls {
		reply.Calls[i].ID = fmt.Sprintf("call_%d_%d", e.number, i)
		size += len(call.Name) + len(call.Arguments)
	}
	reply.ID = fmt.Sprint("relay_", e.number)
	reply.Usage = &evidence.Usage{InputTokens: len(body) / bytesPerToken, OutputTokens: size / bytesPerToken}
	return reply, nil
}

// announce saves a request. A retry takes up the abandoned one, so that a slow player's reply still arrives.
func (s *server) announce(request wire.Request, body []byte) (*exchange, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.asked, func(e *exchange) bool { return e.abandoned && bytes.Equal(e.body, body) }); at >= 0 {
		s.asked[at].abandoned = false
		return s.asked[at], os.Remove(s.dir.file(at+1, goneFile))
	}
	e := &exchange{Request: request, number: len(s.asked) + 1, body: body}
	tools, err := json.Marshal(request.Tools)
	if err = errors.Join(err, publish(s.dir.file(e.number, bodyFile), body), publish(s.dir.file(e.number, toolsFile), tools)); err != nil {
		return nil, err
	}
	if err := publish(s.dir.file(e.number, textFile), []byte(e.text(s.asked))); err != nil {
		return nil, err
	}
	s.asked = append(s.asked, e)
	return e, nil
}
