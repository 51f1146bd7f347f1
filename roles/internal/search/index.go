package search

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"modernc.org/sqlite"
	sqlitecode "modernc.org/sqlite/lib"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/internal/config"
	"github.com/flow/flow/internal/disk"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/sqldb"
)

const (
	passageLines = 40
	// Past these, a file is data or generated, and an exact search serves better.
	maxFileSize, maxLineSize = 1 << 20, 20_000
	maxFolderFiles           = 100_000
)

const schema = `
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, version TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS passages (id INTEGER PRIMARY KEY, path TEXT NOT NULL, first INTEGER NOT NULL);
CREATE INDEX IF NOT EXISTS passages_by_path ON passages (path);
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5(name, body, content='', contentless_delete=1, tokenize='porter unicode61');`

// An Index is a cache in the store's folder. It is safe for concurrent use.
type Index struct {
	workspace *evidence.Workspace
	folders   []string
	mu        sync.Mutex
	db        *sql.DB
}

// New returns the index of a work tree and of folders from [Folders]. It is opened by the first search.
func New(workspace *evidence.Workspace, folders []string) *Index {
	return &Index{workspace: workspace, folders: folders}
}

// Folders makes the folders that flow.yml names absolute, and checks that they exist.
func Folders(root string, names []string) ([]string, error) {
	var folders []string
	for _, name := range names {
		folder := disk.Abs(root, filepath.FromSlash(name))
		if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(name+"/", "~/") {
			folder = filepath.Join(home, name[1:])
		}
		folder, err := filepath.EvalSymlinks(folder)
		if info, _ := os.Stat(folder); err != nil || info == nil || !info.IsDir() {
			return nil, fmt.Errorf("%s: `search:` names %s, which is not a folder here; correct it or remove it", config.FileName, name)
		}
		folders = append(folders, folder)
	}
	return folders, nil
}

// Close releases the index.
func (x *Index) Close() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.close()
}

func (x *Index) close() (err error) {
	if x.db != nil {
		err = x.db.Close()
	}
	x.db = nil
	return err
}

// One file serves all work trees of a repository, which mostly hold the same files.
func (x *Index) file() string { return filepath.Join(x.workspace.Home, "search-1.db") }

func (x *Index) refresh(ctx context.Context, files Files) error {
	versions, err := x.versions(ctx)
	if err != nil {
		return err
	}
	err = x.update(ctx, files, versions)
	if fault, ok := errors.AsType[*sqlite.Error](err); ok && slices.Contains([]int{sqlitecode.SQLITE_CORRUPT, sqlitecode.SQLITE_NOTADB}, fault.Code()&0xff) {
		if err = errors.Join(x.close(), os.Remove(x.file())); err == nil {
			err = x.update(ctx, files, versions)
		}
	}
	return err
}

// versions maps each file that should be indexed to something that changes when it does.
func (x *Index) versions(ctx context.Context) (map[string]string, error) {
	tree, err := x.workspace.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	files, err := x.workspace.Files(ctx, tree)
	if err != nil {
		return nil, err
	}
	versions := map[string]string{}
	for _, folder := range x.folders {
		if err := x.walk(folder, versions); err != nil {
			return nil, err
		}
	}
	for _, file := range files {
		if strings.HasPrefix(file.Mode, "100") && !isLockFile(path.Base(file.Path)) {
			versions[file.Path] = file.ID
		}
	}
	return versions, nil
}

func isLockFile(name string) bool {
	return name == "go.sum" || strings.HasSuffix(name, ".lock") || strings.HasSuffix(name, "-lock.json") || strings.HasSuffix(name, "-lock.yaml")
}

func (x *Index) walk(folder string, versions map[string]string) error {
	return filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // What cannot be read cannot be found.
		}
		if skipped := name != folder && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"); skipped && entry.IsDir() {
			return filepath.SkipDir
		} else if info, err := entry.Info(); err == nil && !skipped && info.Mode().IsRegular() {
			if relative, inside := disk.Inside(x.workspace.Root, name); inside {
				name = relative
			}
			versions[filepath.ToSlash(name)] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
		if len(versions) > maxFolderFiles {
			return fmt.Errorf("the folders under `search:` hold more than %d files; name smaller ones", maxFolderFiles)
		}
		return nil
	})
}

func (x *Index) update(ctx context.Context, files Files, versions map[string]string) (err error) {
	if x.db == nil {
		address := sqldb.SQLiteURI(x.file(), "_pragma=busy_timeout(300000)&_pragma=synchronous(OFF)&_txlock=immediate")
		if x.db, err = sql.Open("sqlite", address); err != nil {
			return err
		}
	}
	return sqldb.Transact(ctx, x.db, sql.LevelDefault, func(tx *sql.Tx) error { return x.rewrite(ctx, tx, files, versions) })
}

// rewrite indexes again each file whose version has changed.
func (x *Index) rewrite(ctx context.Context, tx *sql.Tx, files Files, versions map[string]string) error {
	if _, err := tx.ExecContext(ctx, schema); err != nil {
		return err
	}
	w := writer{ctx: ctx, tx: tx, statements: map[string]*sql.Stmt{}, masker: mask.Default()}
	indexed, err := w.indexed()
	if err != nil {
		return err
	}
	for name, version := range indexed {
		if versions[name] != version {
			w.exec(`DELETE FROM terms WHERE rowid IN (SELECT id FROM passages WHERE path = ?)`, name)
			w.exec(`DELETE FROM passages WHERE path = ?`, name)
			w.exec(`DELETE FROM files WHERE path = ?`, name)
		}
	}
	for name, version := range versions {
		if indexed[name] != version && w.err == nil {
			w.exec(`INSERT INTO files VALUES (?, ?)`, name, version)
			w.add(name, x.text(files, name))
		}
	}
	return w.err
}

// text returns a file's lines, or none if it is not worth indexing.
func (x *Index) text(files Files, name string) []string {
	full := disk.Abs(x.workspace.Root, filepath.FromSlash(name))
	if info, err := os.Stat(full); err != nil || info.Size() > maxFileSize {
		return nil
	}
	lines, err := files.Lines(name)
	if err != nil || slices.ContainsFunc(lines, func(line string) bool { return len(line) > maxLineSize }) {
		return nil
	}
	return lines
}

// A writer changes the index in one transaction, and keeps its first error.
type writer struct {
	ctx        context.Context
	tx         *sql.Tx
	statements map[string]*sql.Stmt
	masker     *mask.Masker
	err        error
}

func (w *writer) exec(query string, arguments ...any) {
	if w.err == nil && w.statements[query] == nil {
		w.statements[query], w.err = w.tx.PrepareContext(w.ctx, query)
	}
	if w.err == nil {
		_, w.err = w.statements[query].Exec(arguments...)
	}
}

func (w *writer) add(name string, lines []string) {
	title := strings.Join(words(name), " ")
	for first := 0; first < len(lines); first += passageLines {
		body := w.masker.String(strings.Join(lines[first:min(len(lines), first+passageLines)], "\n"))
		w.exec(`INSERT INTO passages (path, first) VALUES (?, ?)`, name, first+1)
		w.exec(`INSERT INTO terms (rowid, name, body) VALUES (last_insert_rowid(), ?, ?)`, title, strings.Join(words(body), " "))
	}
}

func (w *writer) indexed() (map[string]string, error) {
	versions := map[string]string{}
	return versions, sqldb.Each(w.ctx, w.tx, func(rows *sql.Rows) error {
		var name, version string
		err := rows.Scan(&name, &version)
		versions[name] = version
		return err
	}, `SELECT path, version FROM files`)
}
