package spec

// A Study is a set of sweeps. A lone spec is a study of one sweep with no name.
type Study struct {
	// Quick overrides every sweep's spec in the small version of the study.
	Quick []string `toml:"quick"`
	// Efforts serves each sweep that has none of its own.
	Efforts map[string]float64 `toml:"efforts"`
	Sweeps  []Sweep            `toml:"sweep"`
}

// A Sweep runs every combination of its models, ratios, values and seeds on one spec.
type Sweep struct {
	Name  string   `toml:"name"`
	Base  string   `toml:"base"`  // a preset or a spec file
	Set   []string `toml:"set"`   // overrides of the base
	Quick []string `toml:"quick"` // more of them, for the small version
	Spec  Spec     `toml:"-"`     // the base after all overrides

	Models []string  `toml:"models"` // none means the spec's
	Ratios []float64 `toml:"ratios"` // each is ρ for both training and testing
	Vary   string    `toml:"vary"`   // a key of the spec, which takes each of Values
	Values []float64 `toml:"values"`
	Seeds  int       `toml:"seeds"` // counted on from the run's seed; 0 means 1
	// Efforts multiplies the named models' budgets, to even out their compute.
	Efforts map[string]float64 `toml:"efforts"`

	Discover bool `toml:"discover"` // look for equations
	Project  bool `toml:"project"`  // map the codes and controls, and regress the parameters on them
}
