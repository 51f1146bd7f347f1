package model

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// Opening makes no request, so these addresses are only read.
func TestWhereANameLeads(t *testing.T) {
	for _, c := range []struct{ model, baseURL, env, want string }{
		{"gpt-5", "", "OPENAI_API_KEY=k", "responses https://api.openai.com/v1 gpt-5 key=k"},
		{"claude-x", "", "OPENAI_API_KEY=k OPENAI_BASE_URL=http://proxy.test/v1/", "chat http://proxy.test/v1 claude-x key=k"},
		{"qwen3:8b", "", "OPENAI_BASE_URL=http://proxy.test/v1/chat/completions", "chat http://proxy.test/v1 qwen3:8b key="},
		{"claude-x", "", "ANTHROPIC_API_KEY=a OPENAI_API_KEY=k", "messages https://api.anthropic.com claude-x key=a"},
		{"gemini-3", "", "GOOGLE_API_KEY=g", "chat https://generativelanguage.googleapis.com/v1beta/openai gemini-3 key=g"},
		{"Ollama: qwen3:8b", "", "OLLAMA_HOST=box.test", "chat http://box.test:11434/v1 qwen3:8b key="},
		{"azure:mine", "", "AZURE_OPENAI_ENDPOINT=https://me.test/ AZURE_OPENAI_API_KEY=z", "chat https://me.test/openai/v1 mine key=z"},
		{"bedrock:m-1:0", "", "AWS_REGION=eu-west-1 AWS_BEARER_TOKEN_BEDROCK=b", "chat https://bedrock-runtime.eu-west-1.amazonaws.com/openai/v1 m-1:0 key=b"},

		{"gpt-5", "https://other.test/v1", "OPENAI_API_KEY=k", "chat https://other.test/v1 gpt-5 key="},
		{"gpt-5", "http://api.openai.com/v1", "OPENAI_API_KEY=k", "responses http://api.openai.com/v1 gpt-5 key="},
		{"anthropic:c", "https://api.anthropic.com@other.test", "ANTHROPIC_API_KEY=a", "messages https://api.anthropic.com@other.test c key="},
		{"azure:mine", "https://other.test", "AZURE_OPENAI_API_KEY=z", "chat https://other.test/openai/v1 mine key="},

		{"gpt-5", "", "", "gpt-5 needs a key; set OPENAI_API_KEY"},
		{"azure:mine", "", "", "azure:mine has no address; set AZURE_OPENAI_ENDPOINT"},
		{"bedrock:m", "", "", "bedrock:m has no address; set AWS_REGION"},
		{"m", "", "OPENAI_BASE_URL=localhost:1", "the base URL of openai must look like https://host/v1, with no query"},
		{"ollama:", "", "", "no model is named; give one, such as gpt-5 or ollama:qwen3"},
	} {
		values := map[string]string{}
		for pair := range strings.FieldsSeq(c.env) {
			name, value, _ := strings.Cut(pair, "=")
			values[name] = value
		}
		s, err := open(Settings{Model: c.model, BaseURL: c.baseURL, Getenv: func(name string) string { return values[name] }})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprintf("%s %s %s key=%s", s.API, s.BaseURL, s.Model, s.APIKey)
		}
		if got != c.want {
			t.Errorf("%s with %s: got %s", c.model, c.env, got)
		}
	}
}

func TestEveryProviderIsDocumented(t *testing.T) {
	page, err := os.ReadFile("../../docs/models.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range providers() {
		if !strings.Contains(string(page), "`"+p.name+":`") || !strings.Contains(string(page), p.keyVars[0]) {
			t.Errorf("docs/models.md lacks %s", p.name)
		}
	}
}
