package equation_test

import (
	"fmt"

	"condp/numerics/equation"
)

func ExamplePlus() {
	sum := equation.Plus(equation.Var("CO2 (ppm)"), equation.Num(-2.0/3))
	fmt.Printf("%s = %.2f\n", sum.Rounded(2), sum.Eval(map[string]float64{"CO2 (ppm)": 1}))
	// Output: `CO2 (ppm)` - 0.67 = 0.33
}
