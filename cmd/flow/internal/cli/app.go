// Package cli is what all commands share: streams, exit statuses, groups of flags, and the opening of stores.
//
// A command is an options struct, which its flags and arguments fill in, and a plain function of that struct.
// [Bind], [InWorkspace], [InSource] or [InQueue] joins the two.
package cli

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/flow/flow/cmd/flow/internal/view"
	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/textfile"
)

// An App is the process's streams, and the form in which results are printed.
type App struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	JSON           bool
}

// WithJSON adds the flag --json.
func (a *App) WithJSON(command *cobra.Command) *cobra.Command {
	command.Flags().BoolVar(&a.JSON, "json", false, "print one JSON object; progress goes to stderr")
	return command
}

// Print writes value with --json, and calls text otherwise.
func (a *App) Print(value any, text func(view.Printer)) error {
	if !a.JSON {
		text(view.To(a.Stdout))
		return nil
	}
	return a.PrintJSON(value)
}

// PrintJSON writes value with --json, and nothing otherwise.
func (a *App) PrintJSON(value any) error {
	if !a.JSON {
		return nil
	}
	encoder := json.NewEncoder(a.Stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// Text is the stream for text that is written even with --json, which leaves stdout to the JSON.
func (a *App) Text() io.Writer {
	if a.JSON {
		return a.Stderr
	}
	return a.Stdout
}

// Warn writes a warning, which may hold foreign text.
func (a *App) Warn(text string) { fmt.Fprintln(a.Stderr, "flow: warning:", plain.Text(text)) }

// RecordJSON is how a recorded command is printed.
type RecordJSON struct {
	Schema int `json:"schema"`
	evidence.Record
}

// WriteReport writes a file for a CI system, and makes its folder. An empty path asks for none.
func WriteReport(path string, write func(io.Writer) error) error {
	var content bytes.Buffer
	if path == "" {
		return nil
	} else if err := errors.Join(write(&content), os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	return os.WriteFile(path, content.Bytes(), 0o666)
}

// MaxMessage is the limit of a task or of an agent's message.
const MaxMessage = 4 << 20

// ReadText reads a file, or stdin for "-". An empty path gives no text.
func (a *App) ReadText(path string, limit int64) (string, error) {
	if path == "" {
		return "", nil
	} else if path != "-" {
		return textfile.Read(path, limit)
	}
	data, err := io.ReadAll(io.LimitReader(a.Stdin, limit+1))
	if err != nil {
		return "", err
	} else if int64(len(data)) > limit {
		return "", textfile.TooLarge("stdin", limit)
	}
	return textfile.Decode("stdin", data)
}

// ReadTask reads a task file, or stdin for "-", which has no name.
func (a *App) ReadTask(path string) (task, name string, err error) {
	if task, err = a.ReadText(path, MaxMessage); path != "-" {
		name = path
	}
	return task, name, err
}

// IsTerminal reports whether a person is at the other end of a reader or a writer.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Prompt waits for a person's line, or for Ctrl-C. At the end of input, the line lacks its newline.
func (a *App) Prompt(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(a.Stderr, prompt)
	read := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.Stdin).ReadString('\n')
		read <- line
	}()
	select {
	case line := <-read:
		return line, nil
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// Confirm asks a person. Without a terminal, having run the command counts as yes.
func (a *App) Confirm(ctx context.Context, question string, byDefault bool) bool {
	if !IsTerminal(a.Stdin) {
		return true
	}
	line, _ := a.Prompt(ctx, "\n"+question+map[bool]string{true: " [Y/n] ", false: " [y/N] "}[byDefault])
	answer := strings.ToLower(strings.TrimSpace(line))
	return strings.HasSuffix(line, "\n") && (answer == "y" || answer == "yes" || answer == "" && byDefault)
}
