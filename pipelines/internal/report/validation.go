package report

import (
	"fmt"

	"condp/internal/prose"
	"condp/schemas/run"
	"condp/schemas/table"
)

// DescribeTrial says what a validation withheld.
func DescribeTrial(t run.Validation) string {
	shown := "the first half of its measured times, and at most 5"
	switch {
	case t.GivenUntil != nil:
		shown = fmt.Sprintf("its values up to time %.6g", *t.GivenUntil)
	case t.Given != nil:
		shown = "its first " + prose.Count(*t.Given, "measured time")
	case t.Folds == 1:
		shown = "the first two thirds of its measured times"
	}
	if t.Folds == 1 {
		return fmt.Sprintf("There is one environment. Of each trajectory, the model learnt from %s, and forecast the rest.", shown)
	}
	trial := fmt.Sprintf("Each environment was left out of one of %d fits. Each of its trajectories was shown %s.", t.Folds, shown)
	switch {
	case t.TrainUntil != nil:
		return trial + " No fit saw anything later."
	case t.GivenUntil != nil:
		return trial + " The fits saw the other environments’ later times."
	}
	return trial
}

func meanCurveName(t run.Validation) string {
	if t.Folds == 1 {
		return "mean"
	}
	return "mean curve"
}

func validationSection(t run.Validation, rows []table.Validation) section {
	s := section{Title: "Against naive forecasts"}
	s.say("%s", DescribeTrial(t))
	g := grid{
		Caption: "Root mean square errors, in the data’s units", Names: 2,
		Head: []string{"channel", "verdict", "model", "last value", meanCurveName(t), "within the " + prose.Percent(t.Level) + " band", "band width", "values", "failed"},
	}
	for _, r := range rows {
		g.add(r.Channel, r.Verdict, prose.Number(orNaN(r.RMSE)), prose.Number(orNaN(r.LastValueRMSE)), prose.Number(orNaN(r.MeanCurveRMSE)),
			prose.Percent(orNaN(r.Coverage)), prose.Number(orNaN(r.BandWidth)), prose.Whole(r.Points), prose.Whole(r.Failed))
	}
	s.tabulate(g)
	return s
}
