package detect_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/internal/config"
)

type files map[string]string

func (f files) Paths() []string                      { return slices.Collect(maps.Keys(f)) }
func (f files) ReadFile(path string) ([]byte, error) { return []byte(f[path]), nil }

func scripts(body string) string { return `{"scripts": {` + body + `}}` }

const (
	goChecks = "build=go build -o " + os.DevNull + " ./...; lint=go vet ./...; "
	goGates  = goChecks + "test=go test ./..."
)

func withPackages(makefile string) files {
	return files{"go.mod": "module a.b/m", "a.go": "", "a_test.go": "", "in/x/a_test.go": "func TestA", "tests/e2e/a_test.go": "", "Makefile": makefile}
}

func TestSole(t *testing.T) {
	const sole = ".: jest a"
	for _, c := range []struct{ run, file, text, want string }{
		{"jest a", "", "", sole},
		{"npx jest a", "", "", sole},
		{"npm test", "package.json", scripts(`"test": "jest a"`), sole},
		{"make test", "Makefile", "J := jest\ntest:\n\t@echo now\n\t@$(J) a\n", sole},
		{"sh t.sh", "t.sh", "#!/bin/sh\nset -e\njest a\n", sole},
		{"npm test", "package.json", scripts(`"test": "A=1 jest a"`), ".: A=1 jest a"},
		{"A=1 npm test", "package.json", scripts(`"test": "jest a"`), ""},
		{"npm test -- b", "package.json", scripts(`"test": "jest a"`), ""},
		{"npm test", "package.json", scripts(`"test": "jest a", "pretest": "rm b"`), ""},
		{"npm test", "package.json", scripts(`"test": "jest a || true"`), ""},
		{"make test", "Makefile", "test:\n\t-jest a\n", ""},
		{"make test", "Makefile", "export A = 1\ntest:\n\tjest a\n", ""},
		{"make test", "Makefile", "A ?= a\ntest:\n\tjest $(A)\n", ""},
		{"make test", "Makefile", "test:\n\tjest a $(MORE)\n", ""},
		{"make test", "Makefile", "test: b\n\tjest a\n", ""},
		{"make -n test", "Makefile", "test:\n\tjest a\n", ""},
		{"sh t.sh", "t.sh", "jest a\necho done\n", ""},
		{"sh t.sh", "t.sh", "A=1\njest a\n", ""},
	} {
		if got := all.Ecosystems().Detect().Trace(files{c.file: c.text}, config.Gate{Run: c.run}).Sole(c.run); got != c.want {
			t.Errorf("%s with %q: got %q, want %q", c.run, c.text, got, c.want)
		}
	}
}

