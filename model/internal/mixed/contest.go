package mixed

import (
	"errors"

	"condp/internal/kernels"
	"condp/model"
	"condp/model/internal/flat"
)

// crew is how many contestants a round tries, each on one of the first shards.
const crew = 4

var (
	errUnsolvable = errors.New("no candidate has a solution that follows the data; look for wrong units or stray huge values")
	errUnmeasured = errors.New("no environment in the training sample has a measurement; leave out those that have none")
)

// An entry is a contestant's outcome.
type entry struct {
	member  *member // nil for the incumbent, and for a form that could not be fitted
	guesses []guess // of the targets
}

// contestants counts the forms, and then any incumbent.
func (m *sizer) contestants() int {
	if m.incumbent == nil {
		return len(m.forms)
	}
	return len(m.forms) + 1
}

// contest is the task of the sizing stage. Its memo holds how many contestants are done, and then the
// sums of each round. Those have a slot for the targets, and one for each contestant of the round.
type contest struct{ *sizer }

func (c contest) Begin(p *model.Params) { p.Memo = []float32{0} }

func (c contest) unrivalled(weights []float32) bool {
	return c.incumbent != nil && c.incumbent.Unrivalled(weights)
}

// The numbers that a target takes in a slot, and that a guess does.
const targetSize, guessSize = 4, 3

// slots returns where each slot of a round's sums begins, and then their end.
func (c contest) slots(first int) []int {
	bounds := []int{0, 1 + targetSize*maxTargets}
	for i := first; i < min(first+crew, c.contestants()); i++ {
		size := 1 + guessSize*maxTargets
		if i < len(c.forms) {
			size += len(c.forms[i].newMember().pack())
		}
		bounds = append(bounds, bounds[len(bounds)-1]+size)
	}
	return bounds
}

func (c contest) Bind(windows []model.Window) model.Worker {
	j := judge{contest: c}
	for i, w := range windows {
		if i == 0 || w.Index != windows[i-1].Index {
			j.envs = append(j.envs, nil)
		}
		j.envs[len(j.envs)-1], j.seat = append(j.envs[len(j.envs)-1], w.Trajectory), w.Seat
	}
	if len(j.envs) > 0 {
		j.order = j.findDoseOrder()
	}
	return j
}

// A judge is a shard's part in the contest.
type judge struct {
	contest
	envs  [][]model.Trajectory
	seat  model.Seat
	order string // at a dose
}

func (j judge) Survey(p model.Params) (s model.Survey) {
	if len(j.envs) == 0 || j.unrivalled(p.Weights) {
		return s
	}
	first, folds := int(p.Memo[0]), newFolds(j.envs, j.effort)
	slots, targets := j.slots(first), j.targets(folds)
	s.Sums = make([]float64, slots[len(slots)-1])
	if j.seat.Number == 0 {
		copy(s.Sums, packTargets(targets))
	}
	for k := j.seat.Number; k < len(slots)-2; k += j.seat.Of {
		e := j.try(first+k, folds, p.Weights)
		copy(s.Sums[slots[1+k]:], e.pack())
		if score := j.score(targets, blind, func(i int) guess { return e.guesses[i] }); kernels.Finite(score) {
			s.HeldOut.Add(model.Tally{Sum: score, Count: 1})
		}
	}
	return s
}

func (c contest) Revise(p *model.Params, sums []float64) (done bool, err error) {
	if c.unrivalled(p.Weights) {
		return true, nil
	}
	if len(sums) == 0 {
		return true, errUnmeasured
	}
	// Only what a slot holds is kept, which is far less than its room.
	first := int(p.Memo[0])
	slots := c.slots(first)
	targets := unpackTargets(&reader{sums})
	for k, from := range slots[1 : len(slots)-1] {
		p.Memo = append(p.Memo, flat.Pack(c.unpackEntry(&reader{sums[from:]}, first+k, len(targets)).pack())...)
	}
	p.Memo[0] += crew
	if int(p.Memo[0]) < c.contestants() {
		return false, nil
	}
	r, entries := newReader(p.Memo[1:]), make([]entry, c.contestants())
	for i := range entries {
		entries[i] = c.unpackEntry(r, i, len(targets))
	}
	v, err := c.decide(targets, entries)
	p.Weights = append(p.Weights, flat.Pack(v.pack())...)
	return true, err
}
