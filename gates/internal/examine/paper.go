package examine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/lab"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/internal/proof"
	"github.com/flow/flow/internal/textfile"
)

// A step is one of the examiner's two sittings.
type step string

const (
	blind  step = "blind"
	oracle step = "oracle"
)

const (
	mostFiles    = 20
	largestFile  = 100 << 10
	largestDiff  = 60_000
	wroteNothing = "the examiner added no test file"
)

// A paper is what one sitting came to.
type paper struct {
	Step    step               `json:"step"`
	Files   []file             `json:"files,omitempty"`
	Notes   []string           `json:"notes,omitempty"`
	Problem string             `json:"problem,omitempty"`
	Usage   evidence.ExamUsage `json:"usage"`
	Run     evidence.RunID     `json:"run"`
}

type file struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (f file) samePath(other file) bool { return f.Path == other.Path }

const papers = memo.Table[paper]("exam/1")

// key is the same for every attempt at one task. Each `flow run` has an exam of its own, so that its log is whole.
func (s *session) key(of step) string {
	identity := []string{string(s.Case.Base.ID), s.task(), s.Examiner.ID, string(of)}
	if s.Case.Input.Door == config.DoorRun {
		identity = append(identity, string(s.Log.ID()))
	}
	return facts.KeyOf(identity...)
}

// recall gives a failed sitting only where nobody has asked for another try.
func (s *session) recall(ctx context.Context, of step) (paper, bool) {
	earlier, found, err := papers.Get(ctx, s.Case.Workspace.Store, s.key(of))
	s.err = cmp.Or(s.err, err)
	isThisRuns := earlier.Run == s.Log.ID()
	return earlier, found && (isThisRuns || !s.Lab.Fresh && (earlier.Problem == "" || s.Case.Input.Door == config.DoorHook))
}

// obtain waits for a sitting that another process holds, or holds it.
func (s *session) obtain(ctx context.Context, of step) paper {
	lock := flock.New(filepath.Join(s.Case.Workspace.Home, "exam-"+s.key(of)[:2]+".lock"))
	defer lock.Close()
	waiting, cancel := s.limited(ctx)
	defer cancel()
	if _, err := lock.TryLockContext(waiting, 100*time.Millisecond); err != nil {
		return s.failed(cmp.Or(context.Cause(waiting), err))
	}
	written, found := s.recall(ctx, of)
	if !found && s.err == nil {
		if written = s.sit(ctx, of); !s.Late && ctx.Err() == nil {
			s.err = cmp.Or(s.err, papers.Put(ctx, s.Case.Workspace.Store, s.key(of), written))
		}
	}
	s.Notes = append(s.Notes, written.Notes...)
	s.spend(written)
	return written
}

func (s *session) spend(on paper) {
	total, used := &s.Usage, on.Usage
	if isFirst := total.DurationMS == 0 && total.Steps == 0; isFirst || used.CostUSD == nil {
		total.CostUSD = used.CostUSD
	} else if total.CostUSD != nil {
		total.CostUSD = new(*total.CostUSD + *used.CostUSD)
	}
	total.Steps, total.DurationMS = total.Steps+used.Steps, total.DurationMS+used.DurationMS
	total.InputTokens, total.OutputTokens = total.InputTokens+used.InputTokens, total.OutputTokens+used.OutputTokens
	total.Reused = total.Reused && on.Run != s.Log.ID()
}

func (s *session) failed(cause error) paper {
	s.Late = s.Late || errors.Is(cause, errLate)
	return paper{Problem: plain.Line(plumbing.Of(s.Case.Workspace.Store).Masker().String(cause.Error()), 600), Run: s.Log.ID()}
}

