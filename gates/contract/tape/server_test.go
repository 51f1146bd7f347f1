package tape

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

func TestServersAnswerNoOtherSite(t *testing.T) {
	var forwarded atomic.Int32
	upstream := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { forwarded.Add(1) }))
	defer upstream.Close()
	getenv := func(string) string { return upstream.URL }
	for name, serve := range map[string]func(func(string) string) (*Server, error){"record": new(Recorder).Serve, "replay": NewPlayer(payments()).Serve} {
		server, err := serve(getenv)
		if err != nil {
			t.Fatal(err)
		}
		own := strings.TrimPrefix(server.root, "http://")
		for _, c := range []struct {
			host, origin string
			refused      bool
		}{
			{own, "", false},
			{strings.Replace(own, "127.0.0.1", "localhost", 1), "", false},
			{own, server.root, false},
			{"example.invalid", "", true},
			{"localhost.example.invalid", "http://localhost.example.invalid", true},
			{own, "http://example.invalid", true},
			{own, "null", true},
		} {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.root+"/openai/chat/completions", strings.NewReader("{}"))
			if request.Host = c.host; c.origin != "" {
				request.Header.Set("Origin", c.origin)
			}
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			_ = response.Body.Close()
			if refused := response.StatusCode == http.StatusForbidden; refused != c.refused {
				t.Errorf("%s, Host %s, Origin %q: %s", name, c.host, c.origin, response.Status)
			}
		}
		_ = server.Close()
	}
	if forwarded.Load() != 3 {
		t.Errorf("%d requests were forwarded, want the 3 that were allowed", forwarded.Load())
	}
}
