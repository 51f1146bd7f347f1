package node

import (
	"cmp"
	"path"
	"strings"

	"github.com/flow/flow/gates/internal/detect"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/shell"
)

func hazard(r *detect.Repo, c shell.Command) string {
	operands := c.Operands("-p --package")
	if c.Calls("npm bun", "exec x") && len(operands) > 0 {
		operands = operands[1:]
	} else if !c.Is("npx pnpx bunx") {
		operands = nil
	}
	switch {
	case len(operands) > 0 && !isLocal(r, c.Dir, operands[0]) && !c.Has("--no-install --no --offline"), c.Is("yarn") && c.Verb() == "":
		return detect.Installs
	case c.Is("tsc vue-tsc tsgo"):
		return r.Writes(c, typeScriptOutputs(r, c)...)
	}
	return r.Writes(c, bundlerOutput(c))
}

// bundlerOutput is the folder that a known bundler writes by default or by its flags, or "".
func bundlerOutput(s shell.Command) string {
	given := s.Value("--outDir --out-dir --outdir --outfile -d")
	switch {
	case s.Calls("next", "build"):
		return ".next"
	case s.Calls("react-scripts", "build"):
		return "build"
	case s.Is("tsup tsdown unbuild obuild rollup webpack esbuild babel"), s.Verb() == "build" && s.Is("vite astro ng parcel bun"):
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

func typeScriptOutputs(r *detect.Repo, s shell.Command) []string {
	if s.Has("--noEmit") {
		return nil
	} else if out := s.Values("--outDir"); out != nil {
		return out
	}
	project := cmp.Or(s.Value("-p --project -b --build"), ".")
	file := cmp.Or(r.First(s.Dir, project, path.Join(project, "tsconfig.json")), r.First(s.Dir, "tsconfig.json"))
	if file == "" || noFilesSetting().MatchString(r.Text(file)) {
		return nil
	}
	var out []string
	for range 8 {
		text := r.Text(file)
		if match := noEmitSetting().FindStringSubmatch(text); match != nil && match[1] == "true" {
			return nil
		} else if match != nil && out != nil {
			break
		}
		if match := outDirSetting().FindStringSubmatch(text); match != nil && out == nil {
			up := strings.Repeat("../", len(detect.Upwards(s.Dir))-1)
			out = []string{path.Join(up, path.Dir(file), strings.TrimPrefix(match[1], "${configDir}/"))}
		}
		parent := extendsSetting().FindStringSubmatch(text)
		if parent == nil {
			break
		}
		file = r.First(path.Dir(file), parent[1], parent[1]+".json")
	}
	if out == nil {
		return []string{"src/emitted.js"} // beside each source file
	}
	return out
}