func TestGates(t *testing.T) {
	cases := []struct {
		name            string
		tree            files
		installed       []string
		want, uncovered string
	}{
		{"test script runs the other checks", files{"pnpm-lock.yaml": "", "package.json": scripts(`"test": "pnpm lint && pnpm test:types && vitest run", "lint": "eslint .", "test:types": "tsc --noEmit"`)}, nil, "test=pnpm test", ""},
		{"fixer and watcher", files{"package.json": scripts(`"pretest": "prettier --write .", "test": "jest --watch", "lint": "eslint --fix src"`)}, nil, "lint=node_modules/.bin/eslint src; test=node_modules/.bin/jest", "safe part"},
		{"placeholder", files{"package.json": scripts(`"test": "echo \"Error: no test specified\" && exit 1"`)}, nil, "test=node --test", "no tests"},
		{"npx would download", files{"package.json": scripts(`"test": "node --test", "typecheck": "npx tsc --noEmit"`)}, nil, "test=npm test", "downloads"},
		{"build writes sources", files{"tsconfig.json": "{}", "package.json": scripts(`"test": "jest", "build": "tsc"`)}, nil, "test=npm test", "does not ignore"},
		{"build output is ignored", files{".gitignore": "out/", "tsconfig.json": `{"outDir": "out"}`, "package.json": scripts(`"test": "jest", "build": "tsc"`)}, nil, "build=npm run build; test=npm test", ""},
		{"workspace fans out", files{"pnpm-workspace.yaml": "packages: [p/*]", "package.json": scripts(`"test": "pnpm -r test"`), "p/a/package.json": scripts(`"test": "jest"`), "examples/x/package.json": scripts(`"test": "jest"`)}, nil, "test=pnpm test", "examples"},
		{"byte-order mark and CRLF", files{"bun.lock": "", "package.json": "\ufeff" + scripts("\r\n\"test\": \"jest\"")}, nil, "test=bun run test", ""},
		{"broken manifest", files{"package.json": "{\n,}"}, nil, "test=npm test", "package.json:2"},
		{"make installs", files{"go.mod": "", "a.go": "", "a_test.go": "", "Makefile": "GO ?= go\ntest: deps\n\t$(GO) test ./...\ndeps:\n\t@$(GO) get ./...\n"}, nil, goGates, "go get"},
		{"make tests each package", withPackages("test:\n\tA=1 go test -v -timeout 30m\n\tgo test ./in/...\ne2e:\n\tgo test -v ./tests/e2e\n"), nil, goChecks + "test=make test", "tests/e2e"},
		{"make tests some packages", withPackages("test:\n\tgo test -coverpkg ./in/... a.b/m\n"), nil, goChecks + `test=make test; test-go=go test $(go list -e ./... | grep -vxE 'a\.b/m')`, ""},
		{"make tests a part of each", withPackages("test:\n\tgo test -short . ./in/... ./tests/...\n"), nil, goChecks + "test=make test; test-go=go test ./...", ""},
		{"the rest may have no test to run", withPackages("test:\n\tgo test . ./in/...\n"), nil, goChecks + "test=make test; test-go=go test ./...", ""},
		{"check calls test", files{"go.mod": "", "a.go": "", "a_test.go": "", "Makefile": "test:\n\tgo test ./...\ncheck: test\n\tgo vet ./...\n"}, nil, "build=go build -o " + os.DevNull + " ./...; test=make check", ""},
		{"a script beside its runner", files{"Makefile": "test:\n\tnode_modules/.bin/jest --ci --coverage\n", "package.json": scripts(`"test": "jest"`)}, nil, "test=make test", ""},
		{"a script with other tests", files{"Makefile": "test:\n\tnode_modules/.bin/jest a\n", "package.json": scripts(`"test": "jest"`)}, nil, "test=make test; test-node=npm test", ""},
		{"pytest in its folder", files{"Makefile": "test:\n\tcd tests && pytest\n", "setup.py": "", "tox.ini": "", "tests/test_a.py": ""}, nil, "test=make test", ""},
		{"the root names its members", files{"pytest.ini": "[pytest]\ntestpaths = a", "x.py": "", "a/setup.py": "", "a/test_a.py": "", "b/setup.py": "", "b/test_b.py": "import pytest"}, nil, "test=python3 -m pytest; b:test=python3 -m pytest", ""},
		{"build tags", files{"go.mod": "", "a.go": "", "integration_test.go": "//go:build integration\n"}, nil, goGates, "build tag"},
		{"just watches", files{"Cargo.toml": "[package]\n[workspace]\n", "m/Cargo.toml": "[package]", "justfile": "test:\n  cargo watch -x test\n"}, nil, "build=cargo build --workspace; test=cargo test --workspace --no-fail-fast", "keeps running"},
		{"ruff would fix", files{"pyproject.toml": "[tool.ruff]\nfix = true\n[tool.mypy]\n", "test_a.py": "def test_a(): pass"}, []string{".venv/bin/python", ".venv/bin/ruff"}, "lint=.venv/bin/ruff check --no-fix .; test=.venv/bin/python -m pytest", "mypy is configured but not installed"},
		{"a workspace in dotted keys", files{"Cargo.toml": "workspace.exclude = ['x'] # ']'\n", "m/Cargo.toml": "[package]", "x/Cargo.toml": "[package]"}, nil, "build=cargo build --workspace; x:build=cargo build; test=cargo test --workspace --no-fail-fast; x:test=cargo test --no-fail-fast", ""},
		{"a heading in a string", files{"Cargo.toml": "[package]\ndescription = '''\n[workspace]\n'''\n"}, nil, "build=cargo build; test=cargo test --no-fail-fast", ""},
		{"broken TOML", files{"Cargo.toml": "[package]\nname = \n"}, nil, "build=cargo build; test=cargo test --no-fail-fast", "Cargo.toml:2: not valid TOML"},
		{"ruff in an inline table", files{"pyproject.toml": "[tool]\nruff = {'fix' = true}\n", "test_a.py": "def test_a(): pass"}, []string{".venv/bin/python", ".venv/bin/ruff"}, "lint=.venv/bin/ruff check --no-fix .; test=.venv/bin/python -m pytest", ""},
		{"a keyword is no dependency", files{"pyproject.toml": "[project]\nkeywords = ['pytest', 'ruff']\n", "test_a.py": "import unittest"}, nil, "test=python3 -m unittest", ""},
		{"dependencies in INI", files{"setup.cfg": "[options.extras_require]\ndev =\n  PyTest>=8\n  mypy\n[mypy]\nfiles: a.py\n", "test_a.py": "import unittest"}, nil, "types=mypy; test=python3 -m pytest", ""},
		{"dependencies of Poetry", files{"pyproject.toml": "[tool.poetry.group.dev.dependencies]\npytest = '^8'\n", "test_a.py": "import unittest"}, nil, "test=python3 -m pytest", ""},
		{"a linter that only tox installs", files{"tox.ini": "[flake8]\n[testenv:lint]\ndeps = flake8\n", "test_a.py": "import unittest"}, nil, "test=python3 -m unittest", "flake8 is configured but not installed"},
		{"broken INI", files{"setup.cfg": "[mypy\n", "test_a.py": "import unittest"}, nil, "test=python3 -m unittest", "setup.cfg: not a valid INI file"},
		{"a wrapper that reaches out", files{"package.json": scripts(`"test": "jest", "lint": "sudo eslint ."`)}, nil, "test=npm test", "outside the repository"},
		{"unittest", files{"tests/test_a.py": "import unittest"}, nil, "test=python3 -m unittest discover -s tests", ""},
		{"mixed", files{"api/pom.xml": "<module>core</module>", "api/core/pom.xml": "", "api/mvnw": "", "web/package.json": scripts(`"test": "jest"`)}, nil, "api:test=./mvnw -B --fail-at-end test; web:test=npm test", ""},
		{"gradle", files{"settings.gradle.kts": "", "gradlew": "", "app/build.gradle.kts": ""}, nil, "test=./gradlew cleanTest test --continue --no-build-cache --console=plain", ""},
		{"cmake", files{".gitignore": "build", "CMakeLists.txt": "enable_testing()"}, nil, "build=cmake -S . -B build/flow && cmake --build build/flow; test=cmake -S . -B build/flow && cmake --build build/flow && ctest --test-dir build/flow --output-on-failure --no-tests=error --output-junit junit.xml", ""},
	}
	programs := t.TempDir()
	if err := os.WriteFile(filepath.Join(programs, "make"), nil, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", programs)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			root := t.TempDir()
			for _, file := range c.installed {
				file = filepath.Join(root, file)
				if os.MkdirAll(filepath.Dir(file), 0o700) != nil || os.WriteFile(file, nil, 0o600) != nil {
					t.Fatal("cannot write", file)
				}
			}
			result := all.Ecosystems().Detect().Gates(c.tree, root)
			var gates []string
			for _, gate := range result.Gates {
				gates = append(gates, gate.Name+"="+gate.Run)
			}
			if got := strings.Join(gates, "; "); got != c.want {
				t.Errorf("gates:\n got %s\nwant %s", got, c.want)
			}
			if got := strings.Join(result.Uncovered, "\n"); !strings.Contains(got, c.uncovered) || c.uncovered == "" && got != "" {
				t.Errorf("uncovered: got %q, want %q", got, c.uncovered)
			}
		})
	}
}

