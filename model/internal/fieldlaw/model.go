package fieldlaw

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"condp/internal/sampling"
	"condp/internal/spectral"
	"condp/model"
	"condp/model/internal/arrays"
	"condp/model/internal/flat"
	"condp/model/internal/stored"
)

const (
	// A law is sought in a sample with about sampleValues, from as many environments as that leaves fewestSnapshots each, within limits.
	sampleValues, fewestSnapshots        = 1 << 23, 16
	fewestEnvironments, mostEnvironments = 3, 12
)

var boundaries = []spectral.Boundary{spectral.Periodic, spectral.Walls, spectral.Fixed}

// Room returns how many environments a sample has.
func Room(shape model.Shape) int {
	return min(max(sampleValues/fewestSnapshots/shape.Width(), fewestEnvironments), mostEnvironments)
}

// Trim returns as much of an environment as a sample may hold. The sample's share is not divided, as most have few environments.
func Trim(shape model.Shape, env []model.Trajectory) []model.Trajectory {
	return stretches(env, sampleValues/fewestEnvironments/shape.Width())
}

// A Fallback is a model for a field that no law fits.
type Fallback interface {
	model.Model
	Record(t *model.Trained, weights []float32)
}

// chooser is the model of a field. Its weights are any fallback's, and then a [Result].
type chooser struct {
	settings  model.Settings
	data      model.Summary
	fallbacks map[string]Fallback // by their edges. They differ in nothing that lays out the weights
	any       Fallback            // nil if there are none
	stages    []model.Stage
}

func isWritten(s model.Settings) bool { return s.Equations != nil && s.Equations.Text != "" }

// New returns the model that fits the settings' equations to a field, or else seeks its law. If that does not fit, the
// model that fallback gives for the edges takes over. Fallback is nil if there is no such model.
func New(s model.Settings, data model.Summary, fallback func(model.Settings) (Fallback, error)) (model.Model, error) {
	m := &chooser{settings: s, data: data, fallbacks: map[string]Fallback{}}
	m.stages = []model.Stage{{Name: "law", Rounds: 1, Monotone: true, Whole: true, Prelude: fallback != nil, Task: m}}
	switch {
	case data.Driven() || data.Gaps.Count == 0:
		return nil, errors.New("a field needs snapshots at two times, and cannot have doses, inputs or covariates; leave out --grid, or --dose, --input and --covariate")
	case s.Objective != "" || s.Hidden > 0 || data.Shape.Points() == 1:
		return nil, errors.New("a grid needs at least two points, and takes no model.objective or model.hidden; leave those out, or --grid")
	case isWritten(s):
		_, err := newField(s, data.Shape).readLaw(s.Equations.Text)
		return m, err
	case fallback == nil && data.Shape.Channels > maxChannels:
		return nil, fmt.Errorf("a law is sought for up to %d channels, and the grid is too large for the neural field\nChoose channels with --state, write the law for --equations, or average the field down", maxChannels)
	}
	for _, edges := range boundaries {
		if fallback == nil || s.Field.Boundary != "" && s.Field.Boundary != string(edges) {
			continue
		}
		own := s
		own.Field.Boundary = string(edges)
		var err error
		if m.any, err = fallback(own); err != nil {
			return nil, err
		}
		m.fallbacks[string(edges)] = m.any
		for _, stage := range m.any.Stages() {
			stage.Skip = func(weights []float32) bool {
				r := m.result(weights)
				return r.Law != nil || r.Boundary != string(edges)
			}
			m.stages = append(m.stages, stage)
		}
	}
	return m, nil
}

func (m *chooser) Stages() []model.Stage { return m.stages }

// Blocks ends in an empty one, which tells an unfinished training's checkpoint from one of the fallback alone.
func (m *chooser) Blocks() (blocks []model.Block) {
	if m.any != nil {
		blocks = slices.Clone(m.any.Blocks())
	}
	return append(blocks, model.Block{Name: "law"})
}

// CodeSize is that of the codes in training, which only a fallback keeps.
func (m *chooser) CodeSize() int {
	if m.any == nil {
		return 0
	}
	return m.any.CodeSize()
}

func (m *chooser) Start(seed uint64) model.Params {
	if m.any == nil {
		return model.Params{}
	}
	return m.any.Start(seed)
}

// Sample gives the first shard the first few environments, which are a random sample.
func (m *chooser) Sample(env []model.Trajectory, index int) (kept []model.Trajectory, copies int) {
	for _, t := range env {
		if index < Room(m.data.Shape) {
			kept = append(kept, t.Measured())
		}
	}
	return Trim(m.data.Shape, kept), 2 // as one copy would go to a shard of its own
}

// Limit says what Sample leaves out, if anything.
func (m *chooser) Limit(int) string {
	if all, room := sampling.Population(m.data), Room(m.data.Shape); all > room {
		return fmt.Sprintf("The law is fitted to a random %d of the %d environments. Each then gets its own parameters.", room, all)
	}
	return ""
}

// Begin, Bind and Revise make m the task of its first stage.
func (m *chooser) Begin(*model.Params) {}

