// Package roster decides which model or agent CLI plays each role: by flags, then flow.yml, then what the machine has.
package roster

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/roles/model"
)

// Options are all that the choice depends on.
type Options struct {
	Config config.Config
	// Model and Agent are the flags. Model may list fallbacks after commas.
	Model, Agent string
	// HasExecutor means that the caller brings a program or a model for the work, and HasModels that it brings all the models.
	HasExecutor, HasModels bool
	Getenv                 func(name string) string
	LookPath               func(program string) (string, error)
}

// A Roster is the choice.
type Roster struct {
	// Agent is the CLI that plays the executor. Its name is empty if there is none.
	Agent config.Agent
	// Notes tell the user what was chosen for them, and where their code will go.
	Notes []string

	options Options
	usual   model.Model
	roles   map[string]model.Model
	// opened lets roles share a model, and with it the memory of its failures.
	opened map[string]model.Model
}

// Choose opens every model that will be used, so that a fault shows before any work is done.
// It is no error if nobody is found.
func Choose(ctx context.Context, options Options) (*Roster, error) {
	r := &Roster{options: options, roles: map[string]model.Model{}, opened: map[string]model.Model{}}
	file := options.Config.Models
	if name := strings.ToLower(strings.TrimSpace(options.Agent)); name != "" && name != file.Agent.Name {
		r.Agent.Name = name
	} else if name != "" || options.Model == "" && !options.HasExecutor {
		r.Agent = file.Agent
	}
	if err := config.CheckAgent(r.Agent.Name, options.LookPath, options.Getenv); err != nil || options.HasModels {
		return r, err
	}
	names := file.Default
	if options.Model != "" {
		names = strings.Split(options.Model, ",")
	} else if err := r.openRoles(); err != nil {
		return nil, err
	}
	if mine := options.Getenv("FLOW_MODEL"); len(names) == 0 && mine != "" {
		names = strings.Split(mine, ",")
	}
	if len(names) == 0 && r.Agent.Name == "" && !options.HasExecutor && r.roles[config.RoleExecutor] == nil {
		names = r.discover(ctx)
	}
	var err error
	if len(names) > 0 {
		r.usual, err = r.chain(names)
	}
	return r, err
}

// For returns a role's model, or nil if it has none.
func (r *Roster) For(role string) model.Model {
	if own := r.roles[role]; own != nil {
		return own
	}
	return r.usual
}

func (r *Roster) openRoles() (err error) {
	roles := r.options.Config.Team.Roles
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		if name := roles[role].Model; name != "" {
			if r.roles[role], err = r.chain(strings.Split(name, ",")); err != nil {
				return fmt.Errorf("the model of %s: %w", role, err)
			}
		}
	}
	return nil
}

// chain opens models and their fallbacks, each once, in order.
func (r *Roster) chain(names []string) (model.Model, error) {
	var models []model.Model
	var seen []string
	for queue := names; len(queue) > 0; {
		name := strings.TrimSpace(queue[0])
		if queue = queue[1:]; slices.Contains(seen, name) {
			continue
		}
		entry := r.options.Config.Models.Named[name]
		seen, queue = append(seen, name), slices.Concat(entry.Fallback, queue)
		if r.opened[name] == nil {
			opened, err := r.open(name, entry)
			if err != nil && len(models) > 0 {
				// Not everyone who shares a flow.yml has a key for every vendor.
				r.note("the fallback %s is left out: %v", name, err)
				continue
			} else if err != nil {
				return nil, err
			}
			r.opened[name] = opened
		}
		models = append(models, r.opened[name])
	}
	return model.Fallback(models[0], models[1:]...), nil
}

func (r *Roster) open(name string, entry config.Model) (model.Model, error) {
	settings := model.Settings{
		Model: cmp.Or(entry.Model, name), BaseURL: entry.BaseURL, API: model.API(entry.API), MaxTokens: entry.MaxTokens,
		ContextWindow: entry.ContextWindow, Temperature: entry.Temperature, Effort: entry.Effort, Extra: entry.Extra,
		Retries: entry.Retries, Timeout: entry.Timeout, Getenv: r.options.Getenv,
	}
	if price := entry.Price; price != nil {
		settings.Price = &model.Price{Input: *price.Input, Output: *price.Output, CacheRead: price.CacheRead, CacheWrite: price.CacheWrite}
	}
	if entry.KeyEnv != "" {
		if err := MayReceive(entry.BaseURL, entry.KeyEnv, r.options.Getenv); err != nil {
			return nil, err
		} else if settings.APIKey = r.options.Getenv(entry.KeyEnv); settings.APIKey == "" {
			return nil, fmt.Errorf("%s needs a key; set %s", name, entry.KeyEnv)
		}
	}
	if host := hostOf(entry.BaseURL); host != "" && !isLoopback(host) {
		r.note("%s is at %s, as %s says; your code is sent there", name, host, config.FileName)
	} else if entry.KeyEnv != "" {
		r.note("%s gets its key from %s, as %s says", name, entry.KeyEnv, config.FileName)
	}
	if strings.HasPrefix(settings.Model, "ollama:") && entry.ContextWindow == 0 {
		r.note("Ollama's window is taken to be 4096 tokens, which is little; raise OLLAMA_CONTEXT_LENGTH and set context_window under `models:`")
	}
	return model.Open(settings)
}

func (r *Roster) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

// MayReceive checks that the user lets a variable's value go to an address that flow.yml names.
// The file comes with the repository, so its word is not enough.
func MayReceive(address, variable string, getenv func(string) string) error {
	host := hostOf(address)
	trusted := strings.FieldsFunc(strings.ToLower(getenv("FLOW_TRUSTED_HOSTS")), func(r rune) bool { return r == ',' || r == ' ' })
	if address == "" || isLoopback(host) || slices.Contains(trusted, host) {
		return nil
	}
	return fmt.Errorf("%s would send your %s to %s; if you trust that host, set FLOW_TRUSTED_HOSTS=%s",
		config.FileName, variable, host, strings.Join(append(trusted, host), ","))
}

func hostOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.ToLower(parsed.Hostname())
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
