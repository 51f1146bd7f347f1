package hooks

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/gates"
	"github.com/flow/flow/hooks/internal/conversation"
	"github.com/flow/flow/hooks/internal/install"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/plumbing"
)

// SetupOptions say what [PlanSetup] is to prepare.
type SetupOptions struct {
	// Hosts are names, "git" among them. With none, those in use are installed, or all are uninstalled.
	Hosts []string
	// Guard adds the pre-tool guard.
	Guard     bool
	Uninstall bool
}

// A Setup is what `flow init` is about to do. No file is written until it is applied.
type Setup struct {
	gates.Plan
	Hosts []string    `json:"hosts"`
	Files []SetupFile `json:"files"`
	// Notes say what approval each host will ask for.
	Notes []string `json:"notes"`

	workspace *evidence.Workspace
	uninstall bool
	edits     []install.Edit
}

// A SetupFile is one file of a setup.
type SetupFile struct {
	Path string `json:"path"`
	// Action is "create", "update", "remove" or "keep".
	Action string `json:"action"`
}

// PlanSetup works out every change first, so that one unreadable file leaves all the others alone too.
func PlanSetup(ctx context.Context, workspace *evidence.Workspace, options SetupOptions) (*Setup, error) {
	s := &Setup{workspace: workspace, uninstall: options.Uninstall, Hosts: []string{}, Files: []SetupFile{}, Notes: []string{},
		Plan: gates.Plan{Gates: []gates.Gate{}, Uncovered: []string{}}}
	hosts, git, err := chooseHosts(workspace.Root, options)
	if err != nil {
		return nil, err
	}
	if options.Uninstall {
		return s, s.planRemoval(ctx, hosts, git, len(options.Hosts) == 0)
	}
	return s, s.planInstallation(ctx, hosts, git, options.Guard)
}

func chooseHosts(root string, options SetupOptions) (hosts []*host.Host, git bool, _ error) {
	if len(options.Hosts) == 0 {
		return slices.DeleteFunc(host.All(), func(h *host.Host) bool { return !options.Uninstall && !install.InUse(root, h) }), options.Uninstall, nil
	}
	for _, name := range options.Hosts {
		if strings.EqualFold(strings.TrimSpace(name), "git") {
			git = true
		} else if h, err := host.Named(name); err != nil {
			return nil, false, err
		} else if !slices.Contains(hosts, h) {
			hosts = append(hosts, h)
		}
	}
	return hosts, git, nil
}

func (s *Setup) add(hostName string, edits ...install.Edit) {
	for _, edit := range edits {
		if s.uninstall && edit.Action() == "keep" {
			continue
		}
		if hostName != "" && !slices.Contains(s.Hosts, hostName) {
			s.Hosts = append(s.Hosts, hostName)
		}
		s.edits, s.Files = append(s.edits, edit), append(s.Files, SetupFile{shownPath(s.workspace.Root, edit.Path), edit.Action()})
	}
}

func shownPath(root, path string) string {
	if relative, inside := disk.Inside(root, path); inside {
		return filepath.ToSlash(relative)
	}
	return path
}

func (s *Setup) planInstallation(ctx context.Context, hosts []*host.Host, git, guard bool) (err error) {
	if s.Plan, err = gates.List(ctx, s.workspace, gates.Request{}); err != nil {
		return err
	}
	policy, err := config.FromDisk(s.workspace)
	if err != nil {
		return err
	}
	edit, err := install.NewEdit(filepath.Join(s.workspace.Root, config.FileName), func(before []byte) ([]byte, error) {
		if before != nil {
			return before, nil
		}
		return starterConfig(s.Gates)
	})
	if err != nil {
		return err
	}
	s.add("", edit)
	options := install.Options{
		Budget: policy.Hook.TimeAllowed(), Blocks: policy.Hook.BlocksAllowed(), Guard: guard, ToolEvents: conversation.NeedsToolEvents(policy),
	}
	if options.Program, err = ownPath(); err != nil {
		return err
	}
	if strings.Contains(options.Program, "go-build") {
		s.Notes = append(s.Notes, "This flow was started by `go run`, which does not keep it. Run `go install`, then `flow init` again.")
	}
	for _, h := range hosts {
		if edit, err = install.Add(s.workspace.Root, h, options); err != nil {
			return err
		}
		s.add(h.Name, edit)
		s.Notes = append(s.Notes, h.Title+" "+h.Settings.Approval+".")
		if main := install.MainCheckout(s.workspace.Root); h.Settings.FromMainCheckout && main != s.workspace.Root {
			s.Notes = append(s.Notes, mainCheckoutAdvice(h, main)+".")
		}
	}
	if git {
		edits, err := install.GitHooks(ctx, s.workspace.Root, &options)
		if err != nil {
			return err
		}
		s.add("git", edits...)
		s.Notes = append(s.Notes, "git asks for no approval. `--no-verify` skips its hooks.")
	}
	return nil
}

