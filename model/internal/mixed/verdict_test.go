package mixed

import (
	"testing"

	"condp/model"
)

// coded is an incumbent of which only the size of its code is asked.
type coded struct {
	Incumbent
	size int
}

func (c coded) CodeSize() int { return c.size }

func TestAnIncumbentThatCanRememberMustWinByMore(t *testing.T) {
	for _, c := range []struct {
		envs, values int
		lead         float64
		stays        bool
	}{{4, 150, 3.1, false}, {4, 150, 4.2, true}, {60, 2400, 1.2, true}, {60, 2400, 1.1, false}, {1, 150, 1.5, true}} {
		data := model.Summary{Environments: c.envs, Channels: []model.Moments{{Count: c.values}}}
		m := sizer{units: &units{data: data}, incumbent: coded{size: 4}}
		if (c.lead > m.margin()) != c.stays {
			t.Errorf("%+v: the margin is %v", c, m.margin())
		}
	}
}
