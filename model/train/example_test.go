package train_test

import (
	"fmt"

	"condp/model"
	"condp/model/train"
)

// Two shards fit a cubic to one trajectory of the line 1 + 2t.
func Example() {
	const seed = 1
	env := []model.Trajectory{line(0, 100, 1, 2).Trajectory}
	m := newToy(1, model.Stage{Name: "descent", Rounds: 20, Steps: 50, Rate: 0.1, Task: cubic{}})

	var shards []*train.Shard
	for i, windows := range train.Deal(m, env, 0, model.Summarise(model.Shape{Channels: 1}, env), 2, seed) {
		shards = append(shards, train.NewShard(m, i, windows))
	}
	state := train.Start(m, seed)
	for !state.Done {
		var err error
		if state, err = train.Merge(m, state, []train.Update{shards[0].Round(state), shards[1].Round(state)}); err != nil {
			fmt.Println(err)
			return
		}
	}
	fmt.Printf("slope %.1f after %d rounds\n", state.Weights()[1], state.Round)
	// Output: slope 2.0 after 20 rounds
}
