package state

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/gates/state/internal/events"
	"github.com/flow/flow/internal/jsonv"
	"github.com/flow/flow/internal/mask"
)

// An Emitter writes a workflow's tool calls as an event file. It is safe for concurrent use.
type Emitter struct {
	mutex    sync.Mutex
	out      io.Writer
	workflow string
	seq      int64
}

// NewEmitter numbers calls from 0, so each workflow id should have one emitter in its life.
func NewEmitter(out io.Writer, workflowID string) *Emitter {
	return &Emitter{out: out, workflow: workflowID}
}

// Emit writes one call, in one write. The parameters must marshal to a JSON object.
func (e *Emitter) Emit(toolID string, params any) error {
	encoded, err := json.Marshal(params)
	if err != nil {
		return err
	}
	object, err := jsonv.Parse(string(encoded))
	if err != nil || object.Kind != jsonv.Object || toolID == "" || e.workflow == "" {
		return fmt.Errorf("the call of %q needs a workflow id, a tool id, and an object as its parameters", toolID)
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	_, err = e.out.Write(events.ToolLine(e.workflow, e.seq, toolID, object))
	e.seq++
	return err
}

// ErrNotVerified is what a [Gate] wraps when it has read the database and stays shut.
var ErrNotVerified = errors.New("the state is not verified")

// A Gate keeps one workflow's events in memory, to be verified before an irreversible action.
// Write lines to it, or give it to [NewEmitter]. It is safe for concurrent use while nothing else uses its DB.
type Gate struct {
	mutex    sync.Mutex
	db       *DB
	registry *Registry
	options  Options
	lines    []byte
}

// NewGate makes a gate with no events.
func NewGate(db *DB, registry *Registry, options Options) *Gate {
	return &Gate{db: db, registry: registry, options: options}
}

// Write adds NDJSON. A malformed line keeps the gate shut; lines of other workflows do not count.
func (g *Gate) Write(lines []byte) (int, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.lines = append(g.lines, lines...)
	return len(lines), nil
}

// WriteTo writes the events as NDJSON, without those of other workflows.
func (g *Gate) WriteTo(out io.Writer) (int64, error) {
	var kept bytes.Buffer
	g.each(func(text string, _ jsonv.Value, _ error) { kept.WriteString(text + "\n") })
	return kept.WriteTo(out)
}

func (g *Gate) each(visit func(text string, line jsonv.Value, fault error)) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	validator, parser := events.NewValidator(), new(jsonv.Parser)
	for text := range strings.Lines(string(g.lines)) {
		text = strings.TrimSpace(text)
		line, err := validator.Line(parser, text)
		if text != "" && (err != nil || g.options.WorkflowID == "" || line.Get("workflowId").Text == g.options.WorkflowID) {
			visit(text, line, err)
		}
	}
}

// Evaluate verifies the events so far. It is an error to have none.
func (g *Gate) Evaluate(ctx context.Context) (*Result, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if len(g.lines) == 0 {
		return nil, fmt.Errorf("%w: the gate has no events", ErrNotVerified)
	}
	return g.db.Verify(ctx, g.registry, bytes.NewReader(g.lines), g.options)
}

// Require returns an error unless there are steps and the database bears out every one.
func (g *Gate) Require(ctx context.Context) error {
	result, err := g.Evaluate(ctx)
	if err != nil || result.Status == Complete {
		return err
	}
	var why string
	if len(result.RunLevelReasons) > 0 {
		why = result.RunLevelReasons[0].Message
	} else if at := slices.IndexFunc(result.Steps, func(step Step) bool { return step.Status != Verified }); at >= 0 {
		step := result.Steps[at]
		why = fmt.Sprintf("step %d (%s): %s", step.Seq, step.ToolID, step.Reasons[0].Message)
	}
	return fmt.Errorf("%w: %s", ErrNotVerified, mask.Default().String(why))
}

// Lint demands well-formed events, whose ids are unique and whose parents come before them.
func (g *Gate) Lint() error {
	var faults []error
	seen, number := map[string]bool{}, 0
	g.each(func(_ string, line jsonv.Value, fault error) {
		number++
		id, parent := line.Get("runEventId").Text, line.Get("parentRunEventId").Text
		if fault == nil && id != "" && seen[id] {
			fault = fmt.Errorf("the id %q was used before", id)
		} else if fault == nil && parent != "" && !seen[parent] {
			fault = fmt.Errorf("the parent %q does not come before it", parent)
		}
		if seen[id] = true; fault != nil {
			faults = append(faults, fmt.Errorf("event %d: %w", number, fault))
		}
	})
	return errors.Join(faults...)
}
