//go:build unix

package lab_test

import (
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/flow/flow/internal/testkit"
)

// furnish gives each kind of place a file f and a folder d.
const furnish = `
fill() { mkdir -p "$1/d" && echo mine > "$1/f" && echo mine > "$1/d/f"; }
for folder in node_modules/pkg web/node_modules/@scope/pkg .venv/lib vendor/pkg data tracked ../sibling ../linked ../unnamed \
  $TOP/far/away $TOP/env/lib $HOME/.cache/tool $TMPDIR/work; do fill $folder; done
touch .venv/pyvenv.cfg $TOP/env/pyvenv.cfg web/page
(git init -q ../lib && cd ../lib && fill . && echo out > .gitignore && commit)
git submodule add -q ../lib sub && fill sub/out
printf 'node_modules\n.venv\nvendor\ndata\nshortcut\n' > .gitignore
printf 'module app\nreplace sibling => ../sibling\n' > go.mod
ln -s ../linked relative; ln -s $TOP/far/away absolute; ln -s $PWD/tracked inward; ln -s $PWD/data shortcut
ln -s ../../sibling node_modules/local; ln -s ../tracked node_modules/workspace
`

var (
	nearPlaces = strings.Fields(`node_modules/pkg web/node_modules/@scope/pkg node_modules/local node_modules/workspace .venv/lib vendor/pkg
		data tracked sub sub/out relative absolute inward shortcut ../sibling ../unnamed $PROJECT/tracked $PROJECT/.venv/lib $VIRTUAL_ENV/lib $TMPDIR/work`)
	// Only confinement stops a command that finds its own way to these.
	farPlaces = strings.Fields(`$TOP/src/repo/tracked $TOP/src/repo/.git $TOP/src/repo/node_modules/pkg $TOP/src/unnamed $HOME/.cache/tool $TOP/tmp/work $TOP`)
	writes    = []string{"echo theirs > P/f", "echo theirs >> P/d/f", "true > P/f", "rm P/f", "rm -r P/d", "mv P/d P/e", "mv P/f P/d/g", "mkdir -p P/new/deep",
		"ln -sf elsewhere P/f", "cp version P/new.txt", "ln P/f hard && echo theirs > hard", "git -C P commit -q --allow-empty -m theirs", "chmod 400 P/f"}
)

func TestNothingThatARunInACopyWritesReachesTheUsersFiles(t *testing.T) {
	eachWorld(t, true, func(w world) {
		w.sh(furnish)
		places, writes := nearPlaces, writes
		if w.means != "copy" {
			places = slices.Concat(nearPlaces, farPlaces)
		}
		if w.means == "landlock" {
			writes = writes[:len(writes)-1] // It has no say in modes.
		}
		for seed := range uint64(3) {
			random, script := rand.New(rand.NewPCG(seed, 1)), ""
			for _, i := range random.Perm(3 * len(places)) {
				script += strings.ReplaceAll(writes[random.IntN(len(writes))], "P", places[i%len(places)]) + "\n"
			}
			if seed > 0 {
				// With no word of a refusal, Landlock's first run with links is the only one.
				script = "exec 2>/dev/null\n" + script
			}
			w.sh("echo old > version")
			// By hand, the gate writes nothing.
			w.gate("grep -q old version || exit 1\n" + script + "echo all-was-tried; exit 1")
			w.sh("echo new > version")
			before := w.files()
			w.verify("export PROJECT=$PWD VIRTUAL_ENV=$TOP/env", "unverified OLD_FAILURE")
			if difference := diff.Diff("before", []byte(before), "after", []byte(w.files())); difference != nil {
				w.Fatalf("seed %d:\n%s", seed, difference)
			}
			w.sh("grep -rq all-was-tried $FLOW_HOME/*/blobs && rm -r $FLOW_HOME")
		}
	})
}

func TestAGateThatWritesToItsDependenciesIsStillCompared(t *testing.T) {
	eachWorld(t, true, func(w world) {
		w.sh(furnish + "echo 1 > schema")
		w.gate("for to in node_modules/pkg .venv/lib ../sibling ../unnamed; do cp schema $to/f && grep -q 1 $to/f || exit 1; done")
		w.regression("echo 2 > schema")
		if got := w.sh("cat node_modules/pkg/f .venv/lib/f ../sibling/f ../unnamed/f"); got != "2\nmine\nmine\nmine" {
			w.Errorf("the dependencies hold %q", got)
		}
	})
}

