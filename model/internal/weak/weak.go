// Package weak turns dense recordings into linear regressions for their rates, with no derivative of the data and no solver.
//
// For a channel with the rate f, measured as y with the variance σ², and any smooth curve x̂ through all the channels,
//
//	y(t) − ∫₀ᵗ f(x̂) ds = x(0) + error(t) + ∫₀ᵗ J·(x − x̂) ds,
//
// where J is the Jacobian of f. The curve's errors are averages of the measurements', so the last term is a random walk,
// which gains Σⱼ (Jⱼ·σⱼ·Δt)² in a gap. Kalman's filter of a local level whitens a walk under noise. As that is linear, it can be applied to y and
// to each term of f apart, and least squares on the results is near the likelihood of the equation's solution. It is
// the weak form, with the test functions that suit the noise (compare Bortz, Messenger and Dukic, Bulletin of Mathematical Biology 85, 2023).
package weak

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"condp/model"
	"condp/model/internal/timeline"
)

const (
	// fewestTimes is how often each channel of a trajectory must have been measured for it to count.
	fewestTimes = 12
	// Data are dense if most of their values are in such trajectories, and if in most channels a value's neighbours
	// predict it to within a share of the spread. That is greater if a stiff curve does best, as the misses are then noise.
	stiffDegree                           = 3
	mostValues, resolved, resolvedInNoise = 0.8, 0.5, 0.9
)

// Data are some environments' smooth curves.
type Data struct {
	Environments []*Curves
	channels     []channel
}

// Curves are those of one environment, at nodes: Gauss's points between the measured times.
type Curves struct {
	Times   []float64   // of the nodes
	Columns [][]float64 // each channel at the nodes, and then each input

	data       *Data
	weights    []float64 // of the nodes, in an integral
	recordings []recording
}

// A recording is one trajectory among the curves.
type recording struct {
	source    int       // its place in the environment
	times     []float64 // of all its measurements and changes of input
	ends      []int     // of the nodes up to each of those times, among all the environment's
	series    []series  // of each channel
	variances [][]float64
	bends     [][]float64 // how far each channel's curve leaves the chord of each gap
}

// Smooth returns the curves of environments with no doses, or nil if they are not dense.
func Smooth(envs [][]model.Trajectory, channels int) *Data {
	d, all := &Data{}, make([][]series, channels)
	var kept, total float64
	for _, env := range envs {
		curves := &Curves{data: d}
		for i, t := range env {
			r := recording{source: i, series: split(t, channels)}
			total += float64(len(t.Times))
			from, to, enough := r.span()
			if !enough {
				continue
			}
			for c, s := range r.series {
				all[c] = append(all[c], s)
			}
			kept, curves.recordings = kept+float64(within(t.Times, from, to)), append(curves.recordings, r)
		}
		if curves.recordings == nil {
			return nil
		}
		d.Environments = append(d.Environments, curves)
	}
	if !(kept > mostValues*total) {
		return nil
	}
	smooth := 0
	for c := range channels {
		own := newChannel(all[c])
		if own.misses == nil {
			return nil
		}
		d.channels = append(d.channels, own)
		if own.error <= resolved*own.spread || own.degree <= stiffDegree && own.error <= resolvedInNoise*own.spread {
			smooth++
		}
	}
	if 2*smooth <= channels {
		return nil
	}
	number := 0
	for i, curves := range d.Environments {
		for k := range curves.recordings {
			curves.place(&curves.recordings[k], envs[i][curves.recordings[k].source], number)
			number++
		}
	}
	return d
}

// span returns the time in which every channel is measured, and reports whether each is so often enough.
func (r recording) span() (from, to float64, enough bool) {
	from, to = math.Inf(-1), math.Inf(1)
	for _, s := range r.series {
		if len(s.times) == 0 {
			return 0, 0, false
		}
		from, to = max(from, s.times[0]), min(to, s.times[len(s.times)-1])
	}
	return from, to, !slices.ContainsFunc(r.series, func(s series) bool { return within(s.times, from, to) < fewestTimes })
}

