package specfile_test

import (
	"fmt"
	"log"
	"strings"
	"testing"

	"condp/internal/specfile"
	"condp/schemas/fault"
)

const least = `system = "lv"
training = {environments = 4, trajectories = 2, test_trajectories = 1, parameters.beta = [0.5, 1]}
new = {environments = 3, trajectories = 1, test_trajectories = 1, parameters.beta = [0.5, 1]}
sampling = {points = 8, half = 4}`

func ExampleParse() {
	s, err := specfile.Parse("mine.toml", least, []string{"mask.noise=0.02", "system=go", "new.parameters.delta=[1, 2]"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(s.System, s.Mask.Noise, s.Mask.TrainRatio, s.New.Parameters)
	// Output: go 0.02 1 map[beta:[0.5 1] delta:[1 2]]
}

func TestMistakesAreNamed(t *testing.T) {
	for setting, want := range map[string]string{
		"mask.noise":                 "has no value",
		"mask.nose=1":                "unknown key mask.nose",
		"mask.noise=nan":             "mask.noise is NaN",
		"mask.noise=loud":            "mask.noise",
		"mask.test_ratio=0":          "mask.test_ratio is 0",
		"mask.drop_channels=1":       "mask.drop_channels is 1",
		"sampling.points=2.5":        "sampling.points",
		"sampling.half=inf":          "sampling.half is +Inf",
		"new.environments=0":         "new.environments is 0",
		"new.parameters.beta=[2, 1]": "new.parameters.beta is [2, 1]",
		"new.parameters.beta=[1]":    "new.parameters.beta",
		"parameters.beta=1":          "parameters.beta has no effect",
		"model.effort=nan":           "model.effort",
	} {
		if _, err := specfile.Parse("mine.toml", least, []string{setting}); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", setting, err, want)
		}
	}
}
