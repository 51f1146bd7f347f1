package hooks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/proof"
	"github.com/flow/flow/internal/textfile"
	"github.com/flow/flow/internal/version"
)

const mcpInstructions = "flow checks whether your work is done. Call verify before you say that it is, with the report that you mean to give."

// ServeMCP offers an agent the judge and the evidence of the repository that holds dir, until in ends.
func ServeMCP(ctx context.Context, dir string, in io.Reader, out io.Writer) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "flow", Version: version.String()}, &mcp.ServerOptions{Instructions: mcpInstructions})
	tools := &mcpTools{dir: dir}
	reads := &mcp.ToolAnnotations{ReadOnlyHint: true}
	addTool(server, tools, mcpVerify, &mcp.Tool{Name: "verify",
		Description: "Run the repository's tests, type checks, linters and builds on the working tree and check your claims. Answers verified, rejected or unverified, with what failed and where."})
	addTool(server, tools, mcpExec, &mcp.Tool{Name: "exec",
		Description: "Run one shell command and record it as evidence, bound to the present content of the files."})
	addTool(server, tools, mcpLog, &mcp.Tool{Name: "log", Annotations: reads, Description: "Read the output of a recorded command, a page at a time."})
	addTool(server, tools, mcpShow, &mcp.Tool{Name: "show", Annotations: reads, Description: "Read an earlier verdict with its findings."})
	err := server.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(in), Writer: unclosed{out}})
	// A command that is still running must be ended and recorded before the process goes.
	tools.turn.Lock()
	defer tools.turn.Unlock()
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

type mcpTools struct {
	dir string
	// turn keeps a command from changing the tree under a judgement.
	turn sync.Mutex
}

// addTool opens the repository for each call, so that a server started elsewhere explains itself when it is used.
func addTool[In, Out any](server *mcp.Server, tools *mcpTools, run func(context.Context, *evidence.Workspace, In) (string, Out, error), tool *mcp.Tool) {
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (_ *mcp.CallToolResult, out Out, _ error) {
		tools.turn.Lock()
		defer tools.turn.Unlock()
		workspace, err := evidence.Open(ctx, tools.dir)
		if err != nil {
			return nil, out, err
		}
		defer workspace.Close()
		restorePath(ctx, workspace)
		text, out, err := run(ctx, workspace, in)
		if err != nil {
			return nil, out, errors.New(mask.Default().String(err.Error()))
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, out, nil
	})
}

type verifyInput struct {
	Claims string `json:"claims,omitempty" jsonschema:"the final message that you mean to give; its claims are checked"`
	Base   string `json:"base,omitempty" jsonschema:"the revision from before the work (default HEAD)"`
	Task   string `json:"task,omitempty" jsonschema:"the path, from the repository's root, of a task file with acceptance checks"`
	Fresh  bool   `json:"fresh,omitempty" jsonschema:"reuse no earlier result"`
}

// A verdictOutput is short, since some hosts give the model this in place of the text.
type verdictOutput struct {
	Schema   int                   `json:"schema"`
	ID       evidence.RunID        `json:"id"`
	Verdict  evidence.Verdict      `json:"verdict"`
	Summary  string                `json:"summary"`
	Gates    []evidence.GateResult `json:"gates,omitempty"`
	Proof    *proofOutput          `json:"proof,omitempty"`
	Feedback string                `json:"feedback"`
}

// A proofOutput has a proof's counts, and the first of its gaps.
type proofOutput struct {
	Changed    int                   `json:"changed"`
	Run        int                   `json:"run"`
	Unrun      []evidence.Lines      `json:"unrun"`
	Unmeasured []evidence.Unmeasured `json:"unmeasured"`
	Mutants    int                   `json:"mutants"`
	Survivors  []evidence.Mutant     `json:"survivors"`
}

const gapsListed = 20

func firstGaps[T any](gaps []T) []T { return append([]T{}, gaps[:min(len(gaps), gapsListed)]...) }

func describeProof(p *evidence.Proof) (text string, out *proofOutput) {
	if p == nil {
		return "", nil
	}
	out = &proofOutput{p.Changed, p.Run, firstGaps(p.Unrun), firstGaps(p.Unmeasured), p.Mutants, firstGaps(p.Survivors)}
	for i := range out.Survivors {
		// The record may be that of a held-out check.
		out.Survivors[i].Evidence = ""
	}
	gaps, left := proof.Gaps(p, gapsListed)
	for _, gap := range gaps {
		text += strings.TrimSpace(fmt.Sprintf("- %s: %s %s", gap.Kind, gap.Place, gap.Detail)) + "\n"
	}
	if left > 0 {
		text += fmt.Sprintf("… and %d more.\n", left)
	}
	if text != "" {
		text = "\nWhat the tests did not show:\n" + text
	}
	return text, out
}

