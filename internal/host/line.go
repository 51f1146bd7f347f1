package host

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"

	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

// A Call is how a host is to call flow for one event.
type Call struct {
	Kind Kind
	// Event is the host's name for it. Program is flow's absolute path, and Arguments are plain words.
	Event, Program, Arguments string
	Timeout                   time.Duration
	// Blocks is how often flow may send the agent back in one turn.
	Blocks int
	// Waits asks for the hook of [ByStatus].
	Waits bool
	// neverFails is for a hook whose failure would deny a tool call.
	neverFails bool
}

// sh is the line for a POSIX shell. Some hosts take status 2 or 127 for a block, so a flow that is missing or has
// crashed would trap the agent.
func (c Call) sh() string {
	switch call := ShProgram(c.Program) + " " + c.Arguments; {
	case c.Waits:
		return call + " --wait; test $? != 1 || exit 2"
	case c.neverFails:
		return call + " || echo {}"
	default:
		return call + " || exit 1"
	}
}

// powerShell is the same line for PowerShell 5.1 and later.
func (c Call) powerShell() string {
	setUp, call, ending := c.powerShellParts()
	return setUp + call + "; " + ending + " }"
}

// powerShellParts leaves the ending's brace open. Without flow, $LASTEXITCODE is null.
func (c Call) powerShellParts() (setUp, call, ending string) {
	call, ending = "flow "+c.Arguments, "if ($LASTEXITCODE -ne 0) { exit 1"
	if windowsPath().MatchString(c.Program) {
		setUp = "$flow = " + quoteForPowerShell(strings.ReplaceAll(c.Program, `\`, "/")) + "; if (!(Test-Path -LiteralPath $flow)) { $flow = 'flow' }; "
		call = "& $" + call
	}
	switch {
	case c.Waits:
		call, ending = call+" --wait", "if ($LASTEXITCODE -eq 1) { exit 2"
	case c.neverFails:
		ending = "if ($LASTEXITCODE -ne 0) { '{}'; exit 0"
	}
	return setUp, call, ending
}

// either is one line for both kinds of shell, since colleagues on different systems share a file that has room for no more.
// To sh, `# …` is an empty command that hides PowerShell's part. To PowerShell, `# is a character and <# … #> hides sh's part.
//
// Cursor adds to the line. In sh it appends a here-document, which must reach flow: hence the braces. A closing comment would
// make the shell run the payload. In PowerShell it pipes the payload to the first command, which keeps it as ${in#}.
func (c Call) either() string {
	setUp, call, ending := c.powerShellParts()
	return "set in`# <#`; { " + strings.ReplaceAll(c.sh(), "#>", "#''>") + "; `#>; " +
		setUp + "if (${in#}) { ${in#} | " + call + " } else { " + call + " }; " + ending + " ` ; }"
}

var eitherLine = lazy.Regexp("(?s)^set in`# <#`; \\{ (.*); `#>; [^`]*` ; \\}$")

// ForSh returns what a POSIX shell runs of a line that flow wrote, and any other line as it is.
func ForSh(line string) string {
	if parts := eitherLine().FindStringSubmatch(line); parts != nil {
		return parts[1]
	}
	return line
}

// ShProgram names flow to a POSIX shell so that it is found under a desktop app's short PATH, and also on the
// machine of somebody who shares the settings and keeps flow elsewhere.
func ShProgram(program string) string {
	dir, name := path.Split(spelledForSh(program))
	if name != "flow" && name != "flow.exe" || strings.Contains(dir, ":") {
		return plain.Quote(dir + name)
	}
	return pathPrefix(dir) + " flow"
}

// PutsFirst reports whether a line puts a folder at the front of the PATH, as [ShProgram] does.
func PutsFirst(line, dir string) bool {
	return strings.Contains(strings.ReplaceAll(line, "#''>", "#>"), pathPrefix(spelledForSh(dir)))
}

func pathPrefix(dir string) string {
	return "PATH=" + plain.Quote(cmp.Or(strings.TrimSuffix(dir, "/"), "/")) + `:"$PATH"`
}

var windowsPath = lazy.Regexp(`^(?:[A-Za-z]:[\\/]|\\\\)`)

// spelledForSh gives C:\tools as Git for Windows has it, /c/tools.
func spelledForSh(file string) string {
	if !windowsPath().MatchString(file) {
		return file
	} else if file[1] == ':' {
		file = "/" + strings.ToLower(file[:1]) + file[2:]
	}
	return strings.ReplaceAll(file, `\`, "/")
}

// quoteForPowerShell gives quotes and all that is not ASCII by number. PowerShell takes ’ for a quote too, and may get
// the line through a file in any code page.
func quoteForPowerShell(text string) string {
	var quoted strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if r := rune(unit); r > unicode.MaxASCII || unicode.IsControl(r) || strings.ContainsRune("'\"`\\", r) {
			fmt.Fprintf(&quoted, "'+[char]%d+'", unit)
		} else {
			quoted.WriteRune(r)
		}
	}
	return "'" + strings.ReplaceAll(quoted.String(), "+''+", "+") + "'"
}

// The shells that hosts use, as [Shell.Name] has them, beside those that $SHELL names.
const (
	Sh         = "sh"
	Bash       = "bash"
	PowerShell = "powershell"
)

// A Shell is how a host starts one hook.
type Shell struct {
	Name  string
	Args  []string
	Stdin []byte
}

// Shell says how the host runs a hook for a payload, on Windows or elsewhere.
func (h *Host) Shell(hook Hook, payload []byte, onWindows bool) Shell {
	s := h.Settings
	shell, line := Shell{Name: cmp.Or(s.Shell, userShell()), Args: []string{"-c"}, Stdin: payload}, hook.Line
	if onWindows && !s.GitBash {
		shell.Name, shell.Args, line = PowerShell, []string{"-NoProfile", "-NonInteractive", "-Command"}, cmp.Or(hook.PowerShell, line)
	}
	if s.withPayload != nil {
		line, shell.Stdin = s.withPayload(line, strings.TrimSpace(string(payload)), shell.Name == PowerShell), nil
	}
	shell.Args = append(shell.Args, line)
	return shell
}

func userShell() string {
	if shell := os.Getenv("SHELL"); filepath.Base(shell) == "zsh" || filepath.Base(shell) == Bash {
		return shell
	}
	return Sh
}
