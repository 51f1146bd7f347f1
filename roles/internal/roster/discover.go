package roster

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/roles/model"
)

const (
	openAIDefault = "gpt-5"
	listTimeout   = 5 * time.Second
)

// keyed lists the keys that are enough by themselves, and the model that each gets.
var keyed = []struct{ variable, model string }{
	{"ANTHROPIC_API_KEY", "anthropic:claude-opus-5-6"},
	{"OPENAI_API_KEY", openAIDefault},
	{"GEMINI_API_KEY", "gemini:gemini-2.5-pro"},
	{"OPENROUTER_API_KEY", "openrouter:openrouter/auto"},
}

// discover takes the first of a server, a key, an agent CLI and Ollama. It returns the model's name, or sets the agent.
func (r *Roster) discover(ctx context.Context) []string {
	getenv := r.options.Getenv
	chosen := func(name, why string) []string {
		r.note("using %s, because %s; --model or --agent chooses another", name, why)
		return []string{name}
	}
	if getenv("OPENAI_BASE_URL") != "" {
		name := getenv("OPENAI_MODEL")
		if name == "" {
			name = cmp.Or(r.served(ctx, "openai"), openAIDefault)
		}
		return chosen(name, "OPENAI_BASE_URL is set")
	}
	for _, key := range keyed {
		if getenv(key.variable) != "" {
			return chosen(key.model, key.variable+" is set")
		}
	}
	for _, agent := range config.AgentNames() {
		if _, err := r.options.LookPath(agent); err == nil {
			r.Agent.Name = agent
			chosen(agent, "it is installed")
			return nil
		}
	}
	// Only a machine that shows a sign of Ollama is asked for it.
	if _, err := r.options.LookPath("ollama"); err == nil || getenv("OLLAMA_HOST") != "" {
		if name := r.served(ctx, "ollama"); name != "" {
			return chosen("ollama:"+name, "Ollama is running")
		}
	}
	return nil
}

// served returns the likeliest of the models that a provider's server lists, or "".
func (r *Roster) served(ctx context.Context, provider string) string {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	names, _ := model.List(ctx, model.Settings{Model: provider + ":any", Getenv: r.options.Getenv}) // A server need not have a list.
	names = slices.DeleteFunc(names, func(name string) bool { return strings.Contains(name, "embed") })
	if len(names) == 0 {
		return ""
	}
	return names[max(0, slices.Index(names, openAIDefault), slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, "coder") }))]
}
