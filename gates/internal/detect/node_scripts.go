package detect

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
)

type packageJSON struct {
	Name            string            `json:"name"`
	PackageManager  string            `json:"packageManager"`
	Scripts         map[string]string `json:"scripts"`
	Dependencies    map[string]string `json:"dependencies"`
	DevDependencies map[string]string `json:"devDependencies"`
	Workspaces      json.RawMessage   `json:"workspaces"`

	broken  bool
	members []string
}

// pkg is a folder's package.json, which is empty if there is none.
func (r *repo) pkg(dir string) *packageJSON {
	if p := r.packages[dir]; p != nil {
		return p
	}
	p, file := &packageJSON{}, path.Join(dir, "package.json")
	r.packages[dir] = p
	if r.has(file) {
		// A value of an odd type, such as a list of comments among the scripts, spoils only itself.
		if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(r.text(file)), p)); ok {
			p.broken = true
			r.note("%s:%d: not valid JSON (%v); mend it so that its scripts can be read.", file, 1+strings.Count(r.text(file)[:bad.Offset], "\n"), bad)
		}
	}
	return p
}

func (r *repo) dependsOn(dir, name string) bool {
	return slices.ContainsFunc(upwards(dir), func(parent string) bool {
		p := r.pkg(parent)
		return p.DevDependencies[name] != "" || p.Dependencies[name] != ""
	})
}

// members lists the folders of a workspace's packages.
func (r *repo) members(dir string) []string {
	p := r.pkg(dir)
	if p.members != nil {
		return p.members
	}
	p.members = []string{}
	var listed struct {
		Packages []string `json:"packages" yaml:"packages"`
	}
	// Whichever of these spellings is present fills the list.
	_ = json.Unmarshal(p.Workspaces, &listed.Packages)
	_ = json.Unmarshal(p.Workspaces, &listed)
	_ = yaml.Unmarshal([]byte(r.text(r.first(dir, "pnpm-workspace.yaml", "lerna.json"))), &listed)
	for _, file := range r.under(dir) {
		if path.Base(file) != "package.json" || path.Dir(file) == dir {
			continue
		}
		member := false
		for _, glob := range listed.Packages {
			glob, excludes := strings.CutPrefix(glob, "!")
			if ok, _ := doublestar.Match(path.Clean(glob), relative(dir, path.Dir(file))); ok {
				member = !excludes
			}
		}
		if member {
			p.members = append(p.members, path.Dir(file))
		}
	}
	return p.members
}

// selected lists the members that filters name, or all of them if there is no filter.
func (r *repo) selected(dir string, filters []string) []string {
	var members []string
	for _, parent := range upwards(dir) {
		if members = r.members(parent); len(members) > 0 {
			dir = parent
			break
		}
	}
	return slices.DeleteFunc(slices.Clone(members), func(member string) bool {
		keep := !slices.ContainsFunc(filters, func(filter string) bool { return !strings.HasPrefix(filter, "!") })
		for _, filter := range filters {
			filter, excludes := strings.CutPrefix(filter, "!")
			filter = path.Clean(strings.Trim(strings.ReplaceAll(filter, "...", ""), "{}"))
			name := r.pkg(member).Name
			if slices.ContainsFunc([]string{name, path.Base(name), relative(dir, member)}, func(s string) bool { ok, _ := doublestar.Match(filter, s); return ok }) {
				keep = !excludes
			}
		}
		return !keep
	})
}

// script follows a package script with its pre and post scripts, and reports whether it exists.
func (t *trace) script(dir, name string, args []string) bool {
	scripts := t.pkg(dir).Scripts
	if _, ok := scripts[name]; !ok {
		return false
	}
	var extra string
	for _, arg := range args {
		if arg != "--" {
			extra += " " + quote(arg)
		}
	}
	if len(t.seen) > 10_000 || !t.firstVisit(dir+"\x00"+name+extra) {
		return true
	}
	for _, hook := range []string{"pre" + name, name, "post" + name} {
		if body, ok := scripts[hook]; ok {
			t.bodies = append(t.bodies, path.Join(dir, "package.json")+": "+hook+": "+body)
			if hook == name {
				body += extra
			}
			t.shell(dir, body)
		}
	}
	return true
}

