// Command relay lets anyone with a shell, such as another agent, play a model.
//
//	relay serve DIR COMMAND...   runs COMMAND with OPENAI_BASE_URL at a loopback port, and then marks DIR finished
//	relay next DIR               waits for a request, and prints what is new in it
//	relay reply DIR              answers that request with stdin, and goes on as next does
//
// DIR keeps each request and reply. Usage is reported by size, at 4 bytes a token, so it is an estimate.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// longestWait ends a call before an agent's shell gives up on it, which is commonly after ten minutes.
const longestWait = 9 * time.Minute

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if len(args) > 2 && args[0] == "serve" {
		return serve(ctx, folder(args[1]), args[2:])
	} else if len(args) != 2 || args[0] != "next" && args[0] != "reply" {
		return errors.New("usage: relay serve DIR COMMAND... | relay next DIR | relay reply DIR")
	}
	dir := folder(args[1])
	if args[0] == "reply" {
		if err := dir.reply(os.Stdin, os.Stdout); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	return dir.next(ctx, os.Stdout)
}
