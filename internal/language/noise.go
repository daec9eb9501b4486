package language

import (
	"slices"
	"strings"

	"condp/internal/prose"
	"condp/internal/syntax"
)

// A Noise is a line that gives a channel's error model.
type Noise struct {
	Channel string
	Kind    string // additive, proportional, combined or log

	at syntax.Place // of the channel
}

const noiseWord = "noise"

var noiseKinds = []string{"additive", "proportional", "combined", "log"}

// readNoise reads the line: noise CHANNEL = KIND.
func (s *System) readNoise(tokens []token) error {
	if len(tokens) != 5 || tokens[1].kind != word || !tokens[2].is("=") {
		return tokens[0].Errorf("an error model is written as in: noise y = proportional. The kinds are %s", strings.Join(noiseKinds, ", "))
	}
	channel, kind := tokens[1], tokens[3]
	if !slices.Contains(noiseKinds, kind.text) {
		if near := prose.Nearest(kind.text, noiseKinds); near != "" {
			return kind.Errorf("there is no error model %s; did you mean %s?", kind, near)
		}
		return kind.Errorf("there is no error model %s; choose from %s. Its size is fitted", kind, strings.Join(noiseKinds, ", "))
	}
	if i := slices.IndexFunc(s.Noise, func(n Noise) bool { return n.Channel == channel.text }); i >= 0 {
		return channel.Errorf("line %d already gives the noise of %s; keep one of the two", s.Noise[i].at.Line, channel)
	}
	s.Noise = append(s.Noise, Noise{channel.text, kind.text, channel.Place})
	return nil
}

func (b *binder) bindNoise() error {
	channels := b.law.Channels
	b.law.Noise = make([]string, len(channels))
	for _, n := range b.Noise {
		c := slices.Index(channels, n.Channel)
		if c >= 0 {
			b.law.Noise[c] = n.Kind
			continue
		}
		if near := prose.Nearest(n.Channel, channels); near != "" {
			return n.at.Errorf("the data have no channel %s; did you mean %s?", syntax.Quote(n.Channel), syntax.Quote(near))
		}
		return n.at.Errorf("only what is measured has noise, and %s is not a channel; choose from %s", syntax.Quote(n.Channel), syntax.List(channels))
	}
	return nil
}
