package pipelines

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"condp/internal/prose"
	"condp/pipelines/internal/report"
	"condp/schemas/run"
	"condp/schemas/spec"
)

// The closest rival of an undecided law is always shown. The next few are, unless they are under a twentieth likely.
const mostRivals, slightChance = 3, 0.05

// account words the findings, for the closing lines and the report alike.
func (f *Findings) account(record run.Discovery) (a report.Account) {
	a.Verdict = f.verdict()
	if f.Probability != nil {
		a.Verdict = append(a.Verdict, fmt.Sprintf("Among the laws that were tried, this one's probability is %s.", chance(*f.Probability)))
	}
	if f.Sampled > 0 && !f.Fits {
		a.Verdict = append(a.Verdict, "A state may be unmeasured or disturbed, or a term missing. Try --add, --effort, or 'condp fit --equations'.")
	}
	if f.Exhausted && record.Equations != "" {
		a.Verdict = append(a.Verdict, "The search's budget ran out, so this is the best law so far. To raise it, give a higher --effort and --overwrite.")
	}
	if f.Undecided {
		a.Doubt, a.Rivals = "The data do not decide between this law and its rivals, which the alternatives table has in full.", f.rivals()
	}
	if f.Sampled > 0 {
		a.Measure = []string{
			"The error is that of forecasting the second half of each stretch of a recording from its first, as a share",
			"of the channels' standard deviations.",
		}
	}
	if f.Sampled > 1 {
		a.Measure[1] += " It is the median of the " + prose.Count(f.Sampled, "environment") + " that chose the equations."
	}
	if record.Fits != nil { // An older release judged by the error alone.
		a.Measure = append(a.Measure,
			"A law fits if its residuals are like the noise, over stretches as long as the system can be predicted;",
			"or, where the data are too sparse to show a pattern, if it forecasts about as well as the model.")
	}
	return a
}

func (f *Findings) verdict() []string {
	if len(f.Methods) == 0 {
		return []string{"No equation was found: the model's forecasts failed, or nothing moves in them."}
	}
	law := f.Methods[0]
	fitting := lo.FilterMap(f.Methods, func(m Finding, _ int) (string, bool) { return m.Method, m.fits() })
	where := ""
	if law.Checked > 1 {
		where = fmt.Sprintf(" in %s of %s", prose.Whole(law.Fit), prose.Count(law.Checked, "environment"))
	}
	misfit := "does not fit"
	if law.Fit > 0 {
		misfit = "fits only" + where
	}
	switch refitted := law.Method == spec.Refit; {
	case !refitted && f.Failure != "":
		return append([]string{"No law was refitted: " + f.Failure + "."}, lo.Ternary(f.Sampled > 0 && !f.Fits, []string{"NO EQUATION FITS."}, nil)...)
	case !refitted && f.Sampled == 0:
		return []string{"The equations were not simulated."}
	case !refitted && !f.Fits:
		return []string{"NO EQUATION FITS: each misses the measurements of most environments."}
	case !refitted:
		return nil
	case law.Checked == 0:
		return []string{"The recommended law was not judged, as no recording is long enough."}
	case f.Fits && f.Exhausted:
		return []string{"THE SEARCH IS UNFINISHED. The recommended law fits" + where + ", but may lack terms."}
	case f.Fits:
		return []string{"The recommended law fits" + where + "."}
	case len(fitting) == 0:
		return []string{"NO EQUATION FITS. This law is the best that was found, and it " + misfit + "."}
	}
	return []string{"THIS LAW DOES NOT FIT" + lo.Ternary(law.Fit > 0, ": it "+misfit, "") + ". The equations of " + strings.Join(fitting, " and ") + " do."}
}

func (f *Findings) rivals() (rivals []report.Listing) {
	for i, a := range lo.Slice(f.Alternatives, 1, 1+mostRivals) {
		if i > 0 && a.Probability < slightChance {
			break
		}
		parting := "No state was found at which the two clearly differ."
		if a.Parting != nil {
			parting = "A recording near " + prose.Clipped(*a.Parting) + " would tell the two apart."
		}
		rivals = append(rivals, report.Listing{
			Caption: fmt.Sprintf("A rival has the probability %s. %s", chance(a.Probability), parting), Equations: readable(a.Equations, a.Differs...),
		})
	}
	return rivals
}

// chance writes a probability, and never as a certainty.
func chance(p float64) string {
	if p > 0.99 {
		return "over 0.99"
	}
	return prose.Digits(p, 2)
}
