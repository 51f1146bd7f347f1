package main

func Example() {
	main()
	// Output:
	// held back: the state is not verified: step 0 (orders.pay): status is not "paid"
	// shipped
}
