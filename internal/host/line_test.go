package host

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/testkit"
)

const statusVariable = "FLOW_TEST_EXIT_STATUS"

// TestMain lets this program stand in for flow: it prints its arguments and its input, and exits as it is told.
func TestMain(m *testing.M) {
	if status, err := strconv.Atoi(os.Getenv(statusVariable)); err == nil {
		if input, _ := io.ReadAll(os.Stdin); status == 0 {
			fmt.Printf("%s %s", strings.Join(os.Args[1:3], " "), bytes.TrimLeft(input, "\ufeff"))
		}
		os.Exit(status)
	}
	os.Exit(m.Run())
}

const (
	oddFolder = "Zoë’s \"tools\" & o'clock `x` $y #> [1] 日本😀"
	// A shell that took this payload for commands would end with status 9.
	oddPayload = `{"prompt":"é 日本 'a' $(exit 9)"}; exit 9`
	onWindows  = runtime.GOOS == "windows"
)

// A machine has flow in a folder that is not on its PATH.
type machine struct{ top, folder, program string }

func newMachine(t *testing.T) machine {
	m, name := machine{top: t.TempDir(), folder: oddFolder}, "flow"
	if onWindows {
		m.folder, name = strings.NewReplacer(`"`, "", ">", "").Replace(oddFolder), "flow.exe"
	}
	m.program = filepath.Join(m.top, m.folder, name)
	self, _ := os.Executable()
	if err := os.Mkdir(filepath.Dir(m.program), 0o755); err != nil || disk.Clone(self, m.program) != nil {
		t.Fatal("cannot copy", self, err)
	}
	return m
}

// run starts a shell as a host does. It gives what was printed, and the exit status.
func (m machine) run(t *testing.T, program string, shell Shell, status int, path string) (string, int) {
	if last := len(shell.Args) - 1; shell.Name == PowerShell && !onWindows {
		shell.Args[last] = "$null = New-PSDrive C FileSystem " + quoteForPowerShell(m.top) + "; " + shell.Args[last]
	}
	cmd := exec.CommandContext(t.Context(), program, shell.Args...)
	cmd.Stdin = bytes.NewReader(shell.Stdin)
	cmd.Env = append(os.Environ(), statusVariable+"="+strconv.Itoa(status), "PATH="+path, "HOME="+m.top,
		"POWERSHELL_TELEMETRY_OPTOUT=1", "POWERSHELL_UPDATECHECK=Off")
	out, err := cmd.Output()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(string(out)), cmd.ProcessState.ExitCode()
}

// missing stands for the status of a flow that is not installed.
const missing = -1

type lineCase struct {
	// route's entry is run by caller.
	route, caller *Host
	call          Call
	// elsewhere says that the entry was written on a machine of another kind, and that flow is on the PATH.
	elsewhere    bool
	status, want int
}

func (c lineCase) check(t *testing.T, m machine, program, flow string, inPowerShell bool) {
	t.Helper()
	call, path := c.call, m.top
	call.Program, call.Arguments = flow, "hook "+c.route.Name
	if c.elsewhere || c.status == missing {
		call.Program = map[bool]string{true: "/home/other/bin/flow", false: `D:\Other\flow.exe`}[inPowerShell == c.elsewhere]
	}
	if c.elsewhere {
		path = filepath.Dir(m.program)
	}
	hook := c.route.Settings.NewEntry(call).Hook()
	got, status := m.run(t, program, c.caller.Shell(hook, []byte(oddPayload), inPowerShell), max(c.status, 0), path)
	want := ""
	if c.status == 0 {
		want = call.Arguments + " " + oddPayload
	} else if c.want == 0 && call.Kind == PreTool {
		want = "{}"
	}
	if got != want || status != c.want {
		t.Errorf("%s runs %+v in %s, and flow exits with %d:\ngot  %d %q\nwant %d %q", c.caller.Name, hook, program, c.status, status, got, c.want, want)
	}
}

var (
	stop, guard, wait = Call{Kind: Stop}, Call{Kind: PreTool}, Call{Kind: Stop, Waits: true}

	lineCases = []lineCase{
		{route: Gemini, caller: Gemini, call: stop},
		{route: Gemini, caller: Gemini, call: stop, elsewhere: true},
		{route: Gemini, caller: Gemini, call: stop, status: 2, want: 1},
		{route: Gemini, caller: Gemini, call: stop, status: missing, want: 1},
		{route: Cursor, caller: Cursor, call: stop},
		{route: Claude, caller: Cursor, call: stop, elsewhere: true},
		{route: Codex, caller: Codex, call: stop},
		{route: Codex, caller: Codex, call: stop, status: missing, want: 1},
		{route: Copilot, caller: Copilot, call: guard},
		{route: Copilot, caller: Copilot, call: guard, status: 2},
		{route: Claude, caller: Copilot, call: guard, status: missing},
		{route: Claude, caller: Copilot, call: wait},
		{route: Claude, caller: Copilot, call: wait, status: 1, want: 2},
	}
)

func TestLinesWorkInPOSIXShells(t *testing.T) {
	t.Parallel()
	sh, err := git.Shell()
	if err != nil {
		t.Fatal(err)
	}
	m, shells := newMachine(t), []string{sh}
	for _, name := range []string{"bash", "zsh"} {
		// The bash on the PATH of Windows is that of WSL.
		if shell, err := exec.LookPath(name); err == nil && !onWindows {
			shells = append(shells, shell)
		}
	}
	for _, shell := range shells {
		for _, c := range lineCases {
			c.check(t, m, shell, m.program, false)
		}
	}
}

func TestLinesWorkInPowerShell(t *testing.T) {
	t.Parallel()
	m, names := newMachine(t), []string{"pwsh"}
	flow := `C:\` + m.folder + `\flow`
	if onWindows {
		flow, names = m.program, append(names, "powershell")
	}
	testkit.Need(t, names...)
	for _, name := range names {
		shell, _ := exec.LookPath(name)
		for _, c := range lineCases {
			c.check(t, m, shell, flow, true)
		}
	}
}

func TestAWindowsPathIsSpelledForGitBash(t *testing.T) {
	for program, want := range map[string]string{
		`C:\Program Files\flow\flow.exe`: `PATH='/c/Program Files/flow':"$PATH" flow`,
		`\\server\tools\flow.exe`:        `PATH=//server/tools:"$PATH" flow`,
		`D:/bin/flow-2.exe`:              `/d/bin/flow-2.exe`,
	} {
		if got := ShProgram(program); got != want {
			t.Errorf("%s: %s, want %s", program, got, want)
		}
	}
	line := Call{Program: `C:\a#>b\flow.exe`}.either()
	if !PutsFirst(line, `C:\a#>b`) || PutsFirst(line, `C:\a`) {
		t.Errorf("its folder is not known in %s", line)
	}
}
