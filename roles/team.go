// Package roles gives models tools and a job. A [Team] takes the turns of a run, and an [Agent] is
// one model with tools of your own and a conversation that is kept in the store.
package roles

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/textfile"
	"github.com/flow/flow/roles/internal/confine"
	"github.com/flow/flow/roles/internal/roster"
	"github.com/flow/flow/roles/model"
)

// Settings say who does a run's work. They belong to the machine that does it, and may differ from step to step.
type Settings struct {
	// Model plays every role. ModelName does the same by name, such as "gpt-5" or "ollama:qwen3".
	// With neither, flow.yml and the environment decide.
	Model     model.Model
	ModelName string
	// ModelFor, if set, is asked first for each role's model. It may return nil.
	ModelFor func(role string) model.Model
	// Agent names an agent CLI, such as "claude", as the executor.
	Agent string
	// AgentCommand makes any program the executor. It gets the prompt on stdin and prints its final message.
	AgentCommand string
	// ExaminerCommand makes any program the examiner. It starts in a copy of the base, with the task on stdin, and adds test files.
	ExaminerCommand string
	// Tools and Checks are added to those of flow.yml.
	Tools  []Tool
	Checks []Check
	// StubTool, if set, gives each tool's result in place of running it. Such a run is never verified.
	StubTool func(role string, call evidence.ToolCall) (result string, err error)
}

// ErrNobody means that neither a model nor an agent is configured.
var ErrNobody = errors.New(`no model and no agent is configured. Choose one:
  flow run task.md --model gpt-5            with OPENAI_API_KEY, and OPENAI_BASE_URL for another server
  flow run task.md --agent claude           or codex, gemini, copilot, opencode
  flow run task.md --agent-command CMD      any program: the prompt on stdin, its final message on stdout
To see flow work with none of these, try: flow demo`)

// A Team takes the turns of one run in one work tree. Turns of different roles may run side by side.
type Team struct {
	workspace *evidence.Workspace
	base      evidence.TreeID
	settings  Settings
	config    config.Config
	roster    *roster.Roster
	confine   confine.Sandbox
	outside   outside
	examines
}

// examines gives [Team.examining] to the orchestrator alone.
type examines = plumbing.Handle[func(ctx context.Context, run Turn, byDefault bool) context.Context]

// NewTeam sets up the roles as the base's flow.yml describes them. Close it when done.
func NewTeam(ctx context.Context, workspace *evidence.Workspace, base evidence.TreeID, settings Settings) (*Team, error) {
	t := &Team{workspace: workspace, base: base, settings: settings}
	t.examines = plumbing.Hold(t.examining)
	var err error
	if t.config, err = config.FromTree(ctx, workspace, base); err != nil {
		return nil, err
	}
	if settings.Agent != "" && settings.AgentCommand != "" {
		return nil, config.ErrTwoExecutors
	}
	if err := t.chooseModels(ctx); err != nil {
		return nil, err
	}
	// These faults of flow.yml only show here, and must do so before any work is done.
	for name := range t.config.Team.Roles {
		if _, err := t.rolePrompt(ctx, name); err != nil {
			return t, err
		}
	}
	return t, t.checkToolNames()
}

// readBase reads a file as it was before the work began, so that an agent cannot edit its own instructions.
func (t *Team) readBase(ctx context.Context, name string) (string, error) {
	content, err := t.workspace.ReadFile(ctx, t.base, path.Clean(strings.ReplaceAll(name, `\`, "/")))
	if err != nil {
		return "", err
	}
	return textfile.Decode(name, content)
}

const maxGuidance = 32_000

// guidance returns the root's AGENTS.md, and names those further down.
func (t *Team) guidance(ctx context.Context) (string, error) {
	text, err := t.readBase(ctx, "AGENTS.md")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	if target, err := t.readBase(ctx, plain.Line(text, 200)); err == nil && text != "" && !strings.ContainsAny(text, " \n") {
		// A link is stored as the name of its target.
		text = target
	}
	if text = strings.TrimSpace(text); text != "" {
		text = "The repository's AGENTS.md says:\n" + plain.Head(text, maxGuidance)
	}
	files, err := t.workspace.Files(ctx, t.base)
	var nested []string
	for _, file := range files {
		if strings.HasSuffix(file.Path, "/AGENTS.md") {
			nested = append(nested, file.Path)
		}
	}
	if len(nested) > 0 {
		text += fmt.Sprintf("\n\nBefore you work in their folders, read: %s", plain.List(nested, 30))
	}
	return text, err
}
