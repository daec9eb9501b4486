package stages

import (
	"context"
	"fmt"

	"github.com/samber/lo"

	"condp/internal/prose"
	"condp/internal/work"
	"condp/model/discovery"
	"condp/schemas/run"
	"condp/schemas/spec"
	"condp/schemas/table"
)

// decisive is the probability from which a law is taken as the data's choice: odds of nine to one against all its rivals together.
const decisive = 0.9

// Undecided reports whether a search has left the data's choice of law open.
func Undecided(record run.Discovery) bool {
	return record.Probability != nil && *record.Probability < decisive
}

// FitsMost is the verdict on equations that fit some of the environments in which they were checked.
func FitsMost(fit, checked int) bool { return 2*fit > checked }

// Conclude follows the stages. It writes the alternatives table, which needs every verdict, and returns the record with the results.
func (d Discovery) Conclude(ctx context.Context, record run.Discovery) (run.Discovery, error) {
	choice, err := d.choice(ctx)
	if err != nil {
		return record, err
	}
	record.Exhausted = choice.Exhausted
	if choice.Refit == nil {
		if d.Judged() && d.Settings.Uses(spec.Refit) {
			record.Failure = failure(choice)
		}
		return record, nil
	}
	if record.Fits, err = d.refitFits(ctx); err != nil {
		return record, err
	}
	var rows []table.Alternative
	for i, a := range choice.Alternatives {
		rows = append(rows, table.Alternative{
			Cell: d.Fitted.Keys, Rank: int64(i + 1), Equations: a.Equations, Cost: a.Cost, Probability: a.Probability,
			Differs: a.Differs, Parting: lo.EmptyableToPtr(a.Parting),
		})
	}
	if len(rows) > 0 {
		rows[0].Fits, record.Probability = record.Fits, table.Finite(rows[0].Probability)
	}
	record.Equations = choice.Refit.Text
	record.Caveats = caveats(record)
	return record, work.WriteAny(ctx, d.Fitted.Run.Paths().Alternatives.PartOf(d.Fitted.Keys.ID, 0), rows)
}

// refitFits returns the verdict on the refitted equations, or nil if they were judged nowhere.
func (d Discovery) refitFits(ctx context.Context) (*bool, error) {
	fit, checked := 0, 0
	err := table.Each(ctx, d.Fitted.Run.Paths().Verdicts, func(v table.Verdict) {
		if v.Method == spec.Refit {
			fit, checked = fit+lo.Ternary(v.Fits, 1, 0), checked+1
		}
	}, d.Fitted.Keys.ID)
	if checked == 0 {
		return nil, err
	}
	return new(FitsMost(fit, checked)), err
}

// Unsolved is the usual reason for a search to have no refit.
const Unsolved = "none of those that were tried could be solved along the measurements"

func failure(choice discovery.Choice) string {
	switch {
	case len(choice.Sampled) == 0:
		return "the model's forecasts failed, or nothing moves in them"
	case choice.Exhausted:
		return "the budget ran out before one could be solved along the measurements"
	}
	return Unsolved
}

// caveats returns what a reader of the equations alone must know. They hold no name of the user's.
func caveats(record run.Discovery) (lines []string) {
	if record.Fits == nil {
		lines = append(lines, "This law was not judged, as no recording is long enough.")
	} else if !*record.Fits {
		lines = append(lines, "THIS LAW DOES NOT FIT the measurements. It is only the best that was found.")
	}
	if Undecided(record) {
		lines = append(lines, fmt.Sprintf("The data do not decide: this law's probability is %s. The alternatives table has its rivals.", prose.Digits(*record.Probability, 2)))
	}
	if record.Exhausted {
		lines = append(lines, "The search's budget ran out, and this law is the best so far.")
	}
	return lines
}
