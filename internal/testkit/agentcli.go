package testkit

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// An AgentCLI is a real agent program, set up to speak only to a scripted model.
type AgentCLI struct {
	// Program is its path. Env is its whole environment, with a fresh Home and a dummy key.
	Program, Home string
	Env           []string
	repo          *Repo
	t             testing.TB
}

// NewAgentCLI prepares claude, codex, gemini, copilot or opencode to work in a repository. It is looked
// for in $FLOW_TEST_AGENTS, then on the PATH. The test must be [InOwnNetwork], and server is the
// model's address, as in http://127.0.0.1:1234.
func NewAgentCLI(t testing.TB, name string, repo *Repo, server string) *AgentCLI {
	t.Helper()
	if os.Getenv(ownNetworkVariable) == "" {
		t.Fatal("an agent CLI runs only in a test that is InOwnNetwork")
	}
	program, err := exec.LookPath(filepath.Join(os.Getenv("FLOW_TEST_AGENTS"), name))
	if err != nil {
		Missing(t, name+" (.ci/install/hooks.sh installs it)")
	}
	Need(t, "node")
	node, _ := exec.LookPath("node")
	git, _ := exec.LookPath("git")
	server = strings.TrimSuffix(server, "/v1")
	c := &AgentCLI{Program: program, Home: filepath.Join(filepath.Dir(repo.Dir), "home-"+name), repo: repo, t: t}
	c.Env = []string{
		"HOME=" + c.Home, "FLOW_HOME=" + repo.Home, "TERM=xterm-256color", "LANG=C.UTF-8",
		"PATH=" + strings.Join([]string{filepath.Dir(program), filepath.Dir(node), filepath.Dir(git), "/usr/bin", "/bin"}, ":"),
	}
	var files Files
	switch name {
	case "claude":
		c.Env = append(c.Env, "ANTHROPIC_BASE_URL="+server, "ANTHROPIC_API_KEY=dummy",
			"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1")
		files = Files{".claude.json": `{"hasCompletedOnboarding":true}`}
	case "codex":
		c.Env = append(c.Env, "MOCK_API_KEY=dummy")
		files = Files{".codex/config.toml": fmt.Sprintf(codexSettings, server+"/v1", repo.Dir)}
	case "gemini":
		c.Env = append(c.Env, "GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL="+server, "GEMINI_CLI_TRUST_WORKSPACE=true")
		files = Files{".gemini/settings.json": geminiSettings}
	case "copilot":
		// It unpacks itself into the cache at its first start.
		c.Env = append(c.Env, "COPILOT_OFFLINE=true", "COPILOT_AUTO_UPDATE=false", "COPILOT_MODEL=mock-model",
			"COPILOT_PROVIDER_BASE_URL="+server+"/v1", "COPILOT_PROVIDER_API_KEY=dummy",
			"XDG_CACHE_HOME="+filepath.Join(filepath.Dir(Flow(t)), "copilot-cache"))
		files = Files{".copilot/config.json": "{}"}
	case "opencode":
		c.Env = append(c.Env, "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1",
			"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true")
		files = Files{".config/opencode/opencode.json": fmt.Sprintf(openCodeSettings, server+"/v1")}
	default:
		t.Fatalf("no recipe for %s", name)
	}
	(&Repo{Dir: c.Home, t: t}).Write(files)
	return c
}

const (
	codexSettings = `model = "mock-model"
model_provider = "mock"
check_for_update_on_startup = false
[analytics]
enabled = false
[features]
plugins = false
apps = false
[model_providers.mock]
name = "mock"
base_url = %q
env_key = "MOCK_API_KEY"
wire_api = "responses"
[projects.%q]
trust_level = "trusted"
`
	geminiSettings = `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false},
"telemetry": {"enabled": false}, "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}}`
	openCodeSettings = `{"autoupdate": false, "share": "disabled", "model": "mock/mock-model", "provider": {"mock":
{"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": %q, "apiKey": "dummy"}, "models": {"mock-model": {}}}}}`
)

// agentTimeout is for a machine that is slow and busy.
const agentTimeout = 5 * time.Minute

// Command prepares any program to run in the repository with the CLI's environment and no stdin.
func (c *AgentCLI) Command(program string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(c.t.Context(), agentTimeout)
	c.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.repo.Dir, c.Env, 5*time.Second
	return cmd
}

// Run is Command for a program that must succeed. It returns all that was printed.
func (c *AgentCLI) Run(program string, args ...string) string {
	c.t.Helper()
	out, err := c.Command(program, args...).CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s %q: %v\n%s", filepath.Base(program), args, err, out)
	}
	return string(out)
}

const ownNetworkVariable = "FLOW_TEST_OWN_NETWORK"
