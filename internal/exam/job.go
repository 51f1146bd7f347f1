package exam

import (
	"context"
	"encoding/json"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/background"
)

// An Order tells a job which exam to write.
type Order struct {
	Base evidence.TreeID `json:"base"`
	Task string          `json:"task"`
}

type jobKey struct{}

// WithJob returns a context in which [Start] runs a command.
func WithJob(ctx context.Context, command ...string) context.Context {
	return context.WithValue(ctx, jobKey{}, command)
}

// Start has an exam written in the background, if the context says how. Otherwise, and if that fails, the judgement has it written.
func Start(ctx context.Context, root string, order Order) {
	if command, _ := ctx.Value(jobKey{}).([]string); command != nil && background.Allowed() {
		encoded, _ := json.Marshal(order)
		_, _ = background.Start(command, root, encoded)
	}
}
