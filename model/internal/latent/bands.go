package latent

import (
	"math"
	"slices"

	"condp/model"
	"condp/model/internal/flat"
	"condp/model/internal/selection"
	"condp/model/internal/timeline"
	"condp/numerics/random"
)

// bandTask tells the noise from the state's variance, of which the likelihood sees only the sum. With holdsOut it also
// calibrates the bands, on the recordings that training has not seen, as a field forecasts its own data better than any other.
type bandTask struct {
	*Field
	holdsOut bool
}

func (bandTask) Begin(*model.Params) {}

func (t bandTask) Bind(windows []model.Window) model.Worker {
	training, heldOut := t.record(windows, t.holdsOut)
	if !t.holdsOut {
		return bandWorker{t.Field, training}
	}
	return bandWorker{t.Field, heldOut}
}

type bandWorker struct {
	*Field
	recordings []recording
}

// Survey lists a channel, an error and a variance for each target of some episodes.
func (w bandWorker) Survey(p model.Params) (s model.Survey) {
	const episodesEach, mostEpisodes, mostErrors = 8, 1024, 1 << 16
	predictor, r := &predictor{newGraph[float32](w.Field), p.Weights}, random.NewKey(0, "bands").Rand()
	paths := make([]path, predictorLanes)
	for done := 0; done < min(episodesEach*len(w.recordings), mostEpisodes) && len(s.List) < 3*mostErrors; done += len(paths) {
		for lane := range paths {
			context := shortestContext + (longestContext-shortestContext)*r.Float64()
			paths[lane] = episode(paths[lane], &w.recordings[pick(w.recordings, r)], r.Float64(), context, 0, r)
		}
		predictor.solve(paths, make([]*model.Code, len(paths)), func(_ int, t *tick, of func(int) belief) {
			for i, e := range t.events {
				if e.Kind == timeline.Measurement && !t.shown[i] {
					b := of(e.Index)
					s.List = append(s.List, float64(e.Index), math.Abs(e.Value-b.mean)/math.Sqrt(b.state+b.noise), b.state+b.noise)
				}
			}
		})
	}
	return s
}

func (t bandTask) Revise(p *model.Params, list []float64) (bool, error) {
	const surest = 20 // one prediction in so many is taken to have nothing but noise in its band
	errors, variances := make([][]float64, len(t.Channels)), make([][]float64, len(t.Channels))
	for target := range slices.Chunk(list, 3) {
		c := int(target[0])
		errors[c], variances[c] = append(errors[c], target[1]), append(variances[c], target[2])
	}
	for c, all := range variances {
		slices.Sort(all)
		if len(all) >= surest {
			t.floors.Of(p.Weights)[c] = float32(all[len(all)/surest])
		}
	}
	if t.holdsOut && len(list) > 0 {
		copy(t.bands.Of(p.Weights), flat.Converted[float32](selection.Widths(errors)))
	}
	return true, nil
}
