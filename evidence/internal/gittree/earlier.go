package gittree

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/inventory"
)

// An ignoredNote is the latest inventory of a work tree. It has what was withheld then, so that is passed on to the next.
type ignoredNote struct {
	Base  string           `json:"base"`
	Items []inventory.Item `json:"items"`
}

func (r *Repo) notePath() string {
	sum := sha256.Sum256([]byte(r.Root))
	return filepath.Join(r.private, fmt.Sprintf("ignored-%x.json", sum[:6]))
}

// NoteIgnored keeps the files of an inventory, which was taken with base, out of later snapshots while they are untracked.
func (r *Repo) NoteIgnored(base string, items []inventory.Item) error {
	data, err := json.Marshal(ignoredNote{base, items})
	if err != nil {
		return err
	}
	return disk.Write(r.notePath(), data, 0o600)
}

// ignoredEarlier picks among a repository's untracked files by the note.
func (r *Repo) ignoredEarlier(ctx context.Context, inner *Repo, untracked, _ []string) ([]string, error) {
	if len(untracked) == 0 {
		return nil, nil
	}
	var note ignoredNote
	data, err := os.ReadFile(r.notePath())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	} else if err := json.Unmarshal(data, &note); err != nil {
		return nil, fmt.Errorf("%s is damaged; check that git ignores your private files, and delete it: %w", r.notePath(), err)
	}
	return r.among(ctx, inner, note.Base, note.Items, untracked), nil
}
