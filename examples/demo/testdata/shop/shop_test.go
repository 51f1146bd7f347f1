package main

import "testing"

func TestPayMarksTheOrderPaid(t *testing.T) {
	shop := Shop{Orders: map[int]*Order{1: {Cents: 500, Status: "open"}}}
	if err := shop.Pay(1); err != nil || shop.Orders[1].Status != "paid" {
		t.Errorf("status is %q, want paid (error: %v)", shop.Orders[1].Status, err)
	}
}

func TestPayRefusesAnUnknownOrder(t *testing.T) {
	if err := new(Shop).Pay(7); err == nil {
		t.Error("an unknown order was paid")
	}
}
