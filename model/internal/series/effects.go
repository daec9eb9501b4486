package series

import (
	"math"
	"sort"
	"time"

	"condp/internal/calendar"
	"condp/model"
	"condp/model/internal/stored"
)

// terms counts the regressors of some effects.
func terms(effects []stored.Effect) (n int) {
	for _, e := range effects {
		n += e.Terms
	}
	return n
}

// locate fills in a point's regressors and its slot, by its time in t. dates is nil if the times are none.
func (p *point) locate(b *stored.Bank, dates *calendar.Calendar, t model.Trajectory) {
	var local time.Time
	if dates != nil {
		local, _ = dates.Local(p.time)
	}
	rest := p.regressors
	for _, e := range b.Effects {
		own := rest[:e.Terms]
		rest = rest[e.Terms:]
		switch {
		case e.Kind == stored.Input:
			powers(own, e, t, p.time)
		case e.Kind == stored.Holidays:
			indicate(own, e.Holidays, local)
		case e.Kind == stored.TradingDays:
			countDays(own, local)
		case e.Kind == stored.Easter:
			own[0] = easterShare(local)
		case e.Kind == stored.Weekend && local.Weekday() != time.Saturday && local.Weekday() != time.Sunday:
			clear(own)
		default:
			harmonics(own, phase(e, local, p.time))
		}
	}
	if slots := b.Profile.Terms; slots > 0 {
		const early = 0.25 // of a slot, by which a time may come before it
		p.slot = int(phase(b.Profile, local, p.time)*float64(slots)+early) % slots
	}
}

// phase returns how much of a cycle has passed.
func phase(e stored.Effect, local time.Time, at float64) float64 {
	const daySeconds = 24 * 60 * 60
	hour, minute, second := local.Clock()
	clock := float64((hour*60+minute)*60+second) / daySeconds
	switch e.Kind {
	case stored.Day, stored.Weekend:
		return clock
	case stored.Weekday:
		return float64(local.Weekday()) / 7
	case stored.Week:
		return (float64(local.Weekday()) + clock) / 7
	case stored.Month:
		return (float64(local.Day()-1) + clock) / float64(daysIn(local.Year(), local.Month()))
	case stored.Year:
		return (float64(local.YearDay()-1) + clock) / float64(time.Date(local.Year(), time.December, 31, 0, 0, 0, 0, time.UTC).YearDay())
	case stored.Months:
		return float64(local.Month()-1) / 12
	case stored.Quarters:
		return float64((local.Month()-1)/3) / 4
	}
	return at/e.Period - math.Floor(at/e.Period)
}

func harmonics(dst []float64, phase float64) {
	sin, cos := math.Sincos(2 * math.Pi * phase)
	turn := complex(cos, sin)
	for j, z := 0, turn; j < len(dst); j, z = j+2, z*turn {
		copy(dst[j:], []float64{real(z), imag(z)})
	}
}

// inputAt returns the value that input j holds at a time.
func inputAt(t model.Trajectory, j int, at float64) float64 {
	row := max(sort.Search(len(t.InputTimes), func(i int) bool { return t.InputTimes[i] > at })-1, 0)
	return t.Inputs[row*len(t.Inputs)/len(t.InputTimes)+j]
}

// powers gives an input that t lacks its mean effect.
func powers(dst []float64, e stored.Effect, t model.Trajectory, at float64) {
	const bend = 3 // deviations, beyond which the square goes on as a straight line
	if len(t.InputTimes) == 0 {
		clear(dst)
		return
	}
	u := e.Scale.Of(inputAt(t, e.Input, at))
	near := min(math.Abs(u), bend)
	copy(dst, []float64{u, near*(2*math.Abs(u)-near) - 1})
}
