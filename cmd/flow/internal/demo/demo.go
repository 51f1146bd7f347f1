// Package demo runs the real orchestrator, tools and gates on the bundled example. Only the model is scripted.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/flow/flow/evidence"
	example "github.com/flow/flow/examples/demo"
	"github.com/flow/flow/internal/git"
	"github.com/flow/flow/orchestrator"
	"github.com/flow/flow/roles"
)

// Run copies the example to dir/shop and does its task, with the store in dir/store.
func Run(ctx context.Context, dir string, listener func(evidence.Event)) (orchestrator.Outcome, error) {
	for _, program := range []string{"go", "git"} {
		if _, err := exec.LookPath(program); err != nil {
			return orchestrator.Outcome{}, fmt.Errorf("the demo's example is a Go repository, and %s is not on the PATH; install it", program)
		}
	}
	shop := filepath.Join(dir, "shop")
	if err := unpack(ctx, shop); err != nil {
		return orchestrator.Outcome{}, err
	}
	task, err := os.ReadFile(filepath.Join(shop, "task.md"))
	if err != nil {
		return orchestrator.Outcome{}, err
	}
	workspace, err := evidence.OpenAt(ctx, shop, filepath.Join(dir, "store"))
	if err != nil {
		return orchestrator.Outcome{}, err
	}
	defer workspace.Close()
	return orchestrator.Run(ctx, workspace, orchestrator.Options{Task: string(task), Team: roles.Settings{Model: newScript()}, Listener: listener})
}

func unpack(ctx context.Context, dir string) error {
	files, err := fs.Sub(example.Shop, "testdata/shop")
	if err != nil {
		return err
	}
	if err := errors.Join(os.CopyFS(dir, files), os.Rename(filepath.Join(dir, "go.mod.txt"), filepath.Join(dir, "go.mod"))); err != nil {
		return err
	}
	// The person's own git settings, such as hooks and signing, have no place here.
	repo := git.Command{Dir: dir, NoSettings: true}
	for _, args := range []string{"init -q", "add -A", "-c user.name=flow -c user.email=flow@localhost commit -q -m Start"} {
		if _, err := repo.Output(ctx, strings.Fields(args)...); err != nil {
			return err
		}
	}
	return nil
}
