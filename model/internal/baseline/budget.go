package baseline

import "math"

const (
	// pairWork is a shard's training budget for a state of two numbers, in
	// multiply-adds. A state of n values gets (n/2)^growth times that, up to maxGrowth.
	pairWork, growth, maxGrowth = 1.9e11, 4.0 / 3, 8
	// adaptShare is the share of a shard's budget that one environment may spend on
	// its code, so that a hundred cost less than a training on four shards.
	adaptShare = 1.0 / 50
	// A gradient costs about three forward passes.
	gradientWork = 3
	// Batches are sized so that the budget buys about so many gradient steps.
	numberSteps, fieldSteps = 4000, 8000
	roundSteps, maxRounds   = 50, 30
	minRounds, minSteps     = 2, 5
)

// A budget turns the work that every baseline gets into one design's numbers.
// Times are in the model's unit.
type budget struct {
	lanes         int     // in a pass
	firstStep     float64 // the longest move, until the training shortens it
	horizon       float64 // the length of a typical episode
	moveWork      float64 // of one forward move of all lanes
	batchMoves    int     // of all lanes, in a gradient step
	rounds, steps int     // of training; of gradients in each
	adaptWork     float64 // for one environment
}

func (m *learner) newBudget(effort float64) budget {
	// Grids are stiff, as their shortest waves move far faster than the data do.
	const solverStep, gridStepsPerGap, cellStep = 0.25, 5, 0.33
	b := budget{lanes: m.sized(16, 1), firstStep: solverStep, horizon: max(3*m.Gap, 1)}
	switch {
	case m.discrete:
		b.firstStep = min(cellStep, 2*m.Gap)
		if m.shape.IsField() {
			b.firstStep = min(cellStep, m.Gap/4)
		}
	case m.remembers():
		b.firstStep = min(solverStep, m.Gap/float64(m.sized(1, 4)))
	case m.shape.IsField():
		b.firstStep, b.horizon = min(solverStep, m.Gap/gridStepsPerGap), m.Gap
	}
	if m.remembers() {
		b.horizon = min(m.data.Spans.Mean/m.Time, float64(m.memory())*m.Gap)
	}

	work := pairWork * min(math.Pow(max(float64(m.shape.Width())/2, 1), growth), maxGrowth)
	b.moveWork = newWalker(m).measureMove(b.lanes)
	moves := max(work/float64(m.sized(numberSteps, fieldSteps))/(gradientWork*b.moveWork), b.horizon/min(b.firstStep, m.Gap))
	b.batchMoves = int(math.Ceil(moves))
	steps := int(effort * work / (moves*gradientWork*b.moveWork + m.optimiserWork()))
	b.rounds = min(max(steps/roundSteps, minRounds), maxRounds)
	b.steps, b.adaptWork = max(steps/b.rounds, minSteps), effort*work*adaptShare
	return b
}

// valueWork is the optimiser's cost for each weight, beside its matrix products.
const valueWork = 60

// optimiserWork returns the cost of one step of the trainer's optimiser.
func (m *learner) optimiserWork() float64 {
	work := float64(valueWork * m.data.Environments * m.CodeSize())
	for _, block := range m.layout.Blocks {
		work += matrixWork(block.Rows, block.Cols)
	}
	return work
}

func matrixWork(rows, cols int) float64 {
	const products = 4 // two changes of basis, the moments, and a share of their refreshing
	if cols == 1 {
		return float64(rows * valueWork)
	}
	return float64(rows * cols * (valueWork + products*(rows+cols)))
}
