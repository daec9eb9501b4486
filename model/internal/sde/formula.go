package sde

import (
	"slices"

	"condp/internal/kernels"
	"condp/internal/lanes"
	"condp/internal/ode"
	"condp/model/internal/dense"
)

// A Formula is a System whose rates can be recorded, and so evaluated in vector lanes: for several subjects, or for the nodes of one step.
type Formula interface {
	// Givens returns all that the rates now depend on beside the state, the time and the inflow.
	Givens() []float64
	// Record returns the rates without the inflow, and a row of each one's slopes by the states and by the coordinates.
	Record(r *lanes.Recorder, givens, z []lanes.Value, time lanes.Value) (rates []lanes.Value, byState, byCoordinate [][]lanes.Value)
	// Twin returns another system of the same law.
	Twin() System
}

// A recording holds a formula's programs, each from when it is first needed.
type recording struct {
	formula   Formula
	n, widest int
	stages    []*stageProgram
	nodes     *nodeProgram
}

// A placed value belongs at some row and column.
type placed struct {
	value lanes.Value
	i, j  int
}

// nonzero lists the values of some rows that can be.
func nonzero(rows [][]lanes.Value) (list []placed) {
	for i, row := range rows {
		for j, v := range row {
			if v != lanes.Zero {
				list = append(list, placed{v, i, j})
			}
		}
	}
	return list
}

// load sets one lane of some values.
func load(r lanes.Registers, values []lanes.Value, lane int, numbers []float64) {
	for i, v := range numbers {
		r[values[i]][lane%kernels.Lanes] = v
	}
}

// A shape has the columns of an explicit step's sensitivities: by starts, by coordinates, and all of them.
type shape struct{ starts, coordinates, width int }

// A stageProgram finds a stage of an explicit step. Its lists hold the state z, and then the sensitivities S by rows.
type stageProgram struct {
	shape
	lanes.Registers
	givens, inflow, start, slope, rates []lanes.Value // the stage is at start + h·slope
	h, time                             lanes.Value
	jacobian                            []placed
	steady, inner, last                 lanes.Program // the last stage has the Jacobian too
	// stages has the rates of each in turn, as registers, and byLane has them in a row for each lane.
	stages, byLane []float64
	inflowing      bool // some lane's inflow may not be zero
}

func (c *recording) stage(s shape) *stageProgram {
	for _, p := range c.stages {
		if p.shape == s {
			return p
		}
	}
	r, n, size := lanes.NewRecorder(), c.n, c.n*(1+s.width)
	p := &stageProgram{shape: s, givens: r.Inputs(len(c.formula.Givens()), false), h: r.Inputs(1, false)[0], time: r.Inputs(1, true)[0]}
	p.inflow, p.start, p.slope = r.Inputs(size, false), r.Inputs(size, false), r.Inputs(size, true)
	at := make([]lanes.Value, size)
	for i := range at {
		at[i] = r.MulAdd(p.h, p.slope[i], p.start[i])
	}
	rates, byState, byCoordinate := c.formula.Record(r, p.givens, at[:n], p.time)
	for i := range n {
		row := make([]lanes.Value, s.width)
		copy(row[s.starts:][:s.coordinates], byCoordinate[i])
		for j, slope := range byState[i] {
			for k := range row {
				row[k] = r.MulAdd(slope, at[n+j*s.width+k], row[k])
			}
		}
		rates = append(rates, row...)
	}
	p.rates, p.jacobian = r.Outputs(rates, p.inflow), nonzero(byState)
	_, p.inner = r.Programs(p.rates)
	p.steady, p.last = r.Programs(p.rates, slices.Concat(byState...))
	p.Registers, c.stages = r.Registers(), append(c.stages, p)
	p.stages, p.byLane = make([]float64, stages*size*kernels.Lanes), make([]float64, stages*size*kernels.Lanes)
	return p
}

// step finds all the stages of some steppers, each in a lane.
func (p *stageProgram) step(steppers []*explicit) {
	if p.inflowing {
		clear(p.Flat(p.inflow))
		p.inflowing = false
	}
	for lane, e := range steppers {
		p.enter(lane, e)
	}
	method, slope, rates := &ode.DormandPrince, p.Flat(p.slope), p.Flat(p.rates)
	p.steady.Run(p.Registers, len(steppers))
	clear(slope)
	for k := range stages {
		if k > 0 {
			kernels.Affine(slope, method.A[k], p.stages, nil, 1, k, len(slope), kernels.Set)
		}
		for lane, e := range steppers {
			p.Registers[p.time][lane] = e.time + method.C[k]*e.h
		}
		if k < stages-1 {
			p.inner.Run(p.Registers, len(steppers))
		} else {
			p.last.Run(p.Registers, len(steppers))
		}
		copy(p.stages[k*len(rates):], rates)
	}
	count := stages * len(p.rates)
	kernels.Transpose(kernels.Dense(p.byLane, len(steppers), count), dense.Matrix{Data: p.stages, Rows: count, Cols: len(steppers), Stride: kernels.Lanes})
	for lane, e := range steppers {
		p.leave(lane, e)
	}
}

