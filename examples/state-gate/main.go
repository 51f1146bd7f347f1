// Command state-gate ships an order only once the database shows that it was paid.
//
//	go run ./examples/state-gate
package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"

	_ "modernc.org/sqlite"

	"github.com/flow/flow/gates/state"
)

const tools = `[{
  "toolId": "orders.pay",
  "effectDescriptionTemplate": "Pay order {/id}",
  "verification": {
    "kind": "sql_row",
    "table": {"const": "orders"},
    "identityEq": [{"column": {"const": "id"}, "value": {"pointer": "/id"}}],
    "requiredFields": {"pointer": "/set"}
  }
}]`

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "state-gate-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "shop.db")
	shop, err := sql.Open("sqlite", path)
	if err != nil {
		return err
	}
	defer shop.Close()
	if _, err := shop.ExecContext(ctx, "CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT); INSERT INTO orders VALUES (42, 'open')"); err != nil {
		return err
	}

	registry, err := state.ParseRegistry("tools.json", []byte(tools))
	if err != nil {
		return err
	}
	db, err := state.Open(ctx, path, 0)
	if err != nil {
		return err
	}
	defer db.Close()
	gate := state.NewGate(db, registry, state.Options{})

	// The tool reports success, though it has written nothing.
	if err := state.NewEmitter(gate, "order-42").Emit("orders.pay", map[string]any{"id": 42, "set": map[string]any{"status": "paid"}}); err != nil {
		return err
	} else if err := ship(ctx, gate); err != nil {
		return err
	}

	if _, err := shop.ExecContext(ctx, "UPDATE orders SET status = 'paid' WHERE id = 42"); err != nil {
		return err
	}
	return ship(ctx, gate)
}

func ship(ctx context.Context, gate *state.Gate) error {
	if err := gate.Require(ctx); errors.Is(err, state.ErrNotVerified) {
		fmt.Println("held back:", err)
		return nil
	} else if err != nil {
		return err
	}
	fmt.Println("shipped")
	return nil
}
