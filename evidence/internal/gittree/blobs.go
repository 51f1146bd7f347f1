package gittree

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
)

// ReadBlobs visits many blobs in order, much faster than ReadFile would. It leaves out those that are missing or past a size.
func (r *Repo) ReadBlobs(ctx context.Context, ids []string, largest int, visit func(i int, content []byte)) error {
	sizes, err := r.git(ctx, nil, []byte(strings.Join(ids, "\n")), "cat-file", "--buffer", "--batch-check=%(objectsize)")
	if err != nil {
		return err
	}
	lines := strings.Fields(strings.ReplaceAll(string(sizes), " ", ""))
	for next := 0; next < len(lines); {
		var asked bytes.Buffer
		var batch [][2]int
		for total := 0; next < len(lines) && total < MaxFileSize; next++ {
			if size, err := strconv.Atoi(lines[next]); err == nil && size <= largest {
				asked.WriteString(ids[next] + "\n")
				batch, total = append(batch, [2]int{next, size}), total+size
			}
		}
		out, err := r.git(ctx, nil, append([]byte{}, asked.Bytes()...), "cat-file", "--buffer", "--batch")
		if err != nil {
			return err
		}
		for _, blob := range batch {
			i, size := blob[0], blob[1]
			if _, out, _ = bytes.Cut(out, []byte("\n")); len(out) <= size {
				return fmt.Errorf("git gave only a part of the object %s", ids[i])
			}
			visit(i, out[:size])
			out = out[size+1:]
		}
	}
	return nil
}
