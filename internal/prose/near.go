package prose

import (
	"strings"
	"unicode"
)

// Names of these lengths are close when one slip, or two, turn one into the
// other. Shorter ones, such as k1 and x1, are all a slip apart.
const oneSlip, twoSlips = 4, 8

// Nearest returns the candidate that name is most likely a slip for, or "". Letter
// case, punctuation and a unit in brackets do not count.
func Nearest(name string, candidates []string) (best string) {
	a, least := letters(name), 3
	for _, candidate := range candidates {
		b := letters(candidate)
		allowed := 0
		if length := max(len(a), len(b)); length >= twoSlips {
			allowed = 2
		} else if length >= oneSlip {
			allowed = 1
		}
		if len(a) == 0 || max(len(a)-len(b), len(b)-len(a)) > allowed {
			continue
		}
		if d := slips(a, b); d <= allowed && d < least {
			best, least = candidate, d
		}
	}
	return best
}

func letters(name string) (kept []rune) {
	if i := strings.IndexAny(name, "(["); i > 0 {
		name = name[:i]
	}
	for _, r := range name {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			kept = append(kept, unicode.ToLower(r))
		}
	}
	return kept
}

// slips counts the insertions, deletions, changes and swaps that turn a into b.
func slips(a, b []rune) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			default:
				d[i][j] = 1 + min(d[i-1][j], d[i][j-1], d[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					d[i][j] = min(d[i][j], 1+d[i-2][j-2])
				}
			}
		}
	}
	return d[len(a)][len(b)]
}
