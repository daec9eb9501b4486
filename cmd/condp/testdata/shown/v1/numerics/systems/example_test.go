package systems_test

import (
	"fmt"
	"log"

	"condp/numerics/systems"
)

// Without predation, prey grow and predators die out at their own rates.
func Example() {
	lv, err := systems.Lookup("lv")
	if err != nil {
		log.Fatal(err)
	}
	params, err := systems.Resolve(lv, systems.Params{"beta": 0, "delta": 0})
	if err != nil {
		log.Fatal(err)
	}
	states, err := lv.Simulate(params, []float64{1, 1}, []float64{0, 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s %.6f\n", lv.Channels(), states[2:])
	// Output: [x y] [2.718282 0.367879]
}
