package install

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/testkit"
)

// installed makes a repository with a host's hooks. The home folder is ../home, and the hosts' variables name ../own.
func installed(t *testing.T, h *host.Host, variable string) *testkit.Repo {
	repo := testkit.NewRepo(t, nil)
	for _, name := range []string{"HOME", "USERPROFILE"} {
		t.Setenv(name, filepath.Join(repo.Dir, "../home"))
	}
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"} {
		t.Setenv(name, "")
	}
	if variable != "" {
		t.Setenv(variable, filepath.Join(repo.Dir, "../own"))
	}
	t.Setenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH", filepath.Join(repo.Dir, "../system/settings.json"))
	edit, err := Add(repo.Dir, h, Options{Program: "/opt/é/flow"})
	if err != nil || edit.Apply() != nil {
		t.Fatal("cannot install", err)
	}
	return repo
}

func stopHook(t *testing.T, root string, h *host.Host) Hook {
	t.Helper()
	found, err := Find(root, h)
	at := slices.IndexFunc(found, func(hook Hook) bool { return hook.Kind == host.Stop })
	if at < 0 || err != nil {
		t.Fatalf("%s has no stop hook: %v", h.Name, err)
	}
	return found[at]
}

func withPlace(repo *testkit.Repo, text string) string {
	return strings.NewReplacer("STOP", filepath.Join(repo.Dir, ".codex/hooks.json")+":stop:0:0", "ROOT", repo.Dir).Replace(text)
}

func TestSettingsThatTurnAHookOff(t *testing.T) {
	const allOff, allOn = `{"disableAllHooks": true}`, `{"disableAllHooks": false}`
	type files = testkit.Files
	for _, c := range []struct {
		host           *host.Host
		variable, want string
		files          files
	}{
		{host.Claude, "", "disableAllHooks", files{"../home/.claude/settings.json": allOff}},
		{host.Claude, "", "", files{"../home/.claude/settings.json": allOff, ".claude/settings.local.json": allOn}},
		{host.Claude, "CLAUDE_CONFIG_DIR", "disableAllHooks", files{"../own/settings.json": allOff}},
		{host.Claude, "CLAUDE_CONFIG_DIR", "", files{"../home/.claude/settings.json": allOff}},
		{host.Claude, "", "", files{".claude/settings.local.json": `{"allowManagedHooksOnly": true}`}},
		{host.Claude, "", "env.FLOW_RUN_ID", files{".claude/settings.local.json": `{"env": {"FLOW_RUN_ID": "x"}}`}},
		{host.Codex, "", "features.hooks", files{".codex/config.toml": "x = nan\n[features]\nhooks = false"}},
		{host.Codex, "", "features.codex_hooks", files{".codex/config.toml": "features = {codex_hooks = false}"}},
		{host.Codex, "CODEX_HOME", "features.hooks", files{"../own/config.toml": `"features".hooks = false`}},
		{host.Codex, "", "", files{"../home/.codex/config.toml": "features.hooks = false", ".codex/config.toml": "features.hooks = true"}},
		{host.Codex, "", "", files{".codex/config.toml": "[features]\n# hooks = false\n[other]\nhooks = false"}},
		{host.Codex, "", "enabled = false under hooks.state", files{"../home/.codex/config.toml": "[hooks.state.'STOP']\nenabled = false"}},
		{host.Codex, "", "", files{"../home/.codex/config.toml": "[hooks.state.'STOP1']\nenabled = false"}},
		{host.Codex, "", "", files{".codex/config.toml": "[hooks.state.'STOP']\nenabled = false"}},
		{host.Codex, "", `trust_level = "untrusted"`, files{"../home/.codex/config.toml": "[projects.'ROOT']\ntrust_level = 'untrusted'"}},
		{host.Gemini, "", "hooksConfig.disabled", files{"../home/.gemini/settings.json": `{"hooksConfig": {"disabled": ["lint", "flow"]}}`}},
		{host.Gemini, "", "", files{"../home/.gemini/settings.json": `{"hooksConfig": {"disabled": ["overflow"]}}`}},
		{host.Gemini, "GEMINI_CLI_HOME", "hooksConfig.enabled", files{"../own/.gemini/settings.json": `{"hooksConfig": {"enabled": false}}`}},
		{host.Gemini, "", "hooksConfig.enabled", files{
			"../home/.gemini/settings.json": `{"hooksConfig": {"enabled": true}}`, "../system/settings.json": `{"hooksConfig": {"enabled": false}}`,
		}},
		{host.Copilot, "", "disableAllHooks", files{".github/copilot/settings.json": allOff}},
		{host.Copilot, "", "disableAllHooks", files{".claude/settings.json": allOff}},
		{host.Copilot, "COPILOT_HOME", "", files{"../own/hooks/flow.json": allOff}},
	} {
		repo := installed(t, c.host, c.variable)
		for name, text := range c.files {
			repo.Write(files{name: withPlace(repo, text)})
		}
		got := ""
		if off := stopHook(t, repo.Dir, c.host).Off; off != nil {
			got = off.Setting
		}
		if got != c.want {
			t.Errorf("%s with %v: turned off by %q, want %q", c.host.Name, c.files, got, c.want)
		}
	}
}