func within(times []float64, from, to float64) int {
	return floats.Count(func(time float64) bool { return from <= time && time <= to }, times)
}

// Noise returns that of each channel, with no kind.
func (d *Data) Noise() (all []model.Noise) {
	for _, c := range d.channels {
		all = append(all, c.noise)
	}
	return all
}

// split returns each channel's series, without its spikes.
func split(t model.Trajectory, channels int) []series {
	all, values := make([]series, channels), slices.Clone(t.Values)
	for _, spike := range t.Spikes() {
		if !spike.Edge {
			values[spike.At] = math.NaN()
		}
	}
	for c := range all {
		s, replicates := &all[c], 0.0
		for k, time := range t.Times {
			v, last := values[k*channels+c], len(s.times)-1
			switch {
			case math.IsNaN(v):
			case last >= 0 && s.times[last] == time:
				replicates++
				s.values[last] += (v - s.values[last]) / replicates
			default:
				s.times, s.values, replicates = append(s.times, time), append(s.values, v), 1
			}
		}
	}
	return all
}

// gauss has the nodes and the weights of the rules of one, two and three points on [0, 1].
var gauss = [][][2]float64{
	{{0.5, 1}},
	{{0.5 - math.Sqrt(1.0/12), 0.5}, {0.5 + math.Sqrt(1.0/12), 0.5}},
	{{0.5 - math.Sqrt(0.15), 5.0 / 18}, {0.5, 8.0 / 18}, {0.5 + math.Sqrt(0.15), 5.0 / 18}},
}

// place adds the nodes of the trajectory that has some number among all. It spans the time in which every channel is measured.
func (v *Curves) place(r *recording, t model.Trajectory, number int) {
	channels := v.data.channels
	from, to, _ := r.span()
	for c, s := range r.series {
		r.variances = append(r.variances, channels[c].variances(s, channels[c].misses[number]))
	}
	r.times = slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.Times, t.InputTimes))))
	r.times = slices.DeleteFunc(r.times, func(time float64) bool { return time < from || time > to })
	inputs := len(t.Inputs) / max(len(t.InputTimes), 1)
	if v.Columns == nil {
		v.Columns = make([][]float64, len(channels)+inputs)
	}
	r.bends = make([][]float64, len(channels))
	last, middle := make([]float64, len(channels)), make([]float64, len(channels))
	for k, end := range r.times {
		start, points := r.times[max(k-1, 0)], 1
		for c := range channels {
			next := channels[c].value(r.series[c], end)
			middle[c] = channels[c].value(r.series[c], (start+end)/2)
			bend := math.Abs(middle[c] - (last[c]+next)/2)
			r.bends[c], last[c], points = append(r.bends[c], bend), next, max(points, channels[c].pointsFor(bend, next))
		}
		for i := 0; i < points && k > 0; i++ {
			rule := gauss[points-1][i]
			time := start + rule[0]*(end-start)
			v.Times, v.weights = append(v.Times, time), append(v.weights, rule[1]*(end-start))
			for c := range channels {
				value := middle[c]
				if rule[0] != 0.5 {
					value = channels[c].value(r.series[c], time)
				}
				v.Columns[c] = append(v.Columns[c], value)
			}
			for j := range inputs {
				v.Columns[len(channels)+j] = append(v.Columns[len(channels)+j], t.Inputs[timeline.Holding(t, time)*inputs+j])
			}
		}
		r.ends = append(r.ends, len(v.Times))
	}
}

// pointsFor returns how many of Gauss's points keep the error of a gap's integral under the noise. With n, it is about
// the spread times the nth power of the bend's share of that.
func (c *channel) pointsFor(bend, level float64) int {
	noise := math.Sqrt(noiseVariance(c.noise, level))
	switch {
	case bend <= noise:
		return 1
	case bend*bend <= noise*c.spread:
		return 2
	}
	return 3
}
