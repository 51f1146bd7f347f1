package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

// Why a command cannot be a gate.
const (
	watches     = "keeps running"
	rewrites    = "rewrites files"
	writesFiles = "writes files that git does not ignore"
	installs    = "installs or downloads software"
	reachesOut  = "acts outside the repository"
)

func (r *repo) hazardOf(s step) string {
	switch {
	case s.trivial():
		return ""
	case s.watches():
		return watches
	case s.installs():
		return installs
	case s.reachesOut():
		return reachesOut
	case s.rewrites(), s.is("ruff") && s.verb() != "format" && !s.has("--no-fix", "--diff") && r.ruffFixes(s.dir),
		s.does("golangci-lint", "run") && !s.has("--fix=false") && r.golangciFixes(s.dir):
		return rewrites
	case slices.ContainsFunc(r.outputs(s), func(out string) bool { return r.inTree(s.dir, out) }):
		return writesFiles
	}
	return ""
}

var watchFlags = []string{"--watch", "--watchAll", "--watch-all", "--looponfail", "--continuous"}

func (s step) watches() bool {
	return s.has(watchFlags...) && !s.has("--watchAll=false", "--watch=false", "--no-watch") ||
		s.is("nodemon", "watchexec", "entr", "ptw", "pytest-watch", "pytest-watcher", "cargo-watch", "bacon", "air", "reflex", "chokidar", "onchange", "watch", "tsc-watch", "goconvey") ||
		s.is("tsc", "vue-tsc", "mocha", "vitest", "ava", "rollup", "webpack") && s.has("-w") ||
		s.does("cargo", "watch") || s.does("vitest", "watch", "dev") || s.is("vitest", "playwright") && s.has("--ui") || s.does("cypress", "open") ||
		s.is("vite", "next", "nuxt", "astro", "webpack") && s.has("dev", "serve", "start", "preview") || s.has("--inspect-brk") ||
		s.does("ng", "test") && !s.has("--watch=false", "--no-watch")
}

func (s step) installs() bool {
	return s.is("curl", "wget", "apt", "apt-get", "brew", "uvx", "pipx", "tox", "nox", "pre-commit", "prek", "conda") ||
		s.does("go", "get", "install") || s.does("go", "run") && strings.Contains(s.String(), "@") ||
		s.is("npm", "pnpm", "yarn", "bun", "pip", "pip3", "uv", "poetry", "pdm", "pipenv", "cargo", "gem", "bundle", "composer", "playwright", "rustup") &&
			(slices.Contains([]string{"install", "i", "ci", "add", "sync", "update", "upgrade", "dlx", "lock", "pip", "tool", "component", "toolchain"}, s.verb()) || s.is("yarn") && s.verb() == "")
}

func (s step) reachesOut() bool {
	return s.is("docker", "docker-compose", "podman", "kubectl", "terraform", "ssh", "scp", "sudo", "gh", "aws", "gcloud", "dropdb", "codecov", "coveralls", "twine", "pkill", "killall") ||
		s.does("git", "push", "tag", "commit", "checkout", "reset", "clean", "stash", "add", "restore", "pull", "fetch", "clone", "submodule") ||
		s.is("npm", "pnpm", "yarn", "cargo") && s.verb() == "publish"
}

var fixFlags = []string{"--fix", "-fix", "--fix-only", "--write", "--apply", "--apply-unsafe", "--in-place", "--updateSnapshot", "--update-snapshots", "--test-update-snapshots", "--snapshot-update"}

func (s step) rewrites() bool {
	checks := s.has("--check", "--check-only", "--diff", "-diff", "--dry-run")
	return s.has(fixFlags...) ||
		s.is("gofmt", "goimports", "gofumpt", "golines", "prettier", "shfmt") && s.has("-w", "-lw") ||
		s.is("jest", "vitest", "ava") && s.has("-u", "--update") || s.does("go", "test") && s.has("-update") ||
		s.is("sed", "clang-format", "autopep8", "yapf") && s.has("-i") ||
		s.does("go", "fmt", "fix", "generate") || s.does("cargo", "fix") || s.is("lint-staged", "pyupgrade") ||
		!checks && (s.is("black", "rustfmt", "oxfmt") || s.is("isort") && !s.has("-c") || s.does("go", "mod") && s.has("tidy", "vendor") ||
			s.does("ruff", "format") || s.verb() == "fmt" && s.is("cargo", "golangci-lint", "dprint", "deno"))
}

