package ude

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"condp/internal/dosing"
	"condp/model"
	"condp/model/internal/sde"
	"condp/model/internal/timeline"
	"condp/numerics/equation"
	"condp/numerics/random"
)

// A record is a dose of a test.
type record struct {
	time, amount float64
	dosing.Regimen
}

// recorded returns a trajectory with some doses, and a value at each of some times.
func recorded(records []record, times ...float64) model.Trajectory {
	t := model.Trajectory{Times: times}
	for i := range times {
		t.Values = append(t.Values, 1+float64(i%3))
	}
	for _, r := range records {
		t.DoseTimes, t.Doses, t.Regimens = append(t.DoseTimes, r.time), append(t.Doses, r.amount), append(t.Regimens, r.Regimen)
	}
	return t
}

// A bench solves a law of the channel y at given values of its parameters.
type bench struct {
	*ude
	filter *sde.Filter
	x      []float64
}

func newBench(t *testing.T, text string, traj model.Trajectory, values map[string]float64, process float64) bench {
	t.Helper()
	law, err := model.Equations{Text: text, Columns: equation.Columns{Channels: []string{"y"}, Dosed: true}}.Law()
	if err != nil {
		t.Fatal(err)
	}
	m, err := build(law, nil, model.Settings{}, model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{traj}))
	if err != nil {
		t.Fatal(err)
	}
	b, noise := bench{ude: m, filter: m.newFilter()}, &sde.Noise{Variances: sde.NewVariances(len(m.States))}
	for i, k := range m.order {
		b.x = append(b.x, m.axis(i).Coordinate(values[m.Parameters[k].Name]))
	}
	noise.Variances[sde.Residual][0], noise.Variances[sde.Process][0] = 1e-12, process/square(m.Sizes[0])
	b.filter.SetNoise(noise)
	b.filter.Set(b.x)
	return b
}

// compare requires a trace's predictions and their slopes to be those of a closed form.
func (b bench) compare(t *testing.T, trace *sde.Trace, values map[string]float64, closed func(values map[string]float64, time float64) float64) {
	t.Helper()
	var times []float64
	for i, e := range trace.Events {
		if e.Kind.Reads() {
			times = append(times, trace.Origin+e.Time)
			trace.Events[i].Kind = timeline.Question // which moves no state
			trace.Events[i].Index = len(times) - 1
		}
	}
	answered := 0
	b.filter.Answer(trace, nil, len(b.x), []int{0}, func(a sde.Answer) {
		answered++
		got, want := a.Mean*b.sizes[0], closed(values, times[a.At])
		if !(math.Abs(got-want) < 1e-6*(1+want)) {
			t.Errorf("at %g the level is %.9g, and should be %.9g", times[a.At], got, want)
		}
		for i, k := range b.order {
			name := b.Parameters[k].Name
			at := func(shift float64) float64 {
				defer func(value float64) { values[name] = value }(values[name])
				values[name], _ = b.axis(i).Value(b.x[i] + shift)
				return closed(values, times[a.At])
			}
			if got, want := a.Slopes[i]*b.sizes[0], (at(1e-6)-at(-1e-6))/2e-6; !(math.Abs(got-want) < 1e-4*(1+math.Abs(want))) {
				t.Errorf("at %g the slope by %s is %g, and should be %g", times[a.At], name, got, want)
			}
		}
	})
	if answered != len(times) {
		t.Fatalf("%d of %d times were reached: %v", answered, len(times), b.filter.Failure)
	}
}

const routed = "central' = ka*gut - k*central\ngut' = -ka*gut\ny = central/2\ndose[1] -> gut after wait\nF*dose[2] -> central after lag over span\n"

var planted = map[string]float64{"ka": 1.3, "k": 0.21, "wait": 0.7, "F": 0.8, "lag": 7.45, "span": 9.2}

