package gather

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"condp/internal/censor"
	"condp/internal/dataset"
	"condp/internal/dosing"
	"condp/internal/reader"
)

// Event records happen in the order in which they were written. So unlike other rows, they are first gone through in that order.

// An occasion is the records of a trajectory from one reset to the next.
type occasion struct {
	name     string
	latest   float64            // the time of its last record so far
	before   int                // how many records at that time are no doses
	sequence map[strand]float64 // the last time of each strand
	ended    *float64           // the time at which a reset has ended it, on its own clock
	jumbled  *reader.Row        // the first record whose time goes back
}

// A strand is records that may come in a block, as the doses or each quantity may. Only at its first may the time go back.
type strand struct {
	part  int
	dosed bool
	label string
}

// A subject follows the records of an environment.
type subject struct {
	source  *reader.Source
	current map[string]*occasion // by the trajectory that the records name
	names   map[string]int       // how many occasions have each
	all     []*occasion          // of each record
	reset   bool                 // some occasion follows another
}

// inOccasions returns packed records with each reset as the start of a trajectory, and with no blanks among their inputs.
func inOccasions(source *reader.Source, env string, packed []byte) ([]byte, error) {
	s := subject{source: source, current: map[string]*occasion{}, names: map[string]int{}}
	var rows []reader.Row
	for rest := unpacker(packed); len(rest) > 0; {
		rows = append(rows, reader.Row{Env: env})
		rest.next(&rows[len(rows)-1])
	}
	slices.SortFunc(rows, func(a, b reader.Row) int { return placeOf(a).compare(placeOf(b)) })
	for i := range rows {
		if err := s.add(&rows[i]); err != nil {
			return nil, err
		}
	}
	fillInputs(source, slices.All(rows))
	fillInputs(source, slices.Backward(rows))
	unrolled := make([]byte, 0, len(packed))
	for i, row := range rows {
		if back := s.all[i].jumbled; back != nil && s.reset {
			return nil, s.goesBack(*back)
		} else if back != nil && row.Regimen != nil {
			row.Regimen.Follows = dosing.Unordered
		}
		if end := s.all[i].ended; end != nil && row.Regimen != nil {
			*row.Regimen = dosing.Dose{Time: row.Time, Regimen: *row.Regimen}.Before(*end).Regimen
		}
		unrolled = Pack(unrolled, row)
	}
	return unrolled, nil
}

// add gives a record the name of its occasion.
func (s *subject) add(row *reader.Row) error {
	o := s.current[row.Traj]
	if o == nil || row.Reset {
		if o != nil {
			s.reset, o.ended = true, new(max(o.latest, row.Time))
		}
		o = &occasion{name: s.nameFor(*row, o == nil), latest: row.Time, sequence: map[strand]float64{}}
		s.current[row.Traj] = o
	}
	own := strand{row.Part, row.Regimen != nil, row.Label}
	if last, ok := o.sequence[own]; ok && row.Time < max(last, o.latest) {
		return s.goesBack(*row)
	}
	if row.Time < o.latest && o.jumbled == nil {
		o.jumbled = row
	}
	if row.Time != o.latest {
		o.before = 0
	}
	if row.Regimen != nil {
		row.Regimen.Follows = o.before
	} else if !row.Reset {
		o.before++
	}
	o.sequence[own], o.latest, row.Traj, s.all = row.Time, row.Time, o.name, append(s.all, o)
	return nil
}

// nameFor names the occasion that starts at a record. A reset gives it its time, so that a later file can start from there.
func (s *subject) nameFor(row reader.Row, first bool) string {
	name := row.Traj
	if row.Reset && (!first || row.Time != 0) {
		name = dataset.ResetName(name, row.Time)
	}
	s.names[name]++
	if s.names[name] > 1 {
		return fmt.Sprintf("%s#%d", name, s.names[name])
	}
	return name
}

func (s *subject) goesBack(row reader.Row) error {
	p := s.source.Parts[row.Part]
	return p.Mistake(row.Number, p.Time, fmt.Sprintf("the time of subject %s goes back to %v, with no reset", reader.Quote(row.Env), row.Time),
		"Sort its records by time. If it starts anew here, write EVID 3 or 4, or name the column that says so, as in --traj OCC or --env STUDY,ID.")
}

// fillInputs gives each blank input the value that it last had among the rows.
func fillInputs(source *reader.Source, rows iter.Seq2[int, reader.Row]) {
	var last []float64
	for _, row := range rows {
		_, inputs, _ := reader.SplitDrivers(source.Mapping, row.Drivers)
		if last != nil {
			fillBlanks(inputs, last)
		}
		last = inputs
	}
}

