package change_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/gates/internal/eco/all"
	"github.com/flow/flow/gates/internal/source"
)

func parse(name, text string) *source.File {
	languages := source.Others()
	for _, e := range all.Ecosystems() {
		languages = append(languages, e.Checks.Languages...)
	}
	return source.Of(languages, name).Parse(text)
}

var samples = map[string]struct{ text, want string }{
	"a_test.go": {"package a\nfunc helper(x interface{}) struct{} { return struct{}{} }\nfunc TestA(t *testing.T) { s := `}`; go func() {}() } // }\nfunc (s *S) TestB() { _ = '}' }\nfunc TestMain(m *testing.M) {}\n",
		"helper *TestA *TestB TestMain"},
	"test_a.py": {"@mark.parametrize('x', [\n1,\n])\nasync def test_a(x):\n    '''def no():'''\n    def inner(): pass\n\nclass T:\n    def test_b(self): assert {\n1: 2}\n    def helper(self):\n        pass\n",
		"*test_a *test_b helper"},
	"a.test.ts": {"const add = (a: number): number => { return a / 2 }\ndescribe('g', () => {\n it.each([1])('n %d', () => { expect('a').toMatch(/[)']/) })\n test.skip(`two`, () => { if (x) { y() } })\n})\nfunction f() {}\nr.test('no')\n",
		"add *n %d *two f"},
	"a.rs": {"pub fn f<'a>(x: &'a str) -> char { '}' }\ntrait T { fn g(); }\n#[cfg(test)]\nmod tests {\n #[tokio::test]\n #[ignore]\n async fn t() { r#\"}\"#; }\n}\n",
		"f *t"},
	"ATest.java": {"class A {\n @Test\n void adds() throws X { if (a) { b(); } }\n int help(int a) { return 1; }\n}", "*adds help"},
	"a.cc":       {"TEST(Suite, Adds) { EXPECT_EQ(1, 1); }", "*Adds"},
	"b.cc":       {"TEST_CASE(\"adds up\", \"[math]\") { REQUIRE(1); }", "*adds up"},
	"broken.go":  {"package a\nfunc TestA(t *T) { x := := 1 }\nfunc TestB(t *T) {}\n", "*TestA *TestB"},
	"A.cs":       {"class A {\n[Fact]\npublic void Adds() { }\n[Theory]\n[InlineData(1)]\npublic async Task Rows(int a) { }\nvoid Help() { } }", "*Adds *Rows Help"},
	"A.php": {"<?php class A {\n# it's\npublic function testAdds(): void { }\n/** @test */\nfunction sums() { }\n#[Test]\nfunction c() { }\nfunction setUp() { } }",
		"*testAdds *sums *c setUp"},
	"a.rb":     {"class A\n  def test_a\n    if x\n    end\n  end\n  def help; end\n  it 'adds' do\n    a\n  end\nend\n", "*test_a *adds"},
	"a.exs":    {"test \"adds\" do\n  assert 1\nend\n", "*adds"},
	"a.bats":   {"test \"$a\" = b\n@test \"adds\" {\n  run a\n}\n", "*adds"},
	"A.kt":     {"class A {\n@Test\nfun `adds up`() = runTest { }\n}", "*adds up"},
	"A.groovy": {"class A { def \"adds up\"() { expect: 1 } }", "*adds up"},
	"A.swift":  {"class A { func testAdds() throws { } }", "*testAdds"},
}

func TestDefinitions(t *testing.T) {
	for name, sample := range samples {
		var found []string
		for _, definition := range parse(name, sample.text).Definitions() {
			found = append(found, map[bool]string{true: "*"}[definition.IsTest]+definition.Name)
		}
		if got := strings.Join(found, " "); got != sample.want {
			t.Errorf("%s: got %q, want %q", name, got, sample.want)
		}
	}
}

func TestLayoutAndQuotesDoNotCount(t *testing.T) {
	texts := func(text string) []string { return source.Texts(parse("a.js", text).Tokens) }
	if !slices.Equal(texts(`f('it\'s', [1,2]); // note`), texts("f(\n  \"it's\",\n  [1, 2,],\n)")) || slices.Equal(texts(`f("a b")`), texts(`f("ab")`)) {
		t.Error("reformatting must be the same code, and another string must not")
	}
}

func TestInlineTests(t *testing.T) {
	text := "#![deny(x)]\nuse a::{b};\n#[cfg(test)]\nuse c::{d};\nfn f() {}\n#[cfg(any())]\nmod tests { fn t() {} }\nfn g() {}\n"
	var got []string
	for _, span := range parse("a.rs", text).InlineTests() {
		got = append(got, text[span[0]:span[1]])
	}
	if want := []string{"#[cfg(test)]\nuse c::{d};", "#[cfg(any())]\nmod tests { fn t() {} }"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzParse(f *testing.F) {
	for name, sample := range samples {
		f.Add(name, sample.text)
	}
	f.Fuzz(func(t *testing.T, name, text string) {
		file := parse(name, text)
		for _, definition := range file.Definitions() {
			if !strings.Contains(text, file.TextOf(definition.Tokens)) {
				t.Error("a definition is not part of its file")
			}
		}
		file.InlineTests()
		if file.Rename(nil) != text {
			t.Error("renaming nothing changed the text")
		}
	})
}
