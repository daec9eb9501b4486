// Package transforms holds the Beam transforms that put a finished run to work in a pipeline of
// your own: typed rows in, typed rows out. The commands apply the same ones, so the bits are theirs, on every runner.
//
//	envs := transforms.Group(s, measurements)
//	forecasts := transforms.Forecast(s, "runs/base", envs)
//
// They take bounded collections in the global window. Like Beam's own, they panic
// when they are applied with a wrong type or option. Call runners.Init first in main.
package transforms

import (
	"fmt"
	"reflect"

	"condp/internal/predict"
	"condp/internal/staged"
)

// A Policy says what becomes of the code that a run has stored for an environment. One that has none always gets a new one.
type Policy string

const (
	// Auto is Keep if the data hold nothing new to the code. It is New if they contradict the
	// code, or if that has seen values which are withheld. Otherwise it is Update.
	Auto = Policy(predict.Auto)
	// Keep uses the code as it is.
	Keep = Policy(predict.Keep)
	// Update tunes it further, on the trajectories that it has not seen.
	Update = Policy(predict.Update)
	// New ignores it, and tunes a code afresh.
	New = Policy(predict.New)
)

// An Option changes what a transform does. All but [Rejects] are for [Forecast] alone, and mean what the flags of 'condp forecast' do.
type Option func(*staged.Options)

// Codes sets the policy, which is [Auto] by default.
func Codes(policy Policy) Option {
	return func(o *staged.Options) { o.Question.Codes = predict.Policy(policy) }
}

// Level sets the probability that a band is meant to hold, which is 0.95 by default.
func Level(probability float64) Option {
	return func(o *staged.Options) { o.Question.Level = probability }
}

// GivenUntil withholds from the model the values after a time.
func GivenUntil(time float64) Option {
	return func(o *staged.Options) { o.Question.GivenUntil = &time }
}

// Until gives each trajectory further times after its last row, a step apart.
func Until(time, step float64) Option {
	if !(step > 0) {
		panic(fmt.Sprintf("transforms.Until: the step is %v, but must be above 0", step))
	}
	return func(o *staged.Options) { o.Question.Until, o.Question.Step = &time, step }
}

// Horizon gives each trajectory so many further times after its last measurement. They
// are a step apart, or if that is 0, as far as its own times or the run's are.
func Horizon(steps int, step float64) Option {
	if steps < 1 {
		panic(fmt.Sprintf("transforms.Horizon: there are %d steps, but must be 1 or more", steps))
	}
	return func(o *staged.Options) { o.Question.Horizon, o.Question.Step = steps, step }
}

func defaultQuestion() predict.Question {
	return predict.Question{Level: predict.DefaultLevel, Codes: predict.Auto, Derived: true}
}

func optionsOf(given []Option) staged.Options {
	o := staged.Options{Question: defaultQuestion()}
	for _, apply := range given {
		apply(&o)
	}
	return o
}

// onlyRejects is optionsOf, for a transform that asks no question.
func onlyRejects(transform string, given []Option) staged.Options {
	o := optionsOf(given)
	if !reflect.DeepEqual(o.Question, defaultQuestion()) {
		panic("transforms." + transform + " takes no option but Rejects")
	}
	return o
}
