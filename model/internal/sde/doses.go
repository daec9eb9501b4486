package sde

import (
	"math"
	"slices"

	"condp/internal/dosing"
	"condp/model/internal/dense"
	"condp/model/internal/timeline"
)

// A Delivery is what a dose does along one path.
type Delivery struct {
	Values []float64
	Slopes dense.Matrix // a row for each value, and a column for each of the first so many coordinates
}

// The places of a delivery's values.
const (
	Lag       = iota
	Span      // the length of an infusion that leaves it to the system, or NoSpan
	Available // how much of the dose an infusion at a given rate brings in, in the dose's own units
	Amounts   // what the first state gains. The others follow
)

// NoSpan is the Span of a path that has none.
const NoSpan = math.MaxFloat64

// NewDelivery returns zeros.
func NewDelivery(states, coordinates int) Delivery {
	return Delivery{make([]float64, Amounts+states), dense.New(Amounts+states, coordinates)}
}

// An Inflow is the sum of the infusions that are running. The zero value is none.
type Inflow struct {
	rates  []float64
	slopes dense.Matrix
}

// AddTo adds it to a system's rates, and to their slopes, which may have no columns.
func (in *Inflow) AddTo(rates []float64, slopes dense.Matrix) {
	for i, rate := range in.rates {
		rates[i] += rate
		if slopes.Cols > 0 {
			dense.AddScaled(slopes.Row(i), 1, in.slopes.Row(i))
		}
	}
}

// mostParcels bounds the doses that are under way at once, as each event looks at them all.
const mostParcels = 2000

// A Failure is how a dose left a pass with no solution. The zero value is none.
type Failure uint8

const (
	noPath Failure = 1 + iota
	negative
	crowded
	unsteady
)

func (f Failure) String() string {
	return [...]string{
		noPath:   "the model has no place for a dose's route, or gives no length to one that asks for it",
		negative: "a dose's lag or length is negative, or not finite",
		crowded:  "thousands of doses are under way at once, as their lags or lengths are so much longer than their interval",
		unsteady: "a dose asks for a steady state (SS) that does not exist: some state grows without end, or never settles",
	}[f]
}

// A parcel is something that a dose has yet to do. Unless it is a repeat, its Lag and its Span have become the
// times of its start and its end, and an infusion's Amounts have become rates.
type parcel struct {
	Delivery
	stage stage
	due   float64

	// These are of a repeat.
	regimen *timeline.Regimen
	amount  float64
	number  int
}

type stage uint8

const (
	repeat stage = iota
	bolus
	waiting // an infusion that has yet to start
	running
)

// A schedule holds the parcels of a pass.
type schedule struct {
	parcels       []parcel
	spare         []Delivery
	sum           Inflow
	before, after []float64 // the rates around an arrival
	arrivals      int       // of boluses so far
}

func (f *Filter) fail(cause Failure) bool {
	f.Failure = cause
	return false
}

// newDelivery returns zeros, in the memory of an earlier one if there is any.
func (f *Filter) newDelivery() Delivery {
	spare, columns := f.doses.spare, f.slopes.Cols-f.starts
	if len(spare) == 0 {
		return NewDelivery(f.n, columns)
	}
	d := spare[len(spare)-1]
	f.doses.spare, d.Slopes = spare[:len(spare)-1], dense.Resized(d.Slopes, Amounts+f.n, columns)
	clear(d.Values)
	clear(d.Slopes.Data)
	return d
}

func (s *schedule) remove(i int) {
	if p := s.parcels[i]; p.stage != repeat {
		s.spare = append(s.spare, p.Delivery)
	}
	s.parcels = slices.Delete(s.parcels, i, i+1)
}

func (f *Filter) cancelDoses() {
	for i := range slices.Backward(f.doses.parcels) {
		f.doses.remove(i)
	}
	f.infuse()
}

// infuse tells the system of the infusions that are now running.
func (f *Filter) infuse() {
	sum, columns := &f.doses.sum, f.slopes.Cols-f.starts
	sum.rates = sum.rates[:0]
	for _, p := range f.doses.parcels {
		if p.stage != running {
			continue
		}
		if len(sum.rates) == 0 {
			sum.rates, sum.slopes = resized(sum.rates, f.n), dense.Resized(sum.slopes, f.n, columns)
			clear(sum.rates)
			clear(sum.slopes.Data)
		}
		dense.AddScaled(sum.rates, 1, p.Values[Amounts:])
		dense.AddScaled(sum.slopes.Data, 1, p.Slopes.Data[Amounts*columns:])
	}
	f.system.Infuse(*sum)
	f.exact.ready = false
}

