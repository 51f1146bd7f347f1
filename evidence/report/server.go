package report

import (
	"bytes"
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/evidence/stream"
	"github.com/flow/flow/internal/loopback"
)

// Options say who may see what.
type Options struct {
	// Token must come with each request, as ?token= or as a bearer token.
	Token string
	// Differ, which may be nil, gives the source of a run's diff.
	Differ func(evidence.RunID) Differ
	// Allow, which may be nil, is asked before a run's page or events are served. Its error is shown in their place.
	Allow func(context.Context, evidence.RunID) error
}

// Handler serves the list of runs at /, each run's page at /runs/ID, and [stream.Handler] at /events.
// The pages follow their runs as they go. It is meant for a loopback listener: a request must name
// a loopback host.
func Handler(store *evidence.Store, options Options) http.Handler {
	s := &server{store: store, Options: options, routes: http.NewServeMux()}
	s.routes.HandleFunc("GET /{$}", s.list)
	s.routes.HandleFunc("GET /runs/{id}", s.run)
	s.routes.HandleFunc("GET /events", s.events)
	return s
}

type server struct {
	Options
	store  *evidence.Store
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
	switch refusal := loopback.Refusal(r); {
	case refusal != "":
		http.Error(w, refusal, http.StatusForbidden)
	case token == "" || subtle.ConstantTimeCompare([]byte(token), []byte(s.Token)) != 1:
		http.Error(w, "the token is missing or wrong; open the address that `flow ui` printed", http.StatusUnauthorized)
	default:
		s.routes.ServeHTTP(w, r)
	}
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
	page := listPage{frame: frame{Title: "Runs", Token: s.Token, Stream: "/events?token=" + url.QueryEscape(s.Token)}}
	var err error
	if page.Runs, err = s.store.Runs(r.Context(), limit+1); len(page.Runs) > limit {
		page.Runs, page.More = page.Runs[:limit], limit*4
	}
	respond(w, "runs", page, err)
}

func (s *server) run(w http.ResponseWriter, r *http.Request) {
	id := evidence.RunID(r.PathValue("id"))
	if !s.allows(w, r, id) {
		return
	}
	var differ Differ
	if s.Differ != nil {
		differ = s.Differ(id)
	}
	page, err := newRunPage(r.Context(), s.store, id, differ, &s.cache)
	if err == nil {
		if page.Token = s.Token; !stream.Over(page.Run) {
			page.Stream = fmt.Sprintf("/events?token=%s&run=%s&after=%d", url.QueryEscape(s.Token), page.Run.ID, page.Seq)
		}
	}
	respond(w, "run", page, err)
}

func (s *server) events(w http.ResponseWriter, r *http.Request) {
	if id := r.URL.Query().Get("run"); id == "" || s.allows(w, r, evidence.RunID(id)) {
		stream.Handler(s.store).ServeHTTP(w, r)
	}
}

func (s *server) allows(w http.ResponseWriter, r *http.Request, id evidence.RunID) bool {
	return s.Allow == nil || !refused(w, s.Allow(r.Context(), id), http.StatusForbidden)
}

// refused answers with an error, if there is one: as not found if it is that, and else with the status.
func refused(w http.ResponseWriter, err error, status int) bool {
	if errors.Is(err, evidence.ErrNotFound) {
		status = http.StatusNotFound
	}
	if err != nil {
		http.Error(w, err.Error(), status)
	}
	return err != nil
}

func respond[Page any](w http.ResponseWriter, name string, page Page, err error) {
	var body bytes.Buffer
	if err == nil {
		err = render(&body, name, page)
	}
	if !refused(w, err, http.StatusInternalServerError) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = body.WriteTo(w)
	}
}
