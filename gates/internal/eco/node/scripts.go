package node

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/shell"
)

type packageJSON struct {
	Name            string            `json:"name"`
	PackageManager  string            `json:"packageManager"`
	Scripts         map[string]string `json:"scripts"`
	Dependencies    map[string]string `json:"dependencies"`
	DevDependencies map[string]string `json:"devDependencies"`
	Workspaces      json.RawMessage   `json:"workspaces"`

	broken bool
}

// manifestOf is a folder's package.json, which is empty if there is none.
func manifestOf(r *detect.Repo, dir string) *packageJSON {
	file := path.Join(dir, "package.json")
	return detect.Cached(r, "package "+file, func() *packageJSON {
		p, text := &packageJSON{}, r.Text(file)
		// A value of an odd type, such as a list of comments among the scripts, spoils only itself.
		if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), p)); ok && r.Has(file) {
			p.broken = true
			r.Note("%s:%d: not valid JSON (%v); fix it so that its scripts can be read.", file, 1+strings.Count(text[:bad.Offset], "\n"), bad)
		}
		return p
	})
}

func dependsOn(r *detect.Repo, dir, name string) bool {
	return slices.ContainsFunc(detect.Upwards(dir), func(parent string) bool {
		p := manifestOf(r, parent)
		return p.DevDependencies[name] != "" || p.Dependencies[name] != ""
	})
}

// membersOf lists the folders of a workspace's packages.
func membersOf(r *detect.Repo, dir string) []string {
	return detect.Cached(r, "members "+dir, func() (members []string) {
		p := manifestOf(r, dir)
		var listed struct {
			Packages []string `json:"packages" yaml:"packages"`
		}
		// Whichever of these spellings is present fills the list.
		_ = json.Unmarshal(p.Workspaces, &listed.Packages)
		_ = json.Unmarshal(p.Workspaces, &listed)
		_ = yaml.Unmarshal([]byte(r.Text(r.First(dir, "pnpm-workspace.yaml", "lerna.json"))), &listed)
		for _, file := range r.Under(dir) {
			if path.Base(file) != "package.json" || path.Dir(file) == dir {
				continue
			}
			member := false
			for _, glob := range listed.Packages {
				glob, excludes := strings.CutPrefix(glob, "!")
				if ok, _ := doublestar.Match(path.Clean(glob), detect.Relative(dir, path.Dir(file))); ok {
					member = !excludes
				}
			}
			if member {
				members = append(members, path.Dir(file))
			}
		}
		return members
	})
}

// selectedMembers lists the members that filters name, or all of them if there is no filter.
func selectedMembers(r *detect.Repo, dir string, filters []string) []string {
	var members []string
	for _, parent := range detect.Upwards(dir) {
		if members = membersOf(r, parent); len(members) > 0 {
			dir = parent
			break
		}
	}
	return lists.Filter(members, func(member string) bool {
		keep := lists.All(filters, func(filter string) bool { return strings.HasPrefix(filter, "!") })
		for _, filter := range filters {
			filter, excludes := strings.CutPrefix(filter, "!")
			filter = path.Clean(strings.Trim(strings.ReplaceAll(filter, "...", ""), "{}"))
			name := manifestOf(r, member).Name
			matches := func(s string) bool { ok, _ := doublestar.Match(filter, s); return ok }
			if matches(name) || matches(path.Base(name)) || matches(detect.Relative(dir, member)) {
				keep = !excludes
			}
		}
		return keep
	})
}

func follow(t *detect.Trace, c shell.Command) bool {
	switch at := packagedProgram(c); {
	case at > 0:
		t.Run(c.Dir, append([]string{bareName(c.Words[at])}, c.Words[at+1:]...))
	case c.Is(managers):
		return followManager(t, c)
	case c.Is("npm-run-all npm-run-all2 run-s run-p"):
		followAll(t, c.Dir, c.Operands("")...)
	case c.Is("concurrently"):
		for _, line := range c.Operands("-n --names -c --prefix-colors -p --prefix -s --success -m") {
			if manager, script, _ := strings.Cut(line, ":"); managers.Has(manager) {
				followAll(t, c.Dir, script+strings.Repeat("*", strings.Count(script, "*")))
			} else {
				t.Line(c.Dir, line)
			}
		}
	case c.Is("turbo lerna nx"):
		return followTasks(t, c)
	case c.Is(interpreters) && c.Value("--run") != "":
		return followScript(t, c.Dir, c.Value("--run"), nil)
	case c.Is(interpreters) && !c.Has("--test"):
		t.Interpret(c, detect.PreloadFlags)
		return false
	case c.Calls("deno", "run"):
		t.Interpret(c.From(slices.Index(c.Words, "run")), "")
		return false
	default:
		return false
	}
	return true
}

// packagedProgram finds the word that names a dependency's program in `node node_modules/jest/bin/jest.js`, or gives 0.
func packagedProgram(c shell.Command) int {
	rest := shell.AfterFlags(c.Args(), detect.PreloadFlags)
	if len(rest) == 0 || !c.Is(interpreters) || c.Has("--test") || !strings.Contains(rest[0], "node_modules/") {
		return 0
	}
	return len(c.Words) - len(rest)
}

func bareName(file string) string { return strings.TrimSuffix(file, path.Ext(file)) }

