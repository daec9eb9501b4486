// Package random derives random numbers from keys rather than from a shared
// stream, so that a draw does not depend on which draws were made before it.
package random

import "math/rand/v2"

// A Key names one stream of random numbers.
type Key uint64

// NewKey returns the key of one purpose, such as "mask", under a seed.
func NewKey(seed uint64, purpose string) Key {
	return Key(mix(seed)).With(purpose)
}

// With returns the key of a named part of k, such as an environment.
func (k Key) With(name string) Key {
	for i := range len(name) {
		k = k.At(int(name[i]))
	}
	return k.At(-len(name) - 1)
}

// At returns the key of a numbered part of k, such as a step.
func (k Key) At(i int) Key {
	return Key(mix(uint64(k) ^ mix(uint64(i))))
}

// Rand returns a generator at the start of k's stream.
func (k Key) Rand() *rand.Rand {
	return new(Stream).Reset(k)
}

// A Stream is a generator that moves from key to key without allocating. The
// zero value is ready for Reset, and must not be copied afterwards.
type Stream struct {
	source rand.PCG
	rand   *rand.Rand
}

// Reset moves s to the start of k's stream and returns its generator.
func (s *Stream) Reset(k Key) *rand.Rand {
	if s.rand == nil {
		s.rand = rand.New(&s.source)
	}
	s.source.Seed(uint64(k), mix(uint64(k)))
	return s.rand
}

// mix is the SplitMix64 finaliser: a bijection that spreads every input bit.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
