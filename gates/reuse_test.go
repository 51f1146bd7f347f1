//go:build unix

package gates_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/testkit"
)

// A reuser judges one repository again and again. It has a home folder and a folder of programs beside it.
type reuser struct {
	*testkit.Repo
	t         *testing.T
	workspace *evidence.Workspace
}

func newReuser(t *testing.T, files testkit.Files, setUp string) reuser {
	repo := testkit.NewRepo(t, files)
	top := filepath.Dir(repo.Dir)
	repo.Sh(`mkdir ../bin ../home; ln -s "$(command -v git)" ../bin/git`)
	t.Setenv("HOME", top+"/home")
	t.Setenv("PATH", top+"/bin:"+top+"/manager/shims:/usr/bin:/bin")
	repo.Sh(setUp)
	repo.Commit()
	return reuser{repo, t, repo.Open()}
}

func (r reuser) judge(request gates.Request) evidence.Result {
	r.t.Helper()
	result, err := gates.Judge(r.t.Context(), r.workspace, request)
	if err != nil {
		r.t.Fatal(err)
	}
	return result
}

// expect judges, and holds the first gate's word on reuse against a part of it.
func (r reuser) expect(after string, verdict evidence.Verdict, reuse string) {
	r.t.Helper()
	result := r.judge(gates.Request{})
	gate := result.Gates[0]
	if result.Verdict != verdict || !strings.Contains(gate.Reuse, reuse) || gate.Cached != (reuse == reused) {
		r.t.Fatalf("after %q: %s, %q; want %s, %q", after, result.Summary, gate.Reuse, verdict, reuse)
	}
}

const reused = "reused: nothing"

// The files that the gate reads are listed in a file of data, so that flow cannot learn them from a script.
var readByTheGate = map[string]string{
	".env.development": "", "backend/.env": "", "local_settings.py": "",
	"web/node_modules/dep/lib/coverage/deep.js": "web/node_modules", ".venv/lib/site-packages/dep/deep.py": ".venv",
	"dist/kept": "dist", "sub/local.ignored": "sub", "linked": "/shared", "../replaced/l.go": "/replaced",
	"../transitive/t.go": "/transitive",
	"../crate/lib.rs":    "/crate", "../npm-linked/index.js": "/npm-linked", "../editable/e.py": "/editable", "../searched/s.py": "/searched",
	"../manager/version": "/manager/version", "../required.js": "/required.js",
}

const readsEverything = `#!/bin/sh
while read -r file; do grep -q ok "$file" || exit 1; done < list
grep -q ok ../named && grep -q ok target/built && test -d empty && test -x tool.sh && test ! -e sub/stray || exit 1
test "$(wc -c < text)" -eq 2 && test "$CLAUDE_CODE_MODE" = ok && sh -c "$(cat indirect)" || exit 1
date >> run.log; date > dist/made; date >> ../count
`

