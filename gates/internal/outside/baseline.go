package outside

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/memo"
)

const baselines = memo.Table[baseline]("state-baseline")

// A baseline is a check's measure from before the work, or why there is none.
type baseline struct {
	Value   json.Number `json:"value,omitempty"`
	Problem string      `json:"problem,omitempty"`
}

// TakeBaselines measures what `changed_by` will be compared with. A database that cannot be read is not an error here.
func (c *Checks) TakeBaselines(ctx context.Context) (err error) {
	for _, check := range c.Declared() {
		if check.ChangedBy == nil {
			continue
		}
		var start baseline
		if start.Value, err = measure(ctx, c.Workspace.Root, check); err != nil {
			start.Problem = err.Error()
		}
		for _, key := range []string{baselineKey(c.Workspace.Root, string(c.Base.ID), check), c.ownBaselineKey(check)} {
			if err := baselines.Put(ctx, c.Workspace.Store, key, start); err != nil {
				return err
			}
		}
	}
	return nil
}

// MoveBaselines carries over those that were taken in the work tree at oldRoot.
func (c *Checks) MoveBaselines(ctx context.Context, oldRoot string) error {
	for _, check := range c.Declared() {
		value, found, err := baselines.Get(ctx, c.Workspace.Store, baselineKey(oldRoot, string(c.Base.ID), check))
		if found {
			err = baselines.Put(ctx, c.Workspace.Store, baselineKey(c.Workspace.Root, string(c.Base.ID), check), value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func measure(ctx context.Context, root string, check config.StateCheck) (json.Number, error) {
	db, err := openDatabase(ctx, root, check)
	if err != nil {
		return "", err
	}
	defer db.Close()
	return db.Measure(ctx, inlineCheck(check))
}

// ownBaselineKey goes by the task's name at the hook, where a pull moves the base and two conversations may have the same one.
func (c *Checks) ownBaselineKey(check config.StateCheck) string {
	if c.Input.Door == config.DoorHook && c.Input.TaskName != "" {
		return baselineKey(c.Workspace.Root, c.Input.TaskName, check)
	}
	return baselineKey(c.Workspace.Root, string(c.Base.ID), check)
}

func baselineKey(root, since string, check config.StateCheck) string {
	location, _ := locate(root, check.DB)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", []string{root, since, location, check.Query, check.Table, string(check.Where)})))
}

func (c *Checks) startingValue(ctx context.Context, check config.StateCheck) (json.Number, error) {
	start, found, err := baselines.Get(ctx, c.Workspace.Store, c.ownBaselineKey(check))
	if err != nil {
		return "", err
	} else if !found {
		return "", errors.New("no starting value was taken for this base; `flow run` and the prompt hook take one, as does `flow state baseline` before the work")
	} else if start.Problem != "" {
		return "", fmt.Errorf("no starting value could be taken: %s", start.Problem)
	}
	return start.Value, nil
}