// dose takes in a dose's event.
func (f *Filter) dose(t *Trace, e timeline.Event) bool {
	if t.Regimens == nil {
		return f.give(t, dosing.Regimen{}, e.Value, f.time)
	}
	r := &t.Regimens[e.Index]
	if r.Given > 0 { // Unless a stored state has what they have yet to do, the recording is taken up in the midst of them.
		given, last := float64(r.Given), r.First+float64(r.Given-1)*r.Interval
		if r.Steady != 0 {
			given = math.Inf(1)
		}
		return (t.From != nil || f.backlog(t, r.Regimen, e.Value, last, given)) && f.plan(r, e.Value, r.Given)
	}
	if r.Steady != 0 {
		if !f.steady(t, r.Regimen, e.Value) || !f.backlog(t, r.Regimen, e.Value, f.time-r.Interval, math.Inf(1)) {
			return false
		}
		if e.Value == 0 { // A constant infusion ends here.
			return true
		}
	}
	return f.give(t, r.Regimen, e.Value, f.time) && f.plan(r, e.Value, 1)
}

// plan schedules the repeat of some number, if a regimen has so many.
func (f *Filter) plan(r *timeline.Regimen, amount float64, number int) bool {
	if number <= r.Repeats {
		f.doses.parcels = append(f.doses.parcels, parcel{stage: repeat, due: r.First + float64(number)*r.Interval, regimen: r, amount: amount, number: number})
	}
	return len(f.doses.parcels) <= mostParcels || f.fail(crowded)
}

// give schedules a dose along each path that it takes. One that leaves its length to the system is a bolus along any that has none.
func (f *Filter) give(t *Trace, r dosing.Regimen, amount, time float64) bool {
	const shortest = 1000 // roundings of its time, below which an infusion is a bolus
	honoured := false
	for path := range f.layout.Paths {
		d := f.newDelivery()
		if !f.system.Dose(path, r.Route, amount, time, f.z, d) {
			f.doses.spare = append(f.doses.spare, d)
			continue
		}
		honoured = d.setLength(r) || honoured
		lag, length := d.Values[Lag], d.Values[Span]
		if !(lag >= 0 && length >= 0 && lag+length < math.Inf(1)) {
			return f.fail(negative)
		}
		p := parcel{Delivery: d, stage: bolus, due: time + lag}
		d.Values[Lag], d.Values[Span] = p.due, p.due
		if length > shortest*t.Rounding(math.Abs(p.due)+f.layout.Gap) {
			p.stage, d.Values[Span] = waiting, p.due+length
			d.spread(length)
		}
		dense.AddScaled(d.Slopes.Row(Span), 1, d.Slopes.Row(Lag))
		f.doses.parcels = append(f.doses.parcels, p)
	}
	return (honoured || f.fail(noPath)) && (len(f.doses.parcels) <= mostParcels || f.fail(crowded))
}

// backlog schedules what so many doses before now have yet to do, given the time of the last.
func (f *Filter) backlog(t *Trace, r dosing.Regimen, amount, last, count float64) bool {
	s, now := &f.doses, f.time+t.Rounding(math.Abs(f.time)+r.Interval)
	for k := 0.0; k < count && amount != 0; k++ {
		others := len(s.parcels)
		if !f.give(t, r, amount, last-k*r.Interval) {
			return false
		}
		for i := len(s.parcels) - 1; i >= others; i-- {
			if p := &s.parcels[i]; p.Values[Span] <= now {
				s.remove(i)
			} else if p.due <= now {
				p.stage, p.due = running, p.Values[Span]
			}
		}
		if len(s.parcels) == others {
			break
		}
	}
	f.infuse()
	return true
}

// setLength makes the Span that of a dose with a regimen. It reports false if that asks for one which the path lacks.
func (d Delivery) setLength(r dosing.Regimen) bool {
	switch {
	case r.Modelled != 0 && d.Values[Span] != NoSpan:
		return true
	case r.Rate > 0:
		factor := math.Copysign(1/r.Rate, d.Values[Available])
		d.Values[Span] = factor * d.Values[Available]
		dense.Scale(d.Slopes.Row(Span), factor, d.Slopes.Row(Available))
	default:
		d.Values[Span] = r.Duration
		clear(d.Slopes.Row(Span))
	}
	return r.Modelled == 0
}

