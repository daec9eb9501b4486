package reader

import (
	"cmp"
	"math"

	"condp/internal/dosing"
)

// The values of EVID.
const (
	observationEvent = iota
	doseEvent
	otherEvent
	resetEvent
	resetAndDoseEvent
)

// The values of RATE that leave an infusion to the model.
const modelledRate, modelledDuration = -1, -2

// A record reads the items of one, which are 0 where they are blank, and keeps the first mistake.
type record struct {
	*rowMaker
	cells []cell
	row   int
	err   error
}

func (r *record) item(name string) float64 {
	x, err := r.event(name, r.cells, r.row)
	r.err = cmp.Or(r.err, err)
	return x
}

// count returns an item that must be a whole number from 0 to most.
func (r *record) count(name string, most float64, problem, advice string) int {
	x := r.item(name)
	if x < 0 || x > most || x != math.Trunc(x) {
		r.refuse(name, problem, advice)
		return 0
	}
	return int(x)
}

// refuse blames an item that the record has.
func (r *record) refuse(name, problem, advice string) {
	if r.err == nil {
		r.err = r.eventMistake(name, r.cells, r.row, problem, advice)
	}
}

// isGiven reports whether the record has an item that is not blank.
func (r *record) isGiven(name string) bool {
	column, ok := r.Events[name]
	return ok && !math.IsNaN(r.cells[column].numeral().value)
}

// looksDosed reports whether a record is a dose, should it have no EVID.
func (p *Part) looksDosed(cells []cell) bool {
	set := func(name string) bool {
		column, ok := p.Events[name]
		return ok && isDose(cells[column].numeral().value)
	}
	return set(dosedAmount) || set(steadyState) && set(infusionRate)
}

// readRecord gives out what happens at an event record, besides any measurement.
func (r *rowMaker) readRecord(out *Row, cells []cell, row int) error {
	rec := record{rowMaker: r, cells: cells, row: row}
	kind, amount := rec.kind(), rec.item(dosedAmount)
	dosed := kind == doseEvent || kind == resetAndDoseEvent
	switch _, hasAmounts := r.Events[dosedAmount]; {
	case !dosed && amount != 0:
		rec.refuse(eventID, "says that the row is no dose, but it has an amount", "Write 1 if it is a dose, or else leave the amount empty.")
	case dosed && !hasAmounts:
		return &Error{File: r.Path, Row: row, Problem: "the row is a dose, and no column has its amount", Advice: "Add a column AMT, or name another with --dose."}
	case dosed && r.mapping.Dose == "" && r.looksDosed(cells):
		rec.refuse(dosedAmount, "is a dose, and the run was fitted without doses", "Remove the row, or fit a new run.")
	}
	rec.checkMarks()
	if dosed {
		regimen := rec.regimen(out.Time, amount)
		// A dose of nothing is a placebo, or in an update cancels a stored dose.
		if r.mapping.Dose != "" && (amount != 0 || regimen.Steady != 0 || r.source.Cancels) {
			out.Regimen, out.Drivers[0] = &regimen, amount
		}
	}
	out.Reset = kind >= resetEvent
	return rec.err
}

// kind returns the record's EVID, or else the one that NONMEM would give it.
func (r *record) kind() int {
	kind := r.count(eventID, resetAndDoseEvent, "is an event that cannot be read", "Write 0 for a measurement, 1 for a dose, 2 for neither, 3 for a reset and 4 for a reset with a dose.")
	if r.isGiven(eventID) || !r.looksDosed(r.cells) {
		return kind
	}
	if r.source.Guessed && r.item(missingDV) == 0 {
		if value := r.ColumnOf(0); value >= 0 && isDose(r.cells[value].numeral().value) {
			r.err = cmp.Or[error](r.err, r.Mistake(r.row, value, Quote(r.cells[value].String())+" is on the row of a dose, where an event record has no measurement",
				"Give --layout nonmem to have it ignored. To keep it, name the columns with --env, --state and --dose."))
		}
	}
	return doseEvent
}

