package model

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

// A provider is a service's defaults, and the environment variables that users know it by.
type provider struct {
	name, url string
	api       API
	urlVars   []string
	keyVars   []string
	// keyless services usually run on the user's own machine.
	keyless bool
}

func providers() []provider {
	return []provider{
		{name: "openai", url: "https://api.openai.com/v1", urlVars: []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"}, keyVars: []string{"OPENAI_API_KEY"}},
		{name: "anthropic", url: "https://api.anthropic.com", api: Messages, urlVars: []string{"ANTHROPIC_BASE_URL"}, keyVars: []string{"ANTHROPIC_API_KEY"}},
		{name: "gemini", url: "https://generativelanguage.googleapis.com/v1beta/openai", keyVars: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}},
		{name: "openrouter", url: "https://openrouter.ai/api/v1", keyVars: []string{"OPENROUTER_API_KEY"}},
		{name: "deepseek", url: "https://api.deepseek.com/v1", keyVars: []string{"DEEPSEEK_API_KEY"}},
		{name: "azure", urlVars: []string{"AZURE_OPENAI_ENDPOINT"}, keyVars: []string{"AZURE_OPENAI_API_KEY"}},
		{name: "bedrock", keyVars: []string{"AWS_BEARER_TOKEN_BEDROCK"}},
		{name: "ollama", url: "http://localhost:11434/v1", urlVars: []string{"OLLAMA_HOST"}, keyVars: []string{"OLLAMA_API_KEY"}, keyless: true},
		{name: "llamacpp", url: "http://localhost:8080/v1", keyVars: []string{"LLAMA_API_KEY"}, keyless: true},
		{name: "vllm", url: "http://localhost:8000/v1", keyVars: []string{"VLLM_API_KEY"}, keyless: true},
	}
}

var (
	reasoningName = lazy.Regexp(`^(o\d|gpt-[5-9])`)
	regionName    = lazy.Regexp(`^[a-z0-9-]+$`)
)

func firstSet(getenv func(string) string, names []string) string {
	for _, name := range names {
		if value := strings.TrimSpace(getenv(name)); value != "" {
			return value
		}
	}
	return ""
}

// split finds the provider of "provider:model", or of a bare name.
func split(settings Settings) (provider, string) {
	name := strings.TrimSpace(settings.Model)
	prefix, rest, prefixed := strings.Cut(name, ":")
	all := providers()
	for _, p := range all {
		if prefixed && strings.EqualFold(prefix, p.name) {
			return p, strings.TrimSpace(rest)
		}
	}
	openai, anthropic, gemini := all[0], all[1], all[2]
	switch {
	case settings.API == Messages:
		return anthropic, name
	case settings.BaseURL != "" || firstSet(settings.Getenv, openai.urlVars) != "":
		return openai, name
	case strings.HasPrefix(name, "claude"):
		return anthropic, name
	case strings.HasPrefix(name, "gemini"):
		return gemini, name
	}
	return openai, name
}

// home is the address that the provider's key belongs to: its own, or the one that the user's environment names.
func (p provider) home(getenv func(string) string) string {
	if region := firstSet(getenv, []string{"AWS_REGION", "AWS_DEFAULT_REGION"}); p.name == "bedrock" && regionName().MatchString(region) {
		return "https://bedrock-runtime." + region + ".amazonaws.com/openai/v1"
	}
	return cmp.Or(firstSet(getenv, p.urlVars), p.url)
}

// address checks a base URL and adds what users leave off for this provider.
func (p provider) address(text string) (*url.URL, error) {
	if p.name == "ollama" && !strings.Contains(text, "://") {
		if text = "http://" + text; strings.Count(text, ":") == 1 {
			text += ":11434"
		}
	}
	address, err := url.Parse(strings.TrimRight(strings.TrimSpace(text), "/"))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || address.RawQuery != "" || address.Fragment != "" {
		return nil, fmt.Errorf("the base URL of %s must look like https://host/v1, with no query", p.name)
	}
	address.Path = strings.TrimSuffix(address.Path, "/chat/completions")
	switch {
	case p.name == "azure" && address.Path == "":
		address.Path = "/openai/v1"
	case p.keyless && address.Path == "":
		address.Path = "/v1"
	}
	return address, nil
}
