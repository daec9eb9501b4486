package mechanism

import (
	"errors"
	"slices"

	"condp/model/internal/stored"
)

// Stored returns the units of the law's unknowns.
func (m *Mechanism) Stored() *stored.Law {
	d := &stored.Law{CallSizes: slices.Clone(m.callSizes())}
	for i, name := range m.States {
		d.States = append(d.States, stored.State{Name: name, Size: m.Sizes[i], Spread: m.Spreads[i]})
	}
	for k, p := range m.Parameters {
		d.Parameters = append(d.Parameters, stored.Parameter{Name: p.Name, Shared: p.Shared, Size: m.Axes[k].size, Start: m.Axes[k].Start})
	}
	return d
}

func (m *Mechanism) callSizes() []float64 {
	return m.Sizes[m.FirstPart():][:len(m.Parts)]
}

var errOtherLaw = errors.New("its units are not those of the states, the parameters and the networks of its equations")

// restore undoes Stored.
func (m *Mechanism) restore(d *stored.Law) error {
	if d == nil || len(d.States) != len(m.States) || len(d.Parameters) != len(m.Parameters) || len(d.CallSizes) != len(m.Parts) {
		return errOtherLaw
	}
	for i, s := range d.States {
		if s.Name != m.States[i] {
			return errOtherLaw
		}
		m.Sizes[i], m.Spreads[i] = s.Size, s.Spread
	}
	for k, p := range d.Parameters {
		if p.Name != m.Parameters[k].Name || p.Shared != m.Parameters[k].Shared {
			return errOtherLaw
		}
		m.Sizes[len(m.States)+k], m.Axes[k].size, m.Axes[k].Start = p.Size, p.Size, p.Start
	}
	copy(m.callSizes(), d.CallSizes)
	return nil
}
