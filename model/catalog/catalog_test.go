package catalog_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"condp/model"
	"condp/model/catalog"
)

func summary(times []float64, values ...float64) model.Summary {
	return model.Summarise(model.Shape{Channels: 2}, []model.Trajectory{{Times: times, Values: values}})
}

func usable() model.Summary { return summary([]float64{0, 1, 3}, 1, 2, 2, 3, 4, 1) }

func TestEveryModelKeepsTheContract(t *testing.T) {
	data := usable()
	data.Merge(usable())
	for _, name := range catalog.Names() {
		t.Run(name, func(t *testing.T) {
			settings, knows := model.Settings{Name: name}, catalog.TraitsOf(name).Truth
			if knows {
				settings.Truth = &model.Truth{System: "lv"}
			}
			m, err := catalog.New(settings, data)
			if err != nil {
				t.Fatal(err)
			}
			size, names := 0, map[string]bool{}
			for _, b := range m.Blocks() {
				if names[b.Name] {
					t.Errorf("two blocks are named %q", b.Name)
				}
				size, names[b.Name] = size+b.Len(), true
			}
			p := m.Start(1)
			if len(p.Weights) != size || len(p.Codes) != data.Environments*m.CodeSize() {
				t.Errorf("%d weights for blocks of %d; %d code values for codes of %d", len(p.Weights), size, len(p.Codes), m.CodeSize())
			}
			if !slices.Equal(p.Weights, m.Start(1).Weights) || !knows && slices.Equal(p.Weights, m.Start(2).Weights) {
				t.Error("the starting weights do not follow the seed")
			}
			for _, stage := range m.Stages() {
				if _, descends := stage.Task.Bind(nil).(model.Descender); stage.Rounds < 1 || stage.Steps > 0 && !descends {
					t.Errorf("stage %s cannot run: %d rounds of %d steps, gradients %v", stage.Name, stage.Rounds, stage.Steps, descends)
				}
			}
		})
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for want, s := range map[string]model.Settings{
		`no model "nope"; choose from ` + catalog.Names()[0]: {Name: "nope"},

		"model.code_size is -1": {Name: "condp", CodeSize: -1},
		"model.width is 100000": {Name: "condp", Width: 100000},
		"model.hidden is 1000":  {Name: "condp", Hidden: 1000},
		"model.effort is NaN":   {Name: "condp", Effort: math.NaN()},
		"model.effort is +Inf":  {Name: "condp", Effort: math.Inf(1)},
	} {
		_, fromNew := catalog.New(s, usable())
		for _, err := range []error{catalog.Check(s), fromNew} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
}

func TestUnusableDataAreExplained(t *testing.T) {
	for want, data := range map[string]model.Summary{
		"two different times": summary([]float64{1, 1}, 1, 2, 3, 4),
		"channel 2 of 2":      summary([]float64{0, 1}, 1, math.NaN(), 3, math.NaN()),
	} {
		if _, err := catalog.New(model.Settings{Name: "condp"}, data); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func ExampleNew() {
	data := model.Summarise(model.Shape{Channels: 1}, []model.Trajectory{
		{Times: []float64{0, 1, 2}, Values: []float64{8, 4, 2}},
	})
	m, err := catalog.New(model.Settings{Name: "condp", CodeSize: 2}, data)
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(m.CodeSize())
	// Output: 2
}
