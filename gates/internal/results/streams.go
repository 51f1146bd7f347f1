package results

import (
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/flow/flow/internal/lazy"
)

const maxStreams = 500

var (
	pnpmLabel  = lazy.Regexp(`^([\w@./-]+) [\w:.-]+\$ `)
	turboLabel = lazy.Regexp(`^([\w@./-]+:[\w:.-]+): cache (?:miss|hit|bypass)`)
)

// streams separates the packages that pnpm and turbo run side by side, each under its own label.
type streams struct {
	scope
	main     *stream
	labelled map[string]*stream
	order    []*stream
}

func newStreams(c *collector, at place) *streams {
	return &streams{scope: scope{c, at}, main: newStream(c, at), labelled: map[string]*stream{}}
}

func (s *streams) read(line string) {
	if !s.opens(line) && len(s.labelled) > 0 {
		label, rest, found := strings.Cut(line, ": ")
		if !found {
			label = strings.TrimSuffix(line, ":")
		}
		if stream := s.labelled[label]; stream != nil {
			stream.read(rest)
			return
		}
	}
	s.main.read(line)
}

func (s *streams) opens(line string) bool {
	if s.main.owner != nil {
		return false
	}
	label, at := "", s.place
	if i := strings.Index(line, "$ "); i > 0 {
		if m := pnpmLabel().FindStringSubmatch(line); m != nil {
			label = line[:i]
			if _, err := os.Stat(filepath.Join(at.root, at.dir, m[1])); err == nil {
				at.dir = path.Join(at.dir, m[1])
			}
		}
	} else if strings.Contains(line, ": cache ") {
		if m := turboLabel().FindStringSubmatch(line); m != nil {
			label = m[1]
			s.report.Replayed = s.report.Replayed || strings.Contains(line, ": cache hit")
		}
	}
	if label != "" && s.labelled[label] == nil && len(s.order) < maxStreams {
		s.labelled[label] = newStream(s.collector, at)
		s.order = append(s.order, s.labelled[label])
	}
	return label != ""
}

func (s *streams) end() {
	s.main.end()
	for _, stream := range s.order {
		stream.end()
	}
}
