package conversation

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/flow/flow/internal/host"
	"github.com/flow/flow/internal/mask"
	"github.com/flow/flow/internal/plain"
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
}

// Reply keeps the agent's message for the stop that follows.
func (c *Conversation) Reply(ctx context.Context) error {
	c.Heard.Reply = plain.Ends(mask.Default().Tagged().String(c.event.Message), messageLimit)
	return c.save(ctx)
}

// takeMessage returns the agent's last message, or "" if it cannot be known.
func (c *Conversation) takeMessage(ctx context.Context, patient bool) string {
	event, before := c.event, c.Heard
	message := mask.Default().Restore(before.Reply)
	c.Heard = heard{}
	switch {
	case event.HasMessage && event.Caller.JoinsReplies:
		message = event.Message
		c.Heard.Joined, c.Heard.JoinedDigest = len(message), digest(message)
		if n := before.Joined; n < len(message) && digest(message[:n]) == before.JoinedDigest {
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