func (p *stageProgram) enter(lane int, e *explicit) {
	n := e.n
	load(p.Registers, p.givens, lane, e.system.(Formula).Givens())
	load(p.Registers, p.start, lane, e.z)
	load(p.Registers, p.start[n:], lane, e.tangents.Data[:n*p.width])
	p.Registers[p.h][lane] = e.h
	for i, rate := range e.inflow.rates {
		p.Registers[p.inflow[i]][lane], p.inflowing = rate, true
		load(p.Registers, p.inflow[n+i*p.width+p.starts:], lane, e.inflow.slopes.Row(i))
	}
}

func (p *stageProgram) leave(lane int, e *explicit) {
	n, wide, rates := e.n, e.n*p.width, p.byLane[lane*stages*len(p.rates):]
	for k := 1; k <= stages; k++ {
		copy(e.means.Data[k*n:][:n], rates)
		copy(e.tangents.Data[k*wide:][:wide], rates[n:])
		rates = rates[n+wide:]
	}
	jacobian := e.jacobians.Data[(stages-1)*n*n:]
	clear(jacobian)
	for _, at := range p.jacobian {
		jacobian[at.i*e.n+at.j] = p.Registers[at.value][lane]
	}
}

// A nodeProgram finds the rates and their derivatives at the nodes of one step, each in a lane.
type nodeProgram struct {
	lanes.Registers
	givens, z, rates       []lanes.Value
	time                   lanes.Value
	jacobian, forcing      []placed
	steady, plain, derived lanes.Program
	held                   []float64 // the givens that the lanes have
}

func (c *recording) node() *nodeProgram {
	if c.nodes == nil {
		r := lanes.NewRecorder()
		p := &nodeProgram{givens: r.Inputs(len(c.formula.Givens()), false), z: r.Inputs(c.n, true), time: r.Inputs(1, true)[0]}
		rates, byState, byCoordinate := c.formula.Record(r, p.givens, p.z, p.time)
		p.rates, p.jacobian, p.forcing = rates, nonzero(byState), nonzero(byCoordinate)
		_, p.plain = r.Programs(rates)
		p.steady, p.derived = r.Programs(rates, slices.Concat(byState...), slices.Concat(byCoordinate...))
		p.Registers, c.nodes = r.Registers(), p
	}
	return c.nodes
}

// run evaluates at the rows of z, which lie at some shares of a step from a point.
func (p *nodeProgram) run(from *point, h float64, shares, z []float64, derive bool) {
	if givens := from.system.(Formula).Givens(); !slices.Equal(givens, p.held) {
		p.held = append(p.held[:0], givens...)
		for lane := range kernels.Lanes {
			load(p.Registers, p.givens, lane, givens)
		}
		p.steady.Run(p.Registers, kernels.Lanes)
	}
	for lane, share := range shares {
		load(p.Registers, p.z, lane, z[lane*from.n:][:from.n])
		p.Registers[p.time][lane] = from.time + share*h
	}
	if derive {
		p.derived.Run(p.Registers, len(shares))
	} else {
		p.plain.Run(p.Registers, len(shares))
	}
}

// read is [System.Rates] at a node of the last run. If any derivative is not finite, it leaves them zero and reports false.
func (p *nodeProgram) read(from *point, lane int, rates, jacobian []float64, slopes dense.Matrix) bool {
	for i, v := range p.rates {
		rates[i] = p.Registers[v][lane]
	}
	if jacobian != nil && !kernels.Finite(p.scatter(kernels.Dense(jacobian, from.n, from.n), p.jacobian, lane)+p.scatter(slopes, p.forcing, lane)) {
		clear(jacobian)
		for i := range slopes.Rows {
			clear(slopes.Row(i))
		}
		return false
	}
	from.inflow.AddTo(rates, slopes)
	return true
}

// scatter sets the elements that a matrix has room for, from one lane, and returns their sum.
func (p *nodeProgram) scatter(dst dense.Matrix, list []placed, lane int) (sum float64) {
	for _, at := range list {
		if v := p.Registers[at.value][lane]; at.j < dst.Cols {
			dst.Data[at.i*dst.Stride+at.j], sum = v, sum+v
		}
	}
	return sum
}
