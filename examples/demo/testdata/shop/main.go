// Shop pays the order named on its command line, and saves its payments in shop.db.
package main

import (
	"log"
	"os"
	"strconv"
)

func main() {
	shop := Shop{Orders: map[int]*Order{42: {Cents: 1999, Status: "open"}}}
	id, err := strconv.Atoi(os.Args[len(os.Args)-1])
	if err == nil {
		err = shop.Pay(id)
	}
	if err == nil {
		err = savePayments("shop.db", shop.Payments)
	}
	if err != nil {
		log.Fatal(err)
	}
}