func TestAPassIsReusedUntilSomethingThatItCouldReadChanges(t *testing.T) {
	setUp := `mkdir empty target ../manager ../manager/shims; echo ok > target/built; echo ok > ../named; ln -s ../shared linked
		git init -q sub; echo '*.ignored' > sub/.gitignore; git -C sub add -A
		git -C sub -c user.name=T -c user.email=t@example.com commit -qm sub
		printf '#!/bin/sh\n' > ../bin/hidden-tool; chmod +x ../bin/hidden-tool` + "\n"
	type change struct{ do, undo, says string }
	changes := []change{
		{"echo no > ../named", "echo ok > ../named", "/named"},
		{"echo no > target/built", "echo ok > target/built", "target"},
		{"rmdir empty", "mkdir empty", "empty"},
		{"chmod -x tool.sh", "chmod +x tool.sh", "tool.sh"},
		{`printf 'x\r\n' > text`, "echo x > text", "text"},
		{"touch sub/stray", "rm sub/stray", "no earlier pass"},
		{"mv web/node_modules ../away", "mv ../away web/node_modules", "web/node_modules"},
		{"echo 'exit 1' >> ../bin/hidden-tool", `printf '#!/bin/sh\n' > ../bin/hidden-tool`, "/bin/*"},
		{"HIDDEN=no", "HIDDEN=ok", "the variable HIDDEN"},
		{"CLAUDE_CODE_MODE=no", "CLAUDE_CODE_MODE=ok", "the variable CLAUDE_CODE_MODE"},
	}
	for _, file := range slices.Sorted(maps.Keys(readByTheGate)) {
		setUp += fmt.Sprintf("mkdir -p %s; echo ok > %s; echo %[2]s >> list\n", filepath.Dir(file), file)
		// The size and the time of the last write stay as they were.
		spoil := fmt.Sprintf("touch -r %s ../time; echo no > %[1]s; touch -r ../time %[1]s", file)
		changes = append(changes, change{spoil, "echo ok > " + file, cmp.Or(readByTheGate[file], file)})
	}
	r := newReuser(t, testkit.Files{
		"flow.yml": "gates: [{run: ./check}]", "check": readsEverything, "tool.sh": "#!/bin/sh", "text": "x\n",
		".gitattributes": "* text=auto",
		"indirect":       `hidden-tool && test "$HIDDEN" = ok`, "backend/go.mod": "module a\nreplace b => ../../replaced\n",
		"web/Cargo.toml": `dependencies.c.path = "../../crate"`, "web/app.js": `require("../../required")`,
		".gitignore": ".env*\nlocal_settings.py\nnode_modules\n.venv\ndist\ntarget\n*.log\n__pycache__\n",
	}, setUp+`git config core.fileMode false; touch .venv/pyvenv.cfg; echo "$PWD/../editable" > .venv/lib/site-packages/e.pth
		ln -s ../../../npm-linked web/node_modules/linked; printf 'module b\nreplace c => ../transitive\n' > ../replaced/go.mod`)
	t.Setenv("PYTHONPATH", "../searched")
	apply := func(step string) {
		if name, value, _ := strings.Cut(step, "="); name == strings.ToUpper(name) {
			t.Setenv(name, value)
		} else {
			r.Sh(step)
		}
	}
	apply("HIDDEN=ok")
	apply("CLAUDE_CODE_MODE=ok")
	harmless := []string{"true", "touch text check", "SHLVL=7", "CLAUDECODE=1", "git commit -q --allow-empty -m more", "date >> ../count",
		"mkdir -p __pycache__ web/node_modules/.cache; date | tee __pycache__/a.pyc web/node_modules/.cache/a", "date > ../unrelated"}

	r.expect("the start", evidence.Verified, "not reused: no earlier pass on these files")
	random := rand.New(rand.NewPCG(1, 2))
	for _, i := range random.Perm(len(changes)) {
		c, idle := changes[i], harmless[random.IntN(len(harmless))]
		apply(idle)
		r.expect(idle, evidence.Verified, reused)
		apply(c.do)
		if gate := r.judge(gates.Request{}).Gates[0]; gate.Outcome != evidence.Failed || !strings.Contains(gate.Reuse, c.says) {
			t.Fatalf("after %q: %s, %q; want a failure, and %q", c.do, gate.Outcome, gate.Reuse, c.says)
		}
		apply(c.undo)
		if result := r.judge(gates.Request{}); result.Verdict != evidence.Verified {
			t.Fatalf("after %q: %s", c.undo, result.Summary)
		}
	}
	if got := r.judge(gates.Request{Fresh: true}).Gates[0].Reuse; got != "not reused: --fresh" {
		t.Errorf("with Fresh: %q", got)
	}
}

func TestWhatChangesWhileAGateRunsIsTrustedOnlyAsItsOutput(t *testing.T) {
	type step struct {
		do      string
		verdict evidence.Verdict
		reuse   string
	}
	const passes, fails = evidence.Verified, evidence.Unverified
	// The gate runs the file named does, which flow does not read.
	for name, c := range map[string]struct {
		does  string
		steps []step
	}{
		"a build folder": {"mkdir -p dist; date > dist/a", []step{
			{"", passes, reused}, {"rm -r dist", passes, "dist changed"}, {"", passes, reused}}},
		"a database": {"echo row >> x.db", []step{
			{"", passes, "x.db changed"}, {"", passes, reused}, {"echo > x.db", passes, "x.db changed"}}},
		"new names":        {"touch $$.db", []step{{"", passes, ".db changed"}, {"", passes, reused}}},
		"its own undoing":  {"test ! -e x.db && touch x.db", []step{{"", fails, "x.db changed"}, {"", fails, "it did not pass last time"}}},
		"a person's edit":  {"grep -q ok .env && echo no > .env", []step{{"", fails, ".env changed"}}},
		"a passing helper": {"test -e ../once || touch ../once x.db; test -e x.db", []step{{"rm x.db", fails, "x.db changed"}}},
		"another tree's build": {"mkdir -p dist; ls > dist/a", []step{
			{"touch more", passes, "no earlier pass"}, {"rm more", passes, "for another tree"}, {"", passes, reused}}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newReuser(t, testkit.Files{"flow.yml": `gates: [{run: 'sh -c "$(cat does)"'}]`, "does": c.does,
				".gitignore": "dist\n*.db\n.env\n"}, "echo ok > .env")
			r.expect("the start", passes, "no earlier pass")
			for _, s := range c.steps {
				r.Sh(s.do)
				r.expect(s.do, s.verdict, s.reuse)
			}
		})
	}
}

