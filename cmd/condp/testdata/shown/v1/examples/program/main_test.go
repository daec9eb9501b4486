package main

import (
	"context"
	"log"
	"os"

	"condp/runners"
)

func Example() {
	runners.Init()
	out, err := os.MkdirTemp("", "program")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(out)
	if err := fitAndForecast(context.Background(), "..", out); err != nil {
		log.Print(err)
	}
	// Output:
	// algae on day 50: 5.9 ± 0.4
	// fleas on day 50: 3.4 ± 0.1
}
