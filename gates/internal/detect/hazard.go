package detect

import (
	"path"
	"slices"

	"github.com/flow/flow/internal/shell"
)

// Why a command cannot be a gate.
const (
	Rewrites    = "rewrites files"
	Installs    = "installs or downloads software"
	ReachesOut  = "acts outside the repository"
	writesFiles = "writes files that git does not ignore"
)

func (r *Repo) hazardOf(c shell.Command) string {
	switch {
	case c.Does.Any(shell.Trivial):
		return ""
	case c.Does.Any(shell.Watches):
		return "keeps running"
	case c.Does.Any(shell.Installs):
		return Installs
	case c.Does.Any(shell.ReachesOut):
		return ReachesOut
	case c.Does.Any(shell.Rewrites):
		return Rewrites
	case c.Is("rm rimraf del-cli"):
		// Removing what the tree does not hold changes nothing.
		return r.Writes(c, slices.DeleteFunc(c.Operands(""), func(name string) bool {
			return !r.Has(path.Join(c.Dir, name)) && len(r.Under(path.Join(c.Dir, name))) == 0
		})...)
	case c.Is("touch tee mv"):
		return r.Writes(c, c.Operands("")...)
	case c.Is("cp") && len(c.Words) > 2:
		return r.Writes(c, c.Words[len(c.Words)-1])
	}
	why := ""
	for _, e := range r.Ecosystems {
		if e.Hazard != nil && why == "" {
			why = e.Hazard(r, c)
		}
	}
	return why
}

// Writes is the hazard of a command that writes to these paths, as it spells them: "" unless one is sure to change the tree.
func (r *Repo) Writes(c shell.Command, targets ...string) string {
	for _, target := range targets {
		if target != "" && shell.IsLiteral(target) && !path.IsAbs(target) && !r.Ignored(path.Join(c.Dir, target)) {
			return writesFiles
		}
	}
	return ""
}
