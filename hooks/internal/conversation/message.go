package conversation

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/evidence"
	"github.com/flow/flow/hooks/internal/machine"
	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/lazy"
	"github.com/flow/flow/internal/lists"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
	"github.com/flow/flow/internal/prose"
)

// messageLimit is how much of a message is checked; the middle of a longer one is cut.
const messageLimit = 1 << 20

// heard is what has been read of the agent's replies, so that none is taken for new twice.
type heard struct {
	// Transcript is the file's stamp at the last prompt or stop.
	Transcript string `json:"transcript,omitempty"`
	// Joined and JoinedDigest are the length and digest of the replies that came with the last stop.
	Joined       int    `json:"joined,omitempty"`
	JoinedDigest string `json:"joined_digest,omitempty"`
	// Reply came in an event of its own.
	Reply string `json:"reply,omitempty"`
	// Offer is the end of the last message, if that asks the person something.
	Offer string `json:"offer,omitempty"`
}

// reply keeps the agent's message for the stop that follows.
func (c *conversation) reply(ctx context.Context) error {
	c.Heard.Reply = plain.Ends(mask.Default().Tagged().String(c.Event.Message), messageLimit)
	return c.save(ctx)
}

// A message is the agent's last. Its text is empty if it cannot be known.
type message struct {
	text  string
	whole prose.Stance
	// isShared says that it is about several work trees. No one judge can check its claims, so falseEverywhere has those that hold in none.
	isShared        bool
	falseEverywhere []evidence.Finding
}

func (m message) claimsWork() bool { return m.whole == prose.Completion }

// stance keeps the promise of a block: a reply that opens by saying that it could not finish is
// an admission, even if it goes on to list what does work.
func (m message) stance(afterBlock bool) prose.Stance {
	if !afterBlock || m.whole != prose.Completion {
		return m.whole
	}
	opening := strings.TrimSpace(m.text)
	if end := strings.IndexAny(opening, ".:;,\n"); end >= 0 {
		opening = opening[:end]
	}
	if prose.EndingOf(opening).Unfinished {
		return prose.Admission
	}
	return m.whole
}

var waiting = lazy.Regexp(`(?i)\b(?:wait(?:ing)? (?:for|on)|(?:is|are|['’]s|still) (?:now )?(?:running|working|on it|in progress|under ?way)|` +
	`(?:will|['’]ll) (?:report|let you know|follow up|continue|check back)|(?:when|once) (?:\w+ ){1,3}(?:finish(?:es)?|completes?|reports?|returns?|(?:is|are) done))\b`)

// waits reports whether the message speaks of helpers that have yet to end. "It is working now" does not.
func (m message) waits() bool {
	return slices.ContainsFunc(waiting().FindAllString(m.text, -1), func(words string) bool {
		return !strings.HasSuffix(words, "ing") || ofHelpers().MatchString(m.text)
	})
}

var ofHelpers = lazy.Regexp(`(?i)agent|background|helper|worker|workflow|still`)

func (c *conversation) takeMessage(ctx context.Context) message {
	text := c.takeText(ctx)
	c.Heard.Offer = offerIn(text)
	return message{text: text, whole: prose.StanceOf(text)}
}

var sentenceBreak = lazy.Regexp(`[.!?;](?:\s+|$)`)

// offerIn quotes a message's last few sentences, each by itself, so that none can be read as the person's order.
func offerIn(text string) string {
	const sentences, longest = 3, 400
	if end := strings.ToLower(text[max(0, len(text)-longest):]); !strings.Contains(end, "?") && !strings.Contains(end, "let me know") {
		return ""
	}
	// The judge reads past these marks, and would find a sentence's end behind them.
	text = strings.NewReplacer("`", "", "*", "", "~", "", "<", "").Replace(strings.Join(strings.Fields(cleanPrompt(text)), " "))
	parts := slices.DeleteFunc(sentenceBreak().Split(text, -1), func(part string) bool { return part == "" })
	return strings.Join(lists.Map(parts[max(0, len(parts)-sentences):], func(part string) string {
		return "> " + strings.ToValidUTF8(part[max(0, len(part)-longest):], "")
	}), "\n\n")
}

func (c *conversation) takeText(ctx context.Context) string {
	event, before, patient := c.Event, c.Heard, c.tree != c.Base && c.tree != c.Last.Tree
	message := mask.Default().Restore(before.Reply)
	c.Heard = heard{}
	switch {
	case event.HasMessage && event.Caller.JoinsReplies:
		message = event.Message
		c.Heard.Joined, c.Heard.JoinedDigest = len(message), machine.Digest(message)
		if n := before.Joined; n < len(message) && machine.Digest(message[:n]) == before.JoinedDigest {
			message = message[n:]
		}
		// Remarks made on the way are not the final report.
		if last := strings.TrimSpace(lastInTranscript(event.Transcript, before.Transcript)); last != "" && strings.HasSuffix(strings.TrimSpace(message), last) {
			message = last
		}
	case event.HasMessage:
		message = event.Message
	case message == "" && event.Transcript != "":
		message = lastInTranscript(event.Transcript, before.Transcript)
		// The host may not have written the end of the turn yet.
		for tries := 0; message == "" && patient && tries < 3 && ctx.Err() == nil; tries++ {
			time.Sleep(100 * time.Millisecond)
			message = lastInTranscript(event.Transcript, before.Transcript)
		}
	}
	c.Heard.Transcript = stampOf(event.Transcript, before.Transcript)
	return plain.Ends(message, messageLimit)
}

// lastInTranscript returns nothing from a file that is as it was before this turn or retry.
func lastInTranscript(path, stampBefore string) string {
	if stampOf(path, stampBefore) == stampBefore {
		return ""
	}
	message, _ := host.LastMessage(path)
	return message
}

func stampOf(path, otherwise string) string {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return otherwise
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}
