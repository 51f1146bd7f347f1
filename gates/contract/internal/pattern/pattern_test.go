package pattern

import "testing"

func TestPythonsDialect(t *testing.T) {
	for _, test := range [][3]string{ // pattern, a match, a text that is none
		{`(?P<a>x)(y)\2(?P=a)`, "xyyx", "xyxy"},
		{`done\Z`, "done", "done\n"},
		{`\\Z`, `\Z`, "Z"},
		{`done$`, "done\n", "done\nx"},
		{`^a{,2}$`, "aa", "aaa"},
		{`^(?:ab)++c|^é*+é`, "ababc", "éé"},
		{`(?a)^\w+$`, "ab", "é"},
		{`(?i)(?s)A.b`, "a\nb", "ab"},
		{`(?x) a b # [ comment`, "ab", "a b"},
		{`^[][a-]+$`, "[-]", "b"},
		{`\U0001F600\x41\_\<`, "😀A_<", "A_<"},
		{`^(<)?a(?(1)>)$`, "<a>", "<a"},
		{`^[^\W\d]+$`, "é_", "a1"},
		{`^[\W\d^]+$`, "1-\n^", "1a"},
		{`(?<!not )ok`, "ok", "not ok"},
	} {
		compiled, err := Compile(test[0])
		if err != nil {
			t.Error(err)
			continue
		}
		for i, text := range test[1:] {
			if found, err := compiled.Search(text); found != (i == 0) || err != nil {
				t.Errorf("%s on %q: %v, %v", test[0], text, found, err)
			}
		}
	}
}

func TestWhatPythonRefusesIsRefused(t *testing.T) {
	for _, source := range []string{`(`, `[a`, `a\`, `\p{L}`, `(?<n>a)`, `a(?i)`, `(?P=none)`, `*a`, `+*+`} {
		if _, err := Compile(source); err == nil {
			t.Errorf("%s compiled", source)
		}
	}
}
