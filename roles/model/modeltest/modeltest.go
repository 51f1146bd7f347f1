// Package modeltest serves a scripted model over HTTP on the loopback interface.
// It speaks Chat Completions, Responses and Anthropic's Messages, by the path of the request.
package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/wire"
	"github.com/flow/flow/roles/model"
)

// Name is the name of the model that [Server.Model] returns.
const Name = "scripted"

// A Reply is one answer of the scripted model.
type Reply struct {
	Text, Thinking string
	// Calls with no ID get one.
	Calls []model.Call
	// Usage defaults to a token for every four bytes.
	Usage *evidence.Usage
	// Truncated ends the reply as a token limit does, and Cut as a lost connection does.
	Truncated, Cut bool
	// Status, if set, makes the reply an HTTP error with Text as its message.
	Status int
	// Header is added to the response.
	Header http.Header
	// Body, if set, is sent as it is, in place of all the rest but Status and Header.
	Body string
}

// Say is a reply in words.
func Say(text string) Reply { return Reply{Text: text} }

// Call is a reply that uses one tool. A string is sent as the arguments as it is; any other value as JSON.
func Call(tool string, arguments any) Reply { return Reply{}.And(tool, arguments) }

// And adds a use of a tool to a reply.
func (r Reply) And(tool string, arguments any) Reply {
	text, ok := arguments.(string)
	if !ok && arguments != nil {
		encoded, err := json.Marshal(arguments)
		if err != nil {
			return Fail(http.StatusBadRequest, "the script's arguments are not JSON: "+err.Error())
		}
		text = string(encoded)
	}
	r.Calls = append(slices.Clone(r.Calls), model.Call{Name: tool, Arguments: text})
	return r
}

// Fail is an HTTP error.
func Fail(status int, message string) Reply { return Reply{Status: status, Text: message} }

// Overflow is the error for a conversation that is too long.
func Overflow() Reply {
	return Fail(http.StatusBadRequest, "This request is over the model's maximum context length.")
}

// A Request is what the model was asked, whichever protocol brought it.
type Request struct {
	// Index counts the server's requests from 0.
	Index    int
	API      model.API
	Model    string
	System   string
	Messages []model.Message
	Tools    []model.Tool
	// Path, Header and Body are the request as it arrived.
	Path   string
	Header http.Header
	Body   []byte
}

// Last returns the newest message.
func (r Request) Last() model.Message {
	if len(r.Messages) == 0 {
		return model.Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// Step counts the assistant's turns so far in this conversation.
func (r Request) Step() int {
	steps := 0
	for _, message := range r.Messages {
		if message.Role == model.Assistant {
			steps++
		}
	}
	return steps
}

// HasTool reports whether the request offers a tool.
func (r Request) HasTool(name string) bool {
	return slices.ContainsFunc(r.Tools, func(tool model.Tool) bool { return tool.Name == name })
}

// Text joins the text of all the messages.
func (r Request) Text() string {
	return strings.Join(lists.Map(r.Messages, func(message model.Message) string { return message.Text + "\n" }), "")
}

// A Script chooses the reply to a request. Concurrent requests call it concurrently.
type Script func(Request) Reply

// List is the script that gives these replies in order, and an error after the last.
func List(replies ...Reply) Script {
	return func(request Request) Reply {
		if request.Index >= len(replies) {
			return Fail(http.StatusBadRequest, fmt.Sprintf("the script has %d replies, and this is request %d", len(replies), request.Index+1))
		}
		return replies[request.Index]
	}
}

// A Server is a running scripted model.
type Server struct {
	// URL is the base URL, which ends in /v1.
	URL string

	script   Script
	http     *http.Server
	mu       sync.Mutex
	requests []Request
}

// Start serves a script on a free port. Close it when done.
func Start(script Script) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the scripted model: %w", err)
	}
	return Serve(listener, script), nil
}

