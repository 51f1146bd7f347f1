package orchestrator

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/textfile"
)

// taskDigests know, by run, a task that the log masks. They are not in the log, which may be given to others.
const taskDigests = memo.Table[string]("run/task")

func taskDigest(id evidence.RunID, text string) string {
	return fmt.Sprintf("%x", sha256.Sum256([]byte(string(id)+text)))
}

func noteTask(ctx context.Context, store *evidence.Store, id evidence.RunID, text string) error {
	if mask.Default().String(text) == text {
		return nil
	}
	return taskDigests.Put(ctx, store, string(id), taskDigest(id, text))
}

// unmaskedTask reads the task's file again, if it is as it was when the run began.
func (s *state) unmaskedTask(ctx context.Context, store *evidence.Store) (string, error) {
	digest, _, err := taskDigests.Get(ctx, store, string(s.id))
	text, unread := textfile.Read(s.setup.TaskPath, config.MaxSize)
	if unread == nil && (digest == taskDigest(s.id, text) || mask.Default().String(text) == s.start.Task) {
		return text, err
	}
	return "", err
}
