package view

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/proof"
)

const (
	redrawEvery = 200 * time.Millisecond
	clearLine   = "\r\x1b[K"
	// firstReminder is when a log first says that a gate is still running. Each wait after that is twice as long.
	firstReminder = time.Minute
	// longGate is the least usual time that is worth telling.
	longGate = 5 * time.Second
)

// Progress shows a run's events while they happen: as plain lines, and on a terminal also as one
// line that says who is doing what, and for how long.
type Progress struct {
	p     Printer
	live  bool
	began time.Time

	mu sync.Mutex
	// inRun is false for a lone verification, whose gates the result is about to list.
	inRun bool
	// started is the time of the run's first event, if that was shown.
	started time.Time
	// doing has the activity of each role that is at work, and running the gates by their names.
	doing         map[string]string
	running       map[string]*runningGate
	steps         map[string]int
	drawn, closed bool
}

type runningGate struct {
	name  string
	began time.Time
	// usual is zero if unknown, and remindAt is the time after began of its next line in a log.
	usual, remindAt time.Duration
}

func (g *runningGate) String() string {
	switch took := time.Since(g.began).Truncate(time.Second); {
	case g.usual < longGate:
		return fmt.Sprintf("%s  %s", g.name, took)
	case took > g.usual:
		return fmt.Sprintf("%s  %s, longer than the usual %s", g.name, took, g.usual)
	default:
		return fmt.Sprintf("%s  %s of about %s", g.name, took, g.usual)
	}
}

func usualTime(gate *evidence.GateResult) time.Duration {
	return (time.Duration(gate.DurationMS) * time.Millisecond).Round(time.Second)
}

// NewProgress writes to out until Close.
func NewProgress(out io.Writer) *Progress {
	v := &Progress{p: To(out), began: time.Now(), doing: map[string]string{}, running: map[string]*runningGate{}, steps: map[string]int{}}
	_, v.live = terminalWidth(out)
	time.AfterFunc(redrawEvery, v.tick)
	return v
}

// tick keeps the clock going until Close.
func (v *Progress) tick() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.closed {
		return
	}
	v.draw()
	for _, name := range slices.Sorted(maps.Keys(v.running)) {
		if gate := v.running[name]; !v.live && time.Since(gate.began) >= gate.remindAt {
			v.p.Linef("  still running %s", gate)
			gate.remindAt = 2 * time.Since(gate.began).Truncate(time.Second)
		}
	}
	time.AfterFunc(redrawEvery, v.tick)
}

// Show takes one event.
func (v *Progress) Show(event evidence.Event) {
	if event.Type == evidence.EventToken || event.Type == evidence.EventThinking {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	servesJudge := event.Role == config.RoleExaminer || event.Role == config.RoleReader
	v.inRun = v.inRun || event.Role != "" && !servesJudge || event.Attempt > 0
	v.track(event)
	if lines := v.describe(event); len(lines) > 0 {
		v.erase()
		for _, line := range lines {
			v.p.Linef("%s", line)
		}
	}
	v.draw()
}

// Close leaves the stream ready for other output.
func (v *Progress) Close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.erase()
	v.live, v.closed = false, true
}

func (v *Progress) track(event evidence.Event) {
	role := plain.Line(event.Role, 40)
	switch event.Type {
	case evidence.EventStart:
		// A queue's events may be old, or come from another clock.
		v.started = event.Time
	case evidence.EventTurn:
		v.doing[role], v.steps[role] = role, 0
	case evidence.EventModelStart:
		v.steps[role]++
		v.doing[role] = fmt.Sprintf("%s, step %d: thinking", role, v.steps[role])
	case evidence.EventToolStart:
		v.doing[role] = fmt.Sprintf("%s, step %d: %s", role, max(v.steps[role], 1), describeCall(*event.Tool))
	case evidence.EventTurnEnd:
		delete(v.doing, role)
	case evidence.EventGateStart:
		v.running[event.Gate.Name] = &runningGate{gateName(event), time.Now(), usualTime(event.Gate), firstReminder}
	case evidence.EventGate:
		delete(v.running, event.Gate.Name)
	case evidence.EventVerdict, evidence.EventPause, evidence.EventEnd:
		clear(v.doing)
		clear(v.running)
	}
}

func gateName(event evidence.Event) string {
	if event.Text == "" {
		return plain.Line(event.Gate.Name, 60)
	}
	return fmt.Sprintf("%s (%s)", plain.Line(event.Gate.Name, 60), plain.Line(event.Text, 60))
}

func starting(event evidence.Event) string {
	if usual := usualTime(event.Gate); usual >= longGate {
		return fmt.Sprintf("running %s, which takes about %s", gateName(event), usual)
	}
	return "running " + gateName(event)
}