func (t *trace) packageManager(dir, manager string, args []string) bool {
	dirFlags, filterFlags := []string{"--prefix", "-C", "--dir", "--cwd"}, []string{"--filter", "-F", "--workspace", "--include"}
	if manager == "npm" {
		filterFlags = append(filterFlags, "-w")
	}
	valued, own := slices.Concat(dirFlags, filterFlags), args
	rest := afterFlags(args, valued...)
	if len(rest) == 0 {
		return false
	}
	var filters []string
	all := false
	switch {
	case manager == "bun" && (rest[0] == "test" || rest[0] == "build"):
		return false
	case rest[0] == "workspace" && len(rest) > 2:
		filters, rest = []string{rest[1]}, rest[2:]
	case rest[0] == "workspaces" && len(rest) > 2:
		if all, rest = true, rest[1:]; rest[0] == "foreach" {
			rest = afterFlags(rest[1:], "--include", "--exclude", "-j")
		}
	case (rest[0] == "exec" || rest[0] == "x") && (manager == "npm" || manager == "bun"):
		t.npx(dir, manager+" "+strings.Join(rest, " "), rest[1:])
		return true
	}
	explicit := len(rest) > 0 && slices.Contains([]string{"run", "run-script", "exec"}, rest[0])
	if explicit {
		rest = afterFlags(rest[1:], valued...)
	}
	if len(rest) == 0 || !explicit && ((step{tool: manager, args: rest}).installs() || rest[0] == "publish") {
		return false
	}
	name, passed := rest[0], rest[1:]
	if manager != "npm" {
		own = args[:len(args)-len(rest)]
	} else if i := slices.Index(args, "--"); i >= 0 {
		own, passed = args[:i], args[i+1:]
	} else {
		passed = nil
	}
	if name == "t" && !explicit {
		name = "test"
	}
	dir = descend(dir, flagValue(own, dirFlags...))
	filters = append(filters, flagValues(own, filterFlags...)...)
	if all || filters != nil || (step{args: own}).has("-r", "--recursive", "--workspaces", "-ws", "--ws") {
		for _, member := range t.selected(dir, filters) {
			if !t.script(member, name, passed) && slices.Contains(args, "exec") {
				t.command(member, rest)
			}
		}
		return true
	}
	if !slices.Contains(own, "exec") && t.script(dir, name, passed) {
		return true
	} else if manager == "npm" {
		return false
	}
	if manager == "bun" && t.first(dir, name) != "" {
		rest = append([]string{"node"}, rest...)
	}
	t.command(dir, rest)
	return true
}

// binPackages names the package of each program that is not called after it.
var binPackages = map[string]string{"tsc": "typescript", "biome": "@biomejs/biome", "playwright": "@playwright/test", "ng": "@angular/cli"}

func (t *trace) npx(dir, line string, args []string) {
	rest := afterFlags(args, "-p", "--package")
	if len(rest) == 0 {
		return
	}
	local := t.dependsOn(dir, cmp.Or(binPackages[rest[0]], rest[0])) || t.installed(dir, "node_modules/.bin/"+rest[0]) != ""
	if !local && !(step{args: args}).has("--no-install", "--no", "--offline") {
		t.unfit(line, installs)
	}
	t.command(dir, rest)
}

// runAll follows npm-run-all, whose globs treat a colon as a folder.
func (t *trace) runAll(dir string, args []string) {
	for _, pattern := range operands(args) {
		pattern, passed, _ := strings.Cut(pattern, " ")
		for _, name := range slices.Sorted(maps.Keys(t.pkg(dir).Scripts)) {
			if ok, _ := doublestar.Match(strings.ReplaceAll(pattern, ":", "/"), strings.ReplaceAll(name, ":", "/")); ok {
				t.script(dir, name, strings.Fields(passed))
			}
		}
	}
}

// taskRunner follows turbo, lerna and nx into the workspace's packages.
func (t *trace) taskRunner(dir string, args []string) bool {
	filterFlags := []string{"--filter", "-F", "--scope", "--projects"}
	found := false
	for _, task := range append(operands(args, filterFlags...), flagValues(args, "--target", "--targets")...) {
		for _, member := range t.selected(dir, flagValues(args, filterFlags...)) {
			found = t.script(member, task, nil) || found
		}
	}
	if (step{args: args}).has("watch", "affected", "--affected", "--since") {
		t.unfit(strings.Join(args, " "), "depends on what changed since another commit")
	}
	return found
}