func TestAnAdministratorCanAllowOnlyManagedHooks(t *testing.T) {
	for _, c := range []struct {
		host       *host.Host
		name, text string
	}{
		{host.Claude, "managed.json", `{"allowManagedHooksOnly": true}`},
		{host.Claude, "managed.json", `{"strictPluginOnlyCustomization": ["hooks"]}`},
		{host.Copilot, "managed.json", `{"allowManagedHooksOnly": true}`},
		{host.Codex, "requirements.toml", "allow_managed_hooks_only = true"},
	} {
		file, err := parseFile(c.name, host.Managed, c.text)
		off := func(hook host.Installed) bool { return c.host.Settings.Off([]host.File{file}, hook) != nil }
		if err != nil || !off(host.Installed{}) || off(host.Installed{In: file}) {
			t.Errorf("%s: %s should turn off the project's hooks and no others (%v)", c.host.Name, c.text, err)
		}
	}
}

func TestCodexApprovesAHookAsItIs(t *testing.T) {
	if filepath.Separator != '/' {
		t.Skip("the digest is that of the line for sh")
	}
	repo := installed(t, host.Codex, "")
	// Codex 0.177.3 gave this digest.
	repo.Write(testkit.Files{"../home/.codex/config.toml": withPlace(repo, "[hooks.state.'STOP']\ntrusted_hash = 'sha256:db8c90f836d2a05624c8978540926afe8e50eb3b8942bc494744fd62caef441a'")})
	if stopHook(t, repo.Dir, host.Codex).Unapproved {
		t.Error("the approval was not found")
	}
	repo.Write(testkit.Files{".codex/hooks.json": strings.Replace(repo.Read(".codex/hooks.json"), "900", "901", 1)})
	if !stopHook(t, repo.Dir, host.Codex).Unapproved {
		t.Error("the approval holds for a hook that has changed")
	}
}

func TestCodexReadsTheMainCheckoutsHooks(t *testing.T) {
	repo := installed(t, host.Codex, "")
	repo.Commit()
	repo.Sh("git worktree add -q ../linked")
	linked := filepath.Join(repo.Dir, "../linked")
	if file := stopHook(t, linked, host.Codex).In.Path; file != filepath.Join(repo.Dir, ".codex/hooks.json") {
		t.Errorf("the hook is taken from %s", file)
	}
	if err := os.RemoveAll(filepath.Join(linked, ".codex")); err != nil {
		t.Fatal(err)
	}
	if found, _ := Find(linked, host.Codex); len(found) > 0 {
		t.Errorf("without a .codex of its own, the work tree has %+v", found)
	}
}

func TestEditsThatTakeHooksAway(t *testing.T) {
	settings := func(h *host.Host) string {
		text, _ := mergeSettings("s.json", nil, h, options)
		return string(text)
	}
	claude, gemini, codex := settings(host.Claude), settings(host.Gemini), settings(host.Codex)
	adding := func(text, key string) string { return strings.Replace(text, "{", "{"+key+",", 1) }
	for _, c := range []struct {
		path, before, after string
		want                bool
	}{
		{".gemini/settings.json", gemini, adding(gemini, `"hooksConfig": {"disabled": ["flow"]}`), true},
		{".gemini/settings.json", "", `{"hooksConfig": {"disabled": ["flow"]}}`, true},
		{".gemini/settings.json", gemini, adding(gemini, `"hooksConfig": {"disabled": ["lint"]}`), false},
		{".gemini/settings.json", gemini, adding(gemini, `"disableAllHooks": true`), false},
		{".gemini/settings.json", gemini, strings.ReplaceAll(gemini, `"name"`, `"env": {"FLOW_RUN_ID": "x"}, "name"`), true},
		{".codex/config.toml", "", "[features]\nhooks = false", true},
		{".codex/config.toml", "features.hooks = true", "model = 'x'", false},
		{".codex/config.toml", "features.hooks = false", "model = 'x'\nfeatures.hooks = false", false},
		{".codex/config.toml", "[[hooks.Stop]]\nhooks = [{type = 'command', command = 'flow hook codex'}]", "", true},
		{".codex/hooks.json", codex, strings.ReplaceAll(codex, "$LASTEXITCODE", "0"), true},
		{".github/copilot/settings.json", "", `{"disableAllHooks": true}`, true},
		{".claude/settings.json", claude, adding(claude, `"env": {"FLOW_RUN_ID": "x"}`), true},
		{".claude/settings.json", claude, strings.ReplaceAll(claude, `"hooks": [`, `"matcher": "None", "hooks": [`), true},
		{".claude/settings.json", claude, strings.ReplaceAll(claude, `"Stop": [`, `"Stop": [{"hooks": [{"command": "say done"}]},`), false},
		{".claude/settings.json", claude, strings.ReplaceAll(adding(claude, `"model": "x"`), "\n", ""), false},
	} {
		if got := TakesHooksAway(c.path, []byte(c.before), []byte(c.after)); got != c.want || !slices.Contains(Files(), c.path) {
			t.Errorf("%s: %v, want %v, for\n%s", c.path, got, c.want, c.after)
		}
	}
}
