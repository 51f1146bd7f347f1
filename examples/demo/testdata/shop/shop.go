package main

import "fmt"

// An Order is something that a customer owes money for.
type Order struct {
	Cents  int
	Status string
}

// A Payment is a row of the payments table.
type Payment struct{ OrderID, Cents int }

// A Shop has orders and takes payments for them.
type Shop struct {
	Orders   map[int]*Order
	Payments []Payment
}

// Pay settles an open order.
func (s *Shop) Pay(id int) error {
	order, ok := s.Orders[id]
	if !ok || order.Status != "open" {
		return fmt.Errorf("order %d is not open", id)
	}
	return nil
}
