package report

import (
	"bufio"
	"crypto/sha256"
	_ "embed" // for the page's parts
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/flow/flow/internal/exam"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/proof"
)

var (
	//go:embed page.html
	pageTemplates string
	//go:embed page.css
	styles string
	//go:embed page.js
	script string
)

// A frame is what every page has.
type frame struct {
	Title string
	// Token is set on a page that is served. Stream is where it hears of changes that follow the event Seq.
	Token, Stream string
	Seq           int64
}

// Policy lets the page use its own style and script and nothing else, whatever text it holds.
func (f frame) Policy() string {
	hash := func(text string) string {
		// A browser hashes the text after it has made the line ends alike.
		sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	policy := fmt.Sprintf("default-src 'none'; base-uri 'none'; form-action 'none'; img-src data:; style-src %s; script-src %s", hash(styles), hash(script))
	if f.Token != "" {
		policy += "; connect-src 'self'"
	}
	return policy
}

const textLimit = 64 << 10

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"styles":    func() template.CSS { return template.CSS(styles) },
		"script":    func() template.JS { return template.JS(script) },
		"text":      func(text string) string { return visible(plain.Ends(strings.TrimRight(text, "\r\n"), textLimit)) },
		"words":     func(state string) string { return visible(strings.ReplaceAll(state, "_", " ")) },
		"fault":     proof.Fault,
		"examCost":  exam.Cost,
		"examAbout": exam.About,
		"tone":      tone,
		"count":     plain.Count,
		"list":      plain.List,
		"duration":  plain.Duration,
		"ms":        func(ms int64) string { return plain.Duration(time.Duration(ms) * time.Millisecond) },
		"bytes":     func(n int64) string { return humanize.Bytes(uint64(n)) },
		"number":    func(n int) string { return humanize.Comma(int64(n)) },
	}).Parse(pageTemplates))
})

// tone sorts verdicts, outcomes and statuses by colour. Whatever is unknown is not shown as good.
func tone(state string) string {
	switch state {
	case "verified", "passed", "supported", "met", "exit 0", ran, proof.Caught:
		return "good"
	case "rejected", "failed", "contradicted", "unmet", "error", "denied":
		return "bad"
	case "", "running", "finished", "resumed", "not_run", proof.Measured, proof.Stopped, proof.NoAnswer, proof.NotMeasured, proof.RedBefore, "dropped":
		return "calm"
	}
	if strings.HasPrefix(state, "exit ") {
		return "bad"
	}
	return "doubt"
}

func render[Page any](out io.Writer, name string, page Page) error {
	buffered := bufio.NewWriterSize(out, 64<<10)
	if err := templates().ExecuteTemplate(buffered, name, page); err != nil {
		return err
	}
	return buffered.Flush()
}
