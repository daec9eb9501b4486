package equation

// Columns names what a dataset has.
type Columns struct {
	Channels   []string `json:"channels"`
	Inputs     []string `json:"inputs,omitempty"`
	Covariates []string `json:"covariates,omitempty"`
	Dosed      bool     `json:"dosed,omitempty"`
	// Time and Others, the columns with no role above, are only for finding slips.
	Time   string   `json:"time,omitempty"`
	Others []string `json:"others,omitempty"`
}