// superposed is the closed form of routed: the sum over every dose since the last steady state that replaced, which stands for 60 more.
func superposed(records []record) func(map[string]float64, float64) float64 {
	return func(v map[string]float64, time float64) (level float64) {
		for _, r := range records {
			if r.time > time {
				break
			}
			if r.Steady == dosing.Replacing {
				level = 0
			}
			// The response to a unit dose, and the area under that.
			lag, amount := v["lag"], v["F"]*r.amount
			response := func(s float64) float64 { return math.Exp(-v["k"] * s) }
			area := func(s float64) float64 { return (1 - response(s)) / v["k"] }
			if r.Route < 2 {
				lag, amount = v["wait"], r.amount
				response = func(s float64) float64 {
					return v["ka"] / (v["ka"] - v["k"]) * (math.Exp(-v["k"]*s) - math.Exp(-v["ka"]*s))
				}
				area = func(s float64) float64 { return (1-math.Exp(-v["ka"]*s))/v["k"] - response(s)/v["k"] }
			}
			if r.amount == 0 {
				level += r.Rate * (1/v["k"] - area(time-r.time))
				continue
			}
			length, first := r.Duration, 0
			if r.Rate > 0 {
				length = amount / r.Rate
			} else if r.Modelled != 0 {
				length = v["span"]
			}
			if r.Steady != 0 {
				first = -60
			}
			for k := first; k <= min(r.Repeats, 100); k++ {
				if s := time - r.time - float64(k)*r.Interval - lag; s >= 0 && length == 0 {
					level += amount * response(s)
				} else if s >= 0 {
					level += amount / length * (area(s) - area(max(s-length, 0)))
				}
			}
		}
		return level / 2
	}
}

var regimens = map[string][]record{
	"endless repeats":        {{0, 10, dosing.Regimen{Repeats: 1e9, Interval: 6}}},
	"lagged boluses":         {{1, 10, dosing.Regimen{Route: 2, Repeats: 3, Interval: 3}}, {2, 5, dosing.Regimen{Route: 1}}},
	"overlapping rates":      {{0, 10, dosing.Regimen{Route: 2, Rate: 1.1, Repeats: 4, Interval: 3}}, {3, 4, dosing.Regimen{Route: 1, Rate: 2}}},
	"a duration":             {{0, 10, dosing.Regimen{Route: 2, Duration: 9, Repeats: 1, Interval: 12}}},
	"a modelled length":      {{0, 10, dosing.Regimen{Route: 2, Modelled: dosing.ModelledDuration, Repeats: 2, Interval: 6}}},
	"a steady state":         {{0, 10, dosing.Regimen{Steady: dosing.Replacing, Interval: 6, Repeats: 2}}},
	"a lag past an interval": {{0, 10, dosing.Regimen{Route: 2, Steady: dosing.Replacing, Interval: 3}}},
	"long steady infusions":  {{0, 10, dosing.Regimen{Route: 2, Steady: dosing.Replacing, Interval: 3, Modelled: dosing.ModelledDuration}}},
	"an unbroken infusion":   {{0, 10, dosing.Regimen{Steady: dosing.Replacing, Interval: 10.0 / 3, Rate: 3, Repeats: 2}}},
	"a constant infusion":    {{0, 0, dosing.Regimen{Route: 2, Steady: dosing.Replacing, Rate: 2}}},
	"one that replaces":      {{0, 50, dosing.Regimen{Route: 2, Rate: 1, Repeats: 9, Interval: 5}}, {12, 10, dosing.Regimen{Route: 2, Steady: dosing.Replacing, Rate: 2, Interval: 8}}},
	"one that adds":          {{0, 10, dosing.Regimen{Steady: dosing.Replacing, Interval: 12, Repeats: 3}}, {6, 5, dosing.Regimen{Route: 2, Steady: dosing.Adding, Interval: 12, Rate: 1}}},
}

var sampled = []float64{0, 0.5, 2, 5.5, 6, 8.1, 11, 12, 13.7, 17, 21.2, 24, 31}

