package main

import (
	"slices"
	"time"
)

// warmUps and minRepeats are the same for the peers, in protocol.py.
const warmUps, minRepeats = 3, 5

// median repeats work for about so many seconds, and returns its median time.
func median(seconds float64, work func()) float64 {
	for range warmUps {
		work()
	}
	var times []float64
	for spent := 0.0; spent < seconds || len(times) < minRepeats; spent += times[len(times)-1] {
		start := time.Now()
		work()
		times = append(times, time.Since(start).Seconds())
	}
	slices.Sort(times)
	return times[len(times)/2]
}

// timeGradient times a function that adds to grad and returns the loss.
func timeGradient(seconds float64, grad []float32, gradient func() float64) result {
	var loss float64
	took := median(seconds, func() {
		clear(grad)
		loss = gradient()
	})
	return result{Seconds: took, Answers: map[string][]float32{"loss": {float32(loss)}, "gradient": grad}}
}
