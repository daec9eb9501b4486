package gather

import (
	"fmt"
	"math"
	"slices"

	"condp/internal/reader"
)

// constants checks that an environment has one value of each covariate.
type constants struct {
	source *reader.Source
	// Of each covariate, the first value in the files, and the first that differs from it.
	first, other []written
}

// written is a value, which is NaN until one is found, and its place.
type written struct {
	value float64
	place place
}

func newConstants(source *reader.Source) constants {
	blank := slices.Repeat([]written{{value: math.NaN()}}, len(source.Mapping.Covariates))
	return constants{source, blank, slices.Clone(blank)}
}

func (w *written) keepEarlier(value float64, row reader.Row) {
	if isKnown(value) && (!isKnown(w.value) || placeOf(row).compare(w.place) < 0) {
		*w = written{value, placeOf(row)}
	}
}

func (c constants) note(row reader.Row) {
	for i, value := range row.Drivers[len(row.Drivers)-len(c.first):] {
		c.first[i].keepEarlier(value, row)
	}
}

// compare takes each row again, once all have been noted.
func (c constants) compare(row reader.Row) {
	for i, value := range row.Drivers[len(row.Drivers)-len(c.first):] {
		if value != c.first[i].value {
			c.other[i].keepEarlier(value, row)
		}
	}
}

// values returns each covariate's, once all the rows have been compared.
func (c constants) values(env string) (values []float64, err error) {
	m := c.source.Mapping
	for i, first := range c.first {
		if other := c.other[i]; isKnown(other.value) {
			p := c.source.Parts[other.place.part]
			here, earlier := reader.CovariateText(m, i, other.value), reader.CovariateText(m, i, first.value)
			return nil, p.Mistake(other.place.row, p.Covariates(m)[i],
				fmt.Sprintf("environment %s has %s here, and %s on an earlier row", reader.Quote(env), reader.Quote(here), reader.Quote(earlier)),
				"A covariate is constant within an environment. Make the rows agree, or give a number that changes to --input.")
		}
		if !isKnown(first.value) {
			return nil, &reader.Error{
				Column:  m.Covariates[i],
				Problem: fmt.Sprintf("environment %s has no value of this covariate", reader.Quote(env)),
				Advice:  "Fill it in on one of its rows, or fit without the covariate.",
			}
		}
		values = append(values, first.value)
	}
	return values, nil
}
