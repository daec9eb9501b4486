package mixed

import (
	"slices"

	"condp/model/internal/flat"
)

// The trainer carries only flat numbers. This file lays out what travels in them.

type reader struct{ left []float64 }

func newReader(packed []float32) *reader { return &reader{flat.Float64s(packed)} }

func (r *reader) next(n int) []float64 {
	taken := r.left[:n]
	r.left = r.left[n:]
	return taken
}

func (r *reader) count() int { return int(r.next(1)[0]) }

func packTargets(targets []target) []float64 {
	packed := []float64{float64(len(targets))}
	for _, t := range targets {
		packed = append(packed, float64(t.channel), float64(t.outlook), float64(t.group), t.value)
	}
	return packed
}

func unpackTargets(r *reader) (targets []target) {
	for t := range slices.Chunk(r.next(targetSize*r.count()), targetSize) {
		targets = append(targets, target{int(t[0]), outlook(t[1]), int(t[2]), t[3]})
	}
	return targets
}

// packMember gives whether there is a member, and then any.
func packMember(m *member) []float64 {
	if m == nil {
		return []float64{0}
	}
	return append([]float64{1}, m.pack()...)
}

func (m *sizer) unpackMember(r *reader, contestant int) *member {
	if r.count() == 0 {
		return nil
	}
	return m.forms[contestant].unpack(r)
}

func (e entry) pack() []float64 {
	packed := packMember(e.member)
	for _, g := range e.guesses {
		packed = append(packed, g.mean, g.state, g.scatter)
	}
	return packed
}

func (m *sizer) unpackEntry(r *reader, contestant, targets int) entry {
	e := entry{member: m.unpackMember(r, contestant)}
	for g := range slices.Chunk(r.next(guessSize*targets), guessSize) {
		e.guesses = append(e.guesses, guess{g[0], g[1], g[2]})
	}
	return e
}

func (v verdict) pack() []float64 {
	packed := slices.Clone(v.widths)
	for i, s := range v.standings {
		packed = append(append(packed, s.codeSize, s.freedom, s.score, s.share), packMember(v.members[i])...)
	}
	return packed
}

func (m *sizer) unpackVerdict(r *reader) verdict {
	v := verdict{widths: r.next(len(m.channels))}
	for i := range m.contestants() {
		s := r.next(4)
		v.standings, v.members = append(v.standings, standing{s[0], s[1], s[2], s[3]}), append(v.members, m.unpackMember(r, i))
	}
	return v
}
