package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
)

// An API is a protocol that a service speaks.
type API string

// The protocols.
const (
	// Chat is OpenAI's Chat Completions, which most services imitate.
	Chat API = "chat"
	// Responses is OpenAI's newer protocol.
	Responses API = "responses"
	// Messages is Anthropic's.
	Messages API = "messages"
)

// Settings say how to reach a model. Only Model is required.
type Settings struct {
	// Model is a name such as "gpt-5", or a provider and a name, such as "ollama:qwen3:8b".
	Model string
	// BaseURL defaults to the provider's, or to its usual variable, such as OPENAI_BASE_URL.
	BaseURL string
	// APIKey defaults to the provider's usual variable, unless BaseURL names another host.
	APIKey string
	// API defaults to Responses at OpenAI, Messages at Anthropic and Chat elsewhere.
	API API
	// MaxTokens caps each reply.
	MaxTokens int
	// Temperature and Effort (of reasoning) are sent only when set.
	Temperature *float64
	Effort      string
	// ContextWindow, in tokens, makes a longer request fail with ErrContextOverflow before it is sent.
	ContextWindow int
	// Extra adds fields to each request's body.
	Extra map[string]json.RawMessage
	// Price gives replies a cost, unless the service reports its own.
	Price *Price
	// Retries is how often a passing failure is tried again. Nil means 3.
	Retries *int
	// Timeout is the longest silence to wait through. Zero means 10 minutes.
	Timeout time.Duration
	// Getenv reads the environment. Nil means os.Getenv.
	Getenv func(name string) string
}

// A Price is in US dollars for a million tokens.
type Price struct {
	Input, Output float64
	// CacheRead and CacheWrite default to Input.
	CacheRead, CacheWrite *float64
}

func (p Price) of(usage evidence.Usage) float64 {
	fresh := max(0, usage.InputTokens-usage.CacheReadTokens-usage.CacheWriteTokens)
	return (float64(fresh)*p.Input + float64(usage.OutputTokens)*p.Output +
		float64(usage.CacheReadTokens)**cmp.Or(p.CacheRead, &p.Input) + float64(usage.CacheWriteTokens)**cmp.Or(p.CacheWrite, &p.Input)) / 1e6
}

// A service is one model at one address. Its settings have their defaults filled in.
type service struct {
	Settings
	provider, keyVar, host string
	// official means OpenAI's own address.
	official bool
	breaker  breaker
}

// Open returns the model that the settings name. It makes no request. The model is safe for concurrent use.
func Open(settings Settings) (Model, error) {
	s, err := open(settings)
	if err != nil {
		return nil, err
	}
	return s, nil
}

func open(settings Settings) (*service, error) {
	if settings.Getenv == nil {
		settings.Getenv = os.Getenv
	}
	p, name := split(settings)
	if name == "" {
		return nil, errors.New("no model is named; give one, such as gpt-5 or ollama:qwen3")
	}
	home := p.home(settings.Getenv)
	if home == "" && settings.BaseURL == "" {
		return nil, fmt.Errorf("%s has no address; set %s", settings.Model, append(p.urlVars, "AWS_REGION")[0])
	}
	address, err := p.address(cmp.Or(settings.BaseURL, home))
	if err != nil {
		return nil, err
	}
	s := &service{Settings: settings, provider: p.name, keyVar: p.keyVars[0], host: address.Host, official: address.Host == "api.openai.com"}
	s.Model, s.BaseURL, s.Timeout = name, address.String(), cmp.Or(settings.Timeout, 10*time.Minute)
	if own, err := p.address(home); err == nil && own.Scheme == address.Scheme && own.Host == address.Host {
		s.APIKey = cmp.Or(s.APIKey, firstSet(s.Getenv, p.keyVars))
	} else {
		s.keyVar = "key_env"
	}
	if s.APIKey = strings.TrimSpace(s.APIKey); s.APIKey == "" && !p.keyless && (s.BaseURL == p.url || p.url == "" && settings.BaseURL == "") {
		return nil, fmt.Errorf("%s needs a key; set %s", settings.Model, s.keyVar)
	}
	if s.official {
		s.API = cmp.Or(s.API, Responses)
	}
	if s.API = cmp.Or(s.API, p.api, Chat); s.API != Chat && s.API != Responses && s.API != Messages {
		return nil, fmt.Errorf("unknown API %q; use chat, responses or messages", s.API)
	}
	return s, nil
}

