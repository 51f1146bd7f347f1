package eco

import (
	"github.com/flow/flow/internal/memo"
	"github.com/flow/flow/internal/shell"
)

// A Footprint is what an ecosystem's tools read and leave outside the tree.
type Footprint struct {
	// HomeSettings are globs in the home folder, and Inherited the files and folders that tools look for above a project.
	// SearchPaths are the variables that list where code is loaded from.
	HomeSettings, Inherited, SearchPaths shell.Words
	// Installed lists the folders of packages that a project uses and does not hold.
	Installed func(p Project, ask Ask) []string
	// Outputs are globs of the names that builds and tests usually write to.
	Outputs shell.Words

	// Byproducts are globs of the files that tools leave behind, and that no check reads as source. A tool may create
	// one of the Locks, but not rewrite it. PickedUp are globs of the files that a tool loads unasked, ignored or not.
	Byproducts, Locks, PickedUp shell.Words
	// Dependencies are the folders of packages that a scratch copy shares with the work tree. It links each package of
	// Modules apart, since some lead back to the repository. It leaves out Caches, and keeps its own WarmCaches.
	Dependencies, Modules, Caches, WarmCaches shell.Words
	// A marker is a file that shows what its folder is, whatever the folder's name.
	DependencyMarkers, CacheMarkers shell.Words
	// PathManifests may name a dependency beside the repository, as in `replace x => ../x`. A name may have one star.
	PathManifests shell.Words
	// PathsIn reads one of them, if [PathsInSettings] cannot.
	PathsIn func(name string, content []byte) []string
	// SelfBuilding programs build what they test. A gate that mentions one of NeedsBuild runs after the build gates.
	SelfBuilding, NeedsBuild shell.Words
	// IsolatesFiles are the runners, as reports name them, that give each test file a process or a context of its own.
	IsolatesFiles shell.Words
	// HoldPaths are globs of the files among installed packages in which installers write down absolute paths.
	// Compiled are the folders beside a source file that hold its compiled form.
	HoldPaths, Compiled shell.Words
	// Downloads are the caches of fetched packages, which only gain entries. Each may have alternatives, written "a|b".
	Downloads shell.Words
	// CopyEnv gives the variables for commands that run in a copy.
	CopyEnv func(c Copy) ([]string, error)
	// CacheEnv gives the variables that keep a cache from bringing another tree's results to a place.
	CacheEnv func(p *Place) ([]string, error)
}

// A Project is where a gate runs: in Dir, below the work tree in Root. Names reports whether its commands have a word.
type Project struct {
	Root, Dir string
	Names     func(word string) bool
}

// An Ask has the lab run a program in a folder, and gives the lines that it prints. It runs once for each key.
type Ask func(answers memo.Table[[]string], key, dir, program string, args ...string) []string

// A Copy is a scratch copy in Dir of the work tree in Root. Paths are the files that it holds.
type Copy struct {
	Root, Dir string
	Paths     []string
	// Temp, if set, is the only temporary folder that its commands should write to.
	Temp string
	// Unconfined means that nothing stops its Commands from writing elsewhere. It has its own of the Cloned folders.
	Unconfined bool
	Commands   string
	Cloned     []string
}

// common is the footprint of the tools that belong to no supported ecosystem.
var common = Footprint{
	HomeSettings: ".tool-versions .config/mise/config.toml", Inherited: ".tool-versions mise.toml .mise.toml .editorconfig .env",
	SearchPaths: "BASH_ENV MAKEFILES PERL5LIB RUBYLIB", Outputs: "*.log *.o log logs tmp dist build out obj",
	Byproducts:   "coverage.xml **/coverage/lcov-report **/coverage/*.{json,info,xml}",
	Dependencies: "vendor Pods .bundle", Caches: ".git .idea .vscode .claude .DS_Store .cache coverage", CacheMarkers: "CACHEDIR.TAG",
}

// Footprint joins the lists of all the footprints. Its functions are nil: call those of each ecosystem.
func (set Set) Footprint() Footprint {
	joined := common
	for _, e := range set {
		for i, list := range e.Footprint.lists() {
			*joined.lists()[i] += " " + *list
		}
	}
	return joined
}

func (f *Footprint) lists() []*shell.Words {
	return []*shell.Words{
		&f.HomeSettings, &f.Inherited, &f.SearchPaths, &f.Outputs, &f.Byproducts, &f.Locks, &f.PickedUp, &f.Dependencies, &f.Modules,
		&f.Caches, &f.WarmCaches, &f.DependencyMarkers, &f.CacheMarkers, &f.PathManifests, &f.SelfBuilding, &f.NeedsBuild,
		&f.HoldPaths, &f.Compiled, &f.Downloads, &f.IsolatesFiles,
	}
}
