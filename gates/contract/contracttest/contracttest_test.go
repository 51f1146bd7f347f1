package contracttest_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sashabaranov/go-openai"

	"github.com/flow/flow/gates/contract/contracttest"
)

// A complaints keeps a test's errors in place of failing it.
type complaints struct {
	testing.TB
	errors []string
}

func (c *complaints) Errorf(format string, args ...any) {
	c.errors = append(c.errors, fmt.Sprintf(format, args...))
}

func TestRecordOnceThenReplay(t *testing.T) {
	file := filepath.Join(t.TempDir(), "hello.agentrun.json")
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"choices":[{"message":{"role":"assistant","content":"Hello."}}]}`)
	}))
	greet := func(t *testing.T) {
		config := openai.DefaultConfig("none")
		config.BaseURL, config.HTTPClient = upstream.URL, contracttest.Client(t, file)
		reply, err := openai.NewClientWithConfig(config).CreateChatCompletion(t.Context(), openai.ChatCompletionRequest{
			Model: "m", Messages: []openai.ChatCompletionMessage{{Role: "user", Content: "Hi."}}})
		if err != nil || reply.Choices[0].Message.Content != "Hello." {
			t.Fatal(reply, err)
		}
	}
	t.Setenv("FLOW_RECORD", "1")
	t.Run("record", greet)
	upstream.Close()
	t.Setenv("FLOW_RECORD", "")
	t.Run("replay", greet)

	silent := new(complaints)
	t.Run("an agent that asks nothing", func(t *testing.T) {
		silent.TB = t
		contracttest.Client(silent, file)
	})
	if len(silent.errors) != 1 || !strings.Contains(silent.errors[0], "diverged at turn 1") {
		t.Errorf("got %q", silent.errors)
	}
}
