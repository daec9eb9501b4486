// Package ode integrates ordinary differential equations with explicit Runge–Kutta methods.
//
// A method is a [Tableau]. [Adaptive] solves one problem on plain slices to a tolerance. States are
// float32 or float64; time is always float64, so that a late origin costs no precision.
package ode

import "errors"

// A solve that fails wraps one of these errors.
var (
	// ErrMaxSteps means that the solve used up its steps, which is how stiffness shows in an
	// explicit method.
	ErrMaxSteps = errors.New("the system is too stiff for the step limit")

	// ErrDiverged means that the state or its rate of change grew without bound, or became NaN.
	ErrDiverged = errors.New("the state blew up")
)
