package mask

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"slices"

	"github.com/flow/flow/internal/disk"
)

// A trace recognises a secret that has left its .env file. Only random values have one, since a word could be guessed from it.
type trace struct {
	// Start is the hashOf the value.
	Start  uint32 `json:"start"`
	Length int    `json:"length"`
	Salt   string `json:"salt"`
	Sum    string `json:"sum"`
}

const mostTraces, longestTraced = 500, 512

func (t trace) sumOf(value []byte) string {
	sum := sha256.Sum256(append([]byte(t.Salt), value...))
	return hex.EncodeToString(sum[:])
}

func (t trace) starts(text []byte) bool {
	return len(text) >= max(t.Length, shortestSecret) && t.Length > 0 && hashOf(text) == t.Start && t.sumOf(text[:t.Length]) == t.Sum
}

func (t trace) find(text []byte, at int) (span, int) {
	if !t.starts(text[at:]) {
		return span{}, at
	}
	return span{start: at, end: at + t.Length}, at
}

// KeepTracesIn names a file through which later processes know the project's secrets, once these are rotated or moved.
func (p *Project) KeepTracesIn(file string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traceFile, p.current = file, false
}

// retrace adds the present secrets to the file, and returns the traces of the others.
func (p *Project) retrace() (past []trace) {
	if p.traceFile == "" {
		return nil
	}
	data, _ := os.ReadFile(p.traceFile)
	_ = json.Unmarshal(data, &past)
	var present []trace
	added := false
	for _, s := range p.secrets {
		value := []byte(s.value)
		is := func(t trace) bool { return t.Length == len(value) && t.starts(value) }
		if len(present) == mostTraces || len(value) > longestTraced || !looksRandom(s.value) || slices.ContainsFunc(present, is) {
			continue
		} else if i := slices.IndexFunc(past, is); i >= 0 {
			present = append(present, past[i])
			past = slices.Delete(past, i, i+1)
			continue
		}
		t := trace{Start: hashOf(value), Length: len(value), Salt: rand.Text()}
		t.Sum = t.sumOf(value)
		present, added = append(present, t), true
	}
	if added {
		data, _ = json.Marshal(append(present, past[:min(len(past), mostTraces)]...))
		// Without it, only the present values are masked.
		_ = disk.Write(p.traceFile, data, 0o600)
	}
	return past
}
