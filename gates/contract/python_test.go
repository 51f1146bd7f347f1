package contract_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/flow/flow/gates/contract"
	"github.com/flow/flow/gates/contract/tape"
	"github.com/flow/flow/internal/testkit"
)

func sdkPython(t testing.TB) string {
	python := os.Getenv("FLOW_TEST_SDK_PYTHON")
	if python == "" {
		testkit.Missing(t, "FLOW_TEST_SDK_PYTHON, which .ci/install/contracts.sh sets")
	}
	return python
}

// output runs a program with no variables but those given, and with all tracing off.
func output(t testing.TB, env []string, argv ...string) string {
	t.Helper()
	program := exec.Command(argv[0], argv[1:]...)
	var stderr strings.Builder
	program.Stderr = &stderr
	program.Env = append([]string{"HOME=" + t.TempDir(), "OPENAI_AGENTS_DISABLE_TRACING=1", "LANGSMITH_TRACING=false", "OTEL_SDK_DISABLED=true"}, env...)
	out, err := program.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", argv, err, out, stderr.String())
	}
	return string(out)
}

const forecast = "4 in Oslo, 6 in Bergen – mild."

// forecasts is a run of n conversations that each call a tool twice.
func forecasts(n int) *contract.Cassette {
	var turns []contract.Turn
	for i := range n {
		agent := ""
		if i > 0 {
			agent = fmt.Sprint("conversation ", i+1)
		}
		var calls []contract.Call
		for _, city := range []string{"Oslo", "Bergen"} {
			call := contract.Call{ID: fmt.Sprint("call_", city, i), Function: "weather", Arguments: fmt.Appendf(nil, `{"city":%q}`, city)}
			call.SetResult(fmt.Sprintf(`{"city": %q, "celsius": %d}`, city, len(city)))
			calls = append(calls, call)
		}
		turns = append(turns,
			contract.Turn{Role: contract.System, Content: new("Be brief."), Agent: agent},
			contract.Turn{Role: contract.User, Content: new("Weather in Oslo and Bergen?"), Agent: agent},
			contract.Turn{Role: contract.Assistant, Content: new("Looking."), Calls: calls, Tokens: &contract.Tokens{Prompt: 10, Completion: 5, Total: 15}, Agent: agent},
			contract.Turn{Role: contract.Assistant, Content: new(forecast), Tokens: &contract.Tokens{Prompt: 30, Completion: 9, Total: 39}, Agent: agent})
	}
	return contract.NewCassette(turns)
}

func TestRealSDKsRecordAndThenReplayWithTheUpstreamGone(t *testing.T) {
	agents := []string{sdkPython(t), "testdata/python/forecasters.py", "chat", "responses", "messages", "agents_sdk", "langgraph"}
	flow, file, script := testkit.Flow(t), filepath.Join(t.TempDir(), "weather"+contract.Extension), forecasts(10)
	upstream, err := tape.NewPlayer(script).Serve(func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	live := output(t, upstream.Env, append([]string{flow, "contract", "record", "-o", file, "--"}, agents...)...)
	upstream.Close()
	if want := strings.Repeat(forecast+"\n", 10); live != want {
		t.Fatalf("the agents said:\n%s", live)
	}
	recorded := load(t, file)
	if len(recorded.Turns) != len(script.Turns) {
		t.Fatalf("recorded %d turns, want %d: %v", len(recorded.Turns), len(script.Turns), recorded.Turns)
	}
	for i, turn := range recorded.Turns {
		if turn.Timing = nil; !reflect.DeepEqual(turn, script.Turns[i]) {
			t.Errorf("turn %d is %#v\nwant %#v", i, turn, script.Turns[i])
		}
	}
	if again := output(t, nil, append([]string{flow, "contract", "replay", file, "--"}, agents...)...); again != live {
		t.Errorf("in the replay the agents said:\n%s", again)
	}
}

const forecastContract = `
defaults:
  assertions:
    - {type: contains, target: final_response, value: Oslo}
    - {type: regex, target: full_conversation, value: '\d in Bergen'}
    - {type: exact, target: "tool_call:weather:result", value: {city: Oslo, celsius: 4}}
    - {type: called_with, target: weather, schema: {city: Bergen}}
    - {type: not_called, target: delete}
policies:
  - {name: tools, type: tool_allowlist, tools: [weather]}
`

func TestCassettesPassBetweenFlowAndThePeer(t *testing.T) {
	python, dir := sdkPython(t), t.TempDir()
	ours, theirs, rules := filepath.Join(dir, "ours"+contract.Extension), filepath.Join(dir, "theirs"+contract.Extension), write(t, dir, contract.FileName, forecastContract)
	if err := forecasts(1).Save(ours); err != nil {
		t.Fatal(err)
	}
	output(t, nil, python, "testdata/python/peer.py", "rewrite", ours, theirs)
	if got, want := load(t, theirs), load(t, ours); !reflect.DeepEqual(got, want) {
		t.Errorf("the peer rewrote\n%+v as\n%+v", want, got)
	}
	if got := output(t, nil, python, "testdata/python/peer.py", "check", rules, dir); !strings.HasPrefix(got, "2 ") {
		t.Errorf("the peer passed %s of 2", got)
	}
	if report := parse(t, forecastContract).Check(load(t, theirs)); !report.Passed {
		t.Errorf("%+v", report)
	}
}

// BenchmarkThousandCassettes times the whole flow program, and the peer's library without Python's start.
func BenchmarkThousandCassettes(b *testing.B) {
	python, flow, dir := sdkPython(b), testkit.Flow(b), b.TempDir()
	content, err := forecasts(5).Encode()
	if err != nil {
		b.Fatal(err)
	}
	for i := range 1000 {
		write(b, dir, fmt.Sprint(i, contract.Extension), string(content))
	}
	withSchema := strings.Replace(forecastContract, "policies:", `    - {type: json_schema, target: "tool_call:weather", schema: {required: [city]}}`+"\npolicies:", 1)
	for name, text := range map[string]string{"plain": forecastContract, "schema": withSchema} {
		rules := write(b, dir, name+".yml", text+"scenarios: {include: ['*.agentrun.json']}\n")
		b.Run(name+"/flow", func(b *testing.B) {
			for b.Loop() {
				if out := output(b, nil, flow, "contract", "check", "--config", rules); !strings.Contains(out, "in 1000 scenarios") {
					b.Fatal(out)
				}
			}
		})
		b.Run(name+"/peer", func(b *testing.B) {
			total := 0.0
			for b.Loop() {
				passed, seconds := 0, 0.0
				if _, err := fmt.Sscan(output(b, nil, python, "testdata/python/peer.py", "check", rules, dir), &passed, &seconds); err != nil || passed != 1000 {
					b.Fatal(passed, err)
				}
				total += seconds
			}
			b.ReportMetric(total*1e9/float64(b.N), "ns/op")
		})
	}
}
