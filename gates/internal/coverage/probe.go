// Package coverage reads which statements a run reached: from what flow's own scripts note, or from a tool's coverage file.
package coverage

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/flow/flow/gates/internal/facts"
)

// A Spot is the first statement that starts on a line.
type Spot struct {
	// Line and Column count from 1, and Column counts bytes.
	Line   int `json:"line"`
	Column int `json:"column"`
	// Lines are all that hold its own code, without the statements that are nested in it.
	Lines []int `json:"lines"`
}

// Spots are the statements in question, by the file's path from the root.
type Spots map[string][]Spot

// A Probe asks about statements of one ecosystem. Its scripts find it as request.json in Folder, and each process
// that is measured writes a file of its own in Folder/out, with one [Note] a line.
type Probe struct {
	// Root is the checkout's folder, with its links followed.
	Root   string `json:"root"`
	Folder string `json:"folder"`
	Files  Spots  `json:"files"`
}

// A Note is one thing that a measured process has seen.
type Note struct {
	// Open is true from when a process holds back what it has seen, and false once it has written all.
	Open *bool  `json:"open,omitempty"`
	File string `json:"file,omitempty"`
	// Built, if set, says whether File is a part of the build.
	Built *bool `json:"built,omitempty"`
	// Ran and Inert name spots by Line. For a file that is not in question, Ran has any line of each function that was entered.
	Ran   []int      `json:"ran,omitempty"`
	Inert []int      `json:"inert,omitempty"`
	Test  facts.Pick `json:"test,omitzero"`
	// Doubt says why statements of File, or with none of any file, may have run unseen.
	Doubt string `json:"doubt,omitempty"`
}

const requestFile = "request.json"

// Save makes the folder.
func (p Probe) Save() error {
	request, err := json.Marshal(p)
	if err = cmp.Or(err, os.MkdirAll(filepath.Join(p.Folder, "out"), 0o700)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(p.Folder, requestFile), request, 0o600)
}

// Load reads the probe that was saved in a folder.
func Load(folder string) (p Probe, err error) {
	request, err := os.ReadFile(filepath.Join(folder, requestFile))
	if err == nil {
		err = json.Unmarshal(request, &p)
	}
	return p, err
}

// Write is for a stand-in, which notes all that it has seen at once.
func (p Probe) Write(notes []Note) error {
	file, err := os.CreateTemp(filepath.Join(p.Folder, "out"), "")
	if err != nil {
		return err
	}
	for _, note := range notes {
		err = cmp.Or(err, json.NewEncoder(file).Encode(note))
	}
	return errors.Join(err, file.Close())
}

// Read gives nil if no process was measured.
func (p Probe) Read() (found facts.Coverage, visits []facts.Visit) {
	notes, measured := p.notes()
	if !measured {
		return nil, nil
	}
	ran, inert, doubts := map[string][]int{}, map[string][]int{}, map[string]string{}
	built := map[string]bool{}
	for _, note := range notes {
		if note.Built != nil {
			built[note.File] = built[note.File] || *note.Built
		}
		if len(note.Ran) > 0 {
			visits = append(visits, facts.Visit{Test: note.Test, File: note.File, Lines: note.Ran})
		}
		if _, asked := p.Files[note.File]; asked {
			ran[note.File], inert[note.File] = append(ran[note.File], note.Ran...), append(inert[note.File], note.Inert...)
		}
		doubts[note.File] = cmp.Or(doubts[note.File], note.Doubt)
	}
	found = facts.Coverage{}
	for file, spots := range p.Files {
		slices.Sort(ran[file])
		seen := facts.FileCoverage{Doubt: cmp.Or(doubts[file], doubts[""])}
		if is, said := built[file]; said && !is {
			seen = facts.FileCoverage{Doubt: "the gate does not build it", IsFinal: true}
		}
		for _, spot := range spots {
			if _, did := slices.BinarySearch(ran[file], spot.Line); did {
				seen.Ran = append(seen.Ran, spot.Line)
			} else if slices.Contains(inert[file], spot.Line) {
				seen.Inert = append(seen.Inert, spot.Line)
			} else if seen.Doubt == "" {
				seen.Unrun = append(seen.Unrun, spot.Line)
			}
		}
		found[file] = seen
	}
	return found, visits
}

func (p Probe) notes() (notes []Note, measured bool) {
	const cutShort = "a process ended before it had said what it ran"
	entries, _ := os.ReadDir(filepath.Join(p.Folder, "out"))
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(p.Folder, "out", entry.Name()))
		open := false
		for line := range bytes.Lines(content) {
			var note Note
			if err = cmp.Or(err, json.Unmarshal(line, &note)); note.Open != nil {
				open = *note.Open
			}
			notes = append(notes, note)
		}
		if open || err != nil {
			notes = append(notes, Note{Doubt: cutShort})
		}
	}
	return notes, len(entries) > 0
}
