package orchestrator

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/plumbing"
	"github.com/flow/flow/prompts"
	"github.com/flow/flow/roles"
)

// ExploreOptions say how to map a repository.
type ExploreOptions struct {
	// Team must have a model.
	Team     roles.Settings
	Listener func(evidence.Event)
	// Parallel is how many explorers work at once. It defaults to 4.
	Parallel int
	// Fresh also explores the areas whose files have not changed.
	Fresh bool
}

// An Area is a part of a repository with what an explorer found in it.
type Area struct {
	// Name is a folder, or "." for all that no other area has.
	Name     string              `json:"name"`
	Summary  string              `json:"summary"`
	Findings []roles.Observation `json:"findings"`
	// Cached means that the area was explored earlier and has not changed since.
	Cached bool `json:"cached"`
}

// A keptArea is an area in the store, with the state of the files that it was true of.
type keptArea struct {
	Area
	Digest string            `json:"digest"`
	Blobs  map[string]string `json:"blobs"`
}

const (
	// explored holds all the areas under the one key areasKey.
	explored = memo.Table[map[string]keptArea]("explore")
	areasKey = "areas"
	maxAreas = 12
)

// Explore maps a repository with explorers that work side by side. It keeps their checked findings,
// and later runs are given each one until its file changes.
func Explore(ctx context.Context, workspace *evidence.Workspace, options ExploreOptions) (_ []Area, err error) {
	tree, err := workspace.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	files, err := workspace.Files(ctx, tree)
	if err != nil {
		return nil, err
	}
	earlier, _, err := explored.Get(ctx, workspace.Store, areasKey)
	if err != nil {
		return nil, err
	}
	areas, stale, kept := divide(files), map[string][]evidence.File{}, map[string]keptArea{}
	for name, files := range areas {
		if area, found := earlier[name]; found && area.Digest == digestOf(files) && !options.Fresh {
			area.Cached = true
			kept[name] = area
		} else {
			stale[name] = files
		}
	}
	if len(stale) > 0 {
		var reports map[string]roles.Report
		reports, err = exploreAreas(ctx, workspace, tree, stale, options)
		blobs := blobsOf(files)
		for name, report := range reports {
			area := keptArea{Area: Area{Name: name, Summary: report.Summary, Findings: append([]roles.Observation{}, report.Observations...)}, Blobs: map[string]string{}}
			for _, finding := range area.Findings {
				area.Digest, area.Blobs[finding.Path] = digestOf(areas[name]), blobs[finding.Path]
			}
			kept[name] = area
		}
		err = errors.Join(err, explored.Put(context.WithoutCancel(ctx), workspace.Store, areasKey, kept))
	}
	found := []Area{}
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		found = append(found, kept[name].Area)
	}
	return found, err
}

func exploreAreas(ctx context.Context, workspace *evidence.Workspace, tree evidence.TreeID, areas map[string][]evidence.File, options ExploreOptions) (map[string]roles.Report, error) {
	policy, err := config.FromTree(ctx, workspace, tree)
	if err != nil {
		return nil, err
	}
	noModel := errors.New("exploring needs a model; give --model, such as --model gpt-5 with OPENAI_API_KEY set")
	team, err := roles.NewTeam(ctx, workspace, tree, options.Team)
	if errors.Is(err, roles.ErrNobody) {
		return nil, noModel
	} else if err != nil {
		return nil, err
	}
	defer team.Close()
	j := newJournal(workspace.Store, plumbing.Of(workspace.Store).NewRunID(), nil, options.Listener)
	start := evidence.Start{Kind: "explore", Title: "Map the repository", Base: tree, Commit: plumbing.Of(workspace).Head(ctx), Agent: team.Name(), Dir: workspace.Root}
	if err := j.log.Append(ctx, evidence.Event{Type: evidence.EventStart, Start: &start, Tree: tree}); err != nil {
		return nil, err
	}
	const label = config.RoleExplorer + ":"
	budget := roles.Budget(policy.Team.Budget)
	var turns []roles.Turn
	for _, name := range slices.Sorted(maps.Keys(areas)) {
		var text brief
		paths := lists.Map(areas[name], func(file evidence.File) string { return file.Path })
		text.add("Task", prompts.Get("task-explore"))
		text.add("Your files", plain.List(paths, 150))
		turns = append(turns, roles.Turn{Role: config.RoleExplorer, Label: label + name, Duty: roles.Prepare, Brief: text.String(), Budget: budget, Log: j.log, Events: j.events})
	}
	limited := ctx
	if budget.Time > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeoutCause(ctx, budget.Time, roles.ErrBudget)
		defer cancel()
	}
	err = sideBySide(limited, team, turns, cmp.Or(max(options.Parallel, 0), 4))
	reports := map[string]roles.Report{}
	for _, event := range j.events() {
		var report roles.Report
		if event.Type != evidence.EventTurnEnd || json.Unmarshal(event.Data, &report) != nil {
			continue
		} else if report.Skipped {
			err = noModel
		} else {
			reports[strings.TrimPrefix(event.Role, label)] = report
		}
	}
	return reports, errors.Join(err, j.log.End(ctx, nil, err))
}

