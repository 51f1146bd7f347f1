package jvm

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/shell"
)

const (
	mavenReports  = "**/target/surefire-reports/TEST-*.xml"
	gradleReports = "**/build/test-results/**/TEST-*.xml"
)

var (
	gradleSettings  = []string{"settings.gradle", "settings.gradle.kts"}
	gradleManifests = []string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}
)

func addGates(d *detect.Detector, dir string) {
	gate := config.Gate{Kind: config.KindTest, Dir: dir}
	pom, script := d.First(dir, "pom.xml"), d.First(dir, gradleManifests...)
	testsHere := func(c shell.Command) bool { return c.Dir == dir && c.Does.Any(shell.Test) && c.Is(maven+" "+gradle) }
	switch {
	case pom == "" && script == "" || d.Runs(testsHere):
	case pom != "" && (script == "" || d.First(dir, "gradlew") == "" || d.First(dir, "mvnw") != ""):
		if !isMavenModule(d.Repo, dir) {
			gate.Run, gate.Source, gate.Report = launcher(d.Repo, dir, "mvnw", "mvn")+" -B --fail-at-end test", pom, mavenReports
			d.Add(detect.Candidate{Gate: gate, Label: "maven"})
		}
	case !isGradleSubproject(d.Repo, dir):
		// An up-to-date or cached test task runs no tests.
		tasks := " cleanTest test"
		scripts := []string{script, path.Join(dir, "app/build.gradle"), path.Join(dir, "app/build.gradle.kts")}
		if d.SampleHas(scripts, "com.android", "plugins.android") {
			tasks = " cleanTestDebugUnitTest testDebugUnitTest"
		}
		gate.Run = launcher(d.Repo, dir, "gradlew", "gradle") + tasks + " --continue --no-build-cache --console=plain"
		gate.Source, gate.Report = script, gradleReports
		d.Add(detect.Candidate{Gate: gate, Label: "gradle"})
	}
}

func target(_ *detect.Repo, gate *config.Gate, steps []shell.Command) {
	for _, c := range steps {
		switch {
		case gate.Kind != config.KindTest || gate.Report != "" || !detect.Within(gate.Dir, c.Dir):
		case c.Is(maven):
			gate.Report = mavenReports
		case c.Is(gradle):
			gate.Report = gradleReports
		}
	}
}

func isMavenModule(r *detect.Repo, dir string) bool {
	return slices.ContainsFunc(detect.Upwards(dir)[1:], func(parent string) bool {
		pom, name := r.Text(path.Join(parent, "pom.xml")), detect.Relative(parent, dir)
		return slices.ContainsFunc([]string{name, name + "/", "./" + name, name + "/pom.xml"}, func(name string) bool {
			return strings.Contains(pom, ">"+name+"</module>")
		})
	})
}

func isGradleSubproject(r *detect.Repo, dir string) bool {
	if dir == "." || r.Nearest(path.Dir(dir), gradleSettings...) == "" && path.Base(dir) != "buildSrc" {
		return false
	}
	return r.First(dir, gradleSettings...) == "" || slices.Contains([]string{"buildSrc", "build-logic"}, path.Base(dir))
}

// launcher prefers the launcher that pins the project's version of its build tool.
func launcher(r *detect.Repo, dir, name, fallback string) string {
	file := r.First(dir, name)
	if file == "" {
		return fallback
	} else if info, err := os.Stat(filepath.Join(r.Root, file)); err == nil && info.Mode()&0o100 == 0 {
		return "sh " + name
	}
	return "./" + name
}
