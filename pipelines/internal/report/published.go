package report

import (
	"math"
	"slices"

	"condp/schemas/table"
)

// publishedSystems are the columns of published.
var publishedSystems = []string{"lv", "go", "gs", "ns", "heat"}

// published is Table 1 of Liu, Cui, Yang and Yang, "Stochastic Neural Simulator for Generalizing
// Dynamical Systems across Environments": mean squared errors, transductive and then inductive.
var published = map[string][2][5]float64{
	"gru":     {{7.56e-5, 141.52e-4, 8.41e-4, 173.70e-4, 367.66e-2}, {274.37e-5, 7312.40e-4, 64.62e-3, 121.24e-4, 274.42e-2}},
	"lstm":    {{7.54e-5, 132.58e-4, 8.18e-4, 167.39e-4, 428.03e-2}, {256.79e-5, 7286.87e-4, 70.69e-3, 118.01e-4, 274.47e-2}},
	"node":    {{8.01e-5, 130.43e-4, 7.84e-4, 169.44e-4, 417.31e-2}, {299.41e-5, 7435.18e-4, 64.61e-3, 118.19e-4, 278.50e-2}},
	"ode-rnn": {{7.66e-5, 138.24e-4, 8.45e-4, 170.11e-4, 384.97e-2}, {282.75e-5, 7951.86e-4, 63.58e-3, 115.20e-4, 293.72e-2}},
	"leads":   {{3.75e-5, 49.96e-4, 3.34e-4, 35.23e-4, 113.30e-2}, {85.12e-5, 212.31e-4, 2.46e-3, 33.02e-4, 175.49e-2}},
	"coda":    {{1.69e-5, 2.58e-4, 1.55e-4, 9.87e-4, 5.07e-2}, {2.26e-5, 5.72e-4, 1.83e-3, 10.70e-4, 7.21e-2}},
	"condp":   {{1.54e-5, 2.41e-4, 1.48e-4, 9.33e-4, 4.74e-2}, {2.16e-5, 5.54e-4, 1.73e-3, 10.02e-4, 6.98e-2}},
}

// publishedError returns the paper's value, or NaN if it has none.
func publishedError(model, system, task string) float64 {
	if model == literal {
		model = "condp"
	}
	tasks, known := published[model]
	column := slices.Index(publishedSystems, system)
	switch {
	case !known || column < 0:
		return math.NaN()
	case task == table.Inductive:
		return tasks[1][column]
	}
	return tasks[0][column]
}
