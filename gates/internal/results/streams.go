package results

import (
	"strings"
)

const maxStreams = 500

// streams separates the packages that a workspace runs side by side, each under its own label.
type streams struct {
	Scope
	main     *stream
	labelled map[string]*stream
	order    []*stream
}

func newStreams(c *Collector, at Place) *streams {
	return &streams{Scope: Scope{c, at}, main: newStream(c, at), labelled: map[string]*stream{}}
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
	for _, e := range s.Hints.ecosystems {
		if e.Label == nil || s.main.owner != nil {
			continue
		}
		label, dir := e.Label(s.Scope, line)
		if label == "" {
			continue
		} else if at := s.Place; s.labelled[label] == nil && len(s.order) < maxStreams {
			at.Dir = dir
			s.labelled[label] = newStream(s.Collector, at)
			s.order = append(s.order, s.labelled[label])
		}
		return true
	}
	return false
}

func (s *streams) end() {
	s.main.end()
	for _, stream := range s.order {
		stream.end()
	}
}
