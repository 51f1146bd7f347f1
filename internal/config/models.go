package config

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lazy"
)

// Models says who does the work, what they may reach and where they may write.
type Models struct {
	// Default plays each role that names no model of its own. Each further name is a fallback.
	Default []string         `yaml:"model"`
	Named   map[string]Model `yaml:"models"`
	Agent   Agent            `yaml:"agent"`
	// Search lists folders to search besides the repository.
	Search  []string             `yaml:"search"`
	MCP     map[string]MCPServer `yaml:"mcp"`
	Confine Confine              `yaml:"confine"`
}

func (m *Models) validate() error {
	for _, name := range slices.Sorted(maps.Keys(m.MCP)) {
		if server := m.MCP[name]; !serverName().MatchString(name) {
			return invalid("mcp", "%q cannot name a server; use up to 24 letters, digits, _ and -", name)
		} else if server.Run == "" && server.URL == "" {
			return invalid("mcp", "server %q is empty; give it a `run:` command or a `url:`", name)
		}
	}
	return nil
}

// A Model is an entry of `models:`.
type Model struct {
	// Model defaults to the entry's name.
	Model         string        `yaml:"model"`
	BaseURL       string        `yaml:"base_url"`
	KeyEnv        string        `yaml:"key_env"`
	API           string        `yaml:"api"`
	MaxTokens     int           `yaml:"max_tokens"`
	ContextWindow int           `yaml:"context_window"`
	Temperature   *float64      `yaml:"temperature"`
	Effort        string        `yaml:"effort"`
	Extra         JSONFields    `yaml:"extra"`
	Price         *Price        `yaml:"price"`
	Retries       *int          `yaml:"retries"`
	Timeout       time.Duration `yaml:"timeout"`
	Fallback      []string      `yaml:"fallback"`
}

var (
	variableName = lazy.Regexp(`^[A-Za-z_][A-Za-z0-9_]*$`)
	serverName   = lazy.Regexp(`^[A-Za-z][\w-]{0,23}$`)
)

func (m *Model) fromString(text string) { m.Model = text }

func (m *Model) validate() error {
	switch {
	case m.KeyEnv != "" && !variableName().MatchString(m.KeyEnv):
		return invalid("key_env", "key_env is the name of an environment variable, such as GATEWAY_KEY; never put the key itself in this file")
	case m.MaxTokens < 0:
		return invalid("max_tokens", "max_tokens must be 1 or more")
	case m.ContextWindow < 0:
		return invalid("context_window", "context_window must be 1 or more")
	case m.Retries != nil && (*m.Retries < 0 || *m.Retries > 20):
		return invalid("retries", "retries must be from 0 to 20")
	case m.Temperature != nil && !(*m.Temperature >= 0 && *m.Temperature <= 2):
		return invalid("temperature", "temperature must be from 0 to 2")
	}
	return cmp.Or(webAddress("base_url", m.BaseURL), oneOf("api", &m.API, "chat", "responses", "messages"),
		oneOf("effort", &m.Effort, "none", "minimal", "low", "medium", "high", "xhigh", "max"))
}

func webAddress(key, text string) error {
	if address, err := url.Parse(text); text != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https") {
		return invalid(key, "%s must start with https:// or http:// and name a host", key)
	}
	return nil
}

// JSONFields are written in YAML and kept as JSON.
type JSONFields map[string]json.RawMessage

// UnmarshalYAML implements yaml.Unmarshaler.
func (f *JSONFields) UnmarshalYAML(node *yaml.Node) error {
	var fields map[string]any
	err := node.Decode(&fields)
	encoded, encodeErr := json.Marshal(fields)
	if err != nil || encodeErr != nil {
		return errors.New("write fields of the request here, such as {top_k: 20}")
	}
	return json.Unmarshal(encoded, f)
}

// A Price is in US dollars for a million tokens.
type Price struct {
	Input      *float64 `yaml:"input"`
	Output     *float64 `yaml:"output"`
	CacheRead  *float64 `yaml:"cache_read"`
	CacheWrite *float64 `yaml:"cache_write"`
}

func (p *Price) validate() error {
	if p.Input == nil || p.Output == nil {
		return invalid("", "a price needs both input and output, in dollars for a million tokens")
	}
	for _, price := range []*float64{p.Input, p.Output, p.CacheRead, p.CacheWrite} {
		if price != nil && !(*price >= 0 && *price < 1e9) {
			return invalid("", "a price must be a number of dollars, 0 or more")
		}
	}
	return nil
}

// AgentNames lists the agent CLIs that can be the executor, in the order in which they are looked for.
func AgentNames() []string { return host.CLINames() }

// ErrTwoExecutors refuses an agent CLI beside an agent command.
var ErrTwoExecutors = errors.New("there can be one executor; give --agent or --agent-command, not both")

// CheckAgent refuses a name that is not among [AgentNames], or that lookPath does not find. An empty one is no agent.
func CheckAgent(name string, lookPath func(string) (string, error), getenv func(string) string) error {
	if name == "" {
		return nil
	} else if !slices.Contains(AgentNames(), name) {
		return fmt.Errorf("there is no agent %q; use one of %s, or --agent-command for any other program", name, strings.Join(AgentNames(), ", "))
	} else if _, err := lookPath(name); err != nil {
		return fmt.Errorf("%s is not on the PATH (%s); install it and sign in", name, getenv("PATH"))
	}
	return nil
}

// An Agent is a CLI that plays the executor.
type Agent struct {
	Name  string   `yaml:"name"`
	Model string   `yaml:"model"`
	Args  []string `yaml:"args"`
}

func (a *Agent) fromString(text string) { a.Name = text }

func (a *Agent) validate() error {
	if a.Name == "" {
		return invalid("name", "say which agent, as in `name: claude`")
	}
	return oneOf("name", &a.Name, AgentNames()...)
}

// An MCPServer gives tools to roles.
type MCPServer struct {
	// Run starts a server that speaks on its standard streams. URL reaches one over HTTP.
	Run     string            `yaml:"run"`
	Env     map[string]string `yaml:"env"`
	URL     string            `yaml:"url"`
	Headers map[string]string `yaml:"headers"`
	// Tools is empty for all that the server has, and Roles for those who do the work.
	Tools   []string      `yaml:"tools"`
	Roles   []string      `yaml:"roles"`
	Timeout time.Duration `yaml:"timeout"`
}

func (s *MCPServer) fromString(text string) { s.Run = text }

func (s *MCPServer) validate() error {
	switch {
	case (s.Run == "") == (s.URL == ""):
		return invalid("url", "give a server either `run:` or `url:`")
	case s.Run != "" && len(s.Headers) > 0:
		return invalid("headers", "headers go with `url:`; a command takes `env:`")
	case s.URL != "" && len(s.Env) > 0:
		return invalid("env", "env goes with `run:`; an address takes `headers:`")
	}
	return webAddress("url", s.URL)
}

func (c *Config) validServerRoles() (err error) {
	for _, name := range slices.Sorted(maps.Keys(c.Models.MCP)) {
		err = cmp.Or(err, c.Team.known("mcp", -1, c.Models.MCP[name].Roles))
	}
	return err
}

// Confine adjusts what the team's commands may do.
type Confine struct {
	Enabled  *bool    `yaml:"enabled"`
	Writable []string `yaml:"writable"`
	KeepEnv  []string `yaml:"keep_env"`
}
