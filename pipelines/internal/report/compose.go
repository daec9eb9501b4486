package report

import (
	"context"
	"fmt"
	"strings"

	"condp/internal/pool"
	"condp/internal/prose"
	"condp/schemas/table"
)

// A chapter reads what one section needs. A section with no blocks is left out.
type chapter func(context.Context) (section, error)

// ready returns the chapter of a section that needs nothing more.
func ready(s section) chapter { return func(context.Context) (section, error) { return s, nil } }

func (r Run) compose(ctx context.Context) (page, error) {
	p := page{Name: r.Manifest.Name, Subtitle: r.subtitle(), Build: r.Manifest.Build}
	summary, err := readAll[table.Summary](ctx, r.Folder.Paths().Summary)
	if err != nil {
		return p, err
	}
	var e evidence
	switch {
	case r.Cell == nil:
	case r.Cell.Experiment != nil:
		e, err = r.simulatedEvidence(ctx)
	default:
		e, err = r.measuredEvidence(ctx)
	}
	if err != nil {
		return p, err
	}
	d, err := r.Diagnose(ctx)
	if err != nil {
		return p, err
	}
	var chapters []chapter
	switch m := r.Manifest; {
	case m.Study:
		st := newStudy(r, summary)
		p.Verdict, chapters = st.verdict(), st.chapters()
	case m.Validation != nil:
		tried, err := r.ReadTrial(ctx)
		if err != nil {
			return p, err
		}
		p.Verdict.Verdict = tried.Verdict(d.checks()...)
		chapters = []chapter{ready(tried.section()), ready(tried.stepSection())}
	case m.Update != nil:
		census, err := CensusOf(ctx, r.Folder)
		if err != nil {
			return p, err
		}
		p.Verdict, chapters = healthVerdict(census), []chapter{r.healthSection}
	case m.Model != nil:
		p.Verdict = fitVerdict(d, e)
	default:
		p.Verdict, chapters = r.scoreVerdict(summary, d, e), []chapter{ready(scoreSection(summary))}
	}
	if r.Cell != nil {
		forecasts := ready(r.forecastSection(e))
		if r.Manifest.Study {
			chapters = append(chapters, forecasts)
		} else {
			chapters = append([]chapter{forecasts}, chapters...)
		}
		chapters = append(chapters, ready(d.section()), r.goodnessSection, ready(errorSection(e)), ready(calibrationSection(e)))
		if r.Cell.refitted() && !r.Manifest.Study { // The law is what was asked for last.
			chapters = append([]chapter{r.equationSection}, chapters...)
			if r.Cell.Findings[0].misfits() {
				p.Verdict.note("This verdict is on the model. The law that was found from it, which follows, does not fit.")
			}
		} else {
			chapters = append(chapters, r.equationSection)
		}
		chapters = append(chapters, r.parameterSection, r.mapSection, r.candidateSection, r.trainingSection)
	}
	p.Sections, err = readChapters(ctx, append(chapters, ready(failureSection(summary))))
	return p, err
}

func readChapters(ctx context.Context, chapters []chapter) ([]section, error) {
	sections, err := pool.Fetch(ctx, chapters, func(ctx context.Context, read chapter) (section, error) { return read(ctx) })
	return where(sections, func(s section) bool { return len(s.Blocks) > 0 }), err
}

func (r Run) subtitle() string {
	m := r.Manifest
	facts := []string{"condp " + m.Command}
	switch {
	case m.Study:
		facts = append(facts, "a study of "+prose.Count(len(m.Cells), "cell"))
	case m.Spec != nil:
		facts = append(facts, "system "+m.Spec.System, describeMask(m.Spec.Mask))
	case m.Data != nil:
		facts = append(facts, "model "+m.Model.Name, prose.Count(int(m.Data.Rows), "row")+" of data")
	}
	return strings.Join(append(facts, fmt.Sprint("seed ", m.Seed)), " · ")
}