// spread turns the Amounts into rates over a length, whose slopes are those of the Span.
func (d Delivery) spread(length float64) {
	for i := Amounts; i < len(d.Values); i++ {
		d.Values[i] /= length
		dense.AddScaled(d.Slopes.Row(i), -d.Values[i], d.Slopes.Row(Span))
		dense.Rescale(d.Slopes.Row(i), 1/length)
	}
}

// reach is like travel, and takes in the parcels that fall due on the way. Those at the very time come first, as a
// lagged dose does in NONMEM, but a repeat only if that is asked for.
func (f *Filter) reach(t *Trace, until, stop float64, repeatsFirst bool) bool {
	rounding := t.Rounding(max(math.Abs(f.time), math.Abs(until)) + f.layout.Gap)
	for {
		next, soonest := -1, stop
		for i := range f.doses.parcels {
			p := &f.doses.parcels[i]
			comes := p.due < until-rounding || p.due <= until+rounding && (p.stage != repeat || repeatsFirst)
			soonest = min(soonest, p.due)
			if comes && (next < 0 || p.due < f.doses.parcels[next].due) {
				next = i
			}
		}
		if next < 0 {
			return f.travel(t, until, max(soonest, until))
		}
		time := f.doses.parcels[next].due
		if time >= until-rounding {
			time = until
		}
		f.Work += float64(20 * len(f.doses.parcels))
		if !f.travel(t, time, time) {
			return false
		}
		f.explicit.joined, f.ahead = false, f.time
		p := f.doses.parcels[next]
		if p.stage != repeat {
			f.arrive(next)
			continue
		}
		f.doses.remove(next)
		if !f.give(t, p.regimen.Regimen, p.amount, f.time) || !f.plan(p.regimen, p.amount, p.number+1) {
			return false
		}
	}
}

// arrive gives a bolus, or starts or ends an infusion. If the rates jump there from f⁻ to f⁺, a change that delays it by δ moves the state by (f⁻ − f⁺)·δ.
func (f *Filter) arrive(i int) {
	s, slopes := &f.doses, f.byCoordinate()
	p := &s.parcels[i]
	delay := p.Slopes.Row(Lag)
	if p.stage == running {
		delay = p.Slopes.Row(Span)
	}
	moves := slices.ContainsFunc(delay, func(slope float64) bool { return slope != 0 })
	if moves {
		s.before, s.after = resized(s.before, f.n), resized(s.after, f.n)
		f.system.Rates(s.before, nil, f.z, f.time, dense.Matrix{})
	}
	switch p.stage {
	case bolus:
		dense.AddScaled(f.z, 1, p.Values[Amounts:])
		dense.Add(slopes, 1, p.Slopes.Block(Amounts, 0, f.n, slopes.Cols))
		s.remove(i)
		s.arrivals++
	case waiting:
		p.stage, p.due = running, p.Values[Span]
		f.infuse()
	default:
		s.remove(i)
		f.infuse()
	}
	if f.layout.Guarded {
		f.switcher.Settle(f.z, f.time)
	}
	if moves {
		f.system.Rates(s.after, nil, f.z, f.time, dense.Matrix{})
		for k := range f.n {
			dense.AddScaled(slopes.Row(k), s.before[k]-s.after[k], delay)
		}
	}
}

// underway returns the deliveries for a [State]. Repeats are not among them, as the next timeline has those.
func (f *Filter) underway() (all []Delivery) {
	for _, p := range f.doses.parcels {
		if p.stage != repeat {
			d := Delivery{slices.Clone(p.Values), dense.Clone(p.Slopes)}
			d.Values[Lag], d.Values[Span] = d.Values[Lag]-f.time, d.Values[Span]-f.time
			if p.stage == running {
				d.Values[Lag] = min(d.Values[Lag], 0)
			}
			all = append(all, d)
		}
	}
	return all
}

// resumeDoses undoes underway, at the present coordinates.
func (f *Filter) resumeDoses(s *State) {
	for _, stored := range s.Underway {
		p := parcel{Delivery: f.newDelivery(), stage: waiting}
		copy(p.Values, dense.Moved(stored.Values, 1, dense.MulVec(stored.Slopes, dense.Moved(f.x, -1, s.Coordinates))))
		dense.Add(p.Slopes, 1, stored.Slopes.Block(0, 0, p.Slopes.Rows, p.Slopes.Cols))
		p.due = p.Values[Lag]
		switch {
		case stored.Values[Lag] == stored.Values[Span]:
			p.stage = bolus
		case stored.Values[Lag] <= 0:
			p.stage, p.due = running, p.Values[Span]
		}
		f.doses.parcels = append(f.doses.parcels, p)
	}
	f.infuse()
}
