package discovery

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"condp/model"
	"condp/numerics/sindy"
)

// fieldRows is about how many rows the regression of a measured field gets, at one for each point.
const fieldRows = 1 << 14

// A fieldRegression is the library of a field, and an optimiser that shuns the forbidden terms.
type fieldRegression struct {
	library   sindy.Library
	optimiser sindy.STLSQ
}

func newFieldRegression(s Settings) (*fieldRegression, error) {
	if len(s.Add) > 0 || !s.uses(bySTLSQ) {
		return nil, errors.New("a field's equations come from stlsq alone, with its own library\nKeep that method, and add no terms")
	}
	channels := slices.Clone(s.Known.Columns.Channels)
	for c, logged := range s.Known.Logged {
		if logged {
			channels[c] = "log(" + channels[c] + ")"
		}
	}
	library := sindy.NewLibrary(channels, s.Grid, s.Degree)
	terms := library.Terms()
	forbidden := make([]bool, len(terms))
	for _, name := range s.Forbid {
		j := slices.Index(terms, strings.TrimSpace(name))
		if j < 0 {
			return nil, fmt.Errorf("cannot forbid %q, which is not in the library\nWrite a term as the coefficients table does, such as %s", name, terms[len(terms)/2])
		}
		forbidden[j] = true
	}
	return &fieldRegression{library, sindy.STLSQ{Threshold: s.Threshold, Forbidden: forbidden}}, nil
}

// terms regresses the rates of the model's forecasts. It asks for one at a time, as a field is large.
func (r *fieldRegression) terms(p model.Predictor, probes []model.Query) (terms []term, err error) {
	trajectories := make([]sindy.Trajectory, len(probes))
	for i, q := range probes {
		trajectories[i] = sindy.Trajectory{Times: q.Times, States: p.Forecast(probes[i : i+1])[0].Mean}
	}
	equations, err := sindy.Discover(trajectories, sindy.Bursts{}, r.library, r.optimiser)
	if err != nil && !errors.Is(err, sindy.ErrNoData) {
		return nil, err
	}
	for _, e := range equations {
		for _, t := range e.Terms {
			terms = append(terms, term{e.Channel, t.Name, t.Coefficient, math.NaN()})
		}
	}
	return terms, nil
}
