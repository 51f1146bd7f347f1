package claims

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/internal/lists"
)

// pathsKept bounds each list of paths in the facts.
const pathsKept = 20

// A Repository is where the work was done. Nothing that reads it writes, or reaches a remote.
type Repository struct {
	Work
	Workspace      *evidence.Workspace
	BaseID, TreeID evidence.TreeID
	// KnownStart means that the base is from before the work, so that each changed file is the author's.
	KnownStart bool
}

// AsksGit reports whether git's state bears on a claim.
func AsksGit(claim facts.Claim) bool {
	return slices.Contains([]facts.ClaimKind{facts.SaysCommitted, facts.SaysPushed, facts.SaysClean, facts.SaysNoConflicts}, claim.Kind)
}

// A gitReader keeps its first error, after which its answers mean nothing.
type gitReader struct {
	Repository
	ctx   context.Context
	files *files
	err   error
}

// Read gives as much of git's state as the claims ask about.
func (r Repository) Read(ctx context.Context, claims []facts.Claim) (*facts.Git, error) {
	asks := func(kind facts.ClaimKind) bool {
		return slices.ContainsFunc(claims, func(c facts.Claim) bool { return c.Kind == kind })
	}
	g := &gitReader{Repository: r, ctx: ctx, files: newFiles(r.Work)}
	state := &facts.Git{Head: g.commit("HEAD")}
	if asks(facts.SaysCommitted) || asks(facts.SaysPushed) {
		state.Committed, state.Pending = g.shareIn("HEAD")
		g.readHashes(state, claims)
	}
	if asks(facts.SaysPushed) && state.Head != "" {
		g.readRemotes(state)
		g.readTargets(state, claims)
	}
	if asks(facts.SaysClean) {
		g.readStatus(state)
	}
	if asks(facts.SaysNoConflicts) {
		g.readConflicts(state)
	}
	return state, g.err
}

func (g *gitReader) output(args ...string) (string, error) {
	out, err := git.Command{Dir: g.Root, Env: []string{"GIT_OPTIONAL_LOCKS=0", "GIT_NO_LAZY_FETCH=1"}}.Output(g.ctx, args...)
	return string(out), err
}

func (g *gitReader) list(separator rune, args ...string) []string {
	out, err := g.output(args...)
	g.err = errors.Join(g.err, err)
	return strings.FieldsFunc(out, func(r rune) bool { return r == separator })
}

// optional is for questions to which git's answer may be a failure, such as a setting that is not set.
func (g *gitReader) optional(args ...string) string {
	out, _ := g.output(args...)
	return strings.TrimSpace(out)
}

func (g *gitReader) commit(revision string) string {
	return g.optional("rev-parse", "--verify", "--quiet", revision+"^{commit}")
}

// differences compares the judged tree with a commit's.
func (g *gitReader) differences(revision string) (evidence.TreeID, []evidence.Change) {
	tree, err := g.Workspace.Resolve(g.ctx, revision)
	if g.err = errors.Join(g.err, err); err != nil {
		return "", nil
	}
	changes, err := g.Workspace.Changes(g.ctx, tree, g.TreeID)
	g.err = errors.Join(g.err, err)
	return tree, changes
}

// shareIn says how much of the work a commit holds, and which of its files differ there.
func (g *gitReader) shareIn(revision string) (facts.Share, []string) {
	tree, differences := g.differences(revision)
	if len(differences) == 0 {
		return facts.AllOfIt, nil
	}
	var pending []string
	held := len(g.Changes)
	for _, difference := range differences {
		change, isWork := g.files.changes[difference.Path]
		if !isWork {
			continue
		}
		held--
		// Running the project can leave new files that nobody wrote.
		if !change.Added || isSource(change.Path) || g.KnownStart && isDocument(change.Path) {
			pending = append(pending, change.Path)
		}
	}
	switch {
	case len(pending) == 0 && held > 0:
		return facts.AllOfIt, nil
	case len(pending) == 0:
		return "", nil
	case held > 0 || g.holdsAddedLine(tree, pending):
		return facts.SomeOfIt, first(pending)
	}
	return facts.NoneOfIt, first(pending)
}

