package roles

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/roles/internal/loop"
	"github.com/flow/flow/roles/internal/mcptools"
	"github.com/flow/flow/roles/internal/search"
)

const (
	rankedSearch = "find_relevant"
	rankedHits   = 8
)

// outside is what the team's tools hold beyond the work tree: the search index and the MCP servers.
type outside struct {
	index   *search.Index
	folders []string
	mu      sync.Mutex
	servers map[serverKey]*mcptools.Server
}

// Read-only roles get a server of their own, which cannot change the tree.
type serverKey struct {
	name     string
	readOnly bool
}

// prepareOutside checks the configuration. Nothing is opened or started until a role needs it.
func (t *Team) prepareOutside() (err error) {
	for name, server := range t.config.Models.MCP {
		if _, err := mcptools.Headers(server, os.Getenv); err != nil {
			return fmt.Errorf("MCP server %s: %w", name, err)
		}
	}
	t.outside.servers = map[serverKey]*mcptools.Server{}
	t.outside.folders, err = search.Folders(t.workspace.Root, t.config.Models.Search)
	t.outside.index = search.New(t.workspace, t.outside.folders)
	return err
}

func (o *outside) close() error {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, server := range o.servers {
		server.Close()
	}
	clear(o.servers)
	if o.index == nil {
		return nil
	}
	return o.index.Close()
}

// isConnected reports whether a tool's name may be that of an MCP server's.
func (t *Team) isConnected(tool string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(t.config.Models.MCP)), func(server string) bool { return strings.HasPrefix(tool, server+"_") })
}

type rankedArguments struct {
	Query string `json:"query"`
}

// connectedTools adds the ranked search, and the tools of the MCP servers that this role may use.
func (t *activeTurn) connectedTools(ctx context.Context, add func(loop.Tool, bool)) error {
	ranked := loop.Typed(rankedSearch, "Find the code and documents that best match some words.", func(ctx context.Context, in rankedArguments) (loop.Result, error) {
		hits, err := t.outside.index.Find(ctx, t.box.Files, in.Query, rankedHits)
		return loop.Result{Text: search.Format(hits)}, err
	})
	ranked.Repeatable = true
	add(ranked, true)

	named := slices.Clone(t.config.Team.Roles[t.Role].Tools)
	for _, rule := range t.config.Team.Rules {
		if t.meantFor(rule.Roles) {
			named = append(named, rule.Unlock...)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.config.Models.MCP)) {
		spec := t.config.Models.MCP[name]
		if !t.meantFor(spec.Roles) && !slices.ContainsFunc(named, func(tool string) bool { return strings.HasPrefix(tool, name+"_") }) {
			continue
		}
		server, err := t.server(ctx, name, spec)
		if err != nil {
			return fmt.Errorf("MCP server %s: %w", name, err)
		}
		for _, remote := range server.Tools {
			tool, err := mcpTool(remote)
			if err != nil {
				return err
			}
			add(tool, t.meantFor(spec.Roles))
		}
	}
	return nil
}

func mcpTool(remote mcptools.Tool) (loop.Tool, error) {
	run := func(ctx context.Context, arguments json.RawMessage) (loop.Result, error) {
		text, failed, err := remote.Call(ctx, arguments)
		return loop.Result{Text: text, Failed: failed}, err
	}
	tool, err := loop.Untyped(remote.Name, remote.Description, remote.Schema, run)
	if err != nil {
		// Schemas are written for many validators. The server checks the arguments itself.
		return loop.Untyped(remote.Name, fmt.Sprintf("%s\nThe arguments' schema: %s", remote.Description, remote.Schema), nil, run)
	}
	return tool, nil
}

func (t *activeTurn) server(ctx context.Context, name string, spec config.MCPServer) (*mcptools.Server, error) {
	t.outside.mu.Lock()
	defer t.outside.mu.Unlock()
	key := serverKey{name, t.Duty != Work && spec.Run != ""}
	if server := t.outside.servers[key]; server != nil {
		return server, nil
	}
	server, err := mcptools.Connect(ctx, name, spec, t.workspace.Root, t.sandbox(key.readOnly))
	if err == nil {
		t.outside.servers[key] = server
	}
	return server, err
}