func mainCheckoutAdvice(h *host.Host, main string) string {
	return fmt.Sprintf("%s runs the main checkout's hooks in a linked work tree; run `flow init --host %s` in %s too", h.Title, h.Name, main)
}

// ownPath prefers the name on the PATH, which a package manager keeps when it upgrades what is behind it.
func ownPath() (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if named, err := exec.LookPath("flow"); err == nil && filepath.IsAbs(named) && disk.SameFile(named, self) {
		return named, nil
	}
	return self, nil
}

func starterConfig(found []gates.Gate) ([]byte, error) {
	text := bytes.NewBufferString("# What \"done\" means in this repository. `flow gates` lists the checks and `flow verify` runs them.\nversion: 1\n")
	text.WriteString("# Send the agent back once if no test runs some of its lines. `report` only tells you.\nproof:\n  coverage: ask\n")
	if len(found) == 0 {
		text.WriteString("# No checks were found. Name yours:\n# gates:\n#   - name: test\n#     kind: test\n#     run: make test\n")
		return text.Bytes(), nil
	}
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(map[string][]gates.Gate{"gates": found}), encoder.Close())
	return text.Bytes(), err
}

func (s *Setup) starterKey() string { return "flow.yml " + s.workspace.Root }

func checksum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

func (s *Setup) planRemoval(ctx context.Context, hosts []*host.Host, git, all bool) error {
	for _, h := range hosts {
		edit, err := install.Remove(s.workspace.Root, h)
		if err != nil {
			return err
		}
		s.add(h.Name, edit)
	}
	if git {
		edits, err := install.GitHooks(ctx, s.workspace.Root, nil)
		if err != nil {
			return err
		}
		s.add("git", edits...)
	}
	if !all && len(installedHosts(ctx, s.workspace.Root)) > len(s.Hosts) {
		return nil
	}
	// flow.yml goes only if it is still what init wrote, and has not been shared.
	written, _, err := starterChecksum.Get(ctx, s.workspace.Store, s.starterKey())
	if err != nil {
		return err
	}
	tracked, _ := plumbing.Of(s.workspace).Git(ctx, "ls-files", config.FileName)
	edit, err := install.NewEdit(filepath.Join(s.workspace.Root, config.FileName), func(before []byte) ([]byte, error) {
		if before == nil || len(tracked) == 0 && checksum(before) == written {
			return nil, nil
		}
		s.Notes = append(s.Notes, "flow.yml stays, since it is yours now. It does nothing without the hooks, until you run flow.")
		return before, nil
	})
	s.add("", edit)
	return err
}

// installedHosts names the hosts whose project files call flow.
func installedHosts(ctx context.Context, root string) (names []string) {
	for _, h := range host.All() {
		if edit, err := install.Remove(root, h); err != nil || edit.Action() != "keep" {
			names = append(names, h.Name)
		}
	}
	if edits, _ := install.GitHooks(ctx, root, nil); slices.ContainsFunc(edits, func(e install.Edit) bool { return e.Action() != "keep" }) {
		names = append(names, "git")
	}
	return names
}

// Changes reports whether applying the setup would write or remove anything.
func (s *Setup) Changes() bool {
	return slices.ContainsFunc(s.Files, func(file SetupFile) bool { return file.Action != "keep" })
}

// Apply makes the changes, and notes the PATH for hooks that are started with a shorter one.
func (s *Setup) Apply(ctx context.Context) error {
	for _, edit := range s.edits {
		if err := edit.Apply(); err != nil {
			return fmt.Errorf("%s: %w; check that you may write there, and try again", edit.Path, err)
		}
		if filepath.Base(edit.Path) == config.FileName && edit.Action() == "create" {
			if err := starterChecksum.Put(ctx, s.workspace.Store, s.starterKey(), checksum(edit.After)); err != nil {
				return err
			}
		}
	}
	if s.uninstall {
		return nil
	}
	return pathAtInit.Put(ctx, s.workspace.Store, pathKey(s.workspace.Root), filepath.SplitList(os.Getenv("PATH")))
}
