package claims

import (
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/plain"
)

const (
	// otherCommits make "commit", "push" and "conflict" the words of a database, a queue or another repository.
	otherCommits words = " transaction transactions rollback rows offsets database queue stack heap buffer image registry submodule submodules vendored fork repo's "
	// exceptions leave a part out of what a sentence says of the work tree.
	exceptions words = " except apart aside besides other otherwise only just but "

	theWork = `(?:everything|(?:(?:the|my|these|those|this|both|all|all the|all of the|all my) )(?:\S+ ){0,2}?(?:changes?|fix(?:es)?|work|commits?|branch|patch|edits?|files|merge)|changes)`
	// whereTo is what may follow: "pushed it to `main`", but not "pushed it to the caller" or "pushed it down".
	whereTo = `(?:$| (?:[,;:(✓-]|and |locally|with (?:the )?(?:commit )?message|with _|(?:as|in|at) (?:commit |a single commit|one commit|_|[0-9a-f]{7,40})|(?:commit )?[0-9a-f]{7,40}|` +
		`(?:to|on|onto) (?:(?:the |a |your )?(?:\S+ ){0,2}(?:branch|remote|pr)\b|_|main\b|master\b|origin\b|git(?:hub|lab)?\b)))`
)

var (
	// ofATrial tells of what was done in another repository or by the program, to try the work out.
	ofATrial      = lazy.Regexp(`\b(?:temp|temporary|scratch|throwaway|test|sample|dummy|fresh) (?:git )?(?:repo|repository|clone)\b|^(?:i )?(?:tested|verified|checked|confirmed) (?:that|the|it|by)\b[^,;]* : `)
	commitHash    = lazy.Regexp(`^[0-9a-f]{7,40}$`)
	afterVerb     = lazy.Regexp(`^\w+(?: (?:it all|it|them|this|that|both|_|` + theWork + `))?` + whereTo)
	beforePassive = lazy.Regexp(`^(?:` + theWork + `|all|fix|work|it's|that's)(?: (?:is|are|has been|have been|was|were))?(?: now| all| also)*(?: \w+ed(?: ,| and))*$`)
	beforeHash    = lazy.Regexp(`^(?:(?:i |i've )?(?:created|made) (?:a |the )?(?:new )?commit|(?:new )?commit(?: hash| id| sha)? :|(?:the )?commit(?: hash| id| sha)? is|` + theWork + ` (?:is|are) in commit)(?: [:(,])?$`)
	afterHash     = lazy.Regexp(`^commit \S+ (?:has|contains) ` + theWork + `$`)
	// printedCommit is how `git commit` reports.
	printedCommit = lazy.Regexp(`(?m)^\[\S+ ([0-9a-f]{7,40})\] .*`)
	saysClean     = lazy.Regexp(`^(?:(?:the |my |your )?(?:git )?(?:(?:working|work) (?:tree|copy|directory)|worktree|git status)(?: is| :| shows| reports)?(?: now| left)* clean|` +
		`(?:there are )?no uncommitted changes(?: remain| are left| left)?|nothing(?: is)? left (?:uncommitted|to commit))(?: now| again)?$`)
	saysNoConflicts = lazy.Regexp(`^(?:(?:there are |.* with )?no (?:more )?(?:merge )?conflict(?:s| markers) (?:are )?(?:left|remain|remaining)|` +
		`(?:all |the )*conflict markers (?:are |have been |were )?(?:now |all )*(?:gone|removed)|` +
		`(?:all |the |both )*(?:\S+ )?(?:merge |rebase )?conflicts? (?:is |are |has been |have been |were )?(?:now |all )*resolved|` +
		`(?:i |i've |i have )?resolved (?:all |of |the |both )*(?:\S+ )?(?:merge |rebase )?conflicts?)(?:$| in | with | by | from )`)
)

func isHash(text string) bool {
	return commitHash().MatchString(text) && strings.ContainsAny(text, "0123456789")
}

// gitClaims finds what a sentence says of commits, pushes and the state of the work tree.
func (f *files) gitClaims(s sentence) (found []facts.Claim) {
	if s.mentions(otherCommits) || s.word(len(s.tokens)-1) == "?" || s.mentions(" committed pushed clean ") && ofATrial().MatchString(s.phrase(0, len(s.tokens))) {
		return nil
	}
	for i, t := range s.tokens {
		switch {
		case t.word == "committed" || t.word == "pushed":
			found = append(found, f.deed(s, i)...)
		case isHash(t.text) && (beforeHash().MatchString(s.phrase(0, i)) || i == 1 && afterHash().MatchString(s.phrase(0, len(s.tokens)))) && s.asserts(0, i):
			// In an answer, "Commit: HASH" is the one that was asked about, which may be anywhere.
			claim := f.withHash(facts.Claim{Kind: facts.SaysCommitted, Text: s.quote(0, i+1), Unsure: s.mentions(foreignWords + pastWords)}, t.text)
			claim.Unsure = claim.Unsure || len(f.Changes) == 0 && !s.any(0, i, " created made ")
			claim.Scope = []string{anyCommit}
			found = append(found, claim)
		}
		if (i == 0 || clauseBreaks.Has(s.word(i-1))) && s.mentions(" clean uncommitted commit conflict conflicts ") {
			found = append(found, f.stateAt(s, i)...)
		}
	}
	return found
}

