//go:build unix

package lab_test

import (
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
)

// regression wants the base to be seen to pass, which a base that could not run is not.
func (w world) regression(prefix string) {
	w.Helper()
	result := w.verify(prefix, "rejected TEST_FAILED")
	if len(result.Findings) == 0 || !strings.Contains(result.Findings[0].Message, "passes on the base") {
		w.Errorf("after %s: %+v %q", prefix, result.Findings, result.Notes)
	}
}

func TestACopyHasTheBasesSubmodules(t *testing.T) {
	eachWorld(t, true, func(w world) {
		w.sh(`for name in inner lib; do git init -q ../$name; echo good > ../$name/f; echo built > ../$name/.gitignore; done
			(cd ../inner; commit; cd ../lib; git submodule add -q ../inner; commit)
			git submodule add -q ../lib; git submodule update -q --init --recursive; touch lib/inner/built`)
		w.gate("grep -q good lib/f && grep -q good lib/inner/f && test ! -e lib/extra && test -e lib/inner/built && git -C lib log -1")
		for _, edit := range []string{"echo bad > lib/f", "echo bad > lib/inner/f", "touch lib/extra", "echo bad > lib/f; git -C lib commit -qam bad"} {
			w.regression("rm -rf $FLOW_HOME; " + edit)
			w.sh("rm -f lib/extra; git submodule update -q --force --recursive")
		}
		w.gate("grep -q good lib/f")
		w.regression("git rm -qf lib")
	})
}

func TestACopyHasTheWorkTreesSparseCone(t *testing.T) {
	eachWorld(t, false, func(w world) {
		w.sh("mkdir in out; touch in/f out/f out/fetched; echo 1 > version; commit")
		w.gate(`test "$(echo */*)" = "$SEEN" && grep -q 1 version`)
		w.regression("git sparse-checkout set in; echo 2 > version; export SEEN=in/f")
		w.regression("mkdir out; touch out/fetched; export SEEN='in/f out/fetched'; rm $FLOW_HOME/*/*.db*")
		w.regression("git sparse-checkout disable; export SEEN='in/f out/f out/fetched'; rm $FLOW_HOME/*/*.db*")
	})
}

func TestImportsResolveInsideTheCopy(t *testing.T) {
	testkit.Need(t, "python3")
	eachWorld(t, false, func(w world) {
		w.sh(`mkdir src; echo 'N = 1' > src/app.py; printf '.venv\n__pycache__\n' > .gitignore
			python3 -m venv --without-pip .venv; ln -s $PWD $TOP/alias`)
		const check = `-c 'import app; assert app.N == 1'`
		for _, way := range []struct{ prefix, command string }{
			{"export PYTHONPATH=$PWD/src", "python3 -S " + check},
			{"export PYTHONPATH=/nowhere:$TOP/alias/src", "python3 -S " + check},
			{"echo $PWD/src > $(echo .venv/lib/*/site-packages)/app.pth", ".venv/bin/python " + check},
			{"", "PYTHONPATH=tests .venv/bin/python " + check},
			{". .venv/bin/activate", "python -I " + check},
		} {
			w.sh("git checkout -q src 2>/dev/null || true")
			w.gate(way.command)
			w.regression(way.prefix + "\necho 'N = 22' > src/app.py")
		}
	})
}

func TestARunThatReadsTheWorkTreeProvesNothing(t *testing.T) {
	testkit.Need(t, "python3")
	eachWorld(t, false, func(w world) {
		if w.means != "landlock" {
			return
		}
		w.sh("mkdir src; echo 'N = 1' > src/app.py; echo __pycache__ > .gitignore")
		w.gate(`python3 -S -c "import sys; sys.path.insert(0, '$TOP/src/repo/src'); import app; assert app.N == 1"`)
		result := w.verify("echo 'N = 22' > src/app.py", "rejected TEST_FAILED")
		if result.Verdict != evidence.Rejected || !strings.Contains(strings.Join(result.Notes, "\n"), "read src/app.py from the work tree") {
			w.Errorf("the notes are %q", result.Notes)
		}
	})
}

func TestACopyFindsTheSettingsAboveTheWorkTree(t *testing.T) {
	eachWorld(t, false, func(w world) {
		w.sh("mkdir ../.cargo; touch ../.cargo/config.toml; echo 1 > version")
		w.gate("test -e $(dirname $PWD)/.cargo/config.toml && grep -q 1 version")
		w.regression("echo 2 > version")
	})
}

func TestOutputOfTheNewCodeDoesNotStandInForABuildThatFailed(t *testing.T) {
	eachWorld(t, false, func(w world) {
		w.sh(`echo dist > .gitignore; echo 1 > version
			echo 'echo TAP version 13; echo 1..1; test -e dist/version || exit 1; echo not ok 1 - it; exit 1' > test.sh
			echo 'gates: [{kind: build, run: grep -q 2 version && mkdir -p dist && cp version dist}, {kind: test, run: sh test.sh}]' > flow.yml; commit`)
		w.verify("echo 2 > version", "rejected TEST_FAILED")
	})
}

func TestAnOldFindingInAPathDependencyIsOld(t *testing.T) {
	eachWorld(t, false, func(w world) {
		w.sh(`mkdir ../lib; touch ../lib/a.c; echo 1 > version; echo 'cd ../lib; echo "$PWD/a.c:1:1: error: no main"; exit 1' > lint.sh
			echo 'gates: [{kind: lint, run: sh lint.sh}]' > flow.yml; commit`)
		w.verify("echo 2 > version", "unverified OLD_FAILURE")
	})
}
