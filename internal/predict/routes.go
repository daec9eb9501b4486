package predict

import (
	"fmt"

	"condp/internal/dosing"
	"condp/model"
	"condp/schemas/fault"
)

// doseCheck returns the function that refuses doses which a stored model cannot give as their records ask.
func doseCheck(t model.Trained) func(dosing.Routes) error {
	trained := t.Summary.Routes
	if trained == nil {
		trained = dosing.RoutesOf(t.Summary.Doses.Count, nil)
	}
	if t.Settings.Equations != nil && len(trained) > 0 {
		if law, err := t.Settings.Equations.Law(); err == nil { // as the model could not have been loaded otherwise
			return func(routes dosing.Routes) error { return law.CheckRoutes(trained.Merged(routes)) }
		}
	}
	latent := t.Description.Latent != nil
	return func(routes dosing.Routes) error {
		if latent && !routes.Plain() {
			return fmt.Errorf("the run has the latent field, which knows only single boluses by one route\n" +
				"Write each dose on a row of its own. For infusions or steady states, fit again with --equations, or with --set model.hidden=1")
		}
		return routes.CheckLearnt(trained)
	}
}

// CheckDoses refuses a trajectory whose doses the model cannot give.
func (m *Model) CheckDoses(t model.Trajectory) error {
	if len(t.Doses) == 0 || m.takes == nil {
		return nil
	}
	if err := m.takes(dosing.RoutesOf(len(t.Doses), t.Regimens)); err != nil {
		return fault.Inputf("in environment %q, %w", t.Env, err)
	}
	return nil
}
