package run

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"

	"github.com/flow/flow/cmd/flow/internal/cli"
	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/orchestrator"
)

// streamDiff prints a local run's patch without holding it.
func streamDiff(ctx context.Context, app *cli.App, workspace *evidence.Workspace, id evidence.RunID) error {
	if !app.JSON {
		return orchestrator.WriteDiff(ctx, view.To(app.Stdout).PatchWriter(), workspace, id)
	}
	text := &jsonText{out: app.Stdout, opening: "{\n  \"schema\": 1,\n  \"patch\": \""}
	if err := orchestrator.WriteDiff(ctx, text, workspace, id); err != nil {
		return err
	}
	_, err := io.WriteString(app.Stdout, text.opening+"\"\n}\n")
	return err
}

// jsonText writes the inside of a JSON string. No character may be split between two writes.
type jsonText struct {
	out io.Writer
	// opening waits for the first write, so that an early error leaves no half of a document.
	opening string
}

func (j *jsonText) Write(text []byte) (int, error) {
	var quoted bytes.Buffer
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	encodeErr := encoder.Encode(string(text))
	_, err := io.WriteString(j.out, j.opening+string(quoted.Bytes()[1:quoted.Len()-len("\"\n")]))
	j.opening = ""
	return len(text), cmp.Or(encodeErr, err)
}