// checkMarks refuses what any record may have, and cannot be honoured.
func (r *record) checkMarks() {
	r.item(missingDV)
	if column, ok := r.Events[commentMark]; ok && isDose(r.cells[column].numeral().value) {
		r.refuse(commentMark, "may or may not mark the row to be ignored", "Write C on such rows, and leave the others empty. If the column is something else, --rename it.")
	}
	if column, ok := r.Events[compartment]; ok && r.cells[column].numeral().value < 0 {
		r.refuse(compartment, "turns a compartment off, which cannot be read", "To empty all the compartments, write a record with EVID 3. Give urine as the sum so far.")
	}
}

// regimen returns how a record's dose is given.
func (r *record) regimen(time, amount float64) (g dosing.Regimen) {
	if column, ok := r.Events[compartment]; ok && r.cells[column].numeral().word {
		r.refuse(compartment, "is no compartment's number", "Number the routes, as in 1 for the gut, and send each to its state with a line such as dose[1] -> gut.")
	}
	g.Route = r.count(compartment, math.MaxInt32, "is no compartment's number", "Write a whole number, or leave it empty.")
	g.Repeats = r.count(addedDoses, math.MaxInt32, "is no number of further doses", "Write a whole number under two billion, or 0 for none.")
	g.Steady = dosing.Steady(r.count(steadyState, float64(dosing.Adding), "is no kind of steady state", "Write 0 for none, 1 for one that replaces the state, and 2 for one that adds to it."))
	r.infusion(&g, amount)
	if g.Repeats == 0 && g.Steady == 0 {
		return g
	}
	cause := steadyState
	if g.Repeats > 0 {
		cause = addedDoses
	}
	g.Interval = r.item(interval)
	switch {
	case amount == 0 && g.Steady == 0:
		return dosing.Regimen{}
	case amount == 0 && (g.Rate == 0 && g.Modelled != dosing.ModelledRate || g.Repeats > 0 || g.Interval != 0):
		r.refuse(steadyState, "with no amount stands for a constant infusion, which has a RATE, and no II or ADDL", "Give the row an amount, or else only a rate.")
	case amount != 0 && g.Interval <= 0:
		r.refuse(cause, "repeats the dose, and there is no interval", "Give the time between the doses in a column II.")
	case g.Repeats > 0 && (time+g.Interval == time || math.IsInf(time+float64(g.Repeats)*g.Interval, 0)):
		r.refuse(interval, "is out of scale with the row's time", "Give it in the unit of the times.")
	}
	return g
}

// infusion gives g the record's rate or duration.
func (r *record) infusion(g *dosing.Regimen, amount float64) {
	const rounding = 0.01 // by which a rate and a duration may disagree
	rate, length := r.item(infusionRate), r.item(infusionLength)
	switch {
	case length < 0:
		r.refuse(infusionLength, "is no duration", "Write the infusion's length, or 0 for a bolus. To leave it to the model, write -2 in RATE.")
	case rate == modelledRate:
		g.Modelled = dosing.ModelledRate
	case rate == modelledDuration:
		g.Modelled = dosing.ModelledDuration
	case rate < 0:
		r.refuse(infusionRate, "is no rate", "Write the amount per unit of time, 0 for a bolus, or -1 or -2 to leave the rate or the duration to the model.")
	case rate > 0 && length > 0 && amount != 0 && math.Abs(rate*length-amount) > rounding*amount:
		r.refuse(infusionLength, "is not the amount over the RATE", "Keep one of the two.")
	case rate > 0 && amount == 0 && r.item(steadyState) == 0 && !r.source.Cancels:
		r.refuse(infusionRate, "is the rate of an infusion with no amount", "Give its amount, or write 1 in SS for one that has run until now.")
	case rate > 0:
		g.Rate = rate
	case length == 0 && r.item(infusionTime) != 0:
		r.refuse(infusionTime, "may be the length of an infusion", "If so, give --rename TINF=DUR. If not, rename it to something else.")
	default:
		g.Duration = length
	}
	if amount < 0 && (rate != 0 || length != 0) {
		r.refuse(dosedAmount, "is negative, and so cannot be infused", "Correct it, or make the dose a bolus.")
	}
}
