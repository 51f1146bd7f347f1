// Package mcptools offers the tools of MCP servers to roles.
package mcptools

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/roles/internal/roster"
	"github.com/flow/flow/roles/internal/toolbox"
)

const (
	defaultTimeout = 2 * time.Minute
	// Model services refuse more tools, and longer names.
	maxTools, maxName = 100, 64
)

// A Server is a connection to one MCP server.
type Server struct {
	// Tools are in order of name, which keeps a model's prompt cache valid.
	Tools []Tool

	session *mcp.ClientSession
	timeout time.Duration
}

// A Tool is one of a server's tools. Its name starts with the server's.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage

	remote string
	server *Server
}

// Connect starts or reaches a server and lists its tools. A command runs in root, inside the sandbox.
func Connect(ctx context.Context, name string, spec config.MCPServer, root string, sandbox evidence.Sandbox) (*Server, error) {
	s := &Server{timeout: cmp.Or(spec.Timeout, defaultTimeout)}
	// A server may have to install itself first, however quick its tools are.
	ctx, cancel := context.WithTimeout(ctx, max(s.timeout, defaultTimeout))
	defer cancel()
	stderr := &plain.Tail{Limit: 4096}
	transport, err := newTransport(spec, root, sandbox, stderr)
	if err != nil {
		return nil, err
	}
	if s.session, err = mcp.NewClient(&mcp.Implementation{Name: "flow", Version: "1"}, nil).Connect(ctx, transport, nil); err != nil {
		if printed := stderr.String(); printed != "" {
			err = fmt.Errorf("%w; it printed: %s", err, plain.Line(plain.Ends(mask.Default().String(printed), 600), 700))
		}
		return nil, fmt.Errorf("cannot connect: %w; check its entry under `mcp:` in %s", err, config.FileName)
	}
	if err := s.list(ctx, name, spec.Tools); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func newTransport(spec config.MCPServer, root string, sandbox evidence.Sandbox, stderr io.Writer) (mcp.Transport, error) {
	if spec.URL != "" {
		header, err := Headers(spec, os.Getenv)
		client := &http.Client{Transport: withHeader(header), CheckRedirect: func(to *http.Request, from []*http.Request) error {
			if to.URL.Host != from[0].URL.Host || to.URL.Scheme != from[0].URL.Scheme || len(from) > 5 {
				return http.ErrUseLastResponse
			}
			return nil
		}}
		return &mcp.StreamableClientTransport{Endpoint: spec.URL, HTTPClient: client, DisableStandaloneSSE: true}, err
	}
	argv := []string{"/bin/sh", "-c", spec.Run}
	if runtime.GOOS == "windows" {
		argv = []string{"cmd", "/c", spec.Run}
	}
	argv, env, _, err := sandbox.Confine(root, argv, append(os.Environ(), "PWD="+root))
	if err != nil {
		return nil, err
	}
	env = append(env, toolbox.Environment(spec.Env)...)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stderr, cmd.WaitDelay = root, env, stderr, time.Second
	return &mcp.CommandTransport{Command: cmd, TerminateDuration: time.Second}, nil
}

// Headers fills a server's headers from the environment, if the user trusts its host with those values.
func Headers(spec config.MCPServer, getenv func(string) string) (header http.Header, err error) {
	header = http.Header{}
	for name, value := range spec.Headers {
		header.Set(name, os.Expand(value, func(variable string) string {
			if err = cmp.Or(err, roster.MayReceive(spec.URL, variable, getenv)); err == nil && getenv(variable) == "" {
				err = fmt.Errorf("the header %s needs %s, which is not set", name, variable)
			}
			return getenv(variable)
		}))
	}
	return header, err
}

type withHeader http.Header

func (h withHeader) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, h)
	return http.DefaultTransport.RoundTrip(request)
}

var notInName = lazy.Regexp(`[^\w-]`)

func (s *Server) list(ctx context.Context, server string, wanted []string) error {
	var all []string
	for tool, err := range s.session.Tools(ctx, nil) {
		if err != nil {
			return fmt.Errorf("listing its tools: %w", err)
		} else if all = append(all, tool.Name); len(wanted) > 0 && !slices.Contains(wanted, tool.Name) {
			continue
		} else if len(s.Tools) == maxTools {
			return fmt.Errorf("it has more than %d tools; list the ones you need under `tools:`", maxTools)
		}
		name := server + "_" + notInName().ReplaceAllString(tool.Name, "_")
		if len(name) > maxName || slices.ContainsFunc(s.Tools, func(other Tool) bool { return other.Name == name }) {
			name = fmt.Sprintf("%.55s_%.4x", name, sha256.Sum256([]byte(tool.Name)))
		}
		schema, _ := json.Marshal(tool.InputSchema) // It came from JSON.
		s.Tools = append(s.Tools, Tool{Name: name, Description: plain.Head(tool.Description, 4000), Schema: schema, remote: tool.Name, server: s})
	}
	for _, name := range wanted {
		if !slices.Contains(all, name) {
			return fmt.Errorf("it has no tool %q; its tools are: %s", name, plain.Line(plain.List(all, 30), 1000))
		}
	}
	slices.SortFunc(s.Tools, func(a, b Tool) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

// Call runs the tool. Failed means that the tool ran and reported an error.
func (t Tool) Call(ctx context.Context, arguments json.RawMessage) (text string, failed bool, err error) {
	limited, cancel := context.WithTimeout(ctx, t.server.timeout)
	defer cancel()
	result, err := t.server.session.CallTool(limited, &mcp.CallToolParams{Name: t.remote, Arguments: arguments})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return "", false, fmt.Errorf("%s gave no answer in %s, and may still have had its effect", t.Name, t.server.timeout)
	} else if err != nil {
		return "", false, err
	}
	parts := lists.Map(result.Content, textOf)
	if len(parts) == 0 && result.StructuredContent != nil {
		structured, _ := json.Marshal(result.StructuredContent)
		parts = append(parts, string(structured))
	}
	return strings.Join(parts, "\n"), result.IsError, nil
}

func textOf(content mcp.Content) string {
	switch part := content.(type) {
	case *mcp.TextContent:
		return part.Text
	case *mcp.ResourceLink:
		return part.URI
	case *mcp.EmbeddedResource:
		if part.Resource != nil && part.Resource.Text != "" {
			return part.Resource.Text
		}
	}
	return "[a part that is not text is left out]"
}

// Close ends the connection, and the server if flow started it. How a server exits says nothing about the work.
func (s *Server) Close() { _ = s.session.Close() }
