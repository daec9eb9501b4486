package assess

import (
	"math"
	"math/bits"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"
	"gonum.org/v1/gonum/stat"

	"condp/internal/calendar"
)

const (
	// A season is sought in a series of fewestSlots values or more, among its latest mostSlots steps, and
	// no further back than emptiest steps for each value. mostSlots holds three years of hours.
	fewestSlots, mostSlots, emptiest = 6, 1 << 15, 16
	// A lag is a season if the variogram there is under this share of that at shorter lags, and under
	// it by so many standard errors. A calendar has three lags to try, and the data have hundreds.
	calendarDip, calendarErrors = 0.9, 2.5
	foundDip, foundErrors       = 0.6, 4.5
	// fewestCycles is how many it takes to find a period that no calendar suggests. Two swings of a random walk often look alike.
	fewestCycles = 3
	// A simpler season is preferred to the best if its variogram is within this multiple.
	nearlyAsGood = 1.25
	// rounding is the share of a value's size within which another is the same.
	rounding = 1e-6

	yearDays = 365.25
)

// A clock counts the steps between times. Dates go by the clock on the wall, so a day keeps its 24 hours when that is put forward.
type clock struct {
	Calendar calendar.Calendar
	Step     float64 // the mean length of one
}

func (k clock) wall(t float64) float64 {
	if k.Calendar.Zone == "" {
		return t
	}
	at, _ := k.Calendar.Local(t)
	_, offset := at.Zone()
	return t + k.Calendar.Count(float64(offset))
}

// slots returns the nearest whole number of steps from the first of some ascending times to each.
func (k clock) slots(times []float64) []int {
	const farthest = 1 << 52
	slots := make([]int, len(times))
	if len(times) > 0 && k.Step > 0 {
		first := k.wall(times[0])
		for i, t := range times[1:] {
			slots[i+1] = max(int(min(math.Round((k.wall(t)-first)/k.Step), farthest)), slots[i])
		}
	}
	return slots
}

// calendarLags returns the steps in a day, a week and a year.
func (k clock) calendarLags() (lags []int) {
	for _, days := range []float64{1, 7, yearDays} {
		if lag := math.Round(days * k.Calendar.Day() / k.Step); k.Calendar.Origin != nil && 2 <= lag && lag < mostSlots {
			lags = append(lags, int(lag))
		}
	}
	return lags
}

// A variogram has, for each lag L, the mean of (x[t+L] − x[t])² over some series. That is the squared error of a
// seasonal naive forecast with the period L. Each series counts without its linear trend, and in its own deviations.
type variogram struct {
	squares, pairs []float64
	cycles         []float64 // the pairs of those series that last for fewestCycles of the lag
}

// add takes a series' values at ascending slots. With m 1 where x is known, and both 0 elsewhere, the sums
// at all lags are cross-correlations: m⋆m pairs, and x²⋆m + m⋆x² − 2 x⋆x squares.
func (v *variogram) add(slots []int, values []float64) {
	if len(slots) < fewestSlots {
		return
	}
	from, _ := slices.BinarySearch(slots, slots[len(slots)-1]+1-min(mostSlots, emptiest*len(slots)))
	slots, values = slots[from:], detrended(slots[from:], values[from:])
	if values == nil {
		return
	}
	length := slots[len(slots)-1] - slots[0] + 1
	lags := 2*length/3 + 1
	size := 1 << bits.Len(uint(length+lags)) // so that no lag wraps around
	known, x, xx := make([]float64, size), make([]float64, size), make([]float64, size)
	for i, slot := range slots {
		known[slot-slots[0]], x[slot-slots[0]], xx[slot-slots[0]] = 1, values[i], square(values[i])
	}
	fft := fourier.NewFFT(size)
	pairs, squares, ofSquares := fft.Coefficients(nil, known), fft.Coefficients(nil, x), fft.Coefficients(nil, xx)
	for f, m := range pairs {
		pairs[f], squares[f] = m*cmplx.Conj(m), complex(2*real(ofSquares[f]*cmplx.Conj(m)-squares[f]*cmplx.Conj(squares[f])), 0)
	}
	more := make([]float64, max(lags-len(v.pairs), 0))
	v.squares, v.pairs, v.cycles = append(v.squares, more...), append(v.pairs, more...), append(v.cycles, more...)
	counts, sums := fft.Sequence(known, pairs), fft.Sequence(x, squares)
	for lag := 1; lag < lags; lag++ {
		count := math.Round(counts[lag] / float64(size))
		v.pairs[lag] += count
		v.squares[lag] += max(sums[lag]/float64(size), 0) + count*rounding
		if fewestCycles*lag <= length {
			v.cycles[lag] += count
		}
	}
}

