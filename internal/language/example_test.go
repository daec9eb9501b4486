package language_test

import (
	"fmt"

	"condp/internal/language"
	"condp/numerics/equation"
)

func Example() {
	system, _ := language.Parse("prey' = r*prey*(1 - prey/100)")
	law, _ := system.Bind(equation.Columns{Channels: []string{"prey"}})
	for _, term := range language.Expand(law.Rates[0], law.States) {
		fmt.Println(term.Name, term.Coefficient.Eval(map[string]float64{"r": 2}))
	}

	system, _ = language.Parse("prey' = r*pery")
	_, err := system.Bind(equation.Columns{Channels: []string{"prey"}})
	fmt.Println(err)
	// Output:
	// prey 2
	// prey^2 -0.02
	// line 1, column 11: there is no pery; did you mean prey? If pery is a parameter, add the line: parameter pery
	//   prey' = r*pery
	//             ^
}
