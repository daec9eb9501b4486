package sindy_test

import (
	"fmt"
	"log"
	"math"

	"condp/numerics/sindy"
)

// Logistic growth is found from one trajectory.
func Example() {
	trajectory := sindy.Trajectory{Times: sindy.Plan(sindy.Anchors(0, 5, 12), 0.25)}
	for _, t := range trajectory.Times {
		trajectory.States = append(trajectory.States, 4/(1+39*math.Exp(-2*t)))
	}
	library := sindy.NewLibrary([]string{"n"}, sindy.Grid{}, 3)
	found, err := sindy.Discover([]sindy.Trajectory{trajectory}, sindy.Bursts{}, library, sindy.STLSQ{})
	if err != nil {
		log.Fatal(err)
	}
	for _, term := range found[0].Terms {
		fmt.Printf("%+.4f %s\n", term.Coefficient, term.Name)
	}
	// Output:
	// +2.0000 n
	// -0.5000 n^2
}

func ExampleNewLibrary() {
	fmt.Println(sindy.NewLibrary([]string{"x", "y"}, sindy.Grid{}, 3).Terms())
	fmt.Println(sindy.NewLibrary([]string{"u"}, sindy.Grid{NX: 64, NY: 1}, 2).Terms())
	// Output:
	// [1 x y x^2 x*y y^2 x^3 x^2*y x*y^2 y^3]
	// [1 u u^2 u_x lap(u) lap9(u) u*u_x sin(x) cos(x)]
}