func TestRegimensFollowTheirClosedForms(t *testing.T) {
	for name, records := range regimens {
		// The last two laws are the same, but the solver cannot see that they are linear, or that nothing switches.
		for stepper, loss := range map[string]string{"exact": "k*central", "adaptive": "k*central^1", "switched": "k*central*(central > -1)*(t > -1e3)"} {
			t.Run(name+"/"+stepper, func(t *testing.T) {
				traj := recorded(records, sampled...)
				b := newBench(t, strings.Replace(routed, "k*central", loss, 1), traj, planted, 0)
				if b.programs.linear != (stepper == "exact") {
					t.Fatal("the law is for another stepper")
				}
				b.compare(t, new(b.newTrace(traj, false)), planted, superposed(records))
			})
		}
	}
}

func TestAStoredStateKeepsWhatIsUnderWay(t *testing.T) {
	for name, records := range regimens {
		for _, cut := range []int{3, 5, 8} {
			t.Run(fmt.Sprint(name, cut), func(t *testing.T) {
				whole := recorded(records, sampled...)
				b, later := newBench(t, routed, whole, planted, 0), whole.Slice(cut, len(sampled))
				s := b.newSubject(0, []model.Trajectory{whole.Slice(0, cut)}, false)
				later.Past, later.PastTime = s.Carry(b.filter, b.x, nil, b.pastShape()), sampled[cut-1]
				if later.Past == nil {
					t.Fatal("there is no past")
				}
				b.compare(t, &b.newSubject(0, []model.Trajectory{later}, false).Traces[0], planted, superposed(records))
			})
		}
	}
}

func TestARecordingIsTakenUpInTheMidstOfItsDoses(t *testing.T) {
	const start = 11
	for name, records := range regimens {
		if records[0].Route < 2 || len(records) > 1 { // The gut would not be empty.
			continue
		}
		t.Run(name, func(t *testing.T) {
			traj, whole := recorded(records, start, 14, 20), superposed(records)
			b := newBench(t, routed, traj, planted, 0)
			trace := sde.Trace{Timeline: b.conventionOf(false).Forward(traj, start, nil)}
			b.compare(t, &trace, planted, func(v map[string]float64, time float64) float64 {
				return whole(v, time) - whole(v, start)*math.Exp(-v["k"]*(time-start))
			})
		})
	}
}

func TestTheRecordsOrderHolds(t *testing.T) {
	for _, c := range []struct {
		follows    int
		dosesFirst bool
		want       []float64
	}{
		{0, false, []float64{1, 1, 3}}, {1, false, []float64{0, 1, 3}}, {2, true, []float64{0, 0, 4}},
		{dosing.Unordered, false, []float64{0, 0, 3}}, {dosing.Unordered, true, []float64{1, 1, 4}},
	} {
		traj := recorded([]record{{0, 1, dosing.Regimen{Follows: c.follows, Repeats: 5, Interval: 0.1}}}, 0, 0, 0.3)
		b := newBench(t, "a' = 0\ny = a\n", traj, nil, 0)
		trace := b.newTrace(traj, c.dosesFirst)
		b.filter.Run(&trace, nil, 0)
		if !slices.EqualFunc(trace.Innovations, c.want, func(in sde.Innovation, want float64) bool { return math.Abs(in.Predicted*b.sizes[0]-want) < 1e-9 }) {
			t.Errorf("%+v: got %+v in units of %g", c, trace.Innovations, b.sizes[0])
		}
	}
}

func TestSaturatedSteadyStates(t *testing.T) {
	const law = "a' = -vm*a/(km + a)\ny = a\n"
	values := map[string]float64{"vm": 2, "km": 3}
	for _, c := range []struct {
		record
		trough func(v map[string]float64, _ float64) float64
	}{
		{record{0, 0, dosing.Regimen{Rate: 1.9}}, func(v map[string]float64, _ float64) float64 { return v["km"] * 1.9 / (v["vm"] - 1.9) }},
		{record{0, 11.5, dosing.Regimen{Interval: 6}}, func(v map[string]float64, _ float64) float64 { return 11.5/math.Expm1((6*v["vm"]-11.5)/v["km"]) + 11.5 }},
	} {
		c.Steady = dosing.Replacing
		traj := recorded([]record{c.record}, 0, 1, 2)
		b := newBench(t, law, traj, values, 0)
		b.compare(t, new(b.newTrace(traj.Slice(0, 1), false)), values, c.trough)
	}
}

