package story

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/internal/testkit"
)

func TestMayShowOnlyWhenAskedAndFinished(t *testing.T) {
	for status, whenAsked := range map[evidence.RunStatus]bool{
		evidence.Finished: true, evidence.Running: false, evidence.Paused: false, evidence.Interrupted: false, "": false,
	} {
		run := evidence.Run{Status: status}
		if MayShow(run, false) {
			t.Errorf("%q: shown unasked", status)
		}
		if got := MayShow(run, true); got != whenAsked {
			t.Errorf("%q, asked: got %v", status, got)
		}
	}
}

func TestEveryWayToReadAHeldOutCheckFollowsMayShow(t *testing.T) {
	const task = "---\nholdout:\n  - run: echo sesame\n---\nDo it.\n"
	ctx, workspace := t.Context(), testkit.NewRepo(t, testkit.Files{"flow.yml": "gates:\n  - run: 'true'\n"}).Open()
	log, err := workspace.Store.Begin(ctx, evidence.Start{Kind: "run", Task: task}, nil)
	if err != nil {
		t.Fatal(err)
	}
	result, err := gates.Judge(ctx, workspace, gates.Request{Log: log, Task: task})
	if err != nil || len(result.Gates) != 2 {
		t.Fatal(result, err)
	}
	for _, ended := range []bool{false, true} {
		if ended {
			if err := log.End(ctx, &result, nil); err != nil {
				t.Fatal(err)
			}
		}
		for _, gate := range result.Gates {
			if _, err := LoadRecord(ctx, workspace.Store, gate.Evidence); (err != nil) != (gate.Holdout && !ended) {
				t.Errorf("the record of %s, ended %v: %v", gate.Name, ended, err)
			}
		}
		for _, asked := range []bool{false, true} {
			told, err := Read(ctx, workspace.Store, "", asked)
			text := fmt.Sprintf("%+v", told)
			if strings.Contains(text, "sesame") != (asked && ended) || (err != nil) != (asked && !ended) {
				t.Errorf("the story, asked %v, ended %v: %v\n%s", asked, ended, err, text)
			}
			if err := CheckReportable(ctx, workspace.Store, "", asked); (err == nil) != (asked && ended) {
				t.Errorf("the report, asked %v, ended %v: %v", asked, ended, err)
			}
		}
	}
}
