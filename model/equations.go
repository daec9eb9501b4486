package model

import (
	"condp/internal/language"
	"condp/internal/syntax"
	"condp/numerics/equation"
)

// Equations are what the user knows of the law, and the names that they may use.
type Equations struct {
	Text    string           `json:"text"`
	Columns equation.Columns `json:"columns"`
	Logged  []bool           `json:"logged,omitempty"` // of each channel, whether the data hold its logarithm; nil for none
}

// Law reads the equations. With no text, every channel's rate is unknown.
func (e Equations) Law() (*language.Law, error) {
	if e.Text == "" {
		for _, name := range e.Columns.Channels {
			e.Text += syntax.Quote(name) + "' = nn()\n"
		}
	}
	system, err := language.Parse(e.Text)
	if err != nil {
		return nil, err
	}
	return system.Bind(e.Columns)
}