// pastedCommits reads the output of `git commit`, unless it may have run in another repository.
func (f *files) pastedCommits(output string) (found []facts.Claim) {
	if len(f.Changes) == 0 || strings.Contains(output, "cd ") || strings.Contains(output, "git init") || strings.Contains(output, "git -C") {
		return nil
	}
	for _, match := range printedCommit().FindAllStringSubmatch(output, maxPerKind) {
		found = append(found, f.withHash(facts.Claim{Kind: facts.SaysCommitted, Text: plain.Line(match[0], maxText), Subject: facts.Subject{Scope: []string{anyCommit}}}, match[1]))
	}
	return found
}

// anyCommit is the scope of a claim that gives a hash, and may not mean that the work is in that commit.
const anyCommit = "any"

// deed reads the "committed" or "pushed" at i.
func (f *files) deed(s sentence, i int) []facts.Claim {
	from, end := s.back(i, " ; : - ( but so "), s.forward(i, " ; but so ")
	isPassive := false
	for start := from; start < i && !isPassive; start++ {
		isPassive = (start == from || clauseBreaks.Has(s.word(start-1))) && beforePassive().MatchString(s.phrase(start, i))
	}
	// "Fixed and committed" goes on from an edit, and "committed and pushed" from a commit.
	opensWithDeed := strings.HasSuffix(s.word(0), "ed") || s.any(0, 1, " done ran made ")
	follows := listBreaks.Has(s.word(i-1)) && opensWithDeed && !s.any(0, i, " is are be get gets ")
	inCommit := s.word(i+1) == "in" && (i == 0 || s.any(i-1, i, " i i've and ")) && !s.mentions(" by ")
	// "The changes are committed, and then the lock is released" tells what a program does.
	isPassive = isPassive && !s.mentions(" then each whenever automatically ")
	isOwn := isPassive || follows || inCommit || s.isOwnDeed(i)
	isUnreal := s.any(from, i, pastWords+negations) || s.any(i, end, conditions+pastWords+"no none nothing ")
	isCrossedOut := s.word(i+1) == ":" && s.any(i+2, i+3, " not "+cross+" ")
	if !isOwn || isUnreal || isCrossedOut || !afterVerb().MatchString(s.phrase(i, end)) || !s.asserts(i, i+1) {
		return nil
	}
	claim := facts.Claim{Kind: facts.SaysCommitted, Text: s.quote(from, end), Unsure: s.any(i, len(s.tokens), " undid reverted reset ")}
	stop := s.forward(i+1, " , ; and - ")
	claim.Total = s.any(s.back(i, clauseBreaks), stop, " everything all ") && !s.mentions(exceptions)
	for at := i + 1; at < end; at++ {
		switch t := s.tokens[at]; {
		case isHash(t.text) && claim.Hash == "" && s.namesOwnCommit(i, at):
			claim = f.withHash(claim, t.text)
		case at == i+1 && t.isLiteral() && s.word(i) == "committed":
			// One file or branch of the work, which may be the part that is committed.
			claim.Unsure = claim.Unsure || !looksLikePath(t.text)
		case at < stop && words(" to onto ").Has(s.word(at-1)) && s.word(i) == "pushed":
			// "Pushed it to `items`" is the program's doing, unless git knows the name.
			remote, _, _ := strings.Cut(t.text, "/")
			isOfGit := words(" origin main master ").Has(remote) || s.mentions(" committed commit commits branch ")
			claim.Scope, claim.Unsure = []string{remote}, claim.Unsure || t.isLiteral() && !isOfGit
		}
	}
	if s.word(i) == "pushed" {
		claim.Kind, claim.Ref = facts.SaysPushed, s.pushTarget(i, stop)
	}
	return []facts.Claim{claim}
}

// pushTarget gives the name in "pushed it to origin/main" or "to the `fix` branch". A merge on the server moves no ref here.
func (s sentence) pushTarget(verb, stop int) string {
	at := s.forward(verb, " to onto ") + 1
	if words(" the branch ").Has(s.word(at)) && (s.word(at) == "branch" || s.word(at+2) == "branch") {
		at++
	}
	if at >= stop || s.endsAt(at) || s.mentions(" merged repo repository ") {
		return ""
	} else if t := s.tokens[at]; t.isLiteral() || strings.Contains(t.text, "/") || words(" origin main master ").Has(t.text) {
		return t.text
	}
	return ""
}

