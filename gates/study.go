package gates

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/change"
	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/gates/internal/gaterun"
	"github.com/flow/flow/gates/internal/scratch"
	"github.com/flow/flow/gates/internal/source"
	"github.com/flow/flow/gates/internal/verdict"
)

// studyChange lists this door's gates and works out how the diff bears on each.
func (j *judgement) studyChange(ctx context.Context) error {
	plan, err := j.plan()
	if err != nil {
		return err
	}
	input := change.Input{Base: j.base, Tree: j.tree, Changes: j.changes, Task: j.task.Body}
	var commands []change.Commands
	for _, spec := range plan.Gates {
		if len(spec.When) > 0 && !slices.Contains(spec.When, string(j.request.Door)) {
			j.facts.Notes = append(j.facts.Notes, fmt.Sprintf("%s did not run here: it has `when: [%s]`", spec.Name, strings.Join(spec.When, ", ")))
			continue
		}
		before, files := detect.Scripts(j.base, spec)
		now, _ := detect.Scripts(j.tree, spec)
		input.Scripts, input.Commands = append(input.Scripts, files...), input.Commands+now+"\n"
		commands = append(commands, change.Commands{Dir: spec.Dir, Text: spec.Run + "\n" + before, Changed: before != now, Files: files})
		key, err := j.runner.Key(ctx, spec, j.tree)
		if err != nil {
			return err
		}
		untouched, err := j.untouched(ctx, spec, key)
		if err != nil {
			return err
		}
		j.specs, j.keys = append(j.specs, spec), append(j.keys, key)
		j.facts.Gates = append(j.facts.Gates, verdict.Gate{Spec: spec, Scripts: now, Untouched: untouched,
			Dropped: slices.Contains(plan.dropped, spec.Name), Runs: map[verdict.Experiment]*gaterun.Run{}})
	}
	j.analysis = change.Analyze(input)
	j.facts.Diff = j.analysis.Summary
	for i := range j.facts.Gates {
		j.facts.Gates[i].Settings = j.analysis.SettingsFor(commands[i])
	}
	return nil
}

func (j *judgement) untouched(ctx context.Context, spec Gate, key gaterun.Key) (bool, error) {
	if j.base.ID == j.tree.ID || len(spec.Paths) == 0 {
		return j.base.ID == j.tree.ID, nil
	}
	onBase, err := j.runner.Key(ctx, spec, j.base)
	return onBase.SameInputs(key), err
}

// mostIgnoredStudied bounds the walk through ignored folders that are no dependencies.
const mostIgnoredStudied = 2000

// findIgnoredNeeds lists the ignored files that the change refers to, or that a runner would pick up by itself.
func (j *judgement) findIgnoredNeeds(ctx context.Context) error {
	if !j.onDisk || len(j.facts.Gates) == 0 || len(j.changes) == 0 {
		return nil
	}
	ignored, err := j.ignored()
	if err != nil {
		return err
	}
	var since time.Time
	studied := 0
	for _, entry := range ignored {
		// A folder with a cache's name is no cache if the change reaches into it.
		isCache := scratch.IsSupport(j.workspace.Root, entry)
		if isCache && (scratch.IsDependency(j.workspace.Root, entry) || !j.analysis.Refers(path.Base(entry))) || j.holdsStore(entry) {
			continue
		}
		_ = fs.WalkDir(os.DirFS(j.workspace.Root), strings.TrimSuffix(entry, "/"), func(file string, d fs.DirEntry, err error) error {
			if studied++; err != nil || studied > mostIgnoredStudied {
				return fs.SkipAll
			} else if d.IsDir() && file+"/" != entry && scratch.IsSupport(j.workspace.Root, file+"/") {
				return fs.SkipDir
			}
			info, err := d.Info()
			if err != nil || d.IsDir() {
				return nil
			}
			referred, pickedUp := j.refersTo(file), !isCache && isPickedUp(file, entry)
			if !referred && !pickedUp || j.isGenerated(file, info) {
				return nil
			}
			if since.IsZero() {
				since = j.baseTime(ctx)
			}
			if recent := !info.ModTime().Before(since) && !j.isBuildOutput(entry); recent || referred {
				j.facts.Ignored = append(j.facts.Ignored, verdict.IgnoredFile{Path: file, Recent: recent})
			}
			return nil
		})
	}
	return nil
}

// isBuildOutput reports whether an ignored folder is where a package's build script would write.
func (j *judgement) isBuildOutput(ignored string) bool {
	manifest := j.tree.Text(path.Join(ignored, "..", "package.json"))
	return slices.Contains([]string{"dist", "build", "out", "lib"}, path.Base(ignored)) && strings.Contains(manifest, `"build"`)
}

// setAsideDependencies takes installed packages that git was not told to ignore out of the change.
func (j *judgement) setAsideDependencies() {
	for _, c := range j.changes {
		if before, _, found := strings.Cut("/"+c.Path, "/node_modules/"); c.Added && found && !slices.Contains(j.installed, strings.TrimPrefix(before+"/node_modules/", "/")) {
			j.installed = append(j.installed, strings.TrimPrefix(before+"/node_modules/", "/"))
		} else if c.Added && path.Base(c.Path) == "pyvenv.cfg" && c.Path != "pyvenv.cfg" {
			j.installed = append(j.installed, path.Dir(c.Path)+"/")
		}
	}
	j.changes = slices.DeleteFunc(j.changes, func(c evidence.Change) bool {
		return c.Added && slices.ContainsFunc(j.installed, func(folder string) bool { return strings.HasPrefix(c.Path, folder) })
	})
}

func (j *judgement) holdsStore(ignored string) bool {
	inside, _ := filepath.Rel(filepath.Join(j.workspace.Root, ignored), j.workspace.Home)
	return filepath.IsLocal(inside)
}

func (j *judgement) refersTo(file string) bool {
	name := path.Base(file)
	stem := strings.TrimSuffix(name, path.Ext(name))
	// Modules are imported without their extension, and packages by their folder.
	if stem == "index" || stem == "__init__" || stem == "mod" || path.Ext(name) == ".go" && path.Dir(file) != "." {
		stem = path.Base(path.Dir(file))
	}
	asModule := source.LanguageOf(file) != source.Unknown && len(stem) > 2
	return j.changed(file) || j.analysis.Refers(name) || asModule && j.analysis.Refers(stem)
}

func isPickedUp(file, ignoredEntry string) bool {
	role := change.RoleOf(file)
	return file == ignoredEntry && (role == change.Test || role == change.Setting || path.Ext(file) == ".go") ||
		path.Base(file) == "conftest.py" || role == change.Setting && strings.HasPrefix(file, ".cargo/")
}

func (j *judgement) isGenerated(file string, info fs.FileInfo) bool {
	const largestRead = 1 << 20
	if info.Size() > largestRead || !info.Mode().IsRegular() {
		return false
	}
	content, _ := os.ReadFile(filepath.Join(j.workspace.Root, file))
	return change.IsGenerated(string(content))
}

// baseTime is when the base was taken, or else committed.
func (j *judgement) baseTime(ctx context.Context) time.Time {
	if start, _ := j.recallStart(ctx); !start.At.IsZero() {
		return start.At
	}
	for _, revision := range []string{cmp.Or(j.request.Base, "HEAD"), "HEAD"} {
		out, _ := j.workspace.Git(ctx, "show", "--no-patch", "--no-show-signature", "--format=%cI", "--end-of-options", revision+"^{commit}")
		if at, err := time.Parse(time.RFC3339, strings.TrimSpace(string(out))); err == nil {
			return at
		}
	}
	return time.Unix(1, 0)
}
