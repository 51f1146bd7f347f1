//go:build unix

package queue_test

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"net"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/flow/flow/internal/testkit"
)

// TestNoSessionState holds what a pooler in transaction mode needs: statements without names, and no
// setting, lock or channel that outlives its transaction.
func TestNoSessionState(t *testing.T) {
	t.Parallel()
	var seen traffic
	f := setUp(t, seen.relay(t, testkit.Postgres(t).URL))
	w := f.startWorker("--agent-command", "echo 42 > answer.txt")
	f.waitVerified(f.submit(numbered(1))[0])
	w.drain()
	if statement := seen.lasting.Load(); statement != nil || seen.statements.Load() == 0 {
		t.Errorf("of %d statements, this one outlives its transaction: %.200q", seen.statements.Load(), *cmp.Or(statement, new("")))
	}
}

// traffic is what clients have sent to the test's own server through a relay.
type traffic struct {
	connections, statements, commits, sent, received atomic.Int64
	lasting                                          atomic.Pointer[string]
}

var sessionState = regexp.MustCompile(`(?i)^\s*(SET|LISTEN|PREPARE)\s|pg_advisory_lock|set_config\([^)]*false\)`)

func (c *traffic) relay(t testing.TB, address string) string {
	target, err := url.Parse(address)
	check(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func(host string) {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			c.connections.Add(1)
			go c.carry(client, host)
		}
	}(target.Host)
	target.Host = listener.Addr().String()
	return target.String()
}

func (c *traffic) carry(client net.Conn, host string) {
	defer client.Close()
	server, err := net.Dial("tcp", host)
	if err != nil {
		return
	}
	defer server.Close()
	go func() {
		_, _ = io.Copy(io.MultiWriter(client, counter{&c.received}), server)
		_ = client.Close()
	}()
	in := bufio.NewReader(io.TeeReader(client, io.MultiWriter(server, counter{&c.sent})))
	// A message is a type, a length and a body. The first has no type.
	for kind := byte(0); err == nil; kind, err = in.ReadByte() {
		var length uint32
		if binary.Read(in, binary.BigEndian, &length) != nil {
			return
		}
		body, _ := io.ReadAll(io.LimitReader(in, int64(length)-4))
		c.note(kind, string(body))
	}
}

func (c *traffic) note(kind byte, body string) {
	if kind == 'Q' || kind == 'E' {
		c.statements.Add(1)
	}
	if kind == 'Q' && strings.HasPrefix(body, "commit") {
		c.commits.Add(1)
	}
	if name, text, _ := strings.Cut(body, "\x00"); kind == 'P' && (name != "" || sessionState.MatchString(text)) || kind == 'Q' && sessionState.MatchString(body) {
		c.lasting.Store(&body)
	}
}

type counter struct{ bytes *atomic.Int64 }

func (c counter) Write(p []byte) (int, error) {
	c.bytes.Add(int64(len(p)))
	return len(p), nil
}
