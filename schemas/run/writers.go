package run

import "strconv"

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

// Trainings names the checkpoints of a model on the user's data: one for each fold, or just one if v is nil.
func (v *Validation) Trainings(model string) (names []string) {
	if v == nil {
		return []string{model}
	}
	for fold := range v.Folds {
		names = append(names, model+"-fold"+strconv.Itoa(fold+1))
	}
	return names
}
