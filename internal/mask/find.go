package mask

import (
	"bytes"
	"cmp"
	"slices"
)

// A span is a part of a text to hide. secret is nil unless it is exactly one known value.
type span struct {
	start, end int
	secret     *secret
}

// A finder looks at a place where its literal start is. It returns what to hide, and where it is next worth asking.
type finder struct {
	start string
	find  func(text []byte, at int) (found span, next int)
}

// An index finds all secrets in one pass over a text, however many there are.
type index struct {
	finders []finder
	// bucketOf takes the hash of three bytes to the finders that may start so. Bucket 0 has none.
	bucketOf [1 << hashBits]uint16
	buckets  [][]int
}

const hashBits = 13

func hashOf(start []byte) uint32 {
	return (uint32(start[0]) | uint32(start[1])<<8 | uint32(start[2])<<16) * 0x9e3779b1 >> (32 - hashBits)
}

func newIndex(secrets []secret, past []trace) *index {
	x := &index{finders: slices.Clone(shapes), buckets: [][]int{nil}}
	var values [][]byte
	seen := map[string]bool{}
	for _, s := range secrets {
		if !seen[s.value] {
			seen[s.value], values = true, append(values, []byte(s.value))
			whole := func(_ []byte, at int) (span, int) { return span{at, at + len(s.value), &s}, at }
			x.finders = append(x.finders, finder{s.value, whole})
			if len(s.value) > shortestEnd && looksRandom(s.value) {
				x.finders = append(x.finders, endFinders(s.value)...)
			}
		}
	}
	x.finders = append(x.finders, fragmentFinders(values)...)
	for i, f := range x.finders {
		x.file(i, hashOf([]byte(f.start)))
	}
	for _, t := range past {
		x.finders = append(x.finders, finder{"", t.find})
		x.file(len(x.finders)-1, t.Start%(1<<hashBits))
	}
	return x
}

func (x *index) file(finder int, hash uint32) {
	if x.bucketOf[hash] == 0 {
		x.bucketOf[hash], x.buckets = uint16(len(x.buckets)), append(x.buckets, nil)
	}
	x.buckets[x.bucketOf[hash]] = append(x.buckets[x.bucketOf[hash]], finder)
}

// find returns spans in order, and joins those that overlap.
func (x *index) find(text []byte) (spans []span) {
	var next []int
	for at := x.nextStart(text, 0); at >= 0; at = x.nextStart(text, at+1) {
		for _, i := range x.buckets[x.bucketOf[hashOf(text[at:])]] {
			f := &x.finders[i]
			if len(text)-at < len(f.start) || string(text[at:at+len(f.start)]) != f.start {
				continue
			} else if next == nil {
				next = make([]int, len(x.finders))
			}
			if at >= next[i] {
				var found span
				if found, next[i] = f.find(text, at); found.end > found.start {
					spans = append(spans, found)
				}
			}
		}
	}
	return joined(spans)
}

// nextStart is the loop that all output goes through.
func (x *index) nextStart(text []byte, at int) int {
	for rest := text[at:]; len(rest) >= 3; rest = rest[1:] {
		if x.bucketOf[hashOf(rest)] != 0 {
			return len(text) - len(rest)
		}
	}
	return -1
}

func joined(spans []span) []span {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	out := spans[:0]
	for _, s := range spans {
		if len(out) == 0 || s.start >= out[len(out)-1].end {
			out = append(out, s)
		} else if last := &out[len(out)-1]; s.end > last.end {
			last.end, last.secret = s.end, nil
		} else if s.start == last.start && s.end == last.end {
			last.secret = cmp.Or(last.secret, s.secret)
		}
	}
	return out
}

const (
	// ellipsis is where flow, or a runner, has shortened a text.
	ellipsis         = "…"
	shortestFragment = 6
	// `go test -json` spreads a long line over several events.
	eventEnd, eventOutput = "\"}\n", `"Output":"`
)

// fragmentFinders find what is left of a value on either side of a cut.
func fragmentFinders(values [][]byte) []finder {
	before := func(text []byte, at int) (span, int) {
		return span{start: at - longestStart(values, text[:at]), end: at}, at
	}
	after := func(text []byte, at int) (span, int) {
		return span{start: at, end: at + longestEnd(values, text[at:])}, at
	}
	return []finder{
		{ellipsis, before},
		{ellipsis, func(text []byte, at int) (span, int) { return after(text, at+len(ellipsis)) }},
		{eventEnd, func(text []byte, at int) (span, int) {
			if !endsMidLine(text[:at]) {
				return span{}, at
			}
			return before(text, at)
		}},
		{eventEnd, func(text []byte, at int) (span, int) {
			if !endsMidLine(text[:at]) {
				return span{}, at
			}
			event, _, _ := bytes.Cut(text[at+len(eventEnd):], []byte("\n"))
			if i := bytes.Index(event, []byte(eventOutput)); i >= 0 {
				return after(text, at+len(eventEnd)+i+len(eventOutput))
			}
			return span{}, at
		}},
	}
}

// An end of a random value is hidden from shortestEnd characters beside three dots, and from shortestLoneEnd anywhere.
// Less may be only the prefix that all keys of a service have.
const shortestEnd, shortestLoneEnd = 10, 16

// endFinders find the start and the end of a value that a runner has abbreviated.
func endFinders(value string) []finder {
	dots := []byte("...")
	start := func(text []byte, at int) (span, int) {
		n := shortestEnd
		for n < len(value) && at+n < len(text) && text[at+n] == value[n] {
			n++
		}
		if bytes.HasPrefix(text[at+n:], dots) || n >= shortestLoneEnd && looksRandom(value[:n]) {
			return span{start: at, end: at + n}, at + n
		}
		return span{}, at
	}
	end := func(text []byte, at int) (span, int) {
		n, to := shortestEnd, at+shortestEnd
		for n < len(value) && n < to && text[to-n-1] == value[len(value)-n-1] {
			n++
		}
		if bytes.HasSuffix(text[:to-n], dots) || n >= shortestLoneEnd && looksRandom(value[len(value)-n:]) {
			return span{start: to - n, end: to}, to
		}
		return span{}, to
	}
	return []finder{{value[:shortestEnd], start}, {value[len(value)-shortestEnd:], end}}
}

// endsMidLine reports whether a text ends in an event whose output goes on in the next.
func endsMidLine(text []byte) bool {
	return !bytes.HasSuffix(text, []byte(`\n`)) && bytes.Contains(text[bytes.LastIndexByte(text, '\n')+1:], []byte(eventOutput))
}

// longestStart is the length of the longest start of a value that ends the text.
func longestStart(values [][]byte, text []byte) (longest int) {
	for _, value := range values {
		tail := text[max(0, len(text)-len(value)):]
		for len(tail) > longest {
			i := bytes.Index(tail, value[:shortestFragment])
			if i < 0 {
				break
			} else if bytes.HasPrefix(value, tail[i:]) {
				longest = max(longest, len(tail)-i)
			}
			tail = tail[i+1:]
		}
	}
	return longest
}

// longestEnd is the length of the longest end of a value that starts the text.
func longestEnd(values [][]byte, text []byte) (longest int) {
	for _, tail := range values {
		for len(tail) > longest && len(text) >= shortestFragment {
			i := bytes.Index(tail, text[:shortestFragment])
			if i < 0 {
				break
			} else if bytes.HasPrefix(text, tail[i:]) {
				longest = max(longest, len(tail)-i)
			}
			tail = tail[i+1:]
		}
	}
	return longest
}
