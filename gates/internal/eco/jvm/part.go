package jvm

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flow/flow/gates/internal/facts"
	"github.com/flow/flow/gates/internal/results"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/shell"
)

const sourceExtensions shell.Words = ".java .kt .groovy .scala"

var (
	// overruling are the settings under which Surefire ignores a file of exclusions, or fails a module that has no test left.
	overruling = lazy.Regexp(`-D ?(?:it\.)?test=|<test>|excludesFile|<suiteXmlFile|<failIfNoTests>\s*true`)
	className  = lazy.Regexp(`^(?:[\pL\pN_]+\.)*([\pL\pN_]+)(?:\$|$)`)
	classDecl  = lazy.Regexp(`\b(?:class|interface|object|trait)\s+([\pL\pN_]+)([^{\n]*(?:\n\s+(?:extends|implements)[^{\n]*)*)`)
	classValue = lazy.Regexp(`([\pL\pN_]+)(?:\.|::)class\b`)
	identifier = lazy.Regexp(`[\pL\pN_]+`)
)

func runsTests(c shell.Command) bool { return c.Is(maven) && c.Has("test package verify install") }

// narrow excludes every class but the picked ones. -Dtest would also run a class that the project excludes.
func narrow(inv *results.Invocation, part results.Part) bool {
	runners := inv.Reaches(runsTests)
	if part.List || len(runners) == 0 {
		return false
	}
	settings := inv.Scripts + inv.Getenv("MAVEN_OPTS") + inv.Getenv("MAVEN_ARGS")
	var sources []string
	for _, c := range runners {
		settings += strings.Join(lists.Map(filesIn(inv, c.Dir, "{.mvn/*.config,{,*/,*/*/}pom.xml}"), inv.Repo.Text), "\n")
		sources = append(sources, filesIn(inv, c.Dir, "{,*/,*/*/}src/test/**/*.{java,kt,groovy,scala}")...)
	}
	if overruling().MatchString(settings) {
		return false
	}
	classes := pickClasses(inv, part.Tests, sources)
	// Surefire allows no "!" here. The possessive group takes all of a picked class's path, and leaves nothing for the rest to match.
	exclusions := `%regex[((.*[/\\])?(` + strings.Join(classes, "|") + `)[.$].*)?+.+]` + "\n"
	if !strings.Contains(settings, "<excludes") {
		// This is Surefire's default, which any exclusion replaces.
		exclusions += "**/*$*\n"
	}
	file := filepath.Join(part.Temp, "surefire-excludes")
	flags := []string{
		"-Dsurefire.excludesFile=" + file, "-Dfailsafe.excludesFile=" + file, "-DfailIfNoTests=false", "-Djacoco.haltOnFailure=false",
	}
	if len(classes) == 0 {
		flags = append(flags, "-DskipTests")
	}
	return os.WriteFile(file, []byte(exclusions), 0o600) == nil && addFlags(inv, len(runners), flags, part.StopAtFailure)
}

// addFlags edits the line if it has all the calls of Maven. A script's calls, which may be of mvnw, get a variable.
func addFlags(inv *results.Invocation, calls int, flags []string, stop bool) bool {
	typed, err := inv.Repo.Tools.Commands(inv.Line, inv.Dir())
	typed = lists.Filter(typed, func(c shell.Command) bool { return runsTests(c) && !c.Quoted })
	if err != nil || len(typed) < calls {
		if strings.Contains(inv.Scripts, "MAVEN_OPTS") || strings.ContainsAny(flags[0], " \t\n*?[") {
			return false
		}
		// A Maven that a test starts must not get the variable.
		flags = append(flags, "-Dsurefire.excludedEnvironmentVariables=MAVEN_OPTS", "-Dfailsafe.excludedEnvironmentVariables=MAVEN_OPTS")
		inv.Env = append(inv.Env, "MAVEN_OPTS="+inv.Getenv("MAVEN_OPTS")+" "+strings.Join(flags, " "))
		return true
	}
	var edits []shell.Edit
	quoted := lists.Map(flags, func(flag string) string { return "'" + strings.ReplaceAll(flag, "'", `'\''`) + "'" })
	for _, c := range typed {
		edits = append(edits, c.After(len(c.Words)-1, strings.Join(quoted, " "))...)
		// Surefire's own way to stop would report the remaining tests as skipped.
		if i := slices.IndexFunc(c.Words, shell.Words("--fail-at-end -fae").Has); stop && i > 0 {
			edits = append(edits, c.Remove(i))
		}
	}
	inv.Line = shell.Apply(inv.Line, edits)
	return true
}

func filesIn(inv *results.Invocation, dir, glob string) []string {
	found, _ := doublestar.Glob(os.DirFS(filepath.Join(inv.Repo.Root, dir)), glob)
	return lists.Map(found, func(file string) string { return path.Join(dir, file) })
}

// pickClasses gives simple names. They include the classes that inherit a picked one's tests, and the suites that list it.
func pickClasses(inv *results.Invocation, picks []facts.Pick, sources []string) []string {
	declared := func(file string) []string {
		return lists.Map(classDecl().FindAllStringSubmatch(inv.Repo.Text(file), -1), func(m []string) string { return m[1] })
	}
	var queue []string
	for _, pick := range picks {
		if m := className().FindStringSubmatch(pick.Suite); m != nil {
			queue = append(queue, m[1])
		} else if sourceExtensions.Has(path.Ext(pick.File)) {
			queue = append(queue, declared(pick.File)...)
		}
	}
	users := map[string][]string{}
	for _, file := range sources {
		text, own := inv.Repo.Text(file), strings.TrimSuffix(path.Base(file), path.Ext(file))
		for _, m := range classDecl().FindAllStringSubmatch(text, -1) {
			for _, parent := range identifier().FindAllString(m[2], -1) {
				users[parent] = append(users[parent], m[1], own)
			}
		}
		for _, m := range classValue().FindAllStringSubmatch(text, -1) {
			users[m[1]] = append(users[m[1]], own)
		}
	}
	picked := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if name := queue[0]; !picked[name] {
			picked[name], queue = true, append(queue, users[name]...)
		}
	}
	return slices.Sorted(maps.Keys(picked))
}
