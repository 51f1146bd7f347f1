// Package confine limits where a command may write, with Landlock, and keeps model keys from it.
package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/sandbox"
)

// Options adjust a [Sandbox].
type Options struct {
	// Off leaves writes unconfined. Keys are still removed.
	Off bool
	// Writable adds files and folders. Each may start with ~ or be relative to the work tree.
	Writable []string
	// HideEnv names more variables to remove, and KeepEnv those to leave although they hold a model's key.
	HideEnv, KeepEnv []string
}

// A Sandbox is an [evidence.Sandbox] for one workspace. The zero value is not usable.
type Sandbox struct {
	options     Options
	tree, store string
	// flowHome is the folder of all stores, as it was named.
	flowHome string
	// git holds the git folders outside the tree. They are read once, since a command can rewrite the link to them.
	git      []string
	state    []string
	readOnly bool
	// system is replaced by tests, to try what other kernels offer.
	system system
}

// A system says what the kernel can do.
type system struct {
	// landlock is the ABI version, or 0.
	landlock func() int
	// mounts reports whether a command can have mounts of its own.
	mounts func() bool
}

var canMount = sync.OnceValue(sandbox.Plan{ReadOnly: []string{"/tmp"}}.Works)

// New returns the sandbox in which commands may change the work tree.
func New(workspace *evidence.Workspace, options Options) Sandbox {
	tree := resolve(workspace.Root)
	return Sandbox{
		options: options, tree: tree, store: resolve(workspace.Home), flowHome: filepath.Dir(workspace.Home),
		git: gitFolders(tree), system: system{sandbox.LandlockVersion, canMount},
	}
}

// ReadOnly returns the sandbox in which they may not.
func (s Sandbox) ReadOnly() Sandbox {
	s.readOnly = true
	return s
}

// ForAgent returns the sandbox for an agent's own program, which needs its keys and its state.
// A place may have alternatives, written "a|b". One that ends in a slash is made if it is missing.
func (s Sandbox) ForAgent(state []string) Sandbox {
	s.state = state
	s.options.KeepEnv = slices.Concat(s.options.KeepEnv, modelKeys, s.options.HideEnv)
	return s
}

// Active reports whether writes are confined.
func (s Sandbox) Active() bool {
	// Version 1 forbids moving a file to another folder, which compilers do.
	return !s.options.Off && s.system.landlock() >= 2
}

var modelKeys = []string{
	"OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "CODEX_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN",
	"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY", "OPENROUTER_API_KEY", "DEEPSEEK_API_KEY", "AZURE_OPENAI_API_KEY",
	"AWS_BEARER_TOKEN_BEDROCK", "OLLAMA_API_KEY", "LLAMA_API_KEY", "VLLM_API_KEY", "COPILOT_PROVIDER_API_KEY", "COPILOT_GITHUB_TOKEN",
	"MISTRAL_API_KEY", "GROQ_API_KEY", "XAI_API_KEY", "MOONSHOT_API_KEY", "TOGETHER_API_KEY",
}

// WithoutKeys returns an environment less the model keys.
func (s Sandbox) WithoutKeys(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return (slices.Contains(modelKeys, name) || slices.Contains(s.options.HideEnv, name)) && !slices.Contains(s.options.KeepEnv, name)
	})
}

// Confine implements [evidence.Sandbox].
func (s Sandbox) Confine(root string, argv, env []string) ([]string, []string, string, error) {
	env = s.WithoutKeys(env)
	if !s.Active() {
		return argv, env, "none", nil
	}
	root, env = resolve(root), append(env, "FLOW_GUARDED_HOME="+s.flowHome)
	name, places := "landlock", environment{env}
	shared := slices.Concat(places.temporary(), places.caches(), sandbox.Devices())
	for _, path := range s.options.Writable {
		shared = append(shared, places.Expand(path, s.tree))
	}
	for _, alternatives := range s.state {
		path := places.First(alternatives)
		if shared = append(shared, path); strings.HasSuffix(path, "/") {
			_ = os.MkdirAll(path, 0o700) // The agent will say so if it needs the folder.
		}
	}
	own, guarded := []string{root}, []string(nil)
	if s.readOnly || root != s.tree {
		guarded = append([]string{s.tree}, s.git...)
	} else {
		own = append(own, s.git...)
	}
	if s.readOnly {
		name, own, guarded = "landlock, read-only", bundlerCaches(root), append(guarded, root)
		env = append(env, places.cachesOutsideTree(root)...)
	}
	shared = lists.Map(shared, resolve)
	// The folder above holds the other repositories' stores, unless FLOW_HOME names one that is used for more.
	if stores := filepath.Dir(s.store); slices.ContainsFunc(append(shared, s.tree), func(path string) bool { return within(stores, path) }) {
		guarded = append(guarded, s.store)
	} else {
		guarded = append(guarded, stores)
	}
	shared = slices.DeleteFunc(shared, func(path string) bool { return withinAny(guarded, path) })

	p := sandbox.Plan{Writable: slices.Concat(own, shared)}
	// Landlock can only grant. What lies inside a granted folder has to be guarded in another way.
	exposed := slices.DeleteFunc(guarded, func(path string) bool { return !withinAny(p.Writable, path) })
	switch {
	case len(exposed) == 0:
	case s.system.mounts():
		p.ReadOnly = exposed
		p.Reopened = slices.DeleteFunc(own, func(path string) bool { return !withinAny(exposed, path) })
	default:
		temporary, err := privateTemp(places, exposed)
		if err != nil {
			return nil, nil, "", err
		}
		env = append(env, "TMPDIR="+temporary)
		p.Writable = slices.Concat(own, []string{temporary}, around(shared, exposed))
		if withinAny(own, s.store) {
			name += ", store unprotected"
		}
	}
	argv, err := p.Command(argv)
	return argv, env, name, err
}

// around replaces each folder that holds a guarded one by its other entries.
func around(paths, guarded []string) []string {
	var granted []string
	for _, path := range paths {
		if slices.Contains(guarded, path) {
			continue
		} else if !slices.ContainsFunc(guarded, func(inner string) bool { return within(path, inner) }) {
			granted = append(granted, path)
			continue
		}
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			// The list travels as one argument, which has a limit.
			if entry.Type()&os.ModeSymlink == 0 && len(granted) < 500 {
				granted = append(granted, around([]string{filepath.Join(path, entry.Name())}, guarded)...)
			}
		}
	}
	return granted
}

func within(folder, path string) bool {
	_, inside := disk.Inside(folder, path)
	return inside
}

func withinAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(folder, path) })
}

func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}
