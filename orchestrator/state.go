package orchestrator

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/task"
	"github.com/flow/flow/roles"
)

// ErrNotTask means that a log is that of a verification, a hook decision or a command.
var ErrNotTask = errors.New("it was not made by `flow run`")

// A mark is the Data of the events that the orchestrator writes for itself.
type mark struct {
	// Baseline is on the note that says that the base has been looked at.
	Baseline bool `json:"baseline,omitempty"`
	// Approval is on a pause that waits for the plan's approval.
	Approval bool `json:"approval,omitempty"`
	// WorkTree is on the note that says where a run with Options.Worktree works. Cassettes read it.
	WorkTree string `json:"work_tree,omitempty"`
	// Stop is on the end of a run.
	Stop StopReason `json:"stop,omitempty"`
}

func (m mark) encode() json.RawMessage {
	data, _ := json.Marshal(m)
	return data
}

// state is what a log amounts to.
type state struct {
	id    evidence.RunID
	start evidence.Start
	setup setup
	task  task.Task
	// tree is the work tree when it was last looked at.
	tree evidence.TreeID
	// spent is the time for which the run has been working.
	spent  time.Duration
	status evidence.RunStatus

	// placed says that the log has named the run's own work tree since it was last resumed.
	placed    bool
	baselined bool
	prepared  map[string]roles.Report
	// approved and declined are the person's word on the plan.
	approved, declined bool
	// question waits for an answer while the run is paused. exchanges are those that have had one.
	question  *evidence.Event
	exchanges []string
	// earlier attempts were rejected, but for one that was asked about its proof. current is never nil.
	earlier []*attempt
	current *attempt
	// salvaged is a verdict on an interrupted turn, which did not count as an attempt.
	salvaged *evidence.Result

	// servants are the roles that serve the judge, whose turns are no part of the work.
	servants []string

	skipped, notes []string
	result         *evidence.Result
	stop           StopReason
}

type attempt struct {
	number int
	// worker has the task, after hops hand-offs, the last of them with a note.
	worker, note string
	hops         int
	report       *roles.Report
	result       *evidence.Result
	inspections  map[string]roles.Report
	// lowered says that result includes the inspections.
	lowered bool
}

func fold(events []evidence.Event) (*state, error) {
	if len(events) == 0 || events[0].Start == nil {
		return nil, errors.New("the run's log has no start")
	}
	first := events[0]
	s := &state{id: first.Run, start: *first.Start, status: evidence.Running, prepared: map[string]roles.Report{}, current: &attempt{number: 1}}
	if s.start.Kind != "run" || json.Unmarshal(first.Data, &s.setup) != nil {
		return nil, fmt.Errorf("%s is of the kind %q: %w", s.id, s.start.Kind, ErrNotTask)
	} else if s.setup.Version != setupVersion {
		return nil, fmt.Errorf("run %s has format %d and this flow reads %d; upgrade flow", s.id, s.setup.Version, setupVersion)
	}
	var err error
	name := "the task of run " + string(s.id)
	if s.task, err = task.Parse(name, s.start.Task); err != nil {
		// YAML takes a marker at the start of a value for a list.
		s.task, err = task.Parse(name, strings.ReplaceAll(s.start.Task, mask.Marker, "masked"))
	}
	if err != nil {
		return nil, err
	}
	for i, event := range events {
		// The wait before the first step, and before a resumption, is not the run's.
		if i > 1 && event.Type != evidence.EventResume && events[i-1].Type != evidence.EventEnd {
			s.spent += max(event.Time.Sub(events[i-1].Time), 0)
		}
		if err := s.apply(event); err != nil {
			return nil, fmt.Errorf("event %d of run %s is malformed: %w", event.Seq, s.id, err)
		}
	}
	return s, nil
}

