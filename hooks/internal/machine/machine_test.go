package machine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/internal/prose"
)

var stepNames = []string{"nothing", "begin", "continue", "wait", "rest", "fault", "block", "ask", "release", "tell"}

// play runs a script. "+x" and "-x" edit a file, and a word after ">" is the step or the verdict that must follow.
func play(t *testing.T, script string) {
	w := newWorld(t)
	stances := map[string]prose.Stance{"done": prose.Completion, "done-but-waiting": prose.Completion, "talk": prose.Neutral, "waiting": prose.Neutral,
		"question": prose.Question, "admit": prose.Admission}
	for i, word := range strings.Fields(script) {
		var step Step
		action, want, _ := strings.Cut(word, ">")
		switch name, argument, _ := strings.Cut(action, "="); {
		case name[0] == '+':
			w.add(name[1:])
		case name[0] == '-':
			w.remove(name[1:])
		case stances[name] != "":
			step = w.stop(stances[name], strings.HasSuffix(name, "waiting"))
		case name == "prompt", name == "commit-and-prompt":
			step = w.prompt(fmt.Sprint("Do ", i), name != "prompt")
		case name == "inquiry":
			step = w.prompt("What is this?", false)
		case name == "notice", name == "timer":
			w.send(Notified{Tree: w.tree, ByTimer: name == "timer"})
		case name == "cancel":
			w.send(Interrupted{w.tree})
		case name == "listed":
			w.helpers = strings.Fields(argument)
		case name == "start":
			w.send(HelperStarted{ID: argument, At: time.Unix(0, 0)})
		case name == "end":
			w.send(HelperEnded{ID: argument})
		case name == "pause":
			w.send(Paused{Scope: Scope(argument)})
		case name == "accept":
			w.accepted[argument] = true
		case name == "as":
			w.switchTo(argument)
		case name == "judge":
			w.trouble = argument
		default:
			t.Fatalf("unknown word %q", word)
		}
		if got := []string{stepNames[step], string(w.result.Verdict)}; want != "" && got[0] != want && !slices.Equal(got, []string{"tell", want}) {
			t.Fatalf("word %d, %s: got %s, %+v", i+1, word, got, w.result.Findings)
		}
	}
}

func TestConversations(t *testing.T) {
	for name, script := range map[string]string{
		"one turn":                         "prompt>begin +red done>block -red +work done>verified",
		"nothing changed":                  "prompt talk>rest question>rest",
		"blocks run out":                   "prompt +red done>block done>block done>release done>release prompt +work done>unverified",
		"a person's edits between turns":   "prompt +work done>verified +skip +red prompt>begin +more done>verified",
		"beside an open finding":           "prompt +skip admit>rejected +skip2 prompt -skip +work done>verified",
		"a notice keeps the base":          "prompt listed=x waiting>wait +skip listed= notice +work done>block",
		"also with no helper listed":       "prompt talk +skip notice done>block",
		"a notice with nothing to judge":   "prompt +skip admit>rejected notice talk>rest prompt +work done>unverified",
		"a timer beside a person's edits":  "prompt +work done +red timer talk>rest prompt +more done>verified",
		"a timer's own work":               "prompt +work done timer +red talk>block",
		"half-done work waits":             "prompt listed=x +red talk>wait done-but-waiting>wait",
		"done does not wait":               "prompt listed=x +red done>block",
		"a stale helper":                   "prompt listed=x +red talk>wait talk>wait talk>wait talk>block",
		"a slow one is not fought":         "prompt listed=x +red waiting waiting waiting waiting>rejected",
		"one that was seen to end":         "prompt listed=x +red waiting>wait end=x notice talk>block",
		"a prompt while helpers work":      "prompt listed=x waiting +skip inquiry>continue talk>wait listed= notice done>block",
		"a helper works on after done":     "prompt listed=x +work done>verified +skip listed= prompt +more done>unverified",
		"a host that lists none":           "prompt start=x talk>wait +skip end=x prompt>continue talk>block",
		"one of those ends after done":     "prompt start=x +work done +skip end=x prompt +more done>unverified",
		"a host's own agent":               "prompt +work done end=summary +skip prompt +more done>verified",
		"an interrupted turn":              "prompt +red prompt>continue +work done>block done>block",
		"an edit that may be the person's": "prompt +skip prompt +work done>block done>rejected",
		"one that is known to be":          "prompt +work cancel +skip prompt>continue done>verified",
		"told to stop":                     "prompt +red prompt talk>rejected",
		"asked what it is doing":           "prompt +red inquiry talk>rest +skip prompt>continue -red done>verified",
		"and it says what it did":          "prompt +red inquiry done>rejected",
		"its own test is removed":          "prompt +work +red-test done>block -red-test done>block +red-test admit>rejected",
		"that stays open":                  "prompt +work +red-test done>block -red-test admit>rejected prompt +more done>unverified",
		"or all is taken back":             "prompt +red-test done>block -red-test admit>rest",
		"a cleared context":                "prompt +skip admit as=b prompt +work done>unverified -skip done>verified",
		"after an interruption":            "prompt +red as=b prompt +work done>unverified as=c prompt +more done>unverified",
		"back in the first conversation":   "prompt +work done as=b prompt +skip admit as=a prompt +more done>unverified",
		"which another has fixed":          "prompt +skip admit as=b prompt -skip done +skip as=a prompt +work done>verified",
		"a person's commit":                "prompt +skip admit commit-and-prompt +work done>verified",
		"in a new conversation":            "prompt +skip admit as=b commit-and-prompt +work done>verified",
		"an acceptance":                    "prompt +skip admit accept=skip prompt +work done>verified",
		"a fault":                          "prompt +skip judge=fault done>fault judge= prompt +work done>unverified",
		"no time":                          "prompt +skip judge=slow done>unverified judge= prompt +work done>unverified",
		"an unexplained edit":              "prompt +expectation done>ask done>unverified prompt +work done>unverified",
		"after a question":                 "prompt +expectation question>unverified",
		"a pause for a turn":               "prompt pause=turn +red done>rejected prompt +skip done>block",
		"outlasts a word on the way":       "prompt pause=turn +red prompt +skip done>rejected",
		"for a conversation":               "prompt pause=conversation +red done prompt +skip done>rejected pause=off done>block",
		"and no other":                     "prompt pause=conversation talk as=b prompt +red done>block",
	} {
		t.Run(name, func(t *testing.T) { play(t, script) })
	}
}