// divide makes areas of the largest folders. It looks inside one that holds most of a large repository.
func divide(files []evidence.File) map[string][]evidence.File {
	group := func(deeper string) map[string][]evidence.File {
		groups := map[string][]evidence.File{}
		for _, file := range files {
			parts, name := strings.Split(file.Path, "/"), "."
			if parts[0] == deeper && len(parts) > 2 {
				name = parts[0] + "/" + parts[1]
			} else if len(parts) > 1 && !strings.HasPrefix(file.Path, ".") {
				name = parts[0]
			}
			if name != "vendor" && name != "node_modules" {
				groups[name] = append(groups[name], file)
			}
		}
		return groups
	}
	areas := group("")
	for name, inside := range areas {
		if name != "." && len(inside) > max(len(files)/2, 50) {
			areas = group(name)
			break
		}
	}
	names := slices.SortedFunc(maps.Keys(areas), func(a, b string) int { return cmp.Or(len(areas[b])-len(areas[a]), cmp.Compare(a, b)) })
	for _, name := range names[min(len(names), maxAreas-1):] {
		if name != "." {
			areas["."] = append(areas["."], areas[name]...)
			delete(areas, name)
		}
	}
	return areas
}

func digestOf(files []evidence.File) string {
	hash := sha256.New()
	for _, file := range files {
		fmt.Fprintln(hash, file.Path, file.ID)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func blobsOf(files []evidence.File) map[string]string {
	blobs := make(map[string]string, len(files))
	for _, file := range files {
		blobs[file.Path] = file.ID
	}
	return blobs
}

// recallMap returns the kept findings whose files are unchanged in a tree, those nearest to the task first.
func recallMap(ctx context.Context, workspace *evidence.Workspace, tree evidence.TreeID, task string) (known []roles.Observation, _ error) {
	kept, found, err := explored.Get(ctx, workspace.Store, areasKey)
	if !found {
		return nil, err
	}
	files, err := workspace.Files(ctx, tree)
	if err != nil {
		return nil, err
	}
	blobs, task, shared := blobsOf(files), strings.ToLower(task), map[roles.Observation]int{}
	for _, name := range slices.Sorted(maps.Keys(kept)) {
		for _, finding := range kept[name].Findings {
			if blob := blobs[finding.Path]; blob == "" || blob != kept[name].Blobs[finding.Path] || slices.Contains(known, finding) {
				continue
			}
			known = append(known, finding)
			for _, word := range strings.FieldsFunc(strings.ToLower(finding.String()), func(r rune) bool { return !unicode.IsLetter(r) }) {
				if len(word) > 3 && strings.Contains(task, word) {
					shared[finding]++
				}
			}
		}
	}
	slices.SortStableFunc(known, func(a, b roles.Observation) int { return shared[b] - shared[a] })
	return known, nil
}
