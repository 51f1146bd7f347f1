package host

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/internal/textfile"
)

// MaxPayload is the limit for a payload, which may hold a whole file that a tool is about to write.
const MaxPayload = 64 << 20

// A payload has the keys of every host.
type payload struct {
	EventName      string          `json:"hook_event_name,omitempty"`
	Session        string          `json:"session_id,omitempty"`
	Cwd            string          `json:"cwd,omitempty"`
	Transcript     string          `json:"transcript_path,omitempty"`
	Prompt         *string         `json:"prompt,omitempty"`
	LastMessage    *string         `json:"last_assistant_message,omitempty"`
	Retry          bool            `json:"stop_hook_active,omitempty"`
	Agent          string          `json:"agent_id,omitempty"`
	Tool           string          `json:"tool_name,omitempty"`
	Input          json.RawMessage `json:"tool_input,omitempty"`
	ToolID         string          `json:"tool_use_id,omitempty"`
	ToolResponse   *toolResponse   `json:"tool_response,omitempty"`
	Timestamp      json.RawMessage `json:"timestamp,omitempty"`
	StopReason     string          `json:"stop_reason,omitempty"`
	PermissionMode string          `json:"permission_mode,omitempty"`

	GeminiResponse *string `json:"prompt_response,omitempty"`

	CopilotSession    string          `json:"sessionId,omitempty"`
	CopilotTranscript string          `json:"transcriptPath,omitempty"`
	CopilotStopReason string          `json:"stopReason,omitempty"`
	CopilotAgent      string          `json:"agentId,omitempty"`
	CopilotResponse   *string         `json:"response,omitempty"`
	CopilotTool       string          `json:"toolName,omitempty"`
	CopilotInput      json.RawMessage `json:"toolArgs,omitempty"`
	CopilotResult     *toolResponse   `json:"toolResult,omitempty"`

	CursorConversation string   `json:"conversation_id,omitempty"`
	CursorVersion      string   `json:"cursor_version,omitempty"`
	CursorRoots        []string `json:"workspace_roots,omitempty"`
	CursorStatus       string   `json:"status,omitempty"`
	CursorLoops        int      `json:"loop_count,omitempty"`
	CursorText         *string  `json:"text,omitempty"`
	CursorSummary      *string  `json:"summary,omitempty"`
}

// A toolResponse has the ways in which hosts say that a call failed.
type toolResponse struct {
	Error      json.RawMessage `json:"error"`
	IsError    bool            `json:"isError"`
	ResultType string          `json:"resultType"`
}

func (r *toolResponse) failed() bool {
	return r != nil && (r.IsError || r.ResultType != "" && r.ResultType != "success" || r.Error != nil && string(r.Error) != "null")
}

// Parse reads a payload that came through route's settings. The event's name is for a payload that has none.
// With an error, the event still says whom to answer.
func Parse(route *Host, eventName string, data []byte) (Event, error) {
	event := Event{Kind: Stop, Caller: route, Route: route}
	if len(data) > MaxPayload {
		return event, textfile.TooLarge("the host's payload", MaxPayload)
	}
	text, err := textfile.Decode("the host's payload", data)
	if err != nil {
		text = strings.ToValidUTF8(string(data), "\ufffd")
	}
	var p payload
	err = json.Unmarshal([]byte(text), &p)
	// A key of an unexpected type stays empty, since hosts change their payloads.
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); err != nil && (!ok || mismatch.Field == "") {
		return event, fmt.Errorf("stdin is not a hook payload of %s (%w); `flow doctor` tests the hook", route.Title, err)
	}
	event = Event{
		Caller: p.caller(route), Route: route, Kind: p.kind(cmp.Or(p.EventName, eventName)),
		Session:    cmp.Or(p.CursorConversation, p.Session, p.CopilotSession),
		Subtask:    cmp.Or(p.Agent, p.CopilotAgent),
		Transcript: cmp.Or(p.Transcript, p.CopilotTranscript),
		Retry:      p.Retry || p.CursorLoops > 0,
		Tool:       cmp.Or(p.Tool, p.CopilotTool), Input: p.Input, Dirs: p.CursorRoots,
		ToolID: p.ToolID, ToolFailed: p.ToolResponse.failed() || p.CopilotResult.failed(),
	}
	if p.Cwd != "" {
		event.Dirs = []string{p.Cwd}
	}
	if p.CopilotInput != nil {
		event.Input = p.CopilotInput
	}
	// Some hosts send the arguments as JSON inside a string.
	if inner := ""; json.Unmarshal(event.Input, &inner) == nil && strings.HasPrefix(inner, "{") && json.Valid([]byte(inner)) {
		event.Input = json.RawMessage(inner)
	}
	if p.Prompt != nil {
		event.Prompt = *p.Prompt
	}
	if message := cmp.Or(p.LastMessage, p.GeminiResponse, p.CopilotResponse, p.CursorText, p.CursorSummary); message != nil {
		event.Message, event.HasMessage = *message, true
	}
	// A sub-agent's task and stop are not the person's turn, and a turn that was cancelled must stay so.
	ofSubtask := event.Subtask != "" && (event.Kind == Prompt || event.Kind == Stop)
	if ofSubtask || event.Caller == Cursor && p.CursorStatus != "" && p.CursorStatus != "completed" {
		event.Kind = Ignored
	}
	return event, nil
}

// caller tells the hosts that run Claude's hooks from Claude itself.
func (p payload) caller(route *Host) *Host {
	switch {
	case p.CursorVersion != "" || p.CursorConversation != "":
		return Cursor
	case p.CopilotSession != "":
		return Copilot
	case route == Claude && p.Timestamp != nil && (p.StopReason != "" || p.LastMessage == nil && p.PermissionMode == ""):
		return Copilot
	}
	return route
}

func (p payload) kind(name string) Kind {
	for _, h := range All() {
		for kind, own := range h.Events {
			if strings.EqualFold(name, own) || strings.EqualFold(name, string(kind)) {
				return kind
			}
		}
	}
	// Copilot's payloads do not name their event.
	switch {
	case name != "":
		return Ignored
	case p.CopilotResult != nil:
		return PostTool
	case p.CopilotTool != "" || p.Tool != "":
		return PreTool
	case p.CopilotResponse != nil:
		return SubtaskStop
	case p.Prompt != nil && p.GeminiResponse == nil && p.LastMessage == nil:
		return Prompt
	case p.CopilotSession != "" && p.CopilotStopReason == "" && p.CopilotTranscript == "":
		return Ignored
	}
	return Stop
}

// SampleStop is a stop event as the host sends it.
func (h *Host) SampleStop(session, dir string) []byte {
	p := payload{EventName: h.Events[Stop], Session: session, Cwd: dir}
	switch h {
	case Copilot:
		p = payload{CopilotSession: session, Cwd: dir, CopilotStopReason: "end_turn"}
	case Cursor:
		p = payload{EventName: h.Events[Stop], CursorConversation: session, CursorRoots: []string{dir}, CursorStatus: "completed"}
	}
	data, _ := json.Marshal(p)
	return data
}
