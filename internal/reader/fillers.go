package reader

import (
	"fmt"
	"math"
	"slices"

	"condp/schemas/input"
)

// fillers finds a channel whose zeros may only fill the rows of doses: no dose's row has another
// value of it. A zero at a trajectory's first dose, with nothing measured yet, is to be expected.
type fillers struct {
	mapping  input.Mapping
	fresh    bool              // the channels are being chosen, and are not a run's
	courses  map[[2]string]int // a trajectory's index in all
	all      []course
	measured []bool            // by channel: whether it is ever other than 0
	genuine  map[string][]bool // by origin and channel: whether it is so on a dose's row
}

// course is what matters of a trajectory.
type course struct {
	firstDose float64
	channels  []channelCourse
}

type channelCourse struct {
	firstValue float64 // the earliest time at which it is other than 0
	lastZero   float64 // the latest at which it is 0 on a dose's row, which is this one:
	part       *part
	row        int
}

func (s *Source) newFillers() *fillers {
	return &fillers{mapping: s.mapping, fresh: !s.given.Resolved, courses: map[[2]string]int{}, measured: make([]bool, len(s.mapping.States)), genuine: map[string][]bool{}}
}

func (f *fillers) add(p *part, row Row, number int) {
	if f.mapping.Dose == "" || f.mapping.Grid.IsField() {
		return
	}
	i, ok := f.courses[[2]string{row.Env, row.Traj}]
	if !ok {
		i = len(f.all)
		f.courses[[2]string{row.Env, row.Traj}] = i
		f.all = append(f.all, course{math.Inf(1), slices.Repeat([]channelCourse{{firstValue: math.Inf(1)}}, len(row.Values))})
	}
	if f.genuine[p.origin] == nil {
		f.genuine[p.origin] = make([]bool, len(row.Values))
	}
	t, dosed := &f.all[i], row.Dose != nil
	if dosed {
		t.firstDose = min(t.firstDose, row.Time)
	}
	for channel, x := range row.Values {
		switch c := &t.channels[channel]; {
		case math.IsNaN(x):
		case x != 0:
			c.firstValue, f.measured[channel] = min(c.firstValue, row.Time), true
			f.genuine[p.origin][channel] = f.genuine[p.origin][channel] || dosed
		case dosed && (c.part == nil || row.Time > c.lastZero):
			c.lastZero, c.part, c.row = row.Time, p, number
		}
	}
}

func (f *fillers) check() error {
	for _, t := range f.all {
		for channel, c := range t.channels {
			if c.part == nil || f.genuine[c.part.origin][channel] {
				continue
			}
			// In the long form, the rows of doses may also have a filler for the channel's name.
			invented := f.fresh && c.part.channel >= 0 && !f.measured[channel]
			if c.lastZero > t.firstDose || c.lastZero >= c.firstValue || invented {
				return c.part.mistake(c.row, c.part.columnOf(channel),
					fmt.Sprintf("the channel %s is 0 on every row with a dose, which could be a measurement or stand for none", quote(f.mapping.States[channel])),
					"Leave those cells empty, or mark their rows with 1 in a column MDV. If the zeros were measured, give the doses rows of their own.")
			}
		}
	}
	return nil
}
