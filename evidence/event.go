package evidence

import (
	"encoding/json"
	"time"
)

// An EventType says which fields of an [Event] are set. Readers skip types that they do not know.
type EventType string

// The types of event.
const (
	// EventStart opens a run and sets Start.
	EventStart EventType = "start"
	// EventTurn begins a role's turn; Text is its input.
	EventTurn EventType = "turn"
	// EventTurnEnd ends a role's turn; Text is its result for people, Data its structured report.
	EventTurnEnd EventType = "turn_end"
	// EventModelStart and EventModelEnd set Model. At the end, Text is the reply.
	EventModelStart EventType = "model_start"
	EventModelEnd   EventType = "model_end"
	// EventThinking and EventToken carry a piece of a reply in Text. They reach listeners but are not stored.
	EventThinking EventType = "thinking"
	EventToken    EventType = "token"
	// EventToolStart and EventToolEnd set Tool.
	EventToolStart EventType = "tool_start"
	EventToolEnd   EventType = "tool_end"
	// EventGateStart and EventGate set Gate. Text names the comparison or the trial for the proof, if the run is one.
	EventGateStart EventType = "gate_start"
	EventGate      EventType = "gate"
	// EventState sets State.
	EventState EventType = "state"
	// EventVerdict sets Result, once for each tree judged.
	EventVerdict EventType = "verdict"
	// EventPause waits for a person, with the question in Text. EventResume carries the answer.
	EventPause  EventType = "pause"
	EventResume EventType = "resume"
	// EventNote and EventError carry Text.
	EventNote  EventType = "note"
	EventError EventType = "error"
	// EventEnd closes a run. It sets Status, and Result if there is one.
	EventEnd EventType = "end"
)

// An Event is one entry of a run's append-only log.
type Event struct {
	Run RunID `json:"run"`
	// Seq counts stored events from 1. It is 0 for those that are not stored.
	Seq     int64     `json:"seq"`
	Time    time.Time `json:"time"`
	Type    EventType `json:"type"`
	Role    string    `json:"role,omitempty"`
	Attempt int       `json:"attempt,omitempty"`
	Text    string    `json:"text,omitempty"`
	// Tree is the work tree at this point, where it was looked at.
	Tree TreeID `json:"tree,omitempty"`
	// Evidence lists the records that this step made or cites.
	Evidence []RecordID `json:"evidence,omitempty"`

	Start  *Start       `json:"start,omitempty"`
	Model  *ModelCall   `json:"model,omitempty"`
	Tool   *ToolCall    `json:"tool,omitempty"`
	Gate   *GateResult  `json:"gate,omitempty"`
	State  *StateResult `json:"state,omitempty"`
	Result *Result      `json:"result,omitempty"`
	Status RunStatus    `json:"status,omitempty"`
	// Data belongs to whoever wrote the event.
	Data json.RawMessage `json:"data,omitempty"`
}

// A Start says what a run is about.
type Start struct {
	// Kind is "run", "verify", "hook" or "exec".
	Kind  string `json:"kind"`
	Title string `json:"title"`
	// Task is the whole task file, front matter included.
	Task string `json:"task,omitempty"`
	// Policy is the flow.yml that judges the work, if there is one.
	Policy string `json:"policy,omitempty"`
	// Message is the agent's final message, for a verification or a hook decision.
	Message string `json:"message,omitempty"`
	Base    TreeID `json:"base,omitempty"`
	// Commit is HEAD when the run began.
	Commit string `json:"commit,omitempty"`
	// Agent is the model or the host that did the work.
	Agent string `json:"agent,omitempty"`
	// Dir is the work tree's root.
	Dir string `json:"dir,omitempty"`
}

// A ModelCall is one request to a model.
type ModelCall struct {
	Provider string `json:"provider,omitempty"`
	Name     string `json:"name"`
	// Calls are the tools that the reply asks for.
	Calls        []ToolCall `json:"calls,omitempty"`
	FinishReason string     `json:"finish_reason,omitempty"`
	// Usage is nil when the service reported none.
	Usage      *Usage `json:"usage,omitempty"`
	DurationMS int64  `json:"duration_ms,omitempty"`
	Error      string `json:"error,omitempty"`
}

// Usage is what a model call consumed.
type Usage struct {
	// InputTokens includes the cached ones.
	InputTokens      int `json:"input_tokens"`
	OutputTokens     int `json:"output_tokens"`
	CacheReadTokens  int `json:"cache_read_tokens,omitempty"`
	CacheWriteTokens int `json:"cache_write_tokens,omitempty"`
	ReasoningTokens  int `json:"reasoning_tokens,omitempty"`
	// CostUSD is nil when the price is unknown.
	CostUSD *float64 `json:"cost_usd,omitempty"`
}

// A ToolCall is one use of a tool by an agent.
type ToolCall struct {
	ID        string          `json:"id"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Result    string          `json:"result,omitempty"`
	Failed    bool            `json:"failed,omitempty"`
	// Denied means that the role may not use the tool.
	Denied     bool  `json:"denied,omitempty"`
	DurationMS int64 `json:"duration_ms,omitempty"`
}

// A RunStatus says whether a run is over, and how it ended.
type RunStatus string

// The statuses of a run. One whose process was killed stays Running.
const (
	Running     RunStatus = "running"
	Paused      RunStatus = "paused"
	Finished    RunStatus = "finished"
	Interrupted RunStatus = "interrupted"
	Errored     RunStatus = "error"
)

// A Run is the summary of one log.
type Run struct {
	ID      RunID     `json:"id"`
	Kind    string    `json:"kind"`
	Title   string    `json:"title"`
	Agent   string    `json:"agent,omitempty"`
	Status  RunStatus `json:"status"`
	Verdict Verdict   `json:"verdict,omitempty"`
	Started time.Time `json:"started"`
	Updated time.Time `json:"updated"`
}
