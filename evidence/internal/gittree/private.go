package gittree

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Private lists the files of flow's own objects. Nothing in the user's repository needs one of
// them, so a walk that looks for those in use never has to leave this folder.
type Private struct {
	// Files are the sizes of loose objects and of packs, by path.
	Files map[string]int64

	repo     *Repo
	holders  map[string][]string
	packed   map[string][]string
	children map[string][]string
}

// Private takes stock of the private objects.
func (r *Repo) Private(ctx context.Context) (*Private, error) {
	p := &Private{Files: map[string]int64{}, repo: r, holders: map[string][]string{}, packed: map[string][]string{}, children: map[string][]string{}}
	dir := r.objectDirs()[0]
	loose, _ := fs.Glob(os.DirFS(dir), "??/[0-9a-f]*")
	indexes, _ := fs.Glob(os.DirFS(dir), "pack/pack-*.idx")
	add := func(path string, ids ...string) {
		if info, err := os.Stat(path); err == nil {
			p.Files[path] = info.Size()
			for _, id := range ids {
				p.holders[id] = append(p.holders[id], path)
			}
		}
	}
	for _, name := range loose {
		add(filepath.Join(dir, name), name[:2]+name[3:])
	}
	for _, name := range indexes {
		index, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		listing, err := r.git(ctx, nil, index, "show-index", "--object-format="+r.Format)
		if err != nil {
			return nil, err
		}
		pack := filepath.Join(dir, strings.TrimSuffix(name, ".idx")+".pack")
		for line := range strings.Lines(string(listing)) {
			p.packed[pack] = append(p.packed[pack], strings.Fields(line)[1])
		}
		add(pack, p.packed[pack]...)
	}
	return p, nil
}

// Holders are the files that hold an object.
func (p *Private) Holders(id string) []string { return p.holders[id] }

// Children are the objects that those in a file refer to, the snapshots of submodules included.
func (p *Private) Children(ctx context.Context, path string) (children []string, err error) {
	children, known := p.children[path]
	if known {
		return children, nil
	} else if ids, isPack := p.packed[path]; isPack {
		children, err = p.packChildren(ctx, ids)
	} else {
		children, err = p.looseChildren(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is malformed: %w", path, err)
	}
	p.children[path] = children
	return children, nil
}

func (p *Private) looseChildren(path string) ([]string, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	inflated, err := zlib.NewReader(file)
	if err != nil {
		return nil, err
	}
	object := bufio.NewReader(inflated)
	header, err := object.ReadString(0)
	kind, _, _ := strings.Cut(header, " ")
	if err != nil || kind == "blob" {
		return nil, err
	}
	body, err := io.ReadAll(object)
	return p.references(kind, body), err
}

func (p *Private) packChildren(ctx context.Context, ids []string) (children []string, err error) {
	kinds, err := p.repo.git(ctx, nil, []byte(strings.Join(ids, "\n")+"\n"), "cat-file", "--batch-check=%(objecttype) %(objectname)")
	if err != nil {
		return nil, err
	}
	wanted := []byte{}
	for line := range strings.Lines(string(kinds)) {
		if kind, id, _ := strings.Cut(line, " "); kind != "blob" {
			wanted = append(wanted, id...)
		}
	}
	out, err := p.repo.git(ctx, nil, wanted, "cat-file", "--batch=%(objecttype) %(objectsize)")
	for err == nil && len(out) > 0 {
		var kind string
		var size int
		header, rest, _ := bytes.Cut(out, []byte("\n"))
		if _, err = fmt.Sscan(string(header), &kind, &size); err == nil {
			children, out = append(children, p.references(kind, rest[:size])...), rest[size+1:]
		}
	}
	return children, err
}

func (p *Private) references(kind string, body []byte) (ids []string) {
	if kind != "tree" {
		header, _, _ := strings.Cut(string(body), "\n\n")
		for line := range strings.SplitSeq(header, "\n") {
			if field, id, _ := strings.Cut(line, " "); field == "tree" || field == "parent" || field == "object" {
				ids = append(ids, id)
			}
		}
		return ids
	}
	size := 20
	if p.repo.Format == "sha256" {
		size = 32
	}
	for {
		_, rest, _ := bytes.Cut(body, []byte{0})
		if len(rest) < size {
			return ids
		}
		if id := hex.EncodeToString(rest[:size]); p.holders[id] != nil {
			ids = append(ids, id)
		}
		body = rest[size:]
	}
}
