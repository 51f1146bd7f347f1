package coverage

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math"
	"path"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/textfile"
)

// A Report is a coverage file, by the names that it gives the sources.
type Report map[string][]Block

// A Block is a stretch of source that ran or did not. It ends before EndColumn.
type Block struct {
	Line, Column, EndLine, EndColumn int
	Ran                              bool
}

func wholeLine(line int, ran bool) Block { return Block{line, 0, line, math.MaxInt, ran} }

// MaxSize is the limit for a coverage file.
const MaxSize = 256 << 20

// ReadReport reads LCOV, Cobertura, JaCoCo XML or a Go profile. A file that ends too soon is an error.
func ReadReport(file string) (Report, error) {
	text, err := textfile.Read(file, MaxSize)
	switch text = strings.TrimSpace(text); {
	case err != nil:
		return nil, err
	case strings.HasPrefix(text, "mode:"):
		return readProfile(text)
	case strings.HasPrefix(text, "<"):
		return readXML(text)
	case strings.Contains(text, "SF:"):
		return readLCOV(text)
	}
	return nil, errors.New("it is not LCOV, Cobertura, JaCoCo XML or a Go profile")
}

func readProfile(text string) (Report, error) {
	report := Report{}
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "mode:") {
			continue
		}
		var b Block
		var statements, count uint64
		colon := strings.LastIndexByte(line, ':')
		if _, err := fmt.Sscanf(line[colon+1:], "%d.%d,%d.%d %d %d", &b.Line, &b.Column, &b.EndLine, &b.EndColumn, &statements, &count); err != nil || colon < 0 {
			return nil, fmt.Errorf("line %d is no line of a Go profile", i+1)
		}
		b.Ran = count > 0
		report[line[:colon]] = append(report[line[:colon]], b)
	}
	return report, nil
}

func readLCOV(text string) (Report, error) {
	report, file := Report{}, ""
	for i, line := range strings.Split(text, "\n") {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ":"); key {
		case "SF":
			file = value
			report[file] = append([]Block{}, report[file]...)
		case "end_of_record":
			file = ""
		case "DA":
			number, rest, _ := strings.Cut(value, ",")
			count, _, _ := strings.Cut(rest, ",")
			at, err := strconv.Atoi(number)
			hits, countErr := strconv.ParseFloat(count, 64)
			if err != nil || countErr != nil || file == "" {
				return nil, fmt.Errorf("line %d is no line of LCOV", i+1)
			}
			report[file] = append(report[file], wholeLine(at, hits != 0))
		}
	}
	if file != "" {
		return nil, errors.New("it ends within the record of " + file)
	}
	return report, nil
}

type xmlLine struct {
	Number int     `xml:"number,attr"`
	Hits   float64 `xml:"hits,attr"`
	// Nr and Covered are JaCoCo's.
	Nr      int `xml:"nr,attr"`
	Covered int `xml:"ci,attr"`
}

type xmlPackage struct {
	Name    string `xml:"name,attr"`
	Classes []struct {
		File  string    `xml:"filename,attr"`
		Lines []xmlLine `xml:"lines>line"`
	} `xml:"classes>class"`
	Files []struct {
		Name  string    `xml:"name,attr"`
		Lines []xmlLine `xml:"line"`
	} `xml:"sourcefile"`
}

func readXML(text string) (Report, error) {
	report, decoder := Report{}, xml.NewDecoder(bytes.NewBufferString(text))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // It is decoded already.
	var sources []string
	for {
		token, err := decoder.Token()
		element, _ := token.(xml.StartElement)
		var p xmlPackage
		switch {
		case errors.Is(err, io.EOF) && len(report) == 0:
			return nil, errors.New("it is XML, but has no lines as Cobertura or JaCoCo writes them")
		case errors.Is(err, io.EOF):
			return report, nil
		case element.Name.Local == "source":
			sources = append(sources, "")
			err = decoder.DecodeElement(&sources[len(sources)-1], &element)
		case element.Name.Local == "package":
			err = decoder.DecodeElement(&p, &element)
		}
		if err != nil {
			return nil, err
		}
		for _, class := range p.Classes {
			if len(sources) == 1 && !path.IsAbs(class.File) {
				class.File = path.Join(strings.TrimSpace(sources[0]), class.File)
			}
			for _, line := range class.Lines {
				report[class.File] = append(report[class.File], wholeLine(line.Number, line.Hits > 0))
			}
		}
		for _, file := range p.Files {
			for _, line := range file.Lines {
				name := path.Join(p.Name, file.Name)
				report[name] = append(report[name], wholeLine(line.Nr, line.Covered > 0))
			}
		}
	}
}
