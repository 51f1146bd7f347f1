package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/testkit"
	"github.com/flow/flow/roles/model/modeltest"
)

var (
	manualBlock = regexp.MustCompile("(?ms)^```(\\w+)\n(.*?)^```")
	// These need a vendor, a server or an earlier run's files. Their own areas' scripts run them; here they are only parsed.
	needsMore = regexp.MustCompile(`\bgo (run|test)|^export |llama-server|createdb|openssl|--agent|--replay|signer\.pub|ollama:|flow (resume|ask|exam|explore|contract|state) |--bundle`)
)

func TestTheManualsExamplesWork(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			var script string
			for _, block := range manualBlock.FindAllStringSubmatch(readFile(t, page), -1) {
				language, text := block[1], block[2]
				switch language {
				case "yaml":
					// Other YAML, such as a contract or a workflow, fails at its very first key.
					_, err := config.Parse(config.FileName, []byte(text))
					if fault, ok := errors.AsType[*config.Error](err); ok && fault.Line > 2 {
						t.Errorf("%v in:\n%s", err, text)
					}
					continue
				case "console":
					text = strings.Join(regexp.MustCompile(`(?m)^\$ .*$`).FindAllString(text, -1), "\n")
					text = strings.ReplaceAll(text, "$ ", "")
				case "sh":
					if !needsMore.MatchString(text) {
						script += text
					}
				default:
					continue
				}
				for _, args := range flowCalls(t, text) {
					expectUsable(t, args)
				}
			}
			if script != "" {
				runExamples(t, script)
			}
		})
	}
}

// runExamples runs a page's commands in a repository that has been verified once. Any verdict will do, and no error.
func runExamples(t *testing.T, script string) {
	repo := testkit.NewRepo(t, testkit.Files{"flow.yml": "gates: [{run: 'true'}]\n", "task.md": "Look around.\n", "message.md": "I looked.\n"})
	repo.Sh("git update-ref refs/remotes/origin/main HEAD")
	server := modeltest.New(t, func(modeltest.Request) modeltest.Reply { return modeltest.Say("Done.") })
	script = `flow() { command flow "$@" || test $? -lt 3; }; flow verify` + "\n" + strings.ReplaceAll(script, "/tmp/", t.TempDir()+"/")
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = repo.Dir, append(flowIn(t, repo).Env,
		"PATH="+filepath.Dir(testkit.Flow(t))+":"+os.Getenv("PATH"), "OPENAI_API_KEY=dummy", "OPENAI_BASE_URL="+server.URL, "OLLAMA_HOST=none://")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s\n%s", err, script, out)
	}
}
