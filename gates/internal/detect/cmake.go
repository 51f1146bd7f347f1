package detect

import (
	"path"
	"slices"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
)

var (
	cmakeProject = lazy.Regexp(`(?im)^\s*project\s*\(`)
	cmakeTesting = lazy.Regexp(`(?i)enable_testing|include\s*\(\s*CTest|add_test|_discover_tests`)
)

func (d *detector) cmake(dir string) {
	manifest := d.first(dir, "CMakeLists.txt")
	if manifest == "" || dir != "." && (d.nearest(path.Dir(dir), "CMakeLists.txt") != "" || !cmakeProject().MatchString(d.text(manifest))) || d.runsTool(dir, "ctest") {
		return
	}
	// The folder is flow's own, so that the settings of a person's build are left alone.
	folder, prepare := "build/flow", ""
	if !d.ignored(path.Join(dir, folder)) {
		folder = ".flow-build"
		prepare = "mkdir -p .flow-build && echo '*' > .flow-build/.gitignore && "
	}
	build := prepare + "cmake -S . -B " + folder + " && cmake --build " + folder
	d.add(candidate{Gate: config.Gate{Kind: config.KindBuild, Dir: dir, Run: build, Source: manifest}, label: "cmake"})
	lists := d.owned(dir, "go.mod", func(file string) bool { return path.Base(file) == "CMakeLists.txt" })
	hasTests := cmakeTesting().MatchString(d.text(manifest)) || slices.ContainsFunc(lists[:min(len(lists), 50)], func(file string) bool { return cmakeTesting().MatchString(d.text(file)) })
	// ctest does not rebuild, and the build gate's pass may have been reused.
	test := build + " && ctest --test-dir " + folder + " --output-on-failure --no-tests=error --output-junit junit.xml"
	d.add(candidate{Gate: config.Gate{Kind: config.KindTest, Dir: dir, Run: test, Source: manifest, Report: folder + "/junit.xml"}, label: "ctest", empty: !hasTests})
}
