package proof

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/finding"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
)

// Opening begins what [Ask] writes.
const Opening = "flow: the tests do not show all of your change."

const (
	// unrunLimit and survivorsLimit are in bytes, and together fit a hook's reason.
	unrunLimit     = 3800
	survivorsLimit = 1600
	linesQuoted    = 8
	advice         = "\nFor each of these, add a test that shows it, or remove the code if nothing needs it, or say why it stays, as in \"Kept FILE:LINE, because …\". " +
		"Weaken no check, and keep what the task asks for. Your work is not rejected, and you are asked this only once. " +
		"Then finish again, with your report of the whole work.\n"
)

// Asks reports whether an agent that has not been asked yet is to be sent back for a result's proof.
// Work that is rejected, or that was not finished, has more to answer for than that.
func Asks(result evidence.Result) bool {
	unfinished := func(found evidence.Finding) bool { return found.Code == finding.Unfinished || finding.Stop.Has(found) }
	return IsOpen(result.Proof) && result.Verdict != evidence.Rejected && !slices.ContainsFunc(result.Findings, unfinished)
}

// IsOpen reports whether a proof has something to ask about.
func IsOpen(p *evidence.Proof) bool {
	return p != nil && (p.AskUnrun && len(p.Unrun) > 0 || p.AskSurvivors && len(p.Survivors) > 0)
}

// Ask is what an agent is told of a result for which [Asks] holds. It is masked for the agent's view in ctx.
func Ask(ctx context.Context, workspace *evidence.Workspace, result evidence.Result) string {
	p, text := result.Proof, Opening+"\n"
	if p.AskUnrun && len(p.Unrun) > 0 {
		source := lazy.ByKey(func(file string) []string {
			// The place is enough for a file that cannot be read.
			content, _ := workspace.ReadFile(ctx, result.Tree, file)
			return strings.Split(string(content), "\n")
		})
		text += fmt.Sprintf("\nNo test ran %d of %s:\n", p.Changed-p.Run, plain.Count(p.Changed, "changed line"))
		text += within(unrunLimit, Unrun(p), func(lines evidence.Lines) string {
			return "- " + plain.Line(Named(lines), 300) + "\n" + quote(ctx, source(lines.File), lines)
		})
	}
	if p.AskSurvivors && len(p.Survivors) > 0 {
		text += "\nThe tests still passed with each of these faults, made in a copy:\n"
		text += within(survivorsLimit, p.Survivors, func(mutant evidence.Mutant) string {
			return "- " + plain.Line(Place(mutant), 300) + ": " + Fault(mutant) + "\n"
		})
	}
	return mask.ForAgent(ctx, text+advice)
}

// within describes as many items as fit, and counts the rest.
func within[T any](limit int, items []T, describe func(T) string) (text string) {
	for i, item := range items {
		entry := describe(item)
		if len(text)+len(entry) > limit {
			return text + fmt.Sprintf("… and %d more.\n", len(items)-i)
		}
		text += entry
	}
	return text
}

func quote(ctx context.Context, source []string, lines evidence.Lines) (text string) {
	for n := max(lines.Line, 1); n <= min(lines.EndLine, len(source)); n++ {
		if n == lines.Line+linesQuoted {
			return text + "    …\n"
		}
		// A secret that was cut in two would no longer be found.
		line := plain.Head(mask.ForAgent(ctx, plain.Text(source[n-1])), 160)
		text += strings.TrimRight(fmt.Sprintf("    %d | %s", n, line), " \t") + "\n"
	}
	return text
}