func (m *chooser) Bind(windows []model.Window) model.Worker { return finder{m, windows} }

func (m *chooser) Revise(p *model.Params, found []float64) (bool, error) {
	p.Weights = append(p.Weights[:arrays.Length(m.Blocks())], flat.Converted[float32](found)...)
	if len(found) == 0 && m.any != nil { // No environment of the sample moves.
		p.Weights = append(p.Weights, Result{Field: stored.Field{Boundary: cmp.Or(m.settings.Field.Boundary, string(spectral.Periodic))}}.Weights()...)
	}
	if m.any == nil && (len(found) == 0 || m.result(p.Weights).Law == nil) {
		return true, errors.New("the equations have no solution that follows the snapshots; check the signs of their terms, --spacing and --boundary, or give the parameters better starts")
	}
	return true, nil
}

type finder struct {
	*chooser
	windows []model.Window
}

func (f finder) Survey(model.Params) model.Survey {
	if len(f.windows) == 0 || f.windows[0].Replica.Number > 0 {
		return model.Survey{}
	}
	envs, _ := sampling.Environments(f.windows)
	r, _ := Find(f.settings, f.data.Shape, envs, Options{Effort: f.settings.Effort, replaceable: f.any != nil, lawless: f.settings.CodeSize+f.settings.Width > 0}) // New has read the equations
	switch {
	case r.Law != nil && !r.Fitting && f.any == nil && !isWritten(f.settings):
		r.Findings = append(r.Findings, stored.Finding{Check: model.Patterned, Message: "no law in the library fits. The best is kept, as the grid is too large " +
			"for the neural field: write the law for --equations, or average the field down"})
	case !r.Fitting && f.any != nil:
		r = Result{Field: r.AtFirstSight}
	}
	if r.Law != nil && r.Law.Likelihood != nil && countGaps(slices.Concat(envs...)) < f.data.Gaps.Count {
		r.Law.Likelihood = nil // as it is not that of the data
	}
	return model.Survey{List: flat.Converted[float64](r.Weights())}
}

// Weights returns r as those of a model with no fallback.
func (r Result) Weights() []float32 { return flat.Encode(r) }

func (m *chooser) result(weights []float32) Result {
	r, _ := flat.Decode[Result](weights[arrays.Length(m.Blocks()):])
	return r
}

func (m *chooser) Predictor(weights []float32) model.Predictor {
	r := m.result(weights)
	if r.Law == nil {
		return m.fallbacks[r.Boundary].Predictor(weights)
	}
	p, _ := newPredictor(m.settings, m.data, r) // of a law that has been fitted
	return p
}

// Record describes the edges, and the law or the fallback.
func (m *chooser) Record(t *model.Trained, weights []float32) {
	r := m.result(weights)
	t.Description.Field, t.Settings.Field.Boundary = &r.Field, r.Boundary
	if r.Law == nil {
		m.fallbacks[r.Boundary].Record(t, weights)
		return
	}
	t.Description.Units = nil
	t.Arrays = arrays.Split(lawBlocks(len(r.Means)), flat.Pack(r.Means, r.Sizes, r.Covariance))
}

func lawBlocks(parameters int) []model.Block {
	return []model.Block{
		{Name: stored.FieldMeans, Rows: 1, Cols: parameters, Float64: true},
		{Name: stored.FieldSizes, Rows: 1, Cols: parameters, Float64: true},
		{Name: stored.FieldCovariance, Rows: parameters, Cols: parameters, Float64: true},
	}
}

// Load returns a function that makes predictors of a stored law, or of the fallback that loadFallback reads.
func Load(t model.Trained, loadFallback func(model.Trained) (func() model.Predictor, error)) (func() model.Predictor, error) {
	f := *t.Description.Field
	if !slices.Contains(boundaries, spectral.Boundary(f.Boundary)) {
		return nil, fmt.Errorf("it has edges of the kind %q", f.Boundary)
	} else if f.Law == nil {
		fallback, err := loadFallback(t)
		return func() model.Predictor { return bounded{fallback(), f} }, err
	}
	n := t.Arrays[stored.FieldMeans].Cols
	weights, err := arrays.Join(lawBlocks(n), t.Arrays)
	if err != nil {
		return nil, err
	}
	all := flat.Float64s(weights)
	p, err := newPredictor(t.Settings, t.Summary, Result{Field: f, Means: all[:n], Sizes: all[n : 2*n], Covariance: all[2*n:]})
	return func() model.Predictor { return p }, err
}

// bounded is a fallback's predictor that tells of its edges.
type bounded struct {
	model.Predictor
	field stored.Field
}

func (b bounded) Fit() model.Fit { return fitOf(b.field) }

func fitOf(f stored.Field) model.Fit {
	fit := model.Fit{Edges: f.Boundary + ", as given"}
	if f.Found {
		fit.Edges = f.Boundary + ", found from the data"
	}
	for _, finding := range f.Findings {
		fit.Findings = append(fit.Findings, model.Finding(finding))
		if finding.Name == edgesName {
			fit.Edges = f.Boundary + ", though the data do not decide"
		}
	}
	return fit
}
