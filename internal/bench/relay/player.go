package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/flow/flow/internal/wire"
)

// waiting gives the oldest request that needs a reply, or 0.
func (f folder) waiting() int {
	for number := 1; exists(f.file(number, textFile)); number++ {
		if !exists(f.file(number, replyFile)) && !exists(f.file(number, goneFile)) {
			return number
		}
	}
	return 0
}

func (f folder) next(ctx context.Context, out io.Writer) error {
	var number int
	ready := waitUntil(ctx, func() bool {
		number = f.waiting()
		return number > 0 || exists(f.finished())
	})
	if !ready {
		_, err := fmt.Fprintf(out, "NO REQUEST YET. Run `relay next %s` again.\n", f)
		return err
	} else if exists(f.finished()) {
		_, err := fmt.Fprintln(out, "ALL DONE")
		return err
	}
	file := f.file(number, textFile)
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	// A shell may cut long output, so the player is told where the whole is.
	_, err = fmt.Fprintf(out, "REQUEST %d (%d bytes, also in %s)\n%s", number, len(text), file, text)
	return errors.Join(err, publish(f.shown(), []byte(strconv.Itoa(number))))
}

// reply answers the request that was shown last.
func (f folder) reply(in io.Reader, out io.Writer) error {
	shown, _ := os.ReadFile(f.shown())
	number, err := strconv.Atoi(string(shown))
	if err != nil || exists(f.file(number, replyFile)) {
		return fmt.Errorf("nothing was sent: no request that you have seen needs a reply; run `relay next %s`", f)
	}
	var tools []wire.Tool
	offered, err := os.ReadFile(f.file(number, toolsFile))
	text, readErr := io.ReadAll(in)
	if err = cmp.Or(err, readErr, json.Unmarshal(offered, &tools)); err != nil {
		return err
	}
	reply, err := parseReply(string(text), wire.Request{Tools: tools})
	if err != nil {
		return fmt.Errorf("nothing was sent: %w", err)
	}
	content, err := json.Marshal(reply)
	if err != nil {
		return err
	}
	if exists(f.file(number, goneFile)) {
		fmt.Fprintf(out, "The client had stopped waiting for request %d. It gets your reply only if it asks again.\n", number)
	}
	return publish(f.file(number, replyFile), content)
}
