package nlme

import (
	"iter"
	"slices"

	"condp/internal/pool"
	"condp/model"
	"condp/model/internal/dense"
	"condp/model/internal/sde"
)

const (
	// partSubjects keeps a part's vector lanes full for most of its solves.
	partSubjects = 64
	// So many parts of the others are held at a time.
	partsInWave = 16
)

// Tools serve one goroutine of a [Shard]. No result may depend on what they have done before.
type Tools struct {
	Filter *sde.Filter
	// Place returns a subject's first unknowns, for an estimator that is unplaced.
	Place func(*Fit, *Subject) Local
}

// A Shard holds some subjects of a training in fixed parts, which idle cores share.
type Shard struct {
	// Others, unless nil, yields further subjects a few at a time, with the unknowns that their Index numbers. Nothing is kept of
	// them between phases, so in every iteration they take one step from those unknowns, which must be near their optimum.
	Others iter.Seq2[[]*Subject, []Local]

	family *Family
	tools  *pool.Team[Tools]
	parts  []*part
}

// NewShard returns one for a single estimator.
func (fam *Family) NewShard(subjects []*Subject, newTools func() Tools) *Shard {
	s := &Shard{family: fam, tools: pool.NewTeam(newTools)}
	for i, n := 0, max(len(subjects)/partSubjects, 1); i < n; i++ {
		s.parts = append(s.parts, fam.newPart(nil, subjects[i*len(subjects)/n:(i+1)*len(subjects)/n]))
	}
	return s
}

// Survey returns the shard's part of the estimator's present phase. Its sums begin with how
// many follow and a 1, so that the list can be told from them once the shards' are added up.
func (s *Shard) Survey(e *Estimator) model.Survey {
	var sums phaseSums
	s.add(&sums, len(s.parts), func(t Tools, i int) phaseSums {
		if e.Phase == placing {
			return s.parts[i].place(&e.Now, t)
		}
		s.parts[i].filter = t.Filter
		return s.parts[i].accumulate(e)
	})
	if s.Others != nil && e.Phase != placing {
		s.addOthers(&sums, e)
	}
	return model.Survey{
		Training: model.Tally{Sum: e.Now.Misfit(), Count: e.Now.All().Values},
		Sums:     slices.Concat([]float64{float64(len(sums.numbers)), 1}, sums.numbers), List: sums.locals,
	}
}

// add adds those of n parts to sums, in order.
func (s *Shard) add(sums *phaseSums, n int, of func(t Tools, i int) phaseSums) {
	all := make([]phaseSums, n)
	s.tools.Spread(n, func(t Tools, i int) { all[i] = of(t, i) })
	for _, one := range all {
		if sums.numbers == nil {
			sums.numbers = make([]float64, len(one.numbers))
		}
		dense.AddScaled(sums.numbers, 1, one.numbers)
		sums.locals = append(sums.locals, one.locals...)
	}
}

func (s *Shard) addOthers(sums *phaseSums, e *Estimator) {
	var wave [][]*Subject
	passing := *e
	addWave := func() {
		s.add(sums, len(wave), func(t Tools, i int) phaseSums {
			few := s.family.newPart(t.Filter, wave[i])
			t.Filter.SetNoise(&e.Now.Noise)
			few.linearise(&passing)
			few.sums.Cost = few.sums.after // as that step is no progress
			return phaseSums{numbers: few.accumulate(&passing).numbers}
		})
		wave = nil
	}
	for subjects, locals := range s.Others {
		wave, passing.Now.Locals = append(wave, subjects), locals
		if len(wave) == partsInWave {
			addWave()
		}
	}
	addWave()
}

// place lists the subjects' first unknowns.
func (s *part) place(fit *Fit, t Tools) (sums phaseSums) {
	for _, subject := range s.subjects {
		sums.addLocal(subject.Index, t.Place(fit, subject))
	}
	return sums
}
