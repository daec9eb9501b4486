package terms

import (
	"slices"

	"condp/internal/dosing"
	"condp/model/internal/selection"
)

// A family is the kind of terms that a field has beside the linear ones.
type family uint8

const (
	linearFamily family = iota
	quadratic           // products of two states
	saturating          // z/(κ + |z|), alone and times a state
	cubic               // a square times a state
	clocked             // a smooth forcing in the time since the start
	sparse              // those few linear terms and products of two that a [screen] finds
)

// The names of the families and of the wirings are stored.
var familyNames = []string{linearFamily: "linear", quadratic: "quadratic", saturating: "saturating", cubic: "cubic", clocked: "clocked", sparse: selection.Screened}

func (f family) String() string { return familyNames[f] }

// A wiring is how the hidden states start out.
type wiring uint8

const (
	feeding  wiring = iota // each decays quickly into the channels
	lagging                // each decays into the one before it, and the first into the channels
	circling               // each forms an oscillator with a channel
	trailing               // the last is a slow trend in a channel
)

var wiringNames = []string{feeding: "feeding", lagging: "lagging", circling: "circling", trailing: "trailing"}

func (w wiring) String() string { return wiringNames[w] }

// A shape is what the model chooses for itself.
type shape struct {
	family
	hidden int
	wiring
}

const (
	// clockWaves is how many cosines make a clocked field's forcing.
	clockWaves = 5
	// maxWeights bounds a field, as an iteration costs its cube for each environment.
	// Beyond it, a state's rate keeps only the terms that hold that state.
	maxWeights = 120
)

// A term is the product of two factors, in the rate of one state.
type term struct{ state, a, b int }

// A form lays out the weights of a shape: its terms, each state's share of a dose by each route, each
// state's start, the knees κ, and the pace, by which time runs faster. The factors of its terms are, in order: 1, the states,
// the states bounded, the states bent as the family says, the inputs, and the clock's waves.
type form struct {
	*units
	shape
	states int
	waves  int // of the clock
	terms  []term
	// doseOrder is that of [model.Settings]. It is empty where no measurement is at a dose's time.
	doseOrder string

	firstDose, firstStart, firstKnee, pace, weights int
}

func (f *form) stateFactor(i int) int   { return 1 + i }
func (f *form) boundedFactor(i int) int { return 1 + f.states + i }
func (f *form) bentFactor(i int) int    { return 1 + 2*f.states + i }
func (f *form) inputFactor(j int) int   { return 1 + 3*f.states + j }
func (f *form) waveFactor(k int) int    { return f.inputFactor(len(f.inputs)) + k }

func (f *form) isHidden(i int) bool { return i >= len(f.channels) }

// isCompanion reports whether hidden state i belongs to one channel, as its velocity or its trend would.
// Only such a state has noise of its own, and its effect on that channel is its reference weight. Were that
// effect free, each step would shrink it to fit the data more tightly, and each update of the noise undo that.
func (f *form) isCompanion(i int) bool {
	return f.wiring == circling && i < 2*len(f.channels) || f.wiring == trailing && i == f.states-1
}

// isSource reports whether state i is hidden, and driven only by its start, the doses and the inputs.
func (f *form) isSource(i int) bool { return f.isHidden(i) && !f.isCompanion(i) }

func (f *form) dosed() bool { return f.data.Doses.Count > 0 }

// routes returns those that the form has shares for.
func (f *form) routes() dosing.Routes {
	if f.data.Routes == nil {
		return dosing.RoutesOf(f.data.Doses.Count, nil)
	}
	return f.data.Routes
}

func newForm(u *units, s shape) *form {
	f := &form{units: u, shape: s, states: len(u.channels) + s.hidden}
	if s.family == clocked {
		f.waves = clockWaves
	}
	if s.family == sparse { // whose terms are yet to be found
		return f.withTerms(nil)
	}
	for narrowing := range 3 {
		f.layOut(narrowing > 1, narrowing > 0)
		if f.weights <= maxWeights {
			break
		}
	}
	return f
}

func (f *form) layOut(uncoupled, ownProducts bool) {
	f.terms = nil
	for i := range f.states {
		if !f.isHidden(i) { // a hidden state's zero is arbitrary
			f.terms = append(f.terms, term{i, 0, 0})
		}
		for j := range f.states {
			if i == j || f.isSource(i) && f.wiring == lagging && j == i+1 || !f.isSource(i) && (!uncoupled || f.isHidden(i) || f.isHidden(j)) {
				f.terms = append(f.terms, term{i, f.stateFactor(j), 0})
			}
		}
		for j := range f.inputs {
			f.terms = append(f.terms, term{i, f.inputFactor(j), 0})
		}
		if !f.isSource(i) {
			f.addNonlinear(i, ownProducts)
		}
	}
	f.placeWeights()
}

// placeWeights puts the other weights after the terms.
func (f *form) placeWeights() {
	f.firstDose = len(f.terms)
	f.firstStart = f.firstDose + len(f.routes())*f.states
	f.firstKnee = f.firstStart + f.states
	f.pace = f.firstKnee
	if f.family == saturating {
		f.pace += f.states
	}
	f.weights = f.pace + 1
}

// addNonlinear adds the family's terms to the rate of state i.
func (f *form) addNonlinear(i int, ownProducts bool) {
	add := func(a, b int) { f.terms = append(f.terms, term{i, a, b}) }
	if !f.isHidden(i) {
		for k := range f.waves {
			add(f.waveFactor(k), 0)
		}
	}
	if f.isLinear() {
		return
	}
	for j := range f.inputs {
		add(f.inputFactor(j), f.boundedFactor(i))
	}
	for j := range f.states {
		if f.isSource(j) {
			add(f.boundedFactor(j), f.boundedFactor(i))
			continue
		}
		if f.family == saturating {
			add(f.bentFactor(j), 0)
		}
		for k := range f.states {
			if f.isSource(k) || ownProducts && k != i && (j != i || f.family != quadratic) {
				continue
			}
			if f.family != saturating && k <= j {
				add(f.boundedFactor(j), f.boundedFactor(k))
			}
			if f.family == cubic || f.family == saturating && j != k {
				add(f.bentFactor(j), f.boundedFactor(k))
			}
		}
	}
}

// isLinear reports whether the field is linear in the states.
func (f *form) isLinear() bool { return f.family == linearFamily || f.family == clocked }

// isNonlinear reports whether weight p is of a term that a linear field lacks.
func (f *form) isNonlinear(p int) bool {
	if p >= len(f.terms) {
		return false
	}
	t := f.terms[p]
	return t.b != 0 || f.boundedFactor(0) <= t.a && t.a < f.inputFactor(0)
}

// find returns the place of the linear term of state j in the rate of state i.
func (f *form) find(i, j int) int { return slices.Index(f.terms, term{i, f.stateFactor(j), 0}) }
