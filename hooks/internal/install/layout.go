// Package install puts flow's hooks into the hosts' settings, finds them there, and takes them out again.
package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"github.com/flow/flow/internal/host"
)

// A layout says where and how a host keeps its hooks.
type layout struct {
	// file is the one that flow writes, from the root. others and personal (from the home folder) are read too.
	file             string
	others, personal []string
	// signs in the repository, or one of programs on the PATH, show that the host is in use.
	signs, programs []string
	// grouped says that entries sit in a group's own "hooks" list.
	grouped, versioned bool
	timeoutUnit        time.Duration
	approval           string
}

func layoutOf(h *host.Host) layout {
	switch h {
	case host.Claude:
		return layout{
			file: ".claude/settings.json", others: []string{".claude/settings.local.json"}, personal: []string{".claude/settings.json"},
			signs: []string{".claude", "CLAUDE.md"}, programs: []string{"claude"}, grouped: true, timeoutUnit: time.Second,
			approval: "asks once whether you trust this folder. Start it at the repository's root: from a subfolder it skips these hooks",
		}
	case host.Codex:
		return layout{
			file: ".codex/hooks.json", personal: []string{".codex/hooks.json"},
			signs: []string{".codex"}, programs: []string{"codex"}, grouped: true, timeoutUnit: time.Second,
			approval: "asks you to trust this folder and to approve each hook when it next starts. Until then it skips them in silence",
		}
	case host.Gemini:
		return layout{
			file: ".gemini/settings.json", personal: []string{".gemini/settings.json"},
			signs: []string{".gemini", "GEMINI.md"}, programs: []string{"gemini"}, grouped: true, timeoutUnit: time.Millisecond,
			approval: "asks whether you trust this folder, and warns once about the new hooks. Start it at the repository's root",
		}
	case host.Copilot:
		return layout{
			file: ".github/hooks/flow.json", personal: []string{".copilot/hooks/flow.json"},
			signs: []string{".github/hooks", ".github/copilot-instructions.md"}, programs: []string{"copilot"}, versioned: true, timeoutUnit: time.Second,
			approval: "asks whether you trust this folder. With -p, add --trust-folder, or it skips the hooks in silence",
		}
	case host.Cursor:
		return layout{
			file: ".cursor/hooks.json", personal: []string{".cursor/hooks.json"},
			signs: []string{".cursor", ".cursorrules"}, programs: []string{"cursor", "cursor-agent"}, versioned: true, timeoutUnit: time.Second,
			approval: "runs hooks only in a workspace that you trust. Support is experimental: it follows Cursor's documentation",
		}
	}
	return layout{
		file: ".opencode/plugins/flow.js", signs: []string{".opencode", "opencode.json", "opencode.jsonc"}, programs: []string{"opencode"},
		approval: "loads the plugin with no approval. `opencode run` exits before the plugin can send the agent back",
	}
}

// File is the path, from the root, to which a host's hooks are written.
func File(h *host.Host) string { return layoutOf(h).file }

// Approval says what the host will ask for, after its name.
func Approval(h *host.Host) string { return layoutOf(h).approval }

// Files lists every file in a repository that can hold or turn off a hook.
func Files() []string {
	files := []string{".codex/config.toml"}
	for _, h := range host.All() {
		files = append(append(files, File(h)), layoutOf(h).others...)
	}
	return files
}

// InUse reports whether the repository or the machine shows signs of a host.
func InUse(root string, h *host.Host) bool {
	l := layoutOf(h)
	return slices.ContainsFunc(l.signs, func(sign string) bool {
		_, err := os.Stat(filepath.Join(root, sign))
		return err == nil
	}) || slices.ContainsFunc(l.programs, func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
}
