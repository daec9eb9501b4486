package spec

import "encoding/json"

// A run's manifest lacks any setting that condp gained later. It is read as today's default,
// so that the command which made the run still describes it. A setting whose default is not
// zero must therefore always be written.

// UnmarshalJSON reads a stored spec.
func (s *Spec) UnmarshalJSON(text []byte) error {
	type plain Spec
	*s = Default()
	return json.Unmarshal(text, (*plain)(s))
}

// UnmarshalJSON reads a stored model's settings.
func (m *Model) UnmarshalJSON(text []byte) error {
	type plain Model
	*m = Default().Model
	return json.Unmarshal(text, (*plain)(m))
}

// UnmarshalJSON reads a stored discovery's settings.
func (d *Discovery) UnmarshalJSON(text []byte) error {
	type plain Discovery
	*d = Default().Discovery
	return json.Unmarshal(text, (*plain)(d))
}
