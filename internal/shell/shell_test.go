package shell

import (
	"fmt"
	"strings"
	"testing"
)

var tools = append(Tools{
	{Programs: "python python3", With: "-m", Valued: "-W", Does: Wraps},
	{Programs: "uv", Verbs: "run", Valued: "--with", Does: Wraps},
	{Programs: "go", Verbs: "test", Valued: "-C", Without: "-list", Does: Test},
}, Common...)

func render(c Command) string {
	text := ""
	for _, wrapper := range c.Wrappers {
		text += wrapper.Program() + ":"
	}
	text += strings.Join(append([]string{c.Program()}, c.Args()...), ",")
	for _, part := range []struct {
		set  bool
		text string
	}{
		{c.Dir != ".", "in " + c.Dir}, {c.Lost, "lost"}, {c.Consumed, "consumed"}, {c.Quoted, "quoted"}, {c.Does.Any(Test), "test"},
		{c.Outputs != nil, fmt.Sprint("to ", c.Outputs)}, {c.Assigns != nil, fmt.Sprint(c.Assigns)},
	} {
		if part.set {
			text += " " + part.text
		}
	}
	return strings.TrimSpace(text)
}

func TestCommands(t *testing.T) {
	for line, want := range map[string]string{
		`a 'b c' "d $E"; f`:                           "a,b c,d $E; f",
		`echo 'go test'`:                              "echo,go test",
		`A=1 env -u B C=2 timeout 5s go test`:         "env:timeout:go,test test [A=1]",
		`sudo -u ci nice -n 5 bundle exec rspec`:      "sudo:nice:bundle:rspec test",
		`uv run --with x .venv/bin/python3.12 -m a b`: "uv:python:a,b",
		`python -W error run.py -m a`:                 "python,-W,error,run.py,-m,a",
		`command -v go`:                               "command,-v,go",
		`go -C api test; go test -list .`:             "go,-C,api,test test; go,test,-list,.",
		`cd a && (cd b; x) && y`:                      "cd,a; cd,b in a; x in a/b; y in a",
		`cd "$D"; x; cd /opt; y`:                      "cd,$D; x lost; cd,/opt lost; y in /opt",
		`a | grep x; b | tee log; c >out; d 2>>err`:   "a consumed; grep,x; b; tee,log; c consumed to [out]; d to [err]",
		`x "$(cd a; y)"; z`:                           "x,$(cd a; y); cd,a consumed; y in a consumed; z",
		`{ a; } >out; export P=1`:                     "consumed to [out]; a consumed; [P=1]",
		`bash -lc 'cd a; env b' >>log; c`:             "bash:cd,a quoted; bash:env:b in a quoted; to [log]; c",
		`bash --norc run.sh`:                          "bash,--norc,run.sh",
		`sh run.sh -c x`:                              "sh,run.sh,-c,x",
	} {
		commands, err := tools.Commands(line, ".")
		var got []string
		for _, c := range commands {
			got = append(got, render(c))
		}
		if strings.Join(got, "; ") != want || err != nil {
			t.Errorf("%s\n got %s (%v)\nwant %s", line, strings.Join(got, "; "), err, want)
		}
	}
}

func TestBadSyntaxGivesAnErrorAndAGuess(t *testing.T) {
	commands, err := tools.Commands("a && A=1 go test 'unclosed", ".")
	if err == nil || len(commands) != 2 || !commands[1].Does.Any(Test) {
		t.Errorf("got %+v, %v", commands, err)
	}
}

func TestEditsKeepTheRestOfTheLine(t *testing.T) {
	const line = `env A='b c' go  test -q "./..." -- x # all`
	commands, _ := tools.Commands(line, ".")
	c := commands[0]
	got := Apply(line, append(append(c.After(1, "-v"), c.Remove(2)), c.AtEnd("-count=1")...))
	if want := `env A='b c' go  test -v "./..." -count=1 -- x # all`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestSequence(t *testing.T) {
	for line, want := range map[string]int{"a && env b; c $(d)": 3, "a || b": 0, "a | b": 0, "a > b": 0, "a &": 0, "(a)": 0, "A=1": 0} {
		if commands, ok := Sequence(line); ok != (want > 0) || ok && len(commands) != want {
			t.Errorf("%s: %d commands, %t", line, len(commands), ok)
		}
	}
}

func FuzzCommands(f *testing.F) {
	f.Add(`A=1 env sh -c "cd $(sh -c 'x') && python -m" | cat > y`)
	f.Add("f() { cat <<E\n$(uv run)\nE\n}; f `a \\`b\\``")
	f.Fuzz(func(t *testing.T, line string) {
		commands, err := tools.Commands(line, ".")
		for _, c := range commands {
			if err == nil && !c.Quoted && len(c.Words) > 0 && len(Apply(line, c.AtEnd("-v"))) != len(line)+3 {
				t.Errorf("%s cannot be edited", render(c))
			}
		}
	})
}

func TestWordsHasWholeWordsOnly(t *testing.T) {
	const words Words = "tests test  go vet"
	for word, want := range map[string]bool{"tests": true, "test": true, "vet": true, "est": false, "ve": false, "go vet": false, "": false} {
		if words.Has(word) != want {
			t.Errorf("Has(%q) is not %v", word, want)
		}
	}
}