func describeVerdict(result evidence.Result) (string, verdictOutput, error) {
	out := verdictOutput{Schema: 1, ID: result.ID, Verdict: result.Verdict, Summary: result.Summary, Feedback: gates.Feedback(result)}
	for _, gate := range result.Gates {
		if !gate.Holdout {
			out.Gates = append(out.Gates, gate)
		}
	}
	if len(out.Gates) < len(result.Gates) {
		out.Summary = string(result.Verdict)
	}
	var gaps string
	gaps, out.Proof = describeProof(result.Proof)
	result.Summary = out.Summary
	return fmt.Sprintf("%s%s\n%s (run %s)", out.Feedback, gaps, proof.Summary(result), result.ID), out, nil
}

func mcpVerify(ctx context.Context, workspace *evidence.Workspace, in verifyInput) (_ string, none verdictOutput, err error) {
	request := gates.Request{Base: in.Base, Message: in.Claims, Fresh: in.Fresh, TaskName: in.Task, Agent: "mcp"}
	if in.Task != "" {
		if !filepath.IsLocal(in.Task) {
			return "", none, fmt.Errorf("task %q is outside the repository; give a path from its root", in.Task)
		} else if request.Task, err = textfile.Read(filepath.Join(workspace.Root, in.Task), config.MaxSize); err != nil {
			return "", none, err
		}
	}
	result, err := gates.Judge(ctx, workspace, request)
	if err != nil {
		return "", none, err
	}
	return describeVerdict(result)
}

type showInput struct {
	ID string `json:"id,omitempty" jsonschema:"a run's ID (default: the latest verdict in this work tree)"`
}

func mcpShow(ctx context.Context, workspace *evidence.Workspace, in showInput) (string, verdictOutput, error) {
	result, err := verdictOf(ctx, workspace, evidence.RunID(in.ID))
	if err != nil {
		return "", verdictOutput{}, err
	}
	return describeVerdict(result)
}

type execInput struct {
	Command string `json:"command" jsonschema:"a shell command"`
	Dir     string `json:"dir,omitempty" jsonschema:"the folder to run in, from the repository's root"`
	Timeout int    `json:"timeout_seconds,omitempty" jsonschema:"end the command after this long (default 600)"`
}

type recordOutput struct {
	Evidence evidence.RecordID `json:"evidence"`
	Command  string            `json:"command"`
	ExitCode int               `json:"exit_code"`
	TimedOut bool              `json:"timed_out,omitempty"`
	Tree     evidence.TreeID   `json:"tree"`
	Output   string            `json:"output"`
	// NextOffset is set if log has more to read.
	NextOffset int64 `json:"next_offset,omitempty"`
}

// pageSize is how much output one call returns.
const pageSize = 16 << 10

func describeRecord(record evidence.Record, output string, next int64) (string, recordOutput, error) {
	out := recordOutput{record.ID, record.Command, record.ExitCode, record.TimedOut, record.TreeBefore, plain.Text(output), next}
	text := fmt.Sprintf("evidence %s: exit %d\n%s", record.ID, record.ExitCode, out.Output)
	if record.TimedOut {
		text += "\n[timed out]"
	}
	if next > 0 {
		text += fmt.Sprintf("\n[more from offset %d]", next)
	}
	return text, out, nil
}

func mcpExec(ctx context.Context, workspace *evidence.Workspace, in execInput) (_ string, none recordOutput, _ error) {
	if in.Command == "" || in.Timeout < 0 || !filepath.IsLocal(cmp.Or(in.Dir, ".")) {
		return "", none, errors.New("give a command, a dir inside the repository and a timeout above 0")
	}
	record, err := workspace.ExecAsRun(ctx, evidence.Command{
		// The variable marks the command as an agent's, which may not accept findings.
		Line: in.Command, Dir: in.Dir, Env: []string{mcpVariable + "=1"}, Timeout: cmp.Or(time.Duration(in.Timeout)*time.Second, config.DefaultTimeout),
	})
	if err != nil {
		return "", none, err
	}
	output, err := workspace.Store.Excerpt(ctx, record, pageSize)
	if err != nil {
		return "", none, err
	}
	return describeRecord(record, output, 0)
}

type logInput struct {
	ID     string `json:"id" jsonschema:"an evidence ID, such as ev-3f9a1c"`
	Offset int64  `json:"offset,omitempty" jsonschema:"the byte to start from"`
}

func mcpLog(ctx context.Context, workspace *evidence.Workspace, in logInput) (_ string, none recordOutput, _ error) {
	record, err := workspace.Store.Record(ctx, evidence.RecordID(in.ID))
	if err != nil {
		return "", none, err
	} else if in.Offset < 0 || in.Offset > record.OutputBytes {
		return "", none, fmt.Errorf("offset must be from 0 to %d", record.OutputBytes)
	}
	output, err := workspace.Store.Open(ctx, record.Output)
	if err != nil {
		return "", none, err
	}
	defer output.Close()
	if _, err := io.CopyN(io.Discard, output, in.Offset); err != nil {
		return "", none, err
	}
	page, err := io.ReadAll(io.LimitReader(output, pageSize))
	if err != nil {
		return "", none, err
	}
	next := in.Offset + int64(len(page))
	if next == record.OutputBytes {
		next = 0
	}
	return describeRecord(record, string(page), next)
}