func (s *state) apply(event evidence.Event) error {
	if event.Tree != "" && event.Type != evidence.EventGate && event.Type != evidence.EventGateStart && event.Type != evidence.EventState {
		s.tree = event.Tree
	}
	if event.Attempt > s.current.number {
		if s.current.result == nil {
			return errors.New("an attempt begins before the last one has a verdict")
		}
		s.earlier = append(s.earlier, s.current)
		s.current, s.salvaged = &attempt{number: event.Attempt, worker: s.current.worker}, nil
	}
	switch event.Type {
	case evidence.EventNote:
		var note struct {
			mark
			roles.Score
		}
		if json.Unmarshal(event.Data, &note) == nil {
			s.baselined, s.placed = s.baselined || note.Baseline, s.placed || note.WorkTree != ""
			if note.Flagged && !slices.Contains(s.notes, event.Text) {
				s.notes = append(s.notes, event.Text)
			}
		}
	case evidence.EventTurnEnd:
		var report roles.Report
		if err := json.Unmarshal(event.Data, &report); err != nil {
			return err
		}
		s.applyReport(event.Role, report, event.Tree)
	case evidence.EventVerdict:
		if event.Result == nil || s.current.report == nil {
			return errors.New("a verdict on no attempt")
		}
		s.applyVerdict(event.Result)
	case evidence.EventPause:
		s.status, s.question = evidence.Paused, &event
	case evidence.EventResume:
		s.applyResume(event.Text)
	case evidence.EventEnd:
		s.status, s.result, s.stop = event.Status, event.Result, markOf(event).Stop
		if s.stop == StopDecided {
			s.dropAnswer()
		}
	}
	return nil
}

func markOf(event evidence.Event) (m mark) {
	_ = json.Unmarshal(event.Data, &m)
	return m
}

func (s *state) applyReport(role string, report roles.Report, tree evidence.TreeID) {
	now := s.current
	if report.Skipped && !slices.Contains(s.skipped, role) {
		s.skipped = append(s.skipped, role)
	}
	switch {
	case report.Duty == exam.Duty:
		s.servants = append(s.servants, role)
	case report.Duty == roles.Prepare:
		s.prepared[role] = report
	case report.Duty == roles.Inspect:
		if now.inspections == nil {
			now.inspections = map[string]roles.Report{}
		}
		now.inspections[role] = report
	case report.HandOff != "":
		now.worker, now.hops = report.HandOff, now.hops+1
		now.note = fmt.Sprintf("The %s hands the task to you. %s", role, report.Summary)
	case report.Duty == roles.Route:
		now.worker = config.RoleExecutor
	case s.asked() != nil && s.asked().result.Tree == tree:
		now.standBy(s.asked(), report)
	default:
		now.report = &report
	}
}

// shownDone reports whether more than green speaks for work that nobody has called finished,
// since half of a feature is green too.
func (s *state) shownDone(result *evidence.Result) bool {
	return result.Verdict == evidence.Verified && (len(s.task.Gates)+len(s.task.State) > 0 || result.Progress != nil && len(result.Progress.Fixed) > 0)
}

// applyVerdict lets the work of an interrupted turn stand only if it is shown to be done.
func (s *state) applyVerdict(result *evidence.Result) {
	now := s.current
	if now.report.Interrupted && now.result == nil && !s.shownDone(result) {
		now.report, s.salvaged = nil, result
		return
	}
	now.result, now.lowered = result, now.result != nil
}

func (s *state) applyResume(answer string) {
	s.status, s.placed = evidence.Running, false
	if s.question == nil {
		return
	} else if answer == "" {
		s.status = evidence.Paused
		return
	}
	question := *s.question
	s.question = nil
	if !markOf(question).Approval {
		s.exchanges = append(s.exchanges, fmt.Sprintf("The person was asked: %s\nThey answered: %s", question.Text, answer))
		return
	}
	switch strings.ToLower(strings.Trim(answer, " \t\r\n.!")) {
	case "y", "yes", "ok", "okay", "approve", "approved", "go", "go ahead", "proceed", "lgtm":
		s.approved = true
	case "n", "no", "reject", "rejected", "stop", "cancel", "abort":
		s.declined = true
	default:
		s.exchanges = append(s.exchanges, fmt.Sprintf("An earlier plan was:\n%s\nThe person said of it: %s", s.prepared[config.RolePlanner].Summary, answer))
		delete(s.prepared, config.RolePlanner)
	}
}

// judged returns the latest attempt that has a verdict, or nil.
func (s *state) judged() *attempt {
	if s.current.result != nil {
		return s.current
	} else if len(s.earlier) > 0 {
		return s.earlier[len(s.earlier)-1]
	}
	return nil
}
