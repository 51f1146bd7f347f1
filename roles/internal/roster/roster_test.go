package roster

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/roles/model"
	"github.com/flow/flow/roles/model/modeltest"
)

type machine struct {
	file, model, agent, env, programs string
	command                           bool
}

func (m machine) choose(t *testing.T) (*Roster, error) {
	file, err := config.Parse(config.FileName, []byte(m.file))
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for pair := range strings.FieldsSeq(m.env) {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return Choose(t.Context(), Options{
		Config: file, Model: m.model, Agent: m.agent, HasExecutor: m.command, Getenv: func(name string) string { return values[name] },
		LookPath: func(program string) (string, error) {
			if slices.Contains(strings.Fields(m.programs), program) {
				return program, nil
			}
			return "", exec.ErrNotFound
		},
	})
}

// Choosing sends nothing to a model. Only the list of models is asked for, and only of this test's server.
func TestChoice(t *testing.T) {
	lister := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/models" {
			fmt.Fprint(w, `{"data":[{"id":"nomic-embed-text"},{"id":"qwen3:8b"}]}`)
		}
	}))
	defer lister.Close()
	const key, perRole = "OPENAI_API_KEY=k", "model: a\nmodels: {small: 'vllm:b'}\nroles: {reviewer: {model: small}}\n"
	const gateway = "model: g\nmodels:\n  g: {base_url: 'https://Gateway.test/v1', key_env: OPENAI_API_KEY}\n"
	for _, c := range []struct {
		machine
		want string
	}{
		{machine{}, "||"},
		{machine{file: perRole, env: key}, "a|b|"},
		{machine{file: perRole, env: key, model: "c"}, "c|c|"},
		{machine{env: key + " FLOW_MODEL=d"}, "d|d|"},
		{machine{env: key, programs: "claude"}, "gpt-5|gpt-5| using gpt-5, because OPENAI_API_KEY is set"},
		{machine{env: key, command: true}, "||"},
		{machine{env: key, agent: "Codex ", programs: "codex"}, "||codex"},
		{machine{programs: "gemini codex"}, "||codex using codex, because it is installed"},
		{machine{file: "agent: Claude", programs: "claude"}, "||claude"},
		{machine{file: "agent: claude", model: "c", env: key}, "c|c|"},
		{machine{env: "OPENAI_BASE_URL=" + lister.URL + "/v1"}, "qwen3:8b|qwen3:8b| using qwen3:8b"},
		{machine{env: "OLLAMA_HOST=" + lister.URL}, "qwen3:8b|qwen3:8b| using ollama:qwen3:8b, because Ollama is running"},
		{machine{env: "OLLAMA_HOST=" + lister.URL + "/other"}, "||"},
		{machine{file: "model: a\nmodels: {a: {fallback: [a, claude-x]}}", env: key}, "a|a| the fallback claude-x is left out: claude-x needs a key; set ANTHROPIC_API_KEY"},
		{machine{file: gateway, env: key + " FLOW_TRUSTED_HOSTS=x.test,gateway.test"}, "g|g| g is at gateway.test"},

		{machine{file: gateway, env: key + " FLOW_TRUSTED_HOSTS=way.test"}, "flow.yml would send your OPENAI_API_KEY to gateway.test; if you trust that host, set FLOW_TRUSTED_HOSTS=way.test,gateway.test"},
		{machine{agent: "cursor"}, `there is no agent "cursor"; use one of claude,`},
		{machine{agent: "claude"}, "claude is not on the PATH"},
		{machine{file: "roles: {reviewer: {model: claude-x}}"}, "the model of reviewer: claude-x needs a key"},
		{machine{file: "models:\n  a:\n    key_env: sk-123"}, "flow.yml:3: key_env is the name of"},
		{machine{file: "models:\n  a:\n    base_url: host/v1"}, "flow.yml:3: base_url must start with"},
		{machine{file: "models:\n  a:\n    price: {input: 1}"}, "flow.yml:3: a price needs both"},
		{machine{file: "\nagent: cursor"}, `flow.yml:2: name cannot be "cursor"`},
		{machine{file: "mcp:\n  db: {run: x, roles: [tester]}"}, `flow.yml:1: there is no role "tester"`},
	} {
		r, err := c.choose(t)
		got := fmt.Sprint(err)
		if err == nil {
			got = strings.TrimSpace(nameOf(r.For("executor")) + "|" + nameOf(r.For("reviewer")) + "|" + r.Agent.Name + " " + strings.Join(r.Notes, " "))
		}
		if got != c.want && (!strings.Contains(c.want, " ") || !strings.HasPrefix(got, c.want)) {
			t.Errorf("%+v: got %s", c.machine, got)
		}
	}
}

func nameOf(m model.Model) string {
	if m == nil {
		return ""
	}
	return m.Name()
}

func TestAFilesAddressGetsNoKeyUnasked(t *testing.T) {
	first, second := modeltest.New(t, modeltest.List(modeltest.Fail(400, "no"))), modeltest.New(t, modeltest.List(modeltest.Say("ok")))
	file := fmt.Sprintf("model: a\nmodels:\n  a: {base_url: %q, fallback: b}\n  b: {base_url: %q, key_env: MINE, api: Messages, price: {input: 0, output: 0}}\n", first.URL, second.URL)
	r, err := machine{file: file, env: "OPENAI_API_KEY=k ANTHROPIC_API_KEY=a MINE=m"}.choose(t)
	if err != nil {
		t.Fatal(err)
	}
	reply, err := r.For("executor").Complete(t.Context(), model.Request{Messages: []model.Message{{Role: model.User, Text: "Go."}}})
	if err != nil || *reply.Usage.CostUSD != 0 || first.Requests()[0].Header.Get("Authorization") != "" || second.Requests()[0].Header.Get("X-Api-Key") != "m" {
		t.Errorf("got %+v, %v", reply, err)
	}
}