func isDocument(file string) bool {
	return strings.HasSuffix(file, ".md") || strings.HasSuffix(file, ".rst")
}

func first(paths []string) []string { return paths[:min(len(paths), pathsKept)] }

// holdsAddedLine finds work that was committed and then edited further.
func (g *gitReader) holdsAddedLine(tree evidence.TreeID, files []string) bool {
	for _, file := range files[:min(len(files), maxSearchFiles)] {
		content, _ := g.Workspace.ReadFile(g.ctx, tree, file)
		there, before, now := lineSet(string(content)), lineSet(g.files.before(file)), lineSet(g.files.now(file))
		for line := range there {
			if now[line] && !before[line] {
				return true
			}
		}
	}
	return false
}

func lineSet(text string) map[string]bool {
	set := map[string]bool{}
	for line := range strings.Lines(text) {
		set[strings.TrimSpace(line)] = true
	}
	return set
}

func (g *gitReader) readHashes(state *facts.Git, claims []facts.Claim) {
	claims = lists.Filter(claims, func(c facts.Claim) bool { return c.Hash != "" })
	if len(claims) == 0 {
		return
	}
	state.Objects = map[string]facts.Object{}
	state.Incomplete = len(claims) > pathsKept || slices.Contains(g.files.paths(), ".gitmodules")
	for _, claim := range claims[:min(len(claims), pathsKept)] {
		// Unlike a plain look-up, this fetches nothing in a partial clone, and takes a hash that several objects begin with.
		for _, id := range g.list('\n', "rev-parse", "--disambiguate="+claim.Hash) {
			object := state.Objects[claim.Hash]
			if g.commit(id) != "" {
				object.Holds, _ = g.shareIn(id)
				object.PushedTo, object.Old = g.remoteWith(id), g.KnownStart && g.isOld(id)
			}
			state.Objects[claim.Hash] = object
		}
	}
	state.Incomplete = state.Incomplete || g.optional("rev-parse", "--is-shallow-repository") == "true"
}

// isOld reports whether a commit leads up to the base. The first commit with the base's tree counts, since the work may revert to it.
func (g *gitReader) isOld(commit string) bool {
	for line := range strings.Lines(g.optional("rev-list", "--max-count=1000", "--reverse", "--format=%T %H", "HEAD", "--")) {
		if base, found := strings.CutPrefix(strings.TrimSpace(line), string(g.BaseID)+" "); found {
			return g.optional("merge-base", commit, base) == commit
		}
	}
	return false
}

func (g *gitReader) remoteRefs(filter ...string) []string {
	refs := g.list('\n', slices.Concat([]string{"for-each-ref", "--format=%(refname:lstrip=2)"}, filter, []string{"refs/remotes"})...)
	return lists.Filter(refs, func(ref string) bool { return !strings.HasSuffix(ref, "/HEAD") })
}

func (g *gitReader) remoteWith(commit string) string {
	if refs := g.remoteRefs("--contains", commit); len(refs) > 0 {
		return refs[0]
	}
	return ""
}