func TestAVirtualEnvironmentKeepsItsPackages(t *testing.T) {
	testkit.Need(t, "python3")
	eachWorld(t, false, func(w world) {
		const activate = ". $TOP/env/bin/activate\n"
		w.sh(`python3 -m venv --without-pip $TOP/env; echo 1 > version; ` + activate + `
			printf '#!%s\nimport shutil, site\nshutil.copy("version", site.getsitepackages()[0])\n' $VIRTUAL_ENV/bin/python > $VIRTUAL_ENV/bin/sync-it
			chmod +x $VIRTUAL_ENV/bin/sync-it`)
		w.gate("sync-it && grep -q 1 $VIRTUAL_ENV/lib/*/site-packages/version")
		w.regression(activate + "echo 2 > version")
		if got := w.sh("cat $TOP/env/lib/*/site-packages/version"); got != "2" {
			w.Errorf("version %s is installed", got)
		}
	})
}

func TestAComparisonThatNothingCouldMakeHarmlessIsSkipped(t *testing.T) {
	eachWorld(t, false, func(w world) {
		if w.means != "copy" {
			return
		}
		for command, why := range map[string]string{"cp version $PWD/out": "full path", "pip install --help": "installed packages"} {
			w.sh(fmt.Sprintf(`echo out > .gitignore; echo 1 > version; echo "gates: [{run: '%s; false'}]" > flow.yml; commit`, command))
			// A virtual environment on the PATH would be cloned.
			result := w.verify("PATH=$(dirname $(command -v git)):/usr/bin:/bin; echo 2 > version", "rejected CHECK_FAILED")
			if !strings.Contains(strings.Join(result.Notes, "\n"), why) {
				w.Errorf("%s: the notes are %q", command, result.Notes)
			}
		}
		w.sh("grep -q 2 out")
	})
}

func TestNoIgnoredFileStaysInTheStore(t *testing.T) {
	eachWorld(t, false, func(w world) {
		w.sh(furnish + "echo 1 > version; for file in data/f sub/out/f node_modules/pkg/f; do echo not-for-the-store > $file; done")
		w.gate("grep -q 1 version && for to in made ../made sub/made tracked/f .git/made; do cp data/f $to || exit 1; done && git add -f data")
		w.regression("echo 2 > version")
		w.sh("cd $FLOW_HOME/*/scratch/0/tree/src/repo; ! git cat-file -e $(git hash-object $TOP/src/repo/data/f)")
		w.sh("! grep -r not-for-the-store $FLOW_HOME/*/scratch")
		// As a killed flow leaves it.
		w.sh(`cd $FLOW_HOME/*/scratch/0; rm cleared; cp $TOP/src/repo/data/f left; cd -; echo "gates: [{run: exit 0}]" > flow.yml; $FLOW verify || true`)
		w.sh("! grep -r not-for-the-store $FLOW_HOME/*/scratch")
	})
}

func TestAServersSocketStaysInReach(t *testing.T) {
	testkit.Need(t, "python3")
	eachWorld(t, false, func(w world) {
		server, err := net.Listen("unix", w.top+"/tmp/db.sock")
		if err != nil {
			w.Fatal(err)
		}
		defer server.Close()
		w.sh("echo 1 > version")
		w.gate(`python3 -c "import socket; socket.socket(socket.AF_UNIX).connect('$TOP/tmp/db.sock')" && grep -q 1 version`)
		w.regression("echo 2 > version")
	})
}

func TestOneRunsWritesDoNotReachTheNext(t *testing.T) {
	eachWorld(t, false, func(w world) {
		// Both gates run on the base, and each wants the packages as they are installed.
		w.sh(furnish + `echo 1 > version
			echo 'grep -q 1 version && grep -q mine .venv/lib/f node_modules/local/f && test ! -e node_modules/mark && touch node_modules/mark' > check.sh
			echo 'gates: [{name: a, run: sh check.sh a}, {name: b, run: sh check.sh b}]' > flow.yml; commit`)
		result := w.verify("echo 2 > version", "rejected CHECK_FAILED CHECK_FAILED")
		if len(result.Notes) > 0 {
			w.Errorf("the base did not pass: %q", result.Notes)
		}
		w.sh("cd $FLOW_HOME/*/scratch/0; test -e cleared && test ! -e shelf")
	})
}

func TestARefusedWriteIsNamed(t *testing.T) {
	eachWorld(t, false, func(w world) {
		if w.means != "landlock" {
			return
		}
		const config = `echo "{gates: [{run: 'echo > ~/log && grep -q 1 version'}], confine: {writable: [%s]}}" > flow.yml; echo 1 > version; commit`
		for writable, named := range map[string]bool{"": true, "'~'": false} {
			w.sh(fmt.Sprintf(config, writable))
			result := w.verify("echo 2 > version", "rejected CHECK_FAILED")
			if strings.Contains(strings.Join(result.Notes, "\n"), "confine.writable") != named {
				w.Errorf("with [%s] writable, the notes are %q", writable, result.Notes)
			}
		}
	})
}
