// Package modeltest serves a scripted model over HTTP on the loopback interface.
// It speaks Chat Completions, Responses and Anthropic's Messages, by the path of the request.
package modeltest

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/flow/flow/evidence"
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
	var all strings.Builder
	for _, message := range r.Messages {
		all.WriteString(message.Text + "\n")
	}
	return all.String()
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

// A protocol reads requests and writes replies in one API's words.
type protocol struct {
	api   model.API
	read  func(body []byte, request *Request) error
	write func(out events, request Request, reply Reply)
}

func protocolOf(path string) (protocol, bool) {
	switch {
	case strings.HasSuffix(path, "/chat/completions"):
		return protocol{model.Chat, readChat, writeChat}, true
	case strings.HasSuffix(path, "/responses"):
		return protocol{model.Responses, readResponses, writeResponses}, true
	case strings.HasSuffix(path, "/messages"):
		return protocol{model.Messages, readMessages, writeMessages}, true
	}
	return protocol{}, false
}

func (s *Server) handle(w http.ResponseWriter, r *http.Request) {
	speaks, ok := protocolOf(r.URL.Path)
	if !ok {
		writeError(w, http.StatusNotFound, "the scripted model has nothing at "+r.URL.Path)
		return
	}
	request := Request{API: speaks.api, Path: r.URL.Path, Header: r.Header}
	var err error
	if request.Body, err = io.ReadAll(http.MaxBytesReader(w, r.Body, 64<<20)); err == nil {
		err = speaks.read(request.Body, &request)
	}
	if err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	s.mu.Lock()
	request.Index = len(s.requests)
	s.requests = append(s.requests, request)
	s.mu.Unlock()

	reply := s.script(request)
	for name, values := range reply.Header {
		w.Header()[name] = values
	}
	switch {
	case reply.Body != "":
		w.WriteHeader(max(reply.Status, http.StatusOK))
		_, _ = io.WriteString(w, reply.Body)
	case reply.Status != 0:
		writeError(w, reply.Status, reply.Text)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		speaks.write(events{w}, request, complete(reply, request))
	}
}

// complete fills in what a script may leave out.
func complete(reply Reply, request Request) Reply {
	size := len(reply.Text) + len(reply.Thinking)
	reply.Calls = slices.Clone(reply.Calls)
	for i, call := range reply.Calls {
		if size += len(call.Name) + len(call.Arguments); call.ID == "" {
			reply.Calls[i].ID = fmt.Sprintf("call_%d_%d", request.Index, i)
		}
	}
	if reply.Usage == nil {
		reply.Usage = &evidence.Usage{InputTokens: len(request.Body) / 4, OutputTokens: size/4 + 1}
	}
	return reply
}

type object = map[string]any

func writeError(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"type": "error", "error": object{"type": "scripted_error", "message": message}})
}

// events writes server-sent events.
type events struct{ w http.ResponseWriter }

func (e events) send(data object) {
	if name, ok := data["type"].(string); ok {
		fmt.Fprintf(e.w, "event: %s\n", name)
	}
	encoded, _ := json.Marshal(data)
	fmt.Fprintf(e.w, "data: %s\n\n", encoded)
}

// halves splits text in two, so that a client has to join pieces.
func halves(text string) []string {
	runes := []rune(text)
	return slices.DeleteFunc([]string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}, func(half string) bool { return half == "" })
}
