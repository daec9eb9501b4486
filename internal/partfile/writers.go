package partfile

// A part's name starts with that of its writer, which is a cell's ID, perhaps with one of these endings.
const (
	Untuned  = "-untuned" // the model, scored without its codes
	Refitted = "-refit"   // its refitted equations, scored in its place
	Tests    = "-test"    // the controls of the test trajectories
)

// Writers returns the names that a cell's parts start with.
func Writers(cell string) []string {
	return []string{cell, cell + Untuned, cell + Tests, cell + Refitted}
}

// RatesWriter names a study's part of the rates table, which all of a model's cells on one system share.
func RatesWriter(model, system string) string { return model + "-" + system }
