package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/testkit"
)

// A browser is one tab of headless Chromium, driven through the DevTools pipe.
type browser struct {
	t        testing.TB
	commands *os.File
	replies  *bufio.Reader
	session  string
	calls    int
	// requested are the addresses that pages asked for, and faults their uncaught errors.
	requested, faults []string
}

func newBrowser(t testing.TB) *browser {
	if runtime.GOOS == "windows" {
		testkit.Missing(t, "a system that passes pipes to Chromium")
	}
	testkit.Need(t, "chromium")
	profile := must(os.MkdirTemp("", "flow-chromium-"))
	command := exec.Command("chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--remote-debugging-pipe", "--user-data-dir="+profile)
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox")
	}
	theirIn, commands, inErr := os.Pipe()
	replies, theirOut, outErr := os.Pipe()
	command.ExtraFiles = []*os.File{theirIn, theirOut}
	if err := command.Start(); err != nil || inErr != nil || outErr != nil {
		t.Fatal(err, inErr, outErr)
	}
	theirIn.Close()
	theirOut.Close()
	_ = replies.SetReadDeadline(time.Now().Add(5 * time.Minute))
	t.Cleanup(func() {
		// It ends when its pipe closes.
		commands.Close()
		defer time.AfterFunc(20*time.Second, func() { _ = command.Process.Kill() }).Stop()
		_ = command.Wait()
		replies.Close()
		_ = os.RemoveAll(profile)
	})
	b := &browser{t: t, commands: commands, replies: bufio.NewReader(replies)}
	target := b.call("Target.createTarget", `{"url": "about:blank"}`).TargetID
	b.session = b.call("Target.attachToTarget", `{"targetId": %q, "flatten": true}`, target).SessionID
	b.call("Network.enable", "{}")
	b.call("Runtime.enable", "{}")
	return b
}

type reply struct {
	TargetID, SessionID string
	Result              struct{ Value json.RawMessage }
}

func (b *browser) call(method, parameters string, args ...any) reply {
	b.t.Helper()
	b.calls++
	fmt.Fprintf(b.commands, `{"id": %d, "sessionId": %q, "method": %q, "params": %s}`+"\x00", b.calls, b.session, method, fmt.Sprintf(parameters, args...))
	for {
		var message struct {
			ID     int
			Method string
			Params struct{ Request struct{ URL string } }
			Result reply
			Error  json.RawMessage
		}
		data, err := b.replies.ReadString(0)
		if err != nil {
			b.t.Fatalf("%s: %v", method, err)
		}
		_ = json.Unmarshal([]byte(strings.TrimSuffix(data, "\x00")), &message)
		switch {
		case message.Method == "Network.requestWillBeSent" && !strings.HasPrefix(message.Params.Request.URL, "data:"):
			b.requested = append(b.requested, message.Params.Request.URL)
		case message.Method == "Runtime.exceptionThrown":
			b.faults = append(b.faults, data)
		case message.ID == b.calls && message.Error != nil && method != "Runtime.evaluate":
			b.t.Fatalf("%s: %s", method, message.Error)
		case message.ID == b.calls:
			return message.Result
		}
	}
}

func (b *browser) eval(expression string) string {
	return string(b.call("Runtime.evaluate", `{"expression": %s, "returnByValue": true}`, must(json.Marshal(expression))).Result.Value)
}

// want waits until an expression is true.
func (b *browser) want(expression string) {
	b.t.Helper()
	for limit := time.Now().Add(time.Minute); b.eval(expression) != "true"; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(limit) {
			b.t.Fatalf("never true: %s\n%s\n%s", expression, b.faults, b.eval("document.body.innerText"))
		}
	}
}

func (b *browser) open(address string) {
	b.t.Helper()
	b.eval("window.left = true")
	b.call("Page.navigate", `{"url": %q}`, address)
	b.want(`!window.left && document.readyState === "complete" && !document.getElementById("theme").hidden`)
}

func (b *browser) press(key string) {
	b.call("Input.dispatchKeyEvent", `{"type": "keyDown", "key": %q, "text": %q}`, key, strings.Replace(key, "Enter", "\r", 1))
	b.call("Input.dispatchKeyEvent", `{"type": "keyUp", "key": %q}`, key)
}

func saved(t testing.TB, page string) string {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	return "file://" + path
}

func TestInChromium(t *testing.T) {
	b := newBrowser(t)
	check := func(name string, test func(t *testing.T)) {
		t.Run(name, func(t *testing.T) {
			b.t, b.requested = t, nil
			if test(t); len(b.faults) > 0 {
				t.Error(b.faults)
			}
		})
	}
	address := saved(t, rejectedStory(t, markup+strings.Repeat("_long", 40)).page())

	check("foreign text stays text, and nothing is fetched", func(t *testing.T) {
		b.open(address)
		b.press("e")
		b.want(fmt.Sprintf(`document.querySelector("main").innerText.split(%q).length > 20`, markup))
		b.want(`!window.ran && !document.querySelector("img") && document.scripts.length === 1`)
		if len(b.requested) != 1 {
			t.Errorf("requested %q", b.requested)
		}
	})
	check("light and dark", func(*testing.T) {
		const brightness = `Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0])`
		b.open(address)
		b.want(brightness + ` > 200 && getComputedStyle(document.querySelector(".c1")).color !== getComputedStyle(document.body).color`)
		b.call("Emulation.setEmulatedMedia", `{"features": [{"name": "prefers-color-scheme", "value": "dark"}]}`)
		b.want(brightness + " < 50")
		b.press("t")
		b.want(brightness + " > 200")
	})
	check("keyboard", func(*testing.T) {
		b.open(address)
		for _, key := range []string{"j", "j", "k", "Enter"} {
			b.press(key)
		}
		b.want(`document.activeElement.parentElement.id === "message" && document.getElementById("message").open`)
	})
	check("phone", func(*testing.T) {
		b.call("Emulation.setDeviceMetricsOverride", `{"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": true}`)
		b.open(address)
		b.press("e")
		b.want(`document.documentElement.scrollWidth <= 360 && [...document.querySelectorAll(".card:not(.scroll)")].every((card) => card.scrollWidth <= card.clientWidth)`)
	})
	check("live, across a lost connection", func(t *testing.T) {
		s := newStory(t, "the first task")
		server := httptest.NewServer(Handler(s.Store, Options{Token: "secret"}))
		defer server.Close()
		defer server.CloseClientConnections()
		shows := func(text string) { b.want(fmt.Sprintf(`document.body.innerText.includes(%q)`, text)) }
		b.open(server.URL + "/?token=secret")
		must(s.Store.Begin(t.Context(), evidence.Start{Kind: "verify", Title: "the second task"}, nil))
		shows("the second task")
		b.eval(`document.querySelectorAll("a.row")[1].click()`)
		shows("no final verdict")

		gate := s.gate("unit", "echo printed$((6*7))")
		shows("unit")
		b.press("j")
		b.press("Enter")
		shows("printed42")
		server.CloseClientConnections()
		s.end(evidence.Result{Verdict: evidence.Verified, Summary: "all is well", Gates: []evidence.GateResult{gate}})
		shows("all is well")
		b.want(`document.body.innerText.includes("printed42") && document.activeElement.tagName === "SUMMARY"`)
		b.want(`document.getElementById("connection").textContent === "" && document.title.startsWith("verified")`)
	})
}
