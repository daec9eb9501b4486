package stored

// A Latent gives the sizes and the units of a latent field.
type Latent struct {
	States   int `json:"states"`
	Controls int `json:"controls"`
	CodeSize int `json:"code_size"` // 0 if environments have no code
	// Starts is set if the field has learnt where trajectories start. Otherwise it takes each for a stretch of a longer one.
	Starts bool    `json:"starts"`
	Width  int     `json:"width"` // of each hidden layer
	Step   float64 `json:"step"`  // the solver's, which is the unit of time
	Dose   float64 `json:"dose"`  // the unit of an amount

	Channels   []Scale `json:"channels"`
	Inputs     []Scale `json:"inputs,omitempty"`
	Covariates []Scale `json:"covariates,omitempty"`
}