// An instant is what the gatherer knows of the records at the latest time.
type instant struct {
	firstRow, firstDose int  // in the trajectory
	measured, dosed     bool // some record is so
}

// addRecord is add for an event record, of a trajectory that has been begun.
//
// A time has a row with no value only if it has no other, so that [dosing.Regimen.Follows] stays true when such rows are dropped.
func (g *gatherer) addRecord(t *dataset.Trajectory, row reader.Row) error {
	amount, inputs, _ := reader.SplitDrivers(g.mapping, row.Drivers)
	if !endsAt(t.Times, row.Time) {
		from := row.Time
		if len(t.Times) > 0 {
			from = JustAfter(t.Times[len(t.Times)-1], row.Time)
		}
		changeInputs(t, from, inputs)
		g.now = instant{firstRow: len(t.Times), firstDose: len(t.Doses)}
	}
	g.pack(t, row)
	if err := g.addBound(t, row); err != nil {
		return err
	}
	now, measured, dosed := &g.now, slices.ContainsFunc(row.Values, censor.Recorded), row.Regimen != nil
	// At one time the inputs have one value: that of the doses, or else of the measurements.
	if dosed || measured && !now.dosed {
		held := t.Inputs[len(t.Inputs)-len(inputs):]
		for i := range inputs {
			if (now.dosed || measured && now.measured) && inputs[i] != held[i] && isKnown(held[i]) {
				return &reader.Error{
					File: g.source.Parts[row.Part].Path, Row: row.Number, Column: g.mapping.Inputs[i],
					Problem: fmt.Sprintf("it is %v here, and %v on a like record at the same time", inputs[i], held[i]),
					Advice:  "Make them agree, or give the later record a slightly later time.",
				}
			}
		}
		changeInputs(t, row.Time, inputs)
	}
	if measured && !now.measured { // The doses so far follow only rows that have no value.
		for i := now.firstDose; i < len(t.Regimens); i++ {
			t.Regimens[i].Follows = min(t.Regimens[i].Follows, 0)
		}
	}
	if dosed {
		regimen := *row.Regimen
		regimen.Follows = min(regimen.Follows, 1)
		if now.measured && regimen.Follows != dosing.Unordered {
			regimen.Follows = len(t.Times) - now.firstRow
			g.vacant = slices.Repeat([]int{len(t.Times)}, len(g.vacant))
		}
		t.DoseTimes, t.Doses, t.Regimens = append(t.DoseTimes, row.Time), append(t.Doses, amount), append(t.Regimens, regimen)
	}
	now.measured, now.dosed = now.measured || measured, now.dosed || dosed
	return nil
}

// addBound keeps a record's LIMIT, if it has one.
func (g *gatherer) addBound(t *dataset.Trajectory, row reader.Row) error {
	if !censor.Is(row.Allowed) {
		return nil
	}
	channel := slices.IndexFunc(row.Values, censor.Recorded)
	side, _ := censor.Split(row.Values[channel])
	switch replicate := t.Bounds.Allowed(row.Time, channel, row.Values[channel]); {
	case !censor.Is(replicate):
		t.Bounds = append(t.Bounds, censor.Bound{Time: row.Time, Channel: channel, Side: int(side), Allowed: row.Allowed})
	case !censor.Same(replicate, row.Allowed):
		return &reader.Error{
			File: g.source.Parts[row.Part].Path, Row: row.Number, Column: "LIMIT",
			Problem: fmt.Sprintf("it allows %s here, and %s on a like record at the same time", censor.Format(row.Allowed, 6), censor.Format(replicate, 6)),
			Advice:  "Make them agree, or give the later record a slightly later time.",
		}
	}
	return nil
}

// JustAfter returns the time from which the inputs of the next record hold. NONMEM uses those over all the interval that leads
// up to it, and a record's own at its instant. So the change is later than the one record by more than rounding, and less than matters.
func JustAfter(time, next float64) float64 {
	const share, rounding = 1e-9, 1e-14
	return min(time+max(share*(next-time), rounding*math.Abs(time)), next)
}

// changeInputs has some inputs hold from a time on, which is no earlier than any other change.
func changeInputs(t *dataset.Trajectory, from float64, inputs []float64) {
	if endsAt(t.InputTimes, from) {
		t.InputTimes, t.Inputs = t.InputTimes[:len(t.InputTimes)-1], t.Inputs[:len(t.Inputs)-len(inputs)]
	}
	if len(inputs) > 0 && (len(t.Inputs) == 0 || slices.CompareFunc(t.Inputs[len(t.Inputs)-len(inputs):], inputs, cmp.Compare) != 0) {
		t.InputTimes, t.Inputs = append(t.InputTimes, from), append(t.Inputs, inputs...)
	}
}
