package setup

import (
	"bytes"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/work"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/lazy"
)

// words are what a gate's command, its recipes and its scripts name. They come in many languages, so they are split and not
// parsed: a word too many costs a look at a file.
type words struct {
	root string
	env  map[string]string
	// names are all the identifiers, and segments all the parts of paths.
	names, segments map[string]bool
	// read are the words that do not follow a >, and written those that do.
	read, written map[string]bool
	// paths may be outside the root, and programs on the PATH.
	paths, programs []string
	// around are the paths that are reached by going up from the tree.
	around []string
	// hash covers the text.
	hash string
}

const (
	largestScript = 256 << 10
	mostPrograms  = 200
)

var isShell = lazy.Regexp(`^#!.*\b(?:ba|z|da)?sh\b`)

func newWords(root string, env map[string]string) *words {
	return &words{root: root, env: env, names: map[string]bool{}, segments: map[string]bool{},
		read: map[string]bool{}, written: map[string]bool{}}
}

func wordsOf(root string, gate config.Gate, scripts work.Scripts) *words {
	w, dir := newWords(root, gate.Env), filepath.Join(root, gate.Dir)
	values := slices.Sorted(maps.Values(gate.Env))
	w.addText(strings.Join(append(values, gate.Dir, gate.Run, scripts.Bodies), "\n"), true, dir)
	for _, file := range scripts.Programs {
		text := readStart(filepath.Join(root, file))
		commands := path.Ext(file) == ".sh" || path.Ext(file) == "" || isShell().MatchString(text)
		w.addText(text, commands, dir, filepath.Join(root, path.Dir(file)))
	}
	// The recipes come with their variables expanded. A whole makefile also has paths that only other targets use.
	for _, file := range scripts.Files {
		text := readStart(filepath.Join(root, file))
		w.addNames(text)
		for line := range strings.Lines(text) {
			if strings.HasPrefix(strings.TrimLeft(line, "-s"), "include ") {
				w.addText(line, false, dir)
			}
		}
	}
	return w
}

// filesNamedBy lists the files that a program names, if it is a script.
func filesNamedBy(program string) []string {
	program, _ = filepath.EvalSymlinks(program)
	text := readStart(program)
	if !strings.HasPrefix(text, "#!") {
		return nil
	}
	w := newWords(filepath.Dir(program), nil)
	w.addText(text[2:], isShell().MatchString(text))
	return slices.DeleteFunc(append(w.paths, w.around...), func(path string) bool { return isFolder(path) || isDevice(path) || !exists(path) })
}

// readStart gives nothing of a compiled program.
func readStart(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	opened, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer opened.Close()
	start, _ := io.ReadAll(io.LimitReader(opened, 512))
	if bytes.IndexByte(start, 0) >= 0 {
		return ""
	}
	rest, _ := io.ReadAll(io.LimitReader(opened, largestScript))
	return string(start) + string(rest)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (w *words) addNames(text string) {
	w.hash = hash(w.hash, text)
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		w.names[name] = true
	}
}

func endsWord(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("`;&|()<=:,[]", r) }

// addText takes the words of commands, or else of a program in another language. Its relative paths may start from any of dirs.
func (w *words) addText(text string, commands bool, dirs ...string) {
	w.addNames(text)
	plainer := strings.NewReplacer(">", " > ", `"`, "", "'", "", ":-", " ")
	for line := range strings.Lines(plainer.Replace(text)) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		previous := ""
		for word := range strings.FieldsFuncSeq(line, endsWord) {
			if commands && previous == ">" {
				w.written[path.Clean(word)] = true
			} else if !w.read[path.Clean(word)] {
				w.addWord(word, commands, dirs)
			}
			previous = word
		}
	}
}

func (w *words) addWord(word string, commands bool, dirs []string) {
	w.read[path.Clean(word)] = true
	for segment := range strings.SplitSeq(word, "/") {
		w.segments[segment] = true
	}
	if commands && len(w.programs) < mostPrograms && unicode.IsLetter(rune(word[0])) && !strings.ContainsAny(word, "/$") {
		w.programs = append(w.programs, word)
	}
	if !commands {
		// As in os.environ["CONFIG"] and process.env.CONFIG.
		if value := w.value(word[strings.LastIndexByte(word, '.')+1:]); filepath.IsAbs(value) {
			word = value
		}
	}
	if strings.HasPrefix(word, "~/") {
		word = "$HOME" + word[1:]
	} else if strings.HasPrefix(word, "-") && len(word) > 2 {
		word = word[2:] // as in -I../include
	}
	for _, named := range filepath.SplitList(os.Expand(word, w.value)) {
		if at := strings.IndexAny(named, "*?{"); at >= 0 {
			named = path.Dir(named[:at])
		}
		w.addPath(named, commands, dirs)
	}
}

// value leaves out the variables that say where the gate is, or that are counted otherwise.
func (w *words) value(name string) string {
	if replaced.Has(name) {
		return ""
	} else if value, own := w.env[name]; own {
		return os.ExpandEnv(value)
	}
	return os.Getenv(name)
}

func (w *words) addPath(named string, commands bool, dirs []string) {
	// Outside commands, a string such as "/media" is more likely a route than a folder.
	if filepath.IsAbs(named) && (commands || !isFolder(named)) {
		w.paths = append(w.paths, filepath.Clean(named))
	}
	if at := strings.Index(named, "../"); at >= 0 {
		up := path.Clean(named[at:])
		staysInside := slices.ContainsFunc(dirs, func(dir string) bool { return within(w.root, filepath.Join(dir, up)) && exists(dir, up) })
		// The script may be in any folder of the tree by then, so each step up may be the first to leave it.
		for ; !staysInside && strings.HasPrefix(up, "../"); up = up[len("../"):] {
			w.around = append(w.around, filepath.Join(w.root, up))
		}
	}
}

func (w *words) has(name string) bool { return w.names[name] || w.segments[name] }

// mention reports whether the gate names a cache, as in target/debug/app, or the tool that keeps it, as tox keeps .tox.
func (w *words) mention(cache string) bool {
	name := path.Base(cache)
	runsBuilt := name[0] != '.' && name[0] != '_' && slices.ContainsFunc(all.Footprint().NeedsBuild.List(), w.has)
	return runsBuilt || w.segments[name] || w.segments[strings.TrimPrefix(name, ".")]
}

// onlyWrite reports whether the gate sends output to a file of the work tree, and names it for nothing else.
func (w *words) onlyWrite(file string) bool {
	names := func(set map[string]bool) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(set)), func(word string) bool { return path.Base(word) == path.Base(file) })
	}
	return names(w.written) && !names(w.read)
}
