package toolbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/internal/testkit"
)

func TestReplaceOnce(t *testing.T) {
	for _, test := range []struct{ name, content, old, new, want string }{
		{"LF for CRLF", "a\r\nb\r\nc\r\n", "a\nb", "x\ny\nz", "x\r\ny\r\nz\r\nc\r\n"},
		{"CRLF for LF", "a\nb\n", "a\r\nb", "x\r\ny", "x\ny\n"},
		{"mixed ends stay", "a\nb\r\nc\n\xff", "b\n", "x\ny\n", "a\nx\r\ny\r\nc\n\xff"},
		{"last line", "\ufeffa\r\nb", "b", "b\nc", "\ufeffa\r\nb\r\nc"},
		{"twice", "x\ny\nx\n", "x", "z", "error: at lines 1, 3"},
		{"overlapping", "aaa", "aa", "b", "error: more than once"},
		{"other spacing", "one\n\tif a {\n", "  if a  {", "b", "error: From line 2 the file has this; copy it exactly:\n\tif a {"},
		{"empty", "a", "", "b", "error: old_text is empty"},
	} {
		got, _, err := replaceOnce(test.content, test.old, test.new)
		if want, fails := strings.CutPrefix(test.want, "error: "); fails && (err == nil || !strings.Contains(err.Error(), want)) || !fails && got != want {
			t.Errorf("%s: got %q, %v", test.name, got, err)
		}
	}
}

func FuzzReplaceOnce(f *testing.F) {
	f.Add("a\r\nb\r\nc", "a\nb", "x\n")
	f.Fuzz(func(t *testing.T, content, old, replacement string) {
		got, _, err := replaceOnce(content, old, replacement)
		ends := strings.NewReplacer("\r", "")
		if want := strings.Replace(toLF(content), toLF(old), replacement, 1); err == nil && ends.Replace(got) != ends.Replace(want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestFilesStayInsideTheRepository(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{"a.txt": "inside", "task.md": "held out"})
	outside := filepath.Join(filepath.Dir(repo.Dir), "outside.txt")
	repo.Sh("echo private > ../outside.txt; ln -s ../outside.txt file; ln -s .. up; ln -s ../made.txt dangling; ln -s .git/config settings; ln -s task.md alias; ln -s loop loop; ln -s a.txt near; mkfifo pipe")
	files := Files{Root: repo.Dir, Hidden: "task.md"}
	for _, path := range []string{"../outside.txt", outside, "file", "up/outside.txt", "up/new/made.txt", "dangling", "settings", ".git/hooks/pre-commit", ".GIT/config", "alias", "./task.md", "loop", "pipe", ""} {
		if content, err := files.Read(path); err == nil {
			t.Errorf("read %q from %q", content, path)
		}
		if files.Write(path, []byte("x")) == nil {
			t.Errorf("wrote to %q", path)
		}
	}
	if entries, _ := os.ReadDir(filepath.Dir(repo.Dir)); len(entries) != 2 {
		t.Errorf("beside the repository: %v", entries)
	}
	for _, path := range []string{"a.txt", "near", "up/repo/a.txt", filepath.Join(repo.Dir, "a.txt")} {
		if content, err := files.Read(path); string(content) != "inside" {
			t.Errorf("%s: got %q, %v", path, content, err)
		}
	}
}

func TestReadingTools(t *testing.T) {
	repo := testkit.NewRepo(t, testkit.Files{".gitignore": "ignored\n", "src/a.txt": "one\r\n-two(\r\n", "binary": "\x00\x01\xff"})
	repo.Write(testkit.Files{"new.txt": "-two(", "ignored": "-two("})
	tools := Box{Workspace: repo.Open(), Files: Files{Root: repo.Dir}}.Reading()
	list, read, search := tools[0], tools[1], tools[2]
	for _, test := range []struct {
		tool            int
		arguments, want string
	}{
		{0, `{}`, ".gitignore\nbinary\nnew.txt\nsrc/a.txt"},
		{0, `{"path": "src/"}`, "src/a.txt"},
		{1, `{"path": "src/a.txt", "start_line": "2", "end_line": null}`, "2|-two(\n"},
		{1, `{"path": "binary"}`, "binary is not text"},
		{1, `{"path": "src/a.txt", "start_line": 9}`, "src/a.txt has only 2 lines"},
		{2, `{"text": "-two("}`, "new.txt:1:-two(\nsrc/a.txt:2:-two(\n"},
		{2, `{"text": "^o.e", "regex": true, "path": "src"}`, "src/a.txt:1:one\n"},
		{2, `{"text": "absent"}`, "No line contains that. Try a shorter text, such as one name."},
	} {
		result, err := tools[test.tool].Call(t.Context(), test.arguments)
		if err != nil {
			result.Text = err.Error()
		}
		if result.Text != test.want {
			t.Errorf("%s %s: got %q", tools[test.tool].Name, test.arguments, result.Text)
		}
	}
	for _, err := range []error{second(search.Call(t.Context(), `{"text": "(", "regex": true}`)), second(list.Call(t.Context(), `{"path": ".."}`)), second(read.Call(t.Context(), `[]`))} {
		if err == nil {
			t.Error("a bad call gave no error")
		}
	}
}

func second[T any](_ T, err error) error { return err }

func TestOutlineFoldsDeepFolders(t *testing.T) {
	paths := []string{"src/main.go"}
	for i := range 10 {
		paths = append(paths, fmt.Sprintf("src/deep/%d.go", i))
	}
	if got := outline(paths, 5); got != "src/deep/ (10 files)\nsrc/main.go" {
		t.Errorf("got %q", got)
	}
}

func TestAMaskIsNotWrittenOverWhatItHides(t *testing.T) {
	const settings = "TOKEN=made-up-value\nPORT=1\n"
	repo := testkit.NewRepo(t, testkit.Files{".env": settings, "notes": ""})
	box := Box{Workspace: repo.Open(), Files: Files{Root: repo.Dir}}
	_, written := box.write(t.Context(), writeArguments{".env", "TOKEN=[masked]\nPORT=2\n"})
	_, edited := box.edit(t.Context(), editArguments{Path: ".env", OldText: "PORT=1", NewText: "OTHER=[masked]"})
	if written == nil || edited == nil || repo.Read(".env") != settings {
		t.Errorf("%v, %v, and the file has %q", written, edited, repo.Read(".env"))
	}
	if _, err := box.write(t.Context(), writeArguments{"notes", "Logs show [masked]."}); err != nil {
		t.Error(err)
	}
}
