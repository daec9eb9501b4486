package report

import (
	"fmt"
	"strings"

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
		shown = "its first " + count(*t.Given, "measured time")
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

// Judge says how the model did on each channel of a validation, and whether it is worth using.
func Judge(t run.Validation, rows []table.Validation) (channels []string, conclusion string) {
	v := validationVerdict(t, rows)
	return v.Notes, v.Headline
}

func meanCurveName(t run.Validation) string {
	if t.Folds == 1 {
		return "mean"
	}
	return "mean curve"
}

func validationVerdict(t run.Validation, rows []table.Validation) (v verdict) {
	var better []string
	judged, worse := 0, 0
	for _, r := range rows {
		v.note("%s: %s", clipped(r.Channel), describeChannel(r, meanCurveName(t)))
		if judged += int(min(r.Points, 1)); r.Verdict == table.Better {
			better = append(better, clipped(r.Channel))
		} else if r.Verdict == table.Worse {
			worse++
		}
	}
	switch {
	case len(better) == judged:
		v.Tone, v.Headline = good, "The model is worth using: it clearly beats both naive forecasts."
	case len(better) > 0:
		v.Tone, v.Headline = mixed, fmt.Sprintf("The model is worth using only for %s.", strings.Join(better, ", "))
	case worse == judged:
		v.Tone, v.Headline = poor, "The model is not worth using here: a naive forecast does better."
	default:
		v.Tone, v.Headline = mixed, "The model is not shown to be worth using here: it has no clear lead over the naive forecasts."
	}
	return v
}

func describeChannel(r table.Validation, curve string) string {
	if r.Points == 0 {
		return "no value was withheld."
	}
	if r.RMSE == nil || r.LastValueRMSE == nil || r.MeanCurveRMSE == nil {
		return "the forecasts failed."
	}
	rival, naive := curve, *r.MeanCurveRMSE
	if *r.LastValueRMSE < naive {
		rival, naive = "last value", *r.LastValueRMSE
	}
	text := fmt.Sprintf("the model's error is %.3g times the %s's", *r.RMSE/naive, rival)
	if naive == 0 {
		text = fmt.Sprintf("the %s is exact", rival)
	} else if r.Environments > 1 {
		text += fmt.Sprintf(", and lower in %d of %d environments", r.Wins, r.Environments)
	}
	if text += "."; r.Failed > 0 {
		text += fmt.Sprintf(" %d of %d forecasts failed.", r.Failed, r.Points)
	}
	if *r.Coverage < r.Level-coverageTolerance {
		text += fmt.Sprintf(" Its bands are too narrow: they held %.0f%% of the values.", 100**r.Coverage)
	}
	return text
}

func validationSection(t run.Validation, rows []table.Validation) section {
	s := section{Title: "Against naive forecasts"}
	s.say("%s", DescribeTrial(t))
	g := grid{
		Caption: "Root mean square errors, in the data’s units", Names: 2,
		Head: []string{"channel", "verdict", "model", "last value", meanCurveName(t), "within the " + percent(t.Level) + " band", "band width", "values", "failed"},
	}
	for _, r := range rows {
		g.add(r.Channel, r.Verdict, number(orNaN(r.RMSE)), number(orNaN(r.LastValueRMSE)), number(orNaN(r.MeanCurveRMSE)),
			percent(orNaN(r.Coverage)), number(orNaN(r.BandWidth)), whole(r.Points), whole(r.Failed))
	}
	s.tabulate(g)
	return s
}