// describe gives the lines that an event leaves behind.
func (v *Progress) describe(event evidence.Event) []string {
	p, role := v.p, plain.Line(event.Role, 40)
	switch {
	case event.Type == evidence.EventStart && event.Start.Kind == "run":
		return []string{fmt.Sprintf("run %s: %s", event.Run, p.paint(bold, plain.Line(event.Start.Title, 100)))}
	case event.Type == evidence.EventNote && event.Text != "":
		return []string{p.paint(faint, plain.Line(event.Text, 300))}
	case event.Type == evidence.EventError && event.Text != "":
		return []string{p.paint(yellow, plain.Line(event.Text, 600))}
	case event.Type == evidence.EventTurn && event.Attempt > 0:
		lines := []string{"", p.paint(bold, fmt.Sprintf("attempt %d: %s", event.Attempt, role))}
		if strings.Contains(event.Text, "\n"+proof.Opening) {
			lines = append(lines, p.paint(faint, "  sent back once, for what the tests did not show"))
		}
		return lines
	case event.Type == evidence.EventTurn:
		return []string{"", p.paint(bold, role)}
	case event.Type == evidence.EventToolEnd && event.Tool.Failed:
		problem := strings.TrimPrefix(event.Tool.Result, "Error: ")
		if len(event.Evidence) > 0 {
			// A command's first line has its status, and the rest is its output.
			problem, _, _ = strings.Cut(problem, "\n")
		}
		return []string{fmt.Sprintf("  %s: %s %s", role, describeCall(*event.Tool), p.paint(faint, "("+plain.Line(problem, 100)+")"))}
	case event.Type == evidence.EventToolEnd && len(event.Data) == 0:
		return []string{fmt.Sprintf("  %s: %s", role, describeCall(*event.Tool))}
	case event.Type == evidence.EventTurnEnd && event.Text != "":
		return []string{fmt.Sprintf("  %s says: %s", role, plain.Line(event.Text, 160))}
	case event.Type == evidence.EventGateStart && !v.live && !v.inRun:
		return []string{starting(event)}
	case event.Type == evidence.EventGateStart && !v.live && event.Text == "":
		return []string{"  " + starting(event)}
	case !v.inRun:
		return nil
	case event.Type == evidence.EventGate && event.Text == "":
		return []string{v.check(event.Gate.Name, event.Gate.Outcome, event.Gate.Totals())}
	case event.Type == evidence.EventState:
		return []string{v.check(event.State.Name, event.State.Outcome, "")}
	case event.Type == evidence.EventVerdict:
		return v.verdict(event)
	}
	return nil
}

func (v *Progress) check(name string, outcome evidence.Outcome, totals string) string {
	mark, word := v.p.markAndWord(outcome)
	line := fmt.Sprintf("  %s %s: %s", mark, plain.Line(name, 60), word)
	if totals != "" {
		line += " (" + totals + ")"
	}
	return line
}

func (v *Progress) verdict(event evidence.Event) []string {
	result := event.Result
	word := v.p.paint(verdictColor(result.Verdict), string(result.Verdict))
	lines := []string{fmt.Sprintf("  attempt %d is %s, after %s", event.Attempt, word, plain.Duration(event.Time.Sub(cmp.Or(v.started, v.began))))}
	if brief := proof.Brief(result.Proof); brief != "" && result.Verdict != evidence.Rejected {
		lines = append(lines, "    "+brief)
	}
	if counts := proof.Criteria(result.Criteria); counts != "" && result.Verdict != evidence.Rejected {
		lines = append(lines, "    "+plain.Line(counts, 100))
	}
	for _, finding := range result.Findings[:min(len(result.Findings), 4)] {
		lines = append(lines, fmt.Sprintf("    %s %s", v.p.paint(verdictColor(finding.Verdict), plain.Line(finding.Code, 40)), plain.Line(finding.Message, 200)))
	}
	return lines
}

// describeCall names a tool with the argument that says most.
func describeCall(call evidence.ToolCall) string {
	var in struct {
		Command, Text, Query, Path, Pattern string
		FilePath                            string `json:"file_path"`
	}
	_ = json.Unmarshal(call.Arguments, &in)
	return plain.Line(call.Name+" "+cmp.Or(in.Command, in.Text, in.Query, in.Pattern, in.Path, in.FilePath), 100)
}

func (v *Progress) draw() {
	if !v.live || len(v.doing)+len(v.running) == 0 {
		v.erase()
		return
	}
	width, _ := terminalWidth(v.p.out)
	parts := slices.Sorted(maps.Values(v.doing))
	for _, name := range slices.Sorted(maps.Keys(v.running)) {
		part := v.running[name].String()
		if v.inRun {
			part = "gate " + part
		}
		parts = append(parts, part)
	}
	line := strings.Join(parts, " | ")
	if v.inRun {
		line = fmt.Sprintf("%s  %s", time.Since(v.began).Round(time.Second), line)
	}
	fmt.Fprint(v.p.out, clearLine+v.p.paint(faint, ansi.Truncate(line, cmp.Or(width, 80)-1, "…")))
	v.drawn = true
}

func (v *Progress) erase() {
	if v.drawn {
		fmt.Fprint(v.p.out, clearLine)
		v.drawn = false
	}
}