func (s *service) Name() string { return s.Model }

// ContextWindow is the window's size in tokens, or 0 if it is unknown.
func (s *service) ContextWindow() int {
	if s.Settings.ContextWindow == 0 && s.provider == "ollama" {
		// Ollama silently drops the start of a longer conversation, and this is its smallest default.
		return 4096
	}
	return s.Settings.ContextWindow
}

func (s *service) origin() string { return string(s.API) + ":" + s.provider + ":" + s.Model }

// owns reports whether a turn came from this model, and so goes back as it came.
func (s *service) owns(message Message) bool {
	return message.Origin == s.origin() && json.Valid(message.Raw)
}

func (s *service) Complete(ctx context.Context, request Request) (Reply, error) {
	if request.MaxTokens <= 0 || s.MaxTokens > 0 && s.MaxTokens < request.MaxTokens {
		request.MaxTokens = s.MaxTokens
	}
	reply, err := s.callWithRetry(ctx, request)
	reply.Provider, reply.Model = s.provider, s.Model
	if ctx.Err() != nil && err != nil {
		return reply, context.Cause(ctx)
	} else if err != nil {
		return reply, s.explain(err)
	}
	reply.Message.Origin = s.origin()
	return reply, nil
}

// call makes one request.
func (s *service) call(ctx context.Context, request Request) (reply Reply, err error) {
	switch s.API {
	case Responses:
		reply, err = s.responses(ctx, request)
	case Messages:
		reply, err = s.messages(ctx, request)
	default:
		reply, err = s.chat(ctx, request)
	}
	if reply.Usage != nil && reply.Usage.CostUSD == nil && s.Price != nil {
		reply.Usage.CostUSD = new(s.Price.of(*reply.Usage))
	}
	return reply, err
}

// explain names the model and its host, adds the fix, and hides the key, which some services echo.
func (s *service) explain(err error) error {
	explained := &serviceError{message: fmt.Sprintf("%s at %s: %v", s.Model, s.host, err), kind: err}
	if cause, ok := errors.AsType[*serviceError](err); ok {
		switch {
		case cause.status == http.StatusUnauthorized:
			explained.message += "; check " + s.keyVar
		case cause.status == http.StatusNotFound:
			explained.message += "; check the model's name and the base URL"
		case strings.Contains(cause.message, "tool choice requires"):
			explained.message += "; restart vLLM with those flags"
		case strings.Contains(cause.message, "does not support tools"):
			explained.message += "; flow's roles work through tools, so choose another --model"
		case strings.Contains(cause.message, "/v1/responses") && s.API == Chat:
			explained.message += "; set `api: responses`"
		}
	}
	explained.message = mask.New([]string{"KEY=" + s.APIKey}).String(explained.message)
	return explained
}

// List returns the names of the models at the OpenAI-compatible server that the settings lead to.
func List(ctx context.Context, settings Settings) ([]string, error) {
	s, err := open(settings)
	if err != nil {
		return nil, err
	}
	config := openai.DefaultConfig(s.APIKey)
	config.BaseURL, config.HTTPClient = s.BaseURL, &http.Client{CheckRedirect: refuseRedirect}
	list, err := openai.NewClientWithConfig(config).ListModels(ctx)
	if err != nil {
		return nil, s.explain(err)
	}
	return lists.Map(list.Models, func(entry openai.Model) string { return entry.ID }), nil
}