func TestPoetrysEnvironmentIsFoundOutsideTheProject(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PATH", home)
	t.Setenv("POETRY_VIRTUALENVS_PATH", home+"/envs")
	// The hash is the one that Poetry gives to the folder /.
	for _, environment := range []string{"shop-il7asoJj-py3.11", "shop-AAAAAAAA-py3.11"} {
		bin := filepath.Join(home, "envs", environment, "bin")
		if os.MkdirAll(bin, 0o700) != nil || os.Symlink("/bin/sh", bin+"/python") != nil || os.Symlink("/bin/sh", bin+"/mypy") != nil {
			t.Fatal("cannot write", bin)
		}
	}
	result := all.Ecosystems().Detect().Gates(files{"pyproject.toml": "[tool.mypy]\n", "poetry.lock": "", "test_a.py": "def test_a(): pass"}, "/")
	if len(result.Gates) != 2 || len(result.Uncovered) > 0 {
		t.Fatalf("got %+v", result)
	}
	for _, gate := range result.Gates {
		if gate.Env["PATH"] != "${HOME}/envs/shop-il7asoJj-py3.11/bin:${PATH}" {
			t.Errorf("got %+v", gate)
		}
	}
}

func TestScriptsLeavesOutWhatIsChecked(t *testing.T) {
	tree := files{
		"Makefile": "test:\n\tnpm test\n", "run_tests.sh": "mocha --config ci.json test/a.js\nnode src/cli.js\npython -m docs.links\ngo run ./hack/vet\nsh -n a.sh\nnode --check test/a.js",
		"docs/links.py": "", "hack/vet/main.go": "", "a.sh": "", "ci.json": "", "test/a.js": "", "src/cli.js": "", "scripts/lint.js": "",
		"package.json": scripts(`"pretest": "node scripts/lint.js", "test": "sh run_tests.sh", "start": "unrelated"`),
	}
	bodies, used, programs := all.Ecosystems().Detect().Scripts(tree, config.Gate{Run: "make test"})
	if want := []string{"Makefile", "ci.json"}; !slices.Equal(used, want) {
		t.Errorf("settings: got %q, want %q", used, want)
	}
	if want := []string{"scripts/lint.js", "run_tests.sh", "src/cli.js", "docs/links.py", "hack/vet/main.go"}; !slices.Equal(programs, want) {
		t.Errorf("programs: got %q, want %q", programs, want)
	}
	if !strings.Contains(bodies, "node scripts/lint.js") || strings.Contains(bodies, "unrelated") {
		t.Errorf("bodies: %s", bodies)
	}
}

func FuzzGates(f *testing.F) {
	f.Add("A = $(A) x\ntest: test\n\t$(A); cd ..; make test\n")
	f.Add("test *a='x': (lint 'y')\n  yarn workspaces foreach -A run test {{a}}\n")
	f.Fuzz(func(t *testing.T, text string) {
		for _, gate := range all.Ecosystems().Detect().Gates(files{"Makefile": text, "justfile": text, "package.json": text, "pyproject.toml": text}, "").Gates {
			if gate.Name == "" || gate.Run == "" || gate.Source == "" {
				t.Errorf("incomplete gate %+v", gate)
			}
		}
	})
}
