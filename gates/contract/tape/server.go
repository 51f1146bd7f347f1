package tape

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"time"

	"github.com/flow/flow/internal/loopback"
	"github.com/flow/flow/internal/wire"
)

// A Server stands between a program and its model, on the loopback interface.
type Server struct {
	// Env holds the NAME=value pairs that point the program at the server. Add them after its own.
	Env []string

	root   string
	server *http.Server
}

// A vendor's clients read their base URL from the variables named, the first of which wins.
type vendor struct {
	name, base string
	variables  []string
}

func vendors() []vendor {
	return []vendor{
		{"openai", "https://api.openai.com/v1", []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"}},
		{"anthropic", "https://api.anthropic.com", []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_API_URL"}},
	}
}

// serve starts a server, and points each vendor's clients at it with the path of that vendor's base URL.
func serve(handler http.Handler, getenv func(string) string, path func(vendor) string) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	direct := strings.TrimPrefix(cmp.Or(getenv("no_proxy"), getenv("NO_PROXY"))+",127.0.0.1", ",")
	s := &Server{root: "http://" + listener.Addr().String(), server: &http.Server{Handler: localOnly(handler), ReadHeaderTimeout: time.Minute}}
	if !strings.HasPrefix(direct, "*,") {
		s.Env = []string{"NO_PROXY=" + direct, "no_proxy=" + direct}
	}
	for _, v := range vendors() {
		for _, variable := range v.variables {
			s.Env = append(s.Env, variable+"="+s.root+"/"+v.name+path(v))
		}
	}
	go func() { _ = s.server.Serve(listener) }()
	return s, nil
}

// localOnly keeps a web page from spending the user's key, or from writing to a cassette or reading one.
func localOnly(handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if refusal := loopback.Refusal(r); refusal != "" {
			wire.WriteError(w, http.StatusForbidden, "forbidden", refusal)
			return
		}
		handler.ServeHTTP(w, r)
	})
}

// Close stops the server.
func (s *Server) Close() error { return s.server.Close() }

// Serve starts a proxy that records. It forwards to the base URLs that getenv gives, or else to the vendors' own.
func (r *Recorder) Serve(getenv func(string) string) (*Server, error) {
	routes, paths := http.NewServeMux(), map[string]string{}
	for _, v := range vendors() {
		base, err := url.Parse(cmp.Or(getenv(v.variables[0]), getenv(v.variables[1]), v.base))
		if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
			return nil, fmt.Errorf("%s is not a URL; give one such as %s", strings.Join(v.variables, " or "), v.base)
		}
		paths[v.name] = strings.TrimSuffix(base.EscapedPath(), "/")
		routes.Handle("/"+v.name+"/", http.StripPrefix("/"+v.name, r.proxy(base)))
	}
	return serve(routes, getenv, func(v vendor) string { return paths[v.name] })
}

func (r *Recorder) proxy(base *url.URL) http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(request *httputil.ProxyRequest) {
			request.SetURL(&url.URL{Scheme: base.Scheme, Host: base.Host, RawQuery: base.RawQuery})
			if password, given := base.User.Password(); given {
				request.Out.SetBasicAuth(base.User.Username(), password)
			}
		},
		Transport: r, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			wire.WriteError(w, http.StatusBadGateway, "unreachable", fmt.Sprintf("flow could not reach %s: %v", base.Host, err))
		},
	}
}

// Serve starts a server that replays. Its Env replaces the vendors' keys, and gives the route for tools'
// results as FLOW_REPLAY_TOOLS.
func (p *Player) Serve(getenv func(string) string) (*Server, error) {
	s, err := serve(p, getenv, func(v vendor) string {
		base, _ := url.Parse(v.base)
		return base.Path
	})
	if err != nil {
		return nil, err
	}
	s.Env = append(s.Env, "FLOW_REPLAY_TOOLS="+s.root+toolsPath, "OPENAI_API_KEY=replay", "ANTHROPIC_API_KEY=replay", "OPENAI_AGENTS_DISABLE_TRACING=1")
	return s, nil
}