// detrended returns what a straight line leaves of a series, in its own deviations, or nil if that is nothing.
func detrended(slots []int, values []float64) []float64 {
	at, left, size := make([]float64, len(slots)), make([]float64, len(slots)), 0.0
	for i, slot := range slots {
		at[i], size = float64(slot-slots[0]), max(size, math.Abs(values[i]))
	}
	level, slope := stat.LinearRegression(at, values, nil, false)
	for i := range left {
		left[i] = values[i] - level - slope*at[i]
	}
	sd := stat.StdDev(left, nil)
	if !(sd > rounding*rounding*size) || math.IsInf(sd, 0) {
		return nil
	}
	for i := range left {
		left[i] /= sd
	}
	return left
}

func (v variogram) at(lag int) float64 { return v.squares[lag] / v.pairs[lag] }

// season returns the steps in one, or 0 if there is none. A trend or a random walk has a variogram that only rises,
// so a season is a lag at which it is clearly lower than over the half of that lag before it.
func (v variogram) season(calendarLags []int) int {
	if len(v.pairs) == 0 {
		return 0
	}
	squares, pairs := make([]float64, len(v.pairs)+1), make([]float64, len(v.pairs)+1) // of all shorter lags
	for lag := range v.pairs {
		squares[lag+1], pairs[lag+1] = squares[lag]+v.squares[lag], pairs[lag]+v.pairs[lag]
	}
	const fewestOneIn = 10 // A lag with fewer of the pairs speaks only for some long series.
	fewest := slices.Max(v.pairs) / fewestOneIn
	dips := func(lag int, dip, errors float64) bool {
		half := (lag + 1) / 2
		share := v.at(lag) / ((squares[lag] - squares[half]) / (pairs[lag] - pairs[half]))
		// Under white noise, the logarithm of the share has a standard error of about √(1/pairs + 1/pairs before).
		return v.pairs[lag] >= fewest && share < dip && math.Log(share) < -errors*math.Sqrt(1/v.pairs[lag]+1/(pairs[lag]-pairs[half]))
	}
	var seasons []int
	for _, lag := range calendarLags {
		if lag < len(v.pairs) && dips(lag, calendarDip, calendarErrors) {
			seasons = append(seasons, lag)
		}
	}
	best := 0
	found := func(lag int) bool { return 2*v.cycles[lag] > v.pairs[lag] && dips(lag, foundDip, foundErrors) }
	for lag := 2; lag < len(v.pairs); lag++ {
		if (found(lag) || slices.Contains(seasons, lag)) && (best == 0 || v.at(lag) < v.at(best)) {
			best = lag
		}
	}
	// A multiple of a season is as good as the season, and may be a little better by chance.
	for parts := best / 2; parts > 1; parts-- {
		if lag := (best + parts/2) / parts; found(lag) && math.Abs(float64(lag*parts-best)) <= max(1, float64(best)/50) {
			seasons = append(seasons, lag)
		}
	}
	for _, lag := range seasons {
		if v.at(lag) <= nearlyAsGood*v.at(best) || math.Log(v.at(lag)/v.at(best)) < foundErrors/math.Sqrt(v.pairs[best]) {
			return lag
		}
	}
	return best
}

// A cycle has a series' latest value at each phase of a season.
type cycle struct {
	season int
	latest map[int]float64
}

func newCycle(season int) cycle { return cycle{season, map[int]float64{}} }

func (c cycle) add(slot int, value float64) {
	if c.season > 0 {
		c.latest[slot%c.season] = value
	}
}

// at returns the seasonal naive forecast, or otherwise if there is no season or its phase has not been seen.
func (c cycle) at(slot int, otherwise float64) float64 {
	if value, ok := c.latest[slot%max(c.season, 1)]; ok {
		return value
	}
	return otherwise
}

// naiveErrors returns the mean absolute and the mean squared error of a naive forecast within a series: of
// the value a season before, or the one before if the series has no such pair. Both are 0 if it never errs.
func naiveErrors(slots []int, values []float64, season int) (absolute, squared float64) {
	var changes []float64
	for i, slot := range slots {
		if before, found := slices.BinarySearch(slots, slot-season); found && season > 0 {
			changes = append(changes, values[i]-values[before])
		}
	}
	for i, none := 1, changes == nil; none && i < len(values); i++ {
		changes = append(changes, values[i]-values[i-1])
	}
	for _, change := range changes {
		absolute, squared = absolute+math.Abs(change)/float64(len(changes)), squared+square(change)/float64(len(changes))
	}
	if absolute > 0 && absolute <= rounding*rounding*math.Abs(values[0]) {
		return 0, 0
	}
	return absolute, squared
}
