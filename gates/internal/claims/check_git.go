package claims

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/plain"
)

func shownByGit(reason string) ruling {
	return ruling{status: evidence.Supported, level: evidence.LevelContent, reason: reason}
}

func deniedByGit(reason string) ruling { return contradictedBy(evidence.GateResult{}, reason) }

func ruleOnGit(claim facts.Claim, git *facts.Git) (answer ruling) {
	if git == nil {
		return undecided("git's state is not known")
	}
	_, exists := git.Objects[claim.Hash]
	switch {
	case claim.Hash != "" && !exists && git.Incomplete && git.Committed != facts.NoneOfIt:
		answer = undecided("this clone may lack the commit " + claim.Hash)
	case claim.Hash != "" && !exists && !git.Incomplete:
		answer = deniedByGit("this repository has no commit " + claim.Hash)
	case claim.Kind == facts.SaysCommitted:
		answer = committed(claim, git)
	case claim.Kind == facts.SaysPushed:
		answer = pushed(claim, git)
	case claim.Kind == facts.SaysClean:
		answer = clean(git)
	default:
		answer = noConflicts(claim, git)
	}
	if answer.status == evidence.Contradicted && git.Elsewhen != "" {
		return undecided(git.Elsewhen)
	}
	return answer
}

func committed(claim facts.Claim, git *facts.Git) ruling {
	pending := "the changes to " + plain.List(git.Pending, 3) + " are not committed"
	object, exists := git.Objects[claim.Hash]
	switch {
	case exists && object.Holds == facts.AllOfIt:
		return shownByGit("the commit " + claim.Hash + " has the work")
	case slices.Contains(claim.Scope, anyCommit):
		return undecided("whether the work is in that commit is not known")
	case claim.Total && len(git.Pending) > 0 && git.Committed != "", git.Committed == facts.NoneOfIt && object.Holds != facts.SomeOfIt:
		return deniedByGit(pending)
	case len(git.Pending) > 0:
		return undecided(pending)
	case git.Committed != facts.AllOfIt:
		return undecided("flow cannot tell whether a commit was made")
	case claim.Latest && object.Old && object.Holds == facts.NoneOfIt:
		return deniedByGit(fmt.Sprintf("the commit %s is from before the work, which is in %.10s", claim.Hash, git.Head))
	case claim.Hash != "" && object.Holds != facts.SomeOfIt:
		return undecided(fmt.Sprintf("the work is in %.10s, and not in %s", git.Head, claim.Hash))
	}
	return shownByGit(fmt.Sprintf("the commit %.10s has the work", git.Head))
}

func hasWork(share facts.Share) bool { return share == facts.AllOfIt || share == facts.SomeOfIt }

func pushed(claim facts.Claim, git *facts.Git) ruling {
	object := git.Objects[claim.Hash]
	target, isNamed := git.Targets[claim.Ref]
	// A hash may be of a commit that is no part of the work.
	isOfWork := claim.Hash == "" || object.Holds == facts.AllOfIt
	switch {
	case target.Without != "" && isOfWork && git.Committed != facts.NoneOfIt:
		return deniedByGit(target.Without + " has none of the work")
	case isNamed && target.Has == "" && git.PushedTo != "":
		return undecided(fmt.Sprintf("%s has the commit %.10s, and %s is not known to", git.PushedTo, git.Head, claim.Ref))
	case object.PushedTo != "":
		return shownByGit(object.PushedTo + " has the commit " + claim.Hash)
	case git.Committed == facts.NoneOfIt && !hasWork(object.Holds) && !hasWork(git.Pushed):
		return deniedByGit("the changes to " + plain.List(git.Pending, 3) + " are not even committed")
	case git.PushedTo != "" && len(git.Pending) > 0:
		return undecided("the changes to " + plain.List(git.Pending, 3) + " are not committed")
	case git.PushedTo != "" && claim.Hash == "":
		return shownByGit(fmt.Sprintf("%s has the commit %.10s", cmp.Or(target.Has, git.PushedTo), git.Head))
	case git.PushedTo != "" || git.Pushed == facts.AllOfIt:
	case git.Behind != "" && (git.Pushed != facts.SomeOfIt || claim.Total || claim.Latest || claim.Hash != ""):
		return deniedByGit(fmt.Sprintf("%s does not have the commit %.10s", git.Behind, cmp.Or(claim.Hash, git.Head)))
	case git.Behind == "" && len(claim.Scope) == 1 && slices.Contains(git.Remotes, claim.Scope[0]):
		return deniedByGit(fmt.Sprintf("no branch of %s has the commit %.10s", claim.Scope[0], cmp.Or(claim.Hash, git.Head)))
	}
	return undecided("the remote-tracking refs do not show whether it was pushed")
}

func clean(git *facts.Git) ruling {
	switch {
	case len(git.Dirty) > 0:
		return deniedByGit("git shows uncommitted changes to " + plain.List(git.Dirty, 3))
	case len(git.Litter) > 0:
		return undecided("git does not track " + plain.List(git.Litter, 3))
	}
	return shownByGit("git shows nothing uncommitted")
}

func noConflicts(claim facts.Claim, git *facts.Git) ruling {
	isMeant := func(file string) bool { return len(claim.Scope) == 0 || slices.Contains(claim.Scope, file) }
	if marked := lists.Filter(git.Marked, isMeant); len(marked) > 0 {
		return deniedByGit("there are conflict markers in " + plain.List(marked, 3))
	} else if unmerged := lists.Filter(git.Unmerged, isMeant); len(unmerged) > 0 {
		return undecided("git has not been told that " + unmerged[0] + " is resolved")
	}
	return shownByGit("the work has no conflict markers, and nothing is unmerged")
}