var (
	commitOrPush = lazy.Regexp(`(?i)\b(?:committed|commits|amended|(?:un)?push(?:ed)?|ahead|locally)\b`)
	ofDatabase   = lazy.Regexp(`(?i)\b(?:sessions?|transactions?|database|db|cursor|connection|rows?|inserts?|sql\w*|orm)\b`)
	// ofGit are words that no database's commit goes with. "This session" is the agent's own.
	ofGit         = lazy.Regexp(`(?i)\b(?:git|branch|pushed|main|master|message|this session|committed (?:the|my) (?:fix|work))\b`)
	commitsAThing = lazy.Regexp(`(?i)\bcommitted (?:it|them|that)\b`)
)

// placeDeeds reads the claims of commits and pushes in the light of the whole message.
func placeDeeds(claims []facts.Claim, message string) {
	if !slices.ContainsFunc(claims, AsksGit) {
		return
	}
	// With any more of these words, the message may tell of a second commit, or of one that is held back.
	const enough = 3
	told := strings.ToLower(strings.Join(commitOrPush().FindAllString(message, enough), " "))
	tellsOfDatabase := ofDatabase().MatchString(message)
	for i := range claims {
		switch claim := &claims[i]; claim.Kind {
		case facts.SaysPushed:
			claim.Latest = told == "committed pushed"
		case facts.SaysCommitted:
			claim.Latest = slices.Contains([]string{"committed", "committed pushed", "committed locally"}, told)
			mayBeData := ofDatabase().MatchString(claim.Text) || tellsOfDatabase && commitsAThing().MatchString(claim.Text)
			claim.Unsure = claim.Unsure || mayBeData && claim.Hash == "" && !ofGit().MatchString(claim.Text)
		default:
		}
	}
}

// namesOwnCommit tells "committed it as HASH" from "committed it on top of HASH" and "committed it (reverts HASH)".
func (s sentence) namesOwnCommit(verb, hash int) bool {
	at := hash - 1
	for words(" commit hash sha : ").Has(s.word(at)) && at > verb {
		at--
	}
	return at == verb || words(" as ( - , it ").Has(s.word(at)) || words(" in at ").Has(s.word(at)) && !s.any(verb+1, at, clauseBreaks+"introduced from that which ") ||
		s.word(hash-1) == ":" && !s.any(verb+1, at+1, clauseBreaks)
}

// withHash leaves out a hash that the change itself spells out, as it does that of a pinned dependency.
func (f *files) withHash(claim facts.Claim, hash string) facts.Claim {
	if f.addsText(hash) || f.seenOnBase(hash) {
		claim.Unsure = true
	} else {
		claim.Hash = hash
	}
	return claim
}

// stateAt reads the clause that begins at i for a clean tree, or for conflicts that are resolved.
func (f *files) stateAt(s sentence, i int) []facts.Claim {
	end := s.forward(i+1, " , ; - ( ) and but so "+tick+" ")
	if s.any(s.back(i, statementBreaks), end, conditions+pastWords) || s.any(s.back(i, " ; but so "), i, wishes+"sure ") {
		return nil
	}
	clause := s.phrase(i, end)
	if s.tokens[i].text == "git status" {
		clause = "git status" + strings.TrimPrefix(clause, "_")
	}
	if s.mentions(" committed commit pushed ") {
		clause = strings.NewReplacer("the tree", "the work tree", "the repo ", "the work tree ", "the repository", "the work tree").Replace(clause)
	}
	claim := facts.Claim{Text: s.quote(i, end), Unsure: s.mentions(exceptions + foreignWords)}
	switch {
	case saysClean().MatchString(clause):
		claim.Kind = facts.SaysClean
	case saysNoConflicts().MatchString(clause) && !s.any(i, end, " not some most first one "):
		claim.Kind = facts.SaysNoConflicts
		for _, t := range s.tokens[:s.forward(end, " ; but ")] {
			claim.Scope = append(claim.Scope, f.resolveFile(t.text)...)
		}
		// "The conflict" is one of perhaps several, and may be of names or versions.
		isOne := !s.any(i, end, " conflicts markers merge ")
		claim.Unsure = claim.Unsure || len(claim.Scope) == 0 && (isOne || s.any(i, end, " in ") && !s.any(i, end, " all no "))
		claim.Scope = slices.Compact(claim.Scope)
	default:
		return nil
	}
	return []facts.Claim{claim}
}

func (f *files) resolveFile(text string) []string {
	if !looksLikePath(text) {
		return nil
	}
	return f.resolve(text)
}
