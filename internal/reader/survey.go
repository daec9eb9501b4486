package reader

import (
	"cmp"
	"hash/maphash"
	"maps"
	"math"
	"slices"
	"strings"

	"condp/schemas/input"

	"golang.org/x/text/unicode/norm"
)

// profile sums up a column, in a way that the order of its rows cannot change.
type profile struct {
	numbers, words, lists int
	censored              int // cells such as <0.1 and N/A, which are not among the words
	dates, clocks         int // among the words
	undosed               int // the values other than 0 on rows without a dose
	formulaRow            int // the first row with a formula that has no value
	compact               int // the numbers that could be dates, as 20240331 could
	marks                 marks

	// These describe the numbers that are whole: scatter is the sum of their
	// hashes, which tells whether they are 1, 2, 3, … in some order.
	wholes  int
	scatter uint64
}

// add returns a number that changes as the cell does, or NaN.
func (p *profile) add(c *cell, row int) float64 {
	if c.kind == formulaCell {
		p.formulaRow = cmp.Or(p.formulaRow, row)
		return math.NaN()
	}
	if c.kind == listCell {
		p.lists++
		return math.NaN()
	}
	n := c.numeral()
	switch {
	case n.word && (isCensored(c.text) || isPlaceholder(c.text)):
		p.censored++
	case n.word:
		p.words++
		if s, ok := parseStamp(c.text); ok && s.valid == 0 {
			p.clocks++
			return s.clock.Seconds()
		} else if ok {
			p.dates++
			return float64(s.readings(allOrders)[0].Unix())
		}
	case !math.IsNaN(n.value):
		p.numbers++
		p.marks |= n.shows
		if 0 <= n.value && n.value < 1<<53 && n.value == math.Trunc(n.value) {
			p.wholes++
			p.scatter += scatter(uint64(n.value))
		}
		if isCompactDate(n.value) {
			p.compact++
		}
	}
	return n.value
}

func (p *profile) merge(other profile) {
	p.numbers += other.numbers
	p.words += other.words
	p.lists += other.lists
	p.censored += other.censored
	p.compact += other.compact
	p.dates += other.dates
	p.clocks += other.clocks
	p.wholes += other.wholes
	p.scatter += other.scatter
}

// numeric reports whether the column is mostly measurements. Censored ones
// count, so that a channel is not dropped as text for having many of them.
func (p *profile) numeric() bool { return p.numbers > 0 && p.numbers+p.censored >= p.words }

// mostly reports whether n is more than half of the cells that are not missing.
func (p *profile) mostly(n int) bool { return 2*n > p.numbers+p.censored+p.words }

// counts reports whether the column numbers that many rows, from 0 or from 1.
func (p *profile) counts(rows int) bool {
	const fewest = 3 // Fewer would too often do so by chance.
	if p.wholes != rows || rows < fewest {
		return false
	}
	var shared uint64
	for i := 1; i < rows; i++ {
		shared += scatter(uint64(i))
	}
	return p.scatter == shared+scatter(0) || p.scatter == shared+scatter(uint64(rows))
}

func scatter(x uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15 // 2^64 over the golden ratio
	for range 2 {
		x = (x + 1) * odd
		x ^= x >> 32
	}
	return x
}

// survey is what the first pass learns across files. Its memory grows with the
// trajectories, not with the rows.
type survey struct {
	// slots numbers the folded names of the columns, and varies tells of each
	// whether it changes within some trajectory.
	slots  map[string]int
	varies []bool
	firsts map[[2]string]*[]float64 // a trajectory's first value in each slot
	envs   map[string]bool

	clockSteps map[[2]string]map[clockKey]*clockSteps // by trajectory
	elapsed    bool                                   // some time is written as a duration

	mapping  input.Mapping
	channels map[string]bool   // that the long form names
	asked    map[string]bool   // the names on its rows with no value
	levels   []map[string]bool // each covariate's values, up to one more than MaxLevels
}

func newSurvey(m input.Mapping) *survey {
	s := &survey{slots: map[string]int{}, firsts: map[[2]string]*[]float64{}, envs: map[string]bool{}, mapping: m, channels: map[string]bool{}}
	s.asked, s.clockSteps = map[string]bool{}, map[[2]string]map[clockKey]*clockSteps{}
	for range m.Covariates {
		s.levels = append(s.levels, map[string]bool{})
	}
	return s
}

// varying reports whether a column changes within some trajectory.
func (s *survey) varying(name string) bool { return s.varies[s.slots[fold(name)]] }