func TestAGateWithPathsSeesWhatItsGlobsCannot(t *testing.T) {
	r := newReuser(t, testkit.Files{"flow.yml": "gates: [{run: ./check, paths: [src/**, sub/**]}]", "src/a": "", "check": "#!/bin/sh\n"},
		"git init -q sub; touch sub/a; git -C sub add a; git -C sub -c user.name=T -c user.email=t@example.com commit -qm sub")
	r.expect("the start", evidence.Verified, "no earlier pass")
	for _, step := range [][2]string{
		{"touch elsewhere", reused}, {"echo : >> check", "one of the gate's scripts changed"}, {"touch sub/new", "no earlier pass"},
		{"ln -s ../elsewhere src/link", "no earlier pass"}, {"date > elsewhere", "no earlier pass"},
	} {
		r.Sh(step[0])
		r.expect(step[0], evidence.Verified, step[1])
	}
}

func TestAGateThatAsksGitRunsAgainAfterACommit(t *testing.T) {
	r := newReuser(t, testkit.Files{"flow.yml": "gates: [{run: git diff --quiet --cached}]"}, "")
	r.Sh("touch new")
	r.expect("the start", evidence.Verified, "no earlier pass")
	r.expect("nothing", evidence.Verified, reused)
	r.Sh("git add new")
	if gate := r.judge(gates.Request{}).Gates[0]; gate.Outcome != evidence.Failed {
		t.Errorf("after git add: %s, %s", gate.Outcome, gate.Reuse)
	}
}

func TestADependencyTooLargeToLookAtEndsReuse(t *testing.T) {
	r := newReuser(t, testkit.Files{"flow.yml": "gates: [{run: test -d all}]"}, "ln -s / all")
	r.expect("the start", evidence.Verified, "too large to look at")
	r.expect("nothing", evidence.Verified, "too large to look at")
}

func TestAFailureOfTheBaseExcusesNothingInALaterJudgement(t *testing.T) {
	const check = `echo "TAP version 13"; if sh -c "$(cat does)"; then echo "ok 1 - totals"; else echo "not ok 1 - totals"; fi; echo 1..1`
	r := newReuser(t, testkit.Files{"flow.yml": "gates: [{kind: test, run: sh check}]", "check": check, "code": "ok"},
		`echo "test -e $PWD/../service && grep -q ok code" > does`)
	r.Sh("echo no > code")
	if result := r.judge(gates.Request{Base: "HEAD"}); result.Verdict != evidence.Unverified {
		t.Fatalf("with the service down: %s", result.Summary)
	}
	r.Sh("touch ../service")
	if result := r.judge(gates.Request{Base: "HEAD"}); result.Verdict != evidence.Rejected {
		t.Errorf("with the service up: %s", result.Summary)
	}
}

func TestOnlyPackagesSettingsAndProgramsCountAsWorkOutsideTheTree(t *testing.T) {
	for work, want := range map[string]evidence.Verdict{
		"true": evidence.Rejected, "date > run.log": evidence.Rejected, "mkdir node_modules/.cache; touch ../bin/other": evidence.Rejected,
		"touch node_modules/a/new.js": evidence.Verified, "rm -r node_modules/a": evidence.Verified, "rm .env": evidence.Verified,
		"echo : >> ../bin/tool": evidence.Verified,
	} {
		t.Run(work, func(t *testing.T) {
			r := newReuser(t, testkit.Files{"flow.yml": "gates: [{run: tool}]", ".gitignore": "node_modules\n.env\n*.log\n"},
				`mkdir -p node_modules/a; touch .env; printf '#!/bin/sh\n' > ../bin/tool; chmod +x ../bin/tool`)
			request := gates.Request{Base: "HEAD", MustChange: true}
			if err := gates.Baseline(t.Context(), r.workspace, request); err != nil {
				t.Fatal(err)
			}
			r.Sh(work)
			if result := r.judge(request); result.Verdict != want {
				t.Errorf("%s: %s", result.Verdict, result.Summary)
			}
		})
	}
}
