package results

import (
	"strings"
)

// A stream hands each line of one process's output to the format that it belongs to.
type stream struct {
	formats  []Format
	owner    Format
	findings *Findings
}

func (s Scope) newStream() *stream {
	var formats []Format
	for _, e := range s.Hints.ecosystems {
		if e.Formats != nil {
			formats = append(formats, e.Formats(s)...)
		}
	}
	return &stream{formats: formats, findings: s.NewFindings()}
}

func (s *stream) read(line string) {
	if owner := s.owner; owner != nil {
		claimed := owner.Read(line)
		if !owner.Active() {
			s.owner = nil
		}
		if claimed || s.owner != nil {
			return
		}
	}
	for _, f := range s.formats {
		if f.Read(line) {
			if f.Active() {
				s.owner = f
			}
			return
		}
	}
	s.findings.Read(line)
}

func (s *stream) end() {
	for _, f := range s.formats {
		f.End()
	}
}

const maxStreams = 500

// streams separates the packages that a workspace runs side by side, each under its own label.
type streams struct {
	Scope
	main     *stream
	labelled map[string]*stream
	order    []*stream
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
		} else if at := s.Scope; s.labelled[label] == nil && len(s.order) < maxStreams {
			at.Dir = dir
			s.labelled[label] = at.newStream()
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
