package pipelines

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"condp/internal/partfile"
	"condp/internal/prose"
	"condp/internal/runs"
	"condp/internal/store"
	"condp/model/catalog"
	"condp/pipelines/internal/driver"
	"condp/pipelines/internal/stages"
	"condp/schemas/fault"
	"condp/schemas/run"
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
	r, err := d.OpenFinished(ctx, o.Out)
	if err != nil {
		return Outcome{}, err
	}
	c, err := submittedCell(r, sub)
	if err != nil {
		return Outcome{}, err
	}
	if err := r.Check(ctx, r.Tables()...); err != nil {
		return Outcome{}, err
	}
	if ctx, err = r.Resume(ctx); err != nil {
		return Outcome{}, err
	}
	entry := stages.Submission{Keys: c.Results.Keys, Experiment: c.Experiment}
	if err := r.Tidy(ctx); err != nil { // of any submission that was interrupted
		return Outcome{}, err
	}
	if c.Digest, err = readSubmission(ctx, sub.Path, entry); err == nil {
		err = enterSubmission(ctx, r, c, entry)
	}
	if err := errors.Join(err, r.Release(ctx)); err != nil {
		return Outcome{}, err
	}
	return describe(ctx, r)
}

func checkModelName(name string) error {
	if !modelName.MatchString(name) {
		return fault.Inputf("--model is %q\nUse up to 40 small letters, digits and hyphens, starting with a letter.", name)
	}
	clashes := slices.ContainsFunc([]string{partfile.Untuned, partfile.Refitted, partfile.Tests}, func(ending string) bool { return strings.HasSuffix(name, ending) })
	if slices.Contains(catalog.Names(), name) || clashes {
		return fault.Inputf("the name %s is taken by condp's own results\nChoose another, such as my-model.", name)
	}
	return nil
}

// submittedCell returns the cell that a submission would become.
func submittedCell(r *driver.Run, sub Submission) (runs.Simulated, error) {
	m := r.Manifest
	var twins []run.Cell // one for each dataset
	var names []string
	for _, c := range m.Cells {
		if c.Done && !slices.Contains(names, c.Dataset) {
			twins, names = append(twins, c), append(names, c.Dataset)
		}
	}
	if m.Command == "simulate" {
		twins, names = []run.Cell{{Spec: *m.Spec, Seed: m.Seed, Places: []run.Place{{}}}}, []string{""}
	}
	i := slices.Index(names, sub.Dataset)
	switch {
	case len(twins) == 0:
		return runs.Simulated{}, fault.Inputf("%s has no targets to score\nGive a folder that 'condp run' or 'condp simulate' wrote.", r.Folder)
	case len(twins) == 1 && sub.Dataset == "":
		i = 0
	case i < 0 && !m.Study:
		return runs.Simulated{}, fault.Inputf("%s has only one dataset\nLeave out --dataset.", r.Folder)
	case i < 0:
		return runs.Simulated{}, fault.Inputf("--dataset must name a folder of %s/dataset: %s", r.Folder, prose.Abridge(names, len(names)))
	}
	twins[i].Spec.Model, twins[i].Spec.Discovery = spec.Model{Name: sub.Model}, spec.Discovery{}
	c := driver.StoredNames(m).Apply((&driver.Plan{Study: m.Study}).Name(twins[i].Spec, twins[i].Seed))
	c.Checkpoint, c.Places, c.Done = "", twins[i].Places, true
	return r.SimulatedCell(c)
}

// enterSubmission scores in the scratch folder, so that a mistake in the file
// leaves the run as it was, and then copies the scores in.
func enterSubmission(ctx context.Context, r *driver.Run, c runs.Simulated, sub stages.Submission) error {
	earlier := slices.IndexFunc(r.Manifest.Cells, func(other run.Cell) bool { return other.ID == c.ID })
	if earlier >= 0 && r.Manifest.Cells[earlier].Done && r.Manifest.Cells[earlier].Digest != c.Digest && !r.Overwrite {
		return fault.Inputf("%s already has the scores of other forecasts named %s\nUse another --model, or --overwrite to replace them.", r.Folder, c.Spec.Model.Name)
	}
	if err := r.Do(ctx, "scoring", driver.Chain(sub.Score())); err != nil {
		return err
	}
	if earlier < 0 {
		earlier, r.Manifest.Cells = len(r.Manifest.Cells), append(r.Manifest.Cells, c.Cell)
	}
	r.Manifest.Cells[earlier].Done = false // while its parts are copied
	if err := r.Amend(ctx); err != nil {
		return err
	}
	for part := range c.Experiment.All().To {
		scores, err := store.Read(ctx, sub.Scores(part))
		if err == nil {
			err = store.WriteBytes(ctx, r.Folder.Paths().Scores.PartOf(c.ID, part), scores)
		}
		if err != nil {
			return err
		}
	}
	r.Manifest.Cells[earlier] = c.Cell
	if err := r.Summarise(ctx); err != nil {
		return err
	}
	if err := r.Commit(ctx); err != nil {
		return err
	}
	_, err := writeReport(ctx, r, "")
	return err
}
