package report

import (
	"bytes"
	"cmp"
	"crypto/subtle"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/stream"
)

// Handler serves the list of runs at /, each run's page at /runs/ID, and [stream.Handler] at /events.
// The pages follow their runs as they go. It is meant for a loopback listener: a request must name
// a loopback host, and carry the token as ?token= or as a bearer token. The differ may be nil.
func Handler(store *evidence.Store, differ Differ, token string) http.Handler {
	s := &server{store: store, differ: differ, token: token, routes: http.NewServeMux()}
	s.routes.HandleFunc("GET /{$}", s.list)
	s.routes.HandleFunc("GET /runs/{id}", s.run)
	s.routes.Handle("GET /events", stream.Handler(store))
	return s
}

type server struct {
	store  *evidence.Store
	differ Differ
	token  string
	routes *http.ServeMux
	cache  excerpts
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Cache-Control": "no-store", "Referrer-Policy": "no-referrer", "X-Content-Type-Options": "nosniff",
		"Content-Security-Policy": "frame-ancestors 'none'", "Cross-Origin-Resource-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	// No cookie: a browser would send it to every other port of this host too.
	token := cmp.Or(r.URL.Query().Get("token"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	switch origin := r.Header.Get("Origin"); {
	case !isLoopback(r.Host):
		http.Error(w, "this server answers only to localhost and to loopback addresses", http.StatusForbidden)
	case origin != "" && origin != "http://"+r.Host:
		http.Error(w, "this server does not answer other sites", http.StatusForbidden)
	case token == "" || subtle.ConstantTimeCompare([]byte(token), []byte(s.token)) != 1:
		http.Error(w, "the token is missing or wrong; open the address that `flow ui` printed", http.StatusUnauthorized)
	default:
		s.routes.ServeHTTP(w, r)
	}
}

// isLoopback keeps out a site whose name has been pointed at this machine.
func isLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}

type listPage struct {
	frame
	Runs []evidence.Run
	// More is the limit that would show older runs, if there are any.
	More int
}

func (s *server) list(w http.ResponseWriter, r *http.Request) {
	const pageSize, mostShown = 100, 1 << 20
	limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
	limit = min(max(limit, pageSize), mostShown)
	page := listPage{frame: frame{Title: "Runs", Token: s.token, Stream: "/events?token=" + url.QueryEscape(s.token)}}
	var err error
	if page.Runs, err = s.store.Runs(r.Context(), limit+1); len(page.Runs) > limit {
		page.Runs, page.More = page.Runs[:limit], limit*4
	}
	respond(w, "runs", page, err)
}

func (s *server) run(w http.ResponseWriter, r *http.Request) {
	page, err := newRunPage(r.Context(), s.store, evidence.RunID(r.PathValue("id")), s.differ, &s.cache)
	if err == nil {
		if page.Token = s.token; !stream.Over(page.Run) {
			page.Stream = fmt.Sprintf("/events?token=%s&run=%s&after=%d", url.QueryEscape(s.token), page.Run.ID, page.Seq)
		}
	}
	respond(w, "run", page, err)
}

func respond[Page any](w http.ResponseWriter, name string, page Page, err error) {
	var body bytes.Buffer
	if err == nil {
		err = render(&body, name, page)
	}
	if errors.Is(err, evidence.ErrNotFound) {
		http.Error(w, err.Error(), http.StatusNotFound)
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	} else {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = body.WriteTo(w)
	}
}
