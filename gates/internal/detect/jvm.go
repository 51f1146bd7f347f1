package detect

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flow/flow/internal/config"
)

const (
	mavenReports  = "**/target/surefire-reports/TEST-*.xml"
	gradleReports = "**/build/test-results/**/TEST-*.xml"
)

var gradleSettings = []string{"settings.gradle", "settings.gradle.kts"}

func (d *detector) jvm(dir string) {
	gate := config.Gate{Kind: config.KindTest, Dir: dir}
	pom, gradle := d.first(dir, "pom.xml"), d.first(dir, "build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
	switch {
	case pom == "" && gradle == "" || d.runs(func(s step) bool {
		return s.dir == dir && s.kind() == config.KindTest && reportOf(dir, []step{s}) != ""
	}):
	case pom != "" && (gradle == "" || d.first(dir, "gradlew") == "" || d.first(dir, "mvnw") != ""):
		if !d.isMavenModule(dir) {
			gate.Run, gate.Source, gate.Report = d.wrapper(dir, "mvnw", "mvn")+" -B --fail-at-end test", pom, mavenReports
			d.add(candidate{Gate: gate, label: "maven"})
		}
	case !d.isGradleSubproject(dir):
		// An up-to-date or cached test task runs no tests.
		tasks := " cleanTest test"
		if d.sampleHas([]string{gradle, path.Join(dir, "app/build.gradle"), path.Join(dir, "app/build.gradle.kts")}, "com.android", "plugins.android") {
			tasks = " cleanTestDebugUnitTest testDebugUnitTest"
		}
		gate.Run, gate.Source, gate.Report = d.wrapper(dir, "gradlew", "gradle")+tasks+" --continue --no-build-cache --console=plain", gradle, gradleReports
		d.add(candidate{Gate: gate, label: "gradle"})
	}
}

func (r *repo) isMavenModule(dir string) bool {
	return slices.ContainsFunc(upwards(dir)[1:], func(parent string) bool {
		pom, name := r.text(path.Join(parent, "pom.xml")), relative(parent, dir)
		return slices.ContainsFunc([]string{name, name + "/", "./" + name, name + "/pom.xml"}, func(name string) bool { return strings.Contains(pom, ">"+name+"</module>") })
	})
}

func (r *repo) isGradleSubproject(dir string) bool {
	if dir == "." || r.nearest(path.Dir(dir), gradleSettings...) == "" && path.Base(dir) != "buildSrc" {
		return false
	}
	return r.first(dir, gradleSettings...) == "" || slices.Contains([]string{"buildSrc", "build-logic"}, path.Base(dir))
}

// wrapper prefers the launcher that pins the project's version of its build tool.
func (r *repo) wrapper(dir, name, fallback string) string {
	file := r.first(dir, name)
	if file == "" {
		return fallback
	} else if info, err := os.Stat(filepath.Join(r.root, file)); err == nil && info.Mode()&0o100 == 0 {
		return "sh " + name
	}
	return "./" + name
}
