package pipelines

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"condp/internal/stages"
	"condp/internal/store"
	"condp/model/catalog"
	"condp/schemas/fault"
	"condp/schemas/manifest"
	"condp/schemas/spec"
)

// A Submission is another tool's forecasts of a run's targets.
type Submission struct {
	Path    string
	Model   string // the name to file its scores under
	Dataset string // whose targets they are, if the run has several
}

var modelName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,39}$`)

// Score adds a submission's errors to the run in o.Out, as a cell beside its own.
func Score(ctx context.Context, sub Submission, o Options) (Outcome, error) {
	d, err := newDriver(o)
	if err != nil {
		return Outcome{}, err
	}
	if err := checkModelName(sub.Model); err != nil {
		return Outcome{}, err
	}
	r, err := d.openFinished(ctx, o.Out)
	if err != nil {
		return Outcome{}, err
	}
	c, err := r.submittedCell(sub)
	if err != nil {
		return Outcome{}, err
	}
	if err := r.check(ctx, r.inventory().tables()...); err != nil {
		return Outcome{}, err
	}
	if ctx, err = r.resume(ctx); err != nil {
		return Outcome{}, err
	}
	job := stages.Submission{Keys: c.files.Keys, Experiment: c.experiment}
	if err := r.folder.Tidy(ctx); err != nil { // of any submission that was interrupted
		return Outcome{}, err
	}
	if c.Digest, err = readSubmission(ctx, sub.Path, job); err == nil {
		err = r.enterSubmission(ctx, c, job)
	}
	if err := errors.Join(err, r.release(ctx)); err != nil {
		return Outcome{}, err
	}
	return r.describe(ctx)
}

func checkModelName(name string) error {
	if !modelName.MatchString(name) {
		return fault.Inputf("--model is %q\nUse up to 40 small letters, digits and hyphens, starting with a letter.", name)
	}
	if slices.Contains(catalog.Names(), name) || stages.Reserved(name) {
		return fault.Inputf("the name %s is taken by condp's own results\nChoose another, such as my-model.", name)
	}
	return nil
}

// submittedCell returns the cell that a submission would become.
func (r *run) submittedCell(sub Submission) (cell, error) {
	m := r.manifest
	var twins []manifest.Cell // one for each dataset
	var names []string
	for _, c := range m.Cells {
		if c.Done && !slices.Contains(names, c.Dataset) {
			twins, names = append(twins, c), append(names, c.Dataset)
		}
	}
	if m.Command == "simulate" {
		twins, names = []manifest.Cell{{Spec: *m.Spec, Seed: m.Seed, Places: []manifest.Place{{}}}}, []string{""}
	}
	i := slices.Index(names, sub.Dataset)
	switch {
	case len(twins) == 0:
		return cell{}, fault.Inputf("%s has no targets to score\nGive a folder that 'condp run' or 'condp simulate' wrote.", r.folder)
	case len(twins) == 1 && sub.Dataset == "":
		i = 0
	case i < 0 && !m.Study:
		return cell{}, fault.Inputf("%s has only one dataset\nLeave out --dataset.", r.folder)
	case i < 0:
		return cell{}, fault.Inputf("--dataset must name a folder of %s/dataset: %s", r.folder, abridge(names, len(names)))
	}
	twins[i].Spec.Model, twins[i].Spec.Discovery = spec.Model{Name: sub.Model}, spec.Discovery{}
	c := storedNames(m).apply((&plan{study: m.Study}).name(twins[i].Spec, twins[i].Seed))
	c.Checkpoint, c.Places, c.Done = "", twins[i].Places, true
	return r.simulatedCell(c)
}

// enterSubmission scores in the scratch folder, so that a mistake in the file
// leaves the run as it was, and then copies the scores in.
func (r *run) enterSubmission(ctx context.Context, c cell, sub stages.Submission) error {
	earlier := slices.IndexFunc(r.manifest.Cells, func(other manifest.Cell) bool { return other.ID == c.ID })
	if earlier >= 0 && r.manifest.Cells[earlier].Done && r.manifest.Cells[earlier].Digest != c.Digest && !r.Overwrite {
		return fault.Inputf("%s already has the scores of other forecasts named %s\nUse another --model, or --overwrite to replace them.", r.folder, c.Spec.Model.Name)
	}
	parts := c.experiment.All()
	err := r.do(ctx, "scoring", job{
		build: func(s beam.Scope) { stages.ScoreSubmission(s, sub, r.spread(s, parts)) },
		files: partsOf(parts, sub.Scores),
	})
	if err != nil {
		return err
	}
	if earlier < 0 {
		earlier, r.manifest.Cells = len(r.manifest.Cells), append(r.manifest.Cells, c.Cell)
	}
	r.manifest.Cells[earlier].Done = false // while its parts are copied
	if err := r.amend(ctx); err != nil {
		return err
	}
	for part := range parts.To {
		scores, err := store.Read(ctx, sub.Scores(part))
		if err == nil {
			err = store.WriteBytes(ctx, r.folder.Scores().PartOf(c.ID, part), scores)
		}
		if err != nil {
			return err
		}
	}
	r.manifest.Cells[earlier] = c.Cell
	if err := r.summarise(ctx); err != nil {
		return err
	}
	if err := r.commit(ctx); err != nil {
		return err
	}
	_, err = r.report(ctx, "")
	return err
}
