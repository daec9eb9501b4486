package selection

import (
	"testing"

	"condp/model"
)

// coded is a pretrained model of which only the size of its code is asked.
type coded struct {
	Pretrained
	size int
}

func (c coded) CodeSize() int { return c.size }

func TestAPretrainedModelThatCanRememberMustWinByMore(t *testing.T) {
	for _, c := range []struct {
		envs, values int
		lead         float64
		stays        bool
	}{{4, 150, 3.1, false}, {4, 150, 4.2, true}, {60, 2400, 1.2, true}, {60, 2400, 1.1, false}, {1, 150, 1.5, true}} {
		data := model.Summary{Environments: c.envs, Channels: []model.Moments{{Count: c.values}}}
		m := selector{data: data, Rivals: Rivals{Pretrained: coded{size: 4}}}
		if (c.lead > m.margin()) != c.stays {
			t.Errorf("%+v: the margin is %v", c, m.margin())
		}
	}
}