// visitor returns the function that surveys a row of p. Changes within a trajectory
// are tracked only for dates, and for columns that have no role yet.
func (s *survey) visitor(p *part) func([]cell, int) error {
	envIsCovariate := slices.Contains(p.drivers, p.env)
	slots, tracked := make([]int, len(p.columns)), make([]bool, len(p.columns))
	for i, c := range p.columns {
		slot, ok := s.slots[fold(c.name)]
		if !ok {
			slot = len(s.varies)
			s.slots[fold(c.name)], s.varies = slot, append(s.varies, false)
		}
		slots[i] = slot
	}
	for _, i := range p.events { // which may yet be released
		tracked[i] = true
	}
	p.groupings = map[int]*grouping{}
	for _, i := range p.unknownColumns(s.mapping) {
		tracked[i] = true
		if len(p.absentKeys(s.mapping)) > 0 {
			p.groupings[i] = &grouping{seen: map[uint64]bool{}}
		}
	}
	envs, trajs := p.namers()
	dose := p.dose(s.mapping)
	var latest [2]string
	return func(cells []cell, row int) error {
		env, err := envs.read(cells, row)
		if err != nil {
			return err
		}
		traj, err := trajs.read(cells, row)
		if err != nil {
			return err
		}
		p.rows++
		if here := [2]string{env, traj}; here != latest {
			latest, s.envs[env] = here, true
			s.firsts[here] = cmp.Or(s.firsts[here], new([]float64))
		}
		if isTotal(firstText(cells)) || (p.env > 0 && isTotal(env)) {
			p.totals, p.totalsRow = p.totals+1, row
		}
		if err := s.noteLabels(p, cells, row); err != nil {
			return err
		}
		undosed := dose >= 0 && !isDose(cells[dose].numeral().value)
		var firsts []float64
		for i := range cells {
			if i == p.env && !envIsCovariate || i == p.traj || i == p.channel {
				continue
			}
			profile, slot := &p.profiles[i], slots[i]
			x := profile.add(&cells[i], row)
			if undosed && x != 0 && !math.IsNaN(x) {
				profile.undosed++
			}
			if i == p.time {
				p.noteDate(cells, row)
				p.noteStart(x)
				if profile.clocks > 0 {
					s.noteClock(p, env, traj, cells, row)
				}
				continue
			}
			if g := p.groupings[i]; g != nil {
				g.add(env, traj, &cells[i])
				x = numberFor(x, &cells[i])
			}
			if !tracked[i] && profile.dates == 0 || s.varies[slot] || math.IsNaN(x) {
				continue
			}
			if firsts == nil {
				firsts = s.firstsOf(env, traj)
			}
			if math.IsNaN(firsts[slot]) {
				firsts[slot] = x
			}
			s.varies[slot] = firsts[slot] != x
		}
		return nil
	}
}

// numberFor returns x, or for a word a number that changes as it does.
func numberFor(x float64, c *cell) float64 {
	if !math.IsNaN(x) || !c.numeral().word {
		return x
	}
	return float64(maphash.String(groupingSeed, c.text))
}

// checkFormulas refuses a formula with no value in a column that is, or may be, used.
func (p *part) checkFormulas(m input.Mapping) error {
	for i, c := range p.columns {
		row := p.profiles[i].formulaRow
		if row == 0 {
			continue
		}
		chosen := len(m.States) == 0 && c.name != "" || p.isNamedState(m, i)
		if p.isKey(i) || chosen && p.channel < 0 {
			return uncomputed(p.path, row, c.header)
		}
	}
	return nil
}

// noteLabels records the names that a row gives to its channel and its categories.
func (s *survey) noteLabels(p *part, cells []cell, row int) error {
	for i, column := range p.covariates(s.mapping) {
		if column < 0 || len(s.levels[i]) > MaxLevels {
			continue
		}
		if level, err := p.label(cells, row, column); err != nil {
			return err
		} else if level != "" {
			s.levels[i][strings.Clone(level)] = true
		}
	}
	if p.channel < 0 {
		return nil
	}
	return s.noteChannel(p, cells, row)
}

func (s *survey) firstsOf(env, traj string) []float64 {
	firsts := s.firsts[[2]string{env, traj}]
	for len(*firsts) < len(s.varies) {
		*firsts = append(*firsts, math.NaN())
	}
	return *firsts
}

// alike returns two names that look like one mistyped, if any do.
func alike(names map[string]bool) (a, b string, found bool) {
	spellings := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		key := strings.TrimRight(fold(norm.NFKC.String(name)), ".")
		if other, ok := spellings[key]; ok {
			return other, name, true
		}
		spellings[key] = name
	}
	return "", "", false
}

func (p *part) noteStart(time float64) {
	if !math.IsNaN(time) && (p.starts == 0 || time < p.start) {
		p.start, p.starts = time, 0
	}
	if time == p.start && p.clock < 0 {
		p.starts++
	}
}

// firstText returns that of the first cell that is not empty, as a table may not start in a sheet's first column.
func firstText(cells []cell) string {
	for i := range cells {
		if cells[i].text != "" {
			return cells[i].text
		}
	}
	return ""
}

// isTotal reports whether text is how a spreadsheet labels a row of totals.
func isTotal(text string) bool {
	text = strings.TrimSuffix(text, ":")
	return strings.EqualFold(text, "total") || strings.EqualFold(text, "totals") || strings.EqualFold(text, "sum")
}
