package stored

import "condp/internal/kernels"

// A Description says what the arrays of a model mean. It has units, a mixture, a latent field, series, laws, or the law of a grid.
type Description struct {
	Units      *Units      `json:"units,omitempty"`
	Mixture    *Mixture    `json:"mixture,omitempty"`
	Latent     *Latent     `json:"latent,omitempty"`
	Series     *Series     `json:"series,omitempty"`
	Laws       []Written   `json:"laws,omitempty"`
	Field      *Field      `json:"field,omitempty"`
	Candidates []Candidate `json:"candidates,omitempty"`
}

// Written is a law that was found in the data. Its channels are x0, x1 and so on, and its inputs u0, u1.
type Written struct {
	Equations string  `json:"equations"`
	Units     *Units  `json:"units"`
	Share     float64 `json:"share"` // in the forecasts
}

// A Scale takes a value v from the user's units to the model's, as (v − zero)/size.
type Scale struct {
	Zero float64 `json:"zero"`
	Size float64 `json:"size"`
	Log  bool    `json:"log,omitempty"` // v is the logarithm of the value
}

// Units are those of a network or of equations.
type Units struct {
	Channels []Scale `json:"channels"`
	Time     float64 `json:"time"`
	Law      *Law    `json:"law,omitempty"`
	// Draws is how many a neural field has from the posterior of its weights. Version 1 has none.
	Draws int `json:"draws,omitempty"`
	// Printed is set if a model of the paper has its encoder and its ELBO as they are printed, and not those of the neural field.
	Printed bool `json:"printed,omitempty"`
}

// A Candidate is a form that was tried. A figure that is not finite is null.
type Candidate struct {
	Terms    string   `json:"terms"`
	Hidden   int      `json:"hidden"`
	Wiring   string   `json:"wiring,omitempty"`
	CodeSize int      `json:"code_size"`
	Weights  int      `json:"weights"`
	Freedom  *float64 `json:"freedom"`
	Error    *float64 `json:"error"`
	Share    float64  `json:"share"`
}

// Figure returns v, or nil unless it is finite.
func Figure(v float64) *float64 {
	if !kernels.Finite(v) {
		return nil
	}
	return &v
}

// Of returns v in the model's units. It takes no logarithm.
func (s Scale) Of(v float64) float64 { return (v - s.Zero) / s.Size }