func (s *session) sit(ctx context.Context, of step) (written paper) {
	began := time.Now()
	ctx, cancel := s.limited(ctx)
	defer cancel()
	room, err := s.Lab.OpenRoom(ctx, s.Examiner.IsConfined)
	if err != nil {
		return s.failed(cmp.Or(context.Cause(ctx), fmt.Errorf("no copy of the base: %w", err)))
	}
	defer room.Close()
	sitting := exam.Sitting{Task: s.task(), Runners: s.describeRunners(), Room: room, Log: s.Log, Attempt: s.Attempt,
		Review: func(ctx context.Context) (string, error) { return s.review(ctx, room, of) }}
	if of == oracle {
		err = s.showChange(ctx, &sitting)
	}
	var used evidence.ExamUsage
	if err == nil {
		used, err = s.Examiner.Sit(ctx, sitting)
	}
	if err = cmp.Or(context.Cause(ctx), err); err == nil {
		written, err = s.collect(ctx, room, of)
	}
	if err != nil {
		written = s.failed(err)
	}
	written.Usage, written.Usage.DurationMS = used, time.Since(began).Milliseconds()
	return written
}

func (s *session) showChange(ctx context.Context, sitting *exam.Sitting) error {
	args := []string{"diff-tree", "-r", "--patch", "--no-ext-diff", "--no-textconv", string(s.Case.Base.ID), string(s.Case.Tree.ID), "--"}
	for _, program := range s.Case.Programs() {
		args = append(args, ":(literal)"+program.Path)
	}
	diff, err := plumbing.Of(s.Case.Workspace).Git(ctx, args...)
	sitting.Diff = plain.Head(strings.ToValidUTF8(string(diff), "\ufffd"), largestDiff)
	sitting.Unrun = strings.Join(lists.Map(s.Known.Proof.Unrun, proof.Named), "\n")
	return err
}

// collect takes the test files that were added. Whatever else the examiner did goes with the room.
func (s *session) collect(ctx context.Context, room *lab.Room, of step) (paper, error) {
	written := paper{Step: of, Run: s.Log.ID()}
	listing, err := room.Git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return written, err
	}
	inRoom, err := os.OpenRoot(room.Dir())
	if err != nil {
		return written, err
	}
	defer inRoom.Close()
	inBase := map[string]bool{}
	for _, path := range s.Case.Base.Paths() {
		inBase[path] = true
	}
	var left []string
	for path := range strings.SplitSeq(string(listing), "\x00") {
		info, err := inRoom.Lstat(path)
		isInstalled := slices.ContainsFunc(s.Case.Installed, func(folder string) bool { return strings.HasPrefix(path, folder) })
		if inBase[path] || err != nil || !info.Mode().IsRegular() || work.IsByproduct(path) || isInstalled {
			continue
		}
		if content, ok := s.testFile(inRoom, path, info.Size()); ok && len(written.Files) < mostFiles {
			written.Files = append(written.Files, file{path, content})
		} else {
			left = append(left, path)
		}
	}
	if len(left) > 0 {
		written.Notes = []string{fmt.Sprintf("left out of the exam, which takes up to %d small test files with no secret: %s", mostFiles, plain.List(left, 5))}
	}
	if len(written.Files) == 0 {
		written.Problem = wroteNothing
	}
	return written, nil
}

func (s *session) testFile(inRoom *os.Root, path string, size int64) (string, bool) {
	if role := s.Case.Diff.RoleOf(path); role != change.Test && role != change.Fixture || size > largestFile {
		return "", false
	}
	content, err := inRoom.ReadFile(path)
	text, decodeErr := textfile.Decode(path, content)
	return text, err == nil && decodeErr == nil && plumbing.Of(s.Case.Workspace.Store).Masker().String(text) == text
}

// review tells the examiner what the base shows, while it can still mend its tests.
func (s *session) review(ctx context.Context, room *lab.Room, of step) (string, error) {
	draft, err := s.collect(ctx, room, of)
	if err != nil {
		return "", err
	}
	trial := &session{Request: s.Request}
	problems := draft.Notes
	if draft.Problem != "" && of == blind {
		problems = append(problems, "You have added no test file. Edits to files that were there before do not count.")
	}
	for _, sheet := range trial.sheetsOf(draft) {
		trial.checkOnBase(ctx, sheet)
		for _, q := range sheet.questions {
			if q.Status == evidence.ExamDropped {
				problems = append(problems, strings.TrimSpace(fmt.Sprintf("%s in %s: %s\n%s", q.Name, q.File, q.Reason, plain.Ends(q.onBase.text, 600))))
			}
		}
	}
	return strings.Join(problems, "\n"), trial.err
}
