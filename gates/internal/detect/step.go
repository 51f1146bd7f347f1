package detect

import (
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
)

// A step is one program that a command ends up running.
type step struct {
	dir, tool string
	args      []string
}

func (s step) String() string { return strings.TrimSpace(s.tool + " " + strings.Join(s.args, " ")) }

func (s step) same(other step) bool {
	return s.dir == other.dir && s.tool == other.tool && slices.Equal(s.args, other.args)
}

// verb is the tool's subcommand, if it has one.
func (s step) verb() string {
	for _, arg := range s.args {
		if arg != "" && arg[0] != '-' && arg[0] != '+' {
			return arg
		}
	}
	return ""
}

// has reports whether one of the arguments is given, and not switched off.
func (s step) has(args ...string) bool {
	return slices.ContainsFunc(s.args, func(arg string) bool { return slices.Contains(args, strings.TrimSuffix(arg, "=true")) })
}

func (s step) is(tools ...string) bool { return slices.Contains(tools, s.tool) }

func (s step) does(tool string, verbs ...string) bool {
	return s.tool == tool && slices.Contains(verbs, s.verb())
}

func (s step) trivial() bool {
	return s.is("echo", "printf", "true", "false", ":", "exit", "set", "export", "cd", "pwd", "mkdir", "which", "command", "sleep", "popd")
}

// kind is the kind of check that the step is known to be, or "".
func (s step) kind() string {
	switch {
	case s.is("pytest", "py.test", "unittest", "nose2", "jest", "vitest", "mocha", "_mocha", "ava", "tap", "tape", "uvu", "jasmine", "karma", "borp", "gotestsum", "ginkgo", "ctest", "bats", "rspec", "phpunit"),
		s.is("node", "tsx") && s.has("--test"),
		s.verb() == "test" && s.is("go", "cargo", "bun", "deno", "dotnet", "swift", "zig", "mix", "react-scripts", "craco", "ng", "playwright"),
		s.does("cargo", "nextest", "llvm-cov"),
		s.is("mvn", "mvnw", "gradle", "gradlew") && s.has("test", "verify", "check"),
		s.does("python", "manage.py") && s.has("test"):
		return config.KindTest
	case s.is("tsc", "tsgo", "vue-tsc", "svelte-check", "tsd", "mypy", "pyright", "basedpyright", "pyrefly", "ty"), s.does("astro", "check"):
		return config.KindTypes
	case s.is("eslint", "oxlint", "biome", "prettier", "oxfmt", "xo", "standard", "stylelint", "tslint", "ruff", "flake8", "pylint", "black", "isort", "golangci-lint", "staticcheck", "revive", "shellcheck"),
		s.does("go", "vet"), s.does("cargo", "clippy", "fmt"), s.does("next", "lint"), s.does("ng", "lint"):
		return config.KindLint
	case s.does("go", "build"), s.does("cargo", "build", "check"), s.is("cc", "gcc", "g++", "c++", "clang", "clang++"):
		return config.KindBuild
	}
	return ""
}

// onlyReads reports whether the step is known to take no lock and to write nothing that another gate reads.
func (s step) onlyReads() bool {
	return s.is("ruff", "mypy", "pyright", "basedpyright", "flake8", "eslint", "oxlint", "prettier", "oxfmt", "biome") ||
		s.does("go", "vet") || s.is("tsc", "vue-tsc") && s.has("--noEmit") && !s.has("-b", "--build")
}

// afterFlags drops leading flags. Those named as valued take the next word with them.
func afterFlags(args []string, valued ...string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		if slices.Contains(valued, args[0]) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// operands are the arguments that are neither flags nor their values.
func operands(args []string, valued ...string) []string {
	var found []string
	for args = afterFlags(args, valued...); len(args) > 0; args = afterFlags(args[1:], valued...) {
		found = append(found, args[0])
	}
	return found
}

func flagValues(args []string, flags ...string) []string {
	var values []string
	for i, arg := range args {
		if name, value, joined := strings.Cut(arg, "="); !slices.Contains(flags, name) {
			continue
		} else if joined {
			values = append(values, value)
		} else if i+1 < len(args) {
			values = append(values, args[i+1])
		}
	}
	return values
}

func flagValue(args []string, flags ...string) string {
	if values := flagValues(args, flags...); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}
