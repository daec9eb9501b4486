package filter

// A Leg is a state on its way across one gap.
type Leg struct {
	State   []float32
	Control []float32
	Span    float64 // the gap's length; negative goes back in time
	// Sensitivity has a row per state value and a column per parameter.
	Sensitivity []float32
	// Transition, unless empty, receives the Jacobian of the end state with
	// respect to the start state.
	Transition []float32
}

// Dynamics moves states through time.
type Dynamics interface {
	// Advance takes each leg's state and sensitivity to the end of its span. It
	// may reorder legs.
	Advance(legs []*Leg)
}

// A Track is one trajectory to filter, and what the filter found.
type Track struct {
	Times   []float64
	Values  []float32 // a state for each time; NaN is unmeasured
	Control []float32
	From    *Origin // of the first time; nil for the prior

	Loss  float64 // the negative log-likelihood of the values after the first time
	Count int     // of those values
	Lost  bool    // a prediction was not finite, and the filter started afresh
	// Rows holds, for each of those values, the derivatives of its standardised
	// residual by the parameters, and then that residual.
	Rows  []float32
	Nodes []Node // one for each time
}

// An Origin is where an earlier filtering ended, under some control. The first columns of its sensitivity are by that.
type Origin struct {
	Control, State, Sensitivity []float32
	Covariance                  []float64
}

// Innovations returns value i's misses of its predictions in a filtered track, and their variances.
// It leaves out the times at which there was nothing to predict from.
func (t *Track) Innovations(i int) (innovations, variances []float64) {
	for _, node := range t.Nodes[1:] {
		if node.variances[i] > 0 && !node.fresh {
			innovations, variances = append(innovations, node.innovations[i]), append(variances, node.variances[i])
		}
	}
	return innovations, variances
}

// A Node is the belief about the state at one time: given the measurements up
// to it, or, after Smooth, given all.
type Node struct {
	State       []float32
	Covariance  []float64 // a row of Block values for each state value
	Sensitivity []float32 // only with Filter.KeepSensitivity

	transition  []float32 // from the previous node; empty unless a covariance was carried by it
	span        float64   // over which the process noise built up since then
	fresh       bool      // the filter started afresh, so no earlier state bears on this one
	gains       []float64 // laid out as Covariance
	innovations []float64
	variances   []float64 // of the innovations; zero where nothing was learned
	loss        float64
	firstRow    int
}
