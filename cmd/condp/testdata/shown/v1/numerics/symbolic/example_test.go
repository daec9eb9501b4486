package symbolic_test

import (
	"fmt"

	"condp/numerics/equation"
	"condp/numerics/random"
	"condp/numerics/symbolic"
)

func ExampleProblem_Evolve() {
	table := symbolic.Table{Columns: make([][]float64, 1)}
	for i := range 40 {
		s := 0.1 * float64(i+1)
		table.Columns[0], table.Target = append(table.Columns[0], s), append(table.Target, -2*s/(0.5+s))
	}
	problem := symbolic.Problem{Columns: []*equation.Expr{equation.Var("s")}, Tables: []symbolic.Table{table}}
	best := problem.Evolve(random.NewKey(0, "example"), 500).Ranked(1.1, 1e-4)[0].Formula
	fmt.Printf("%s %.3f\n", best.Shape(problem.Columns), best.Constants())
	// Output: k*s/(k + s) [[-2.000] [0.500]]
}