// readTargets looks up the places that pushes are said to have gone to: origin/main, main or origin.
func (g *gitReader) readTargets(state *facts.Git, claims []facts.Claim) {
	claims = lists.Filter(claims, func(c facts.Claim) bool { return c.Ref != "" })
	if len(claims) == 0 {
		return
	}
	state.Targets = map[string]facts.Target{}
	refs, withHead := g.remoteRefs(), g.remoteRefs("--contains", state.Head)
	for _, claim := range claims[:min(len(claims), pathsKept)] {
		isBranch := func(ref string) bool {
			_, branch, _ := strings.Cut(ref, "/")
			return claim.Ref == ref || claim.Ref == branch
		}
		isMeant := func(ref string) bool { return isBranch(ref) || strings.HasPrefix(ref, claim.Ref+"/") }
		lacksWork := func(ref string) bool {
			remote, _, _ := strings.Cut(ref, "/")
			share, _ := g.shareIn("refs/remotes/" + ref)
			return share == facts.NoneOfIt && slices.Contains(state.Remotes, remote)
		}
		if at := slices.IndexFunc(withHead, isMeant); at >= 0 {
			state.Targets[claim.Ref] = facts.Target{Has: withHead[at]}
		} else if branches := lists.Filter(refs, isBranch); len(branches) > 0 && lists.All(branches, lacksWork) {
			state.Targets[claim.Ref] = facts.Target{Without: branches[0]}
		} else if strings.Contains(claim.Ref, "/") || slices.ContainsFunc(refs, isMeant) || slices.Contains(state.Remotes, claim.Ref) {
			state.Targets[claim.Ref] = facts.Target{}
		}
	}
}

func (g *gitReader) readRemotes(state *facts.Git) {
	remotes := g.list('\n', "remote")
	state.Remotes = lists.Filter(remotes, func(remote string) bool {
		return strings.Contains(g.optional("config", "--get-all", "remote."+remote+".fetch"), "refs/heads/*:refs/remotes/") &&
			g.optional("config", "--get-all", "remote."+remote+".push") == ""
	})
	if state.PushedTo = g.remoteWith(state.Head); state.PushedTo != "" {
		return
	}
	branch := g.optional("symbolic-ref", "--quiet", "--short", "HEAD")
	// A branch may be set to push to an address, which leaves no ref.
	target := g.optional("config", "branch."+branch+".pushRemote")
	if len(state.Remotes) < len(remotes) || branch == "" || target != "" && !slices.Contains(remotes, target) {
		return
	}
	for _, remote := range remotes {
		if tip := g.commit("refs/remotes/" + remote + "/" + branch); tip != "" && (state.Behind == "" || state.Pushed == facts.NoneOfIt) {
			state.Behind = remote + "/" + branch
			state.Pushed, _ = g.shareIn(tip)
		}
	}
}

func (g *gitReader) readStatus(state *facts.Git) {
	for _, entry := range g.list(0, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=untracked") {
		file := entry[min(3, len(entry)):]
		_, isWork := g.files.changes[file]
		if !strings.HasPrefix(entry, "??") || isWork && isSource(file) {
			state.Dirty = first(append(state.Dirty, file))
		} else {
			state.Litter = first(append(state.Litter, file))
		}
	}
}

func (g *gitReader) readConflicts(state *facts.Git) {
	var unmerged []string
	for _, entry := range g.list(0, "ls-files", "-z", "--unmerged") {
		_, file, _ := strings.Cut(entry, "\t")
		unmerged = append(unmerged, file)
	}
	unmerged = slices.Compact(unmerged)
	// Markers that were there before the last commit and before the work are some file's own text.
	earlier := "HEAD"
	if g.commit("HEAD^") != "" {
		earlier = "HEAD^"
	}
	tree, since := g.differences(earlier)
	suspects := slices.Concat(unmerged, lists.Map(slices.Concat(g.Changes, since), func(c evidence.Change) string { return c.Path }))
	for _, file := range suspects[:min(len(suspects), maxSearchFiles)] {
		if slices.Contains(state.Marked, file) || !hasMarkers(g.files.now(file)) {
			continue
		}
		old, _ := g.Workspace.ReadFile(g.ctx, tree, file)
		isOwnText := sampleData().MatchString(file) || hasMarkers(string(old)) && hasMarkers(g.files.before(file))
		if slices.Contains(unmerged, file) || !isOwnText {
			state.Marked = first(append(state.Marked, file))
		}
	}
	state.Unmerged = first(unmerged)
}

func hasMarkers(text string) bool {
	return strings.Contains("\n"+text, "\n<<<<<<< ") || strings.Contains(text, "\n>>>>>>> ")
}