func TestWhatHasNoSteadyStateFailsWithItsCause(t *testing.T) {
	traj := recorded([]record{{0, 13, dosing.Regimen{Steady: dosing.Replacing, Interval: 6}}}, 0, 1, 2)
	for _, rates := range []string{"a' = 0", "a' = 0.1*a", "a' = -2*a/(3 + a)", "a' = -a\narea' = a"} {
		b := newBench(t, rates+"\ny = a\ndose -> a", traj, nil, 0)
		if b.filter.Run(new(b.newTrace(traj, false)), nil, 0) || !strings.Contains(fmt.Sprint(b.filter.Failure), "steady state") {
			t.Errorf("%s: the cause is %v", rates, b.filter.Failure)
		}
	}
}

func TestASteadyStateKeepsAConstantAndCountsASupplyOnce(t *testing.T) {
	values, daily := map[string]float64{"k": 0.2, "supply": 3}, dosing.Regimen{Steady: dosing.Replacing, Interval: 6}
	records := []record{{0, 1, daily}, {0, 2, daily}}
	records[1].Steady = dosing.Adding
	traj := recorded(records, 0, 1, 2)
	b := newBench(t, "a' = s - k*a\ns' = 0\ns(0) = supply\ny = a\ndose -> a", traj, values, 0)
	b.compare(t, new(b.newTrace(traj, false)), values, func(v map[string]float64, time float64) float64 {
		return v["supply"]/v["k"] - 3*math.Exp(-v["k"]*time)/math.Expm1(-6*v["k"])
	})
}

// Receptors are bound and freed, and their total is what it was at the start.
func TestASteadyStateKeepsAConservedTotal(t *testing.T) {
	const law = "a' = -k*a\nfree' = bound - a*free\nbound' = a*free - bound\nfree(0) = total\ny = bound\ndose -> a"
	values := map[string]float64{"k": 0.2, "total": 3}
	traj := recorded([]record{{0, 0, dosing.Regimen{Steady: dosing.Replacing, Rate: 1}}}, 0, 1, 2)
	b := newBench(t, law, traj, values, 0)
	b.compare(t, new(b.newTrace(traj.Slice(0, 1), false)), values, func(v map[string]float64, _ float64) float64 { return v["total"] / (1 + v["k"]) })
}

func TestASteadyStateHasTheStationaryVariance(t *testing.T) {
	const process, k = 0.5, 0.2
	traj := recorded([]record{{0, 10, dosing.Regimen{Steady: dosing.Replacing, Interval: 6, Rate: 4}}}, 0, 1, 2)
	b := newBench(t, "a' = -0.2*a\ny = a", traj, nil, process)
	for given := range 2 {
		trace := sde.Trace{Timeline: b.conventionOf(false).Forward(traj.Slice(3-given, 3), 0, []float64{0})}
		mean, got := math.NaN(), math.NaN()
		b.filter.Answer(&trace, nil, 0, []int{0}, func(a sde.Answer) { mean, got = a.Mean, a.Variance*square(b.sizes[0]) })
		if want := process / (2 * k); given == 0 && !(math.Abs(got/want-1) < 0.02) {
			t.Errorf("the variance is %g, and should be %g", got, want)
		}
		sampler, squares := b.filter.NewSampler(&trace, []int{0}), 0.0
		for s := range 2000 {
			drawn := []float64{mean}
			sampler.Sample(sde.Sample{Scale: 1, Key: random.NewKey(1, "test").At(s), Values: drawn})
			squares += square((drawn[0]-mean)*b.sizes[0]) / 2000
		}
		if !(math.Abs(squares/got-1) < 0.1) {
			t.Errorf("with %d values, the draws have the variance %g, and the band %g", given, squares, got)
		}
	}
}
