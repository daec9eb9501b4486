package reader

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// kind says which field of a cell holds its content.
type kind uint8

const (
	nullCell    kind = iota
	textCell         // text, which may spell a number
	integerCell      // integer
	float32Cell      // number
	float64Cell      // number
	listCell         // list
	formulaCell      // nothing: a formula whose value was never computed
)

// cell is one value of a table, in any format.
type cell struct {
	kind    kind
	text    string // trimmed
	integer int64
	number  float64
	list    []float64
}

func textOf(text string) cell { return cell{kind: textCell, text: trim(text)} }

func unsignedOf(n uint64) cell {
	if n > math.MaxInt64 {
		return textOf(strconv.FormatUint(n, 10))
	}
	return cell{kind: integerCell, integer: int64(n)}
}

// decimalOf returns unscaled/10^scale. A whole decimal is kept as digits, as it
// may be a name too long for a float64.
func decimalOf(unscaled *big.Int, scale int32) cell {
	if scale == 0 {
		return textOf(unscaled.String())
	}
	// Going through text rounds once, to the float64 that a CSV file would give.
	return cell{kind: float64Cell, number: parseNumeral(unscaled.String() + "e" + strconv.Itoa(-int(scale))).value}
}

// trim also drops the NULs that fixed-width exports pad with.
func trim(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasSuffix(text, "\x00") {
		return strings.TrimSpace(strings.TrimRight(text, "\x00"))
	}
	return text
}

// String returns the cell as a name: a whole number has no decimal point.
func (c *cell) String() string {
	switch c.kind {
	case textCell, formulaCell:
		return c.text
	case integerCell:
		return strconv.FormatInt(c.integer, 10)
	case float32Cell, float64Cell:
		bits := 64
		if c.kind == float32Cell {
			bits = 32
		}
		return strconv.FormatFloat(positiveZero(c.number), 'f', -1, bits)
	case listCell:
		return "[…]"
	}
	return ""
}

// numeral returns the cell as a number.
func (c *cell) numeral() numeral {
	switch c.kind {
	case textCell:
		return parseNumeral(c.text)
	case integerCell:
		return numeral{value: float64(c.integer)}
	case float32Cell, float64Cell:
		return numeral{value: c.number}
	case listCell, formulaCell:
		return notNumeral
	}
	return numeral{value: math.NaN()}
}

func positiveZero(x float64) float64 {
	if x == 0 {
		return 0
	}
	return x
}

// timestampOf spells a time in UTC, or else what a local clock showed.
func timestampOf(at time.Time, instant bool) cell {
	if instant {
		return textOf(at.Format(time.RFC3339Nano))
	}
	return textOf(at.Format("2006-01-02T15:04:05.999999999"))
}

func uuidOf(b []byte) cell {
	return textOf(fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:]))
}

// halfOf reads an IEEE 754 binary16 number.
func halfOf(bits uint16) cell {
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	x := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		x = math.Ldexp(fraction, -24)
	case exponent == 0x1f && fraction == 0:
		x = math.Inf(1)
	case exponent == 0x1f:
		x = math.NaN()
	}
	if bits>>15 == 1 {
		x = -x
	}
	return cell{kind: float32Cell, number: x}
}