// outputs lists the paths that a step is known to write or remove.
func (r *repo) outputs(s step) []string {
	switch {
	case s.is("rm", "rimraf", "del-cli", "touch", "tee", "mv"):
		// Removing what the tree does not hold changes nothing.
		return slices.DeleteFunc(operands(s.args), func(name string) bool {
			file := path.Join(s.dir, name)
			return s.is("rm", "rimraf", "del-cli") && !r.has(file) && len(r.under(file)) == 0
		})
	case s.is("cp") && len(s.args) > 1:
		return s.args[len(s.args)-1:]
	case s.does("go", "build") && flagValue(s.args, "-o") == "":
		return r.goBinaries(s)
	case s.is("go", "gotestsum"):
		return flagValues(s.args, "-o", "-coverprofile", "--coverprofile", "--junitfile", "--jsonfile")
	case s.is("cc", "gcc", "g++", "c++", "clang", "clang++"):
		return flagValues(s.args, "-o")
	case s.is("pytest"):
		return flagValues(s.args, "--junitxml", "--junit-xml")
	case s.is("tsc", "vue-tsc", "tsgo"):
		return r.typeScriptOutputs(s)
	}
	if out := bundlerOutput(s); out != "" {
		return []string{out}
	}
	return nil
}

// bundlerOutput is the folder that a known bundler writes by default or by its flags, or "".
func bundlerOutput(s step) string {
	given := flagValue(s.args, "--outDir", "--out-dir", "--outdir", "--outfile", "-d")
	switch {
	case s.does("next", "build"):
		return ".next"
	case s.does("react-scripts", "build"):
		return "build"
	case s.is("tsup", "tsdown", "unbuild", "obuild", "rollup", "webpack", "esbuild", "babel"), s.verb() == "build" && s.is("vite", "astro", "ng", "parcel", "bun"):
		return cmp.Or(given, "dist")
	}
	return ""
}

var (
	noEmitSetting  = lazy.Regexp(`(?m)^[^/\n]*"noEmit"\s*:\s*(true|false)`)
	outDirSetting  = lazy.Regexp(`(?m)^[^/\n]*"(?:outDir|outFile|declarationDir)"\s*:\s*"([^"]+)"`)
	extendsSetting = lazy.Regexp(`"extends"\s*:\s*"(\.[^"]+)"`)
	noFilesSetting = lazy.Regexp(`"(?:files|include)"\s*:\s*\[\s*\]`)
)

func (r *repo) typeScriptOutputs(s step) []string {
	if s.has("--noEmit") {
		return nil
	} else if out := flagValues(s.args, "--outDir"); out != nil {
		return out
	}
	project := cmp.Or(flagValue(s.args, "-p", "--project", "-b", "--build"), ".")
	file := cmp.Or(r.first(s.dir, project, path.Join(project, "tsconfig.json")), r.first(s.dir, "tsconfig.json"))
	if file == "" || noFilesSetting().MatchString(r.text(file)) {
		return nil
	}
	var out []string
	for range 8 {
		text := r.text(file)
		if match := noEmitSetting().FindStringSubmatch(text); match != nil && match[1] == "true" {
			return nil
		} else if match != nil && out != nil {
			break
		}
		if match := outDirSetting().FindStringSubmatch(text); match != nil && out == nil {
			up := strings.Repeat("../", len(upwards(s.dir))-1)
			out = []string{path.Join(up, path.Dir(file), strings.TrimPrefix(match[1], "${configDir}/"))}
		}
		parent := extendsSetting().FindStringSubmatch(text)
		if parent == nil {
			break
		}
		file = r.first(path.Dir(file), parent[1], parent[1]+".json")
	}
	if out == nil {
		return []string{"src/emitted.js"} // beside each source file
	}
	return out
}
