package cmake

import (
	"path"
	"slices"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/shell"
)

var (
	cmakeProject = lazy.Regexp(`(?im)^\s*project\s*\(`)
	cmakeTesting = lazy.Regexp(`(?i)enable_testing|include\s*\(\s*CTest|add_test|_discover_tests`)
)

// The build folders of detected gates.
const ownFolder, hiddenFolder = "build/flow", ".flow-build"

func addGates(d *detect.Detector, dir string) {
	manifest := d.First(dir, "CMakeLists.txt")
	if manifest == "" || d.RunsTool(dir, "ctest") {
		return
	} else if dir != "." && (d.Nearest(path.Dir(dir), "CMakeLists.txt") != "" || !cmakeProject().MatchString(d.Text(manifest))) {
		return
	}
	// The folder is flow's own, so that the settings of a person's build are left alone.
	folder, prepare := ownFolder, ""
	if !d.Ignored(path.Join(dir, folder)) {
		folder = hiddenFolder
		prepare = "mkdir -p .flow-build && echo '*' > .flow-build/.gitignore && "
	}
	build := prepare + "cmake -S . -B " + folder + " && cmake --build " + folder
	d.Add(detect.Candidate{Gate: config.Gate{Kind: config.KindBuild, Dir: dir, Run: build, Source: manifest}, Label: "cmake"})
	lists := d.Owned(dir, "", func(file string) bool { return path.Base(file) == "CMakeLists.txt" })
	hasTests := slices.ContainsFunc(append(lists[:min(len(lists), 50)], manifest), func(file string) bool {
		return cmakeTesting().MatchString(d.Text(file))
	})
	// ctest does not rebuild, and the build gate's pass may have been reused.
	test := build + " && ctest --test-dir " + folder + " --output-on-failure --no-tests=error --output-junit junit.xml"
	gate := config.Gate{Kind: config.KindTest, Dir: dir, Run: test, Source: manifest, Report: folder + "/junit.xml"}
	d.Add(detect.Candidate{Gate: gate, Label: "ctest", Empty: !hasTests})
}

func hazard(r *detect.Repo, c shell.Command) string {
	if !c.Is(compilers) {
		return ""
	}
	return r.Writes(c, c.Values("-o")...)
}