// Serve is [Start] on a listener of the caller's.
func Serve(listener net.Listener, script Script) *Server {
	s := &Server{URL: "http://" + listener.Addr().String() + "/v1", script: script}
	s.http = &http.Server{Handler: http.HandlerFunc(s.handle), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }()
	return s
}

// TB is the part of testing.TB that [New] needs.
type TB interface {
	Helper()
	Cleanup(func())
	Fatal(args ...any)
}

// New is [Start] for a test: the server is closed with it.
func New(t TB, script Script) *Server {
	t.Helper()
	server, err := Start(script)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

// Close stops the server.
func (s *Server) Close() { _ = s.http.Close() }

// Settings reach this server and ignore the environment.
func (s *Server) Settings() model.Settings {
	return model.Settings{Model: Name, BaseURL: s.URL, Getenv: func(string) string { return "" }}
}

// Model returns a real client of this server.
func (s *Server) Model() model.Model {
	client, _ := model.Open(s.Settings()) // These settings are always valid.
	return client
}

// Env points a program that speaks to OpenAI at this server, with a dummy key.
func (s *Server) Env() []string {
	return []string{"OPENAI_BASE_URL=" + s.URL, "OPENAI_API_KEY=dummy-key-of-a-scripted-model"}
}

// Requests returns what the server has been asked so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	api := wire.Of(r)
	if api == wire.Other {
		writeError(w, http.StatusNotFound, "the scripted model has nothing at "+r.URL.Path)
		return
	}
	body, readErr := io.ReadAll(http.MaxBytesReader(w, r.Body, 64<<20))
	asked, err := wire.ParseRequest(api, body, "\n")
	if err = cmp.Or(readErr, err); err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	request := Request{API: model.API(api), Model: asked.Model, System: asked.System, Path: r.URL.Path, Header: r.Header, Body: body}
	request.read(asked)
	s.mu.Lock()
	request.Index = len(s.requests)
	s.requests = append(s.requests, request)
	s.mu.Unlock()

	reply := s.script(request)
	maps.Copy(w.Header(), reply.Header)
	switch {
	case reply.Body != "":
		w.WriteHeader(max(reply.Status, http.StatusOK))
		_, _ = io.WriteString(w, reply.Body)
	case reply.Status != 0:
		writeError(w, reply.Status, reply.Text)
	default:
		asked.Stream, asked.WithUsage = true, true
		wire.WriteReply(w, asked, complete(reply, request))
	}
}

func (r *Request) read(asked wire.Request) {
	for _, tool := range asked.Tools {
		r.Tools = append(r.Tools, model.Tool{Name: tool.Name, Description: tool.Description, Schema: tool.Schema})
	}
	for _, said := range asked.Messages {
		message := model.Message{Role: model.Role(said.Role), Text: said.Text, CallID: said.CallID, Failed: said.Failed}
		message.Images = lists.Map(said.Images, func(image wire.Image) model.Image { return model.Image(image) })
		message.Calls = lists.Map(said.Calls, func(call wire.Call) model.Call { return model.Call(call) })
		if said.Role == wire.System {
			r.System = strings.TrimPrefix(r.System+"\n"+said.Text, "\n")
		} else {
			r.Messages = append(r.Messages, message)
		}
	}
}

// complete fills in what a script may leave out.
func complete(reply Reply, request Request) wire.Reply {
	sent := wire.Reply{ID: fmt.Sprint("scripted_", request.Index), Text: reply.Text, Thinking: reply.Thinking,
		Truncated: reply.Truncated, Cut: reply.Cut, OmitEmpty: true}
	size := len(reply.Text) + len(reply.Thinking)
	for i, call := range reply.Calls {
		call.ID = cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", request.Index, i))
		sent.Calls, size = append(sent.Calls, wire.Call(call)), size+len(call.Name)+len(call.Arguments)
	}
	sent.Usage = cmp.Or(reply.Usage, &evidence.Usage{InputTokens: len(request.Body) / 4, OutputTokens: size/4 + 1})
	return sent
}

func writeError(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]any{"type": "error", "error": map[string]string{"type": "scripted_error", "message": message}})
}