// followScript follows a package script with its pre and post scripts, and reports whether it exists.
func followScript(t *detect.Trace, dir, name string, args []string) bool {
	scripts := manifestOf(t.Repo, dir).Scripts
	if _, ok := scripts[name]; !ok {
		return false
	}
	var extra string
	for _, arg := range args {
		if arg != "--" {
			extra += " " + plain.Quote(arg)
		}
	}
	if !t.FirstVisit(dir + "\x00" + name + extra) {
		return true
	}
	for _, hook := range []string{"pre" + name, name, "post" + name} {
		if body, ok := scripts[hook]; ok {
			t.Bodies = append(t.Bodies, path.Join(dir, "package.json")+": "+hook+": "+body)
			if hook == name {
				body += extra
			}
			t.Line(dir, body)
		}
	}
	return true
}

// A managerCall is what npm, pnpm, yarn or bun is asked to run.
type managerCall struct {
	// at is the word that names the script or program, and passed are the arguments that reach a script.
	at     int
	name   string
	passed []string
	// dirs are the packages that it runs in. fansOut means that they were chosen from a workspace.
	dirs          []string
	fansOut, exec bool
}

// readManagerCall is false for the manager's own commands, such as install.
func readManagerCall(r *detect.Repo, c shell.Command) (call managerCall, ok bool) {
	dirFlags, filterFlags := shell.Words("--prefix -C --dir --cwd"), shell.Words("--filter -F --workspace --include")
	if c.Is("npm") {
		filterFlags += " -w"
	}
	valued := dirFlags + " " + filterFlags
	rest := shell.AfterFlags(c.Args(), valued)
	var filters []string
	switch {
	case len(rest) == 0 || c.Is("bun") && (rest[0] == "test" || rest[0] == "build"):
		return call, false
	case rest[0] == "workspace" && len(rest) > 2:
		filters, rest = []string{rest[1]}, rest[2:]
	case rest[0] == "workspaces" && len(rest) > 2:
		if call.fansOut, rest = true, rest[1:]; rest[0] == "foreach" {
			rest = shell.AfterFlags(rest[1:], "--include --exclude -j")
		}
	}
	explicit := len(rest) > 0 && shell.Words("run run-script exec").Has(rest[0])
	if explicit {
		call.exec, rest = rest[0] == "exec", shell.AfterFlags(rest[1:], valued)
	}
	if len(rest) == 0 || !explicit && (shell.InstallVerbs+" publish").Has(rest[0]) {
		return call, false
	}
	if call.at, call.name = len(c.Words)-len(rest), rest[0]; call.name == "t" && !explicit {
		call.name = "test"
	}
	// npm takes every argument before "--" for itself.
	end := call.at + 1
	if c.Is("npm") {
		end = slices.Index(append(slices.Clip(c.Words), "--"), "--")
	}
	own := shell.Command{Dir: c.Dir, Words: c.Words[:end]}
	call.passed, call.dirs = c.Words[end:], []string{own.In(own.Value(dirFlags)).Dir}
	filters = append(filters, own.Values(filterFlags)...)
	if call.fansOut = call.fansOut || filters != nil || own.Has("-r --recursive --workspaces -ws --ws"); call.fansOut {
		call.dirs = selectedMembers(r, call.dirs[0], filters)
	}
	return call, true
}

func followManager(t *detect.Trace, c shell.Command) bool {
	call, ok := readManagerCall(t.Repo, c)
	for _, dir := range call.dirs {
		switch program := c.Words[call.at:]; {
		case call.exec && c.Is("npm"):
			t.Run(dir, append([]string{"npx"}, program...))
		case !call.exec && (followScript(t, dir, call.name, call.passed) || call.fansOut):
		case c.Is("npm"):
			return false
		case c.Is("bun") && t.First(dir, call.name) != "":
			t.Run(dir, append([]string{"node"}, program...))
		default:
			t.Run(dir, program)
		}
	}
	return ok
}

// binPackages names the package of each program that is not called after it.
var binPackages = map[string]string{"tsc": "typescript", "biome": "@biomejs/biome", "playwright": "@playwright/test", "ng": "@angular/cli"}

// isLocal reports whether a program comes with the project's dependencies.
func isLocal(r *detect.Repo, dir, program string) bool {
	return dependsOn(r, dir, cmp.Or(binPackages[program], program)) || r.Installed(dir, "node_modules/.bin/"+program) != ""
}

// followAll follows npm-run-all, whose globs treat a colon as a folder.
func followAll(t *detect.Trace, dir string, patterns ...string) {
	for _, pattern := range patterns {
		pattern, passed, _ := strings.Cut(pattern, " ")
		for _, name := range slices.Sorted(maps.Keys(manifestOf(t.Repo, dir).Scripts)) {
			if ok, _ := doublestar.Match(strings.ReplaceAll(pattern, ":", "/"), strings.ReplaceAll(name, ":", "/")); ok {
				followScript(t, dir, name, strings.Fields(passed))
			}
		}
	}
}

// followTasks follows turbo, lerna and nx into the workspace's packages.
func followTasks(t *detect.Trace, c shell.Command) (found bool) {
	const filterFlags = "--filter -F --scope --projects"
	for _, task := range append(c.Operands(filterFlags), c.Values("--target --targets")...) {
		for _, member := range selectedMembers(t.Repo, c.Dir, c.Values(filterFlags)) {
			found = followScript(t, member, task, nil) || found
		}
	}
	if c.Has("watch affected --affected --since") {
		t.Unfit(strings.Join(c.Args(), " "), "depends on what changed since another commit")
	}
	return found
}
