package transforms_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/ptest"
	"github.com/samber/lo"

	"condp/internal/prismtest"
	"condp/pipelines"
	"condp/runners"
	"condp/schemas/input"
	"condp/schemas/run"
	"condp/schemas/spec"
	"condp/schemas/table"
	"condp/transforms"
)

func init() {
	register.Function1x1(withoutKeys)
	register.Function1x1(withoutRun)
	register.Function1x1(causeOf)
	register.Function1x1(refuse)
}

func withoutKeys(row table.Forecast) table.Forecast {
	row.Cell = table.Cell{}
	return row
}
func causeOf(r transforms.Reject) string { return fmt.Sprint(r.Env, " ", r.Row != nil, ": ", r.Cause) }

func withoutRun(code table.Code) table.Code {
	code.Run = ""
	return code
}

// ptest's own default is a prism that listens on every interface.
func TestMain(m *testing.M) {
	runners.Init()
	ptest.MainWithDefault(m, "direct")
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// onEachRunner builds and runs a pipeline on the direct runner, and on prism if there is one. It must fail with the phrase, unless that is empty.
func onEachRunner(t *testing.T, phrase string, build func(s beam.Scope)) {
	t.Helper()
	p, s := beam.NewPipelineWithRoot()
	build(s)
	errs := []error{ptest.Run(p)}
	if prismtest.Endpoint() != "" {
		errs = append(errs, lo.Must(runners.New(prismtest.OrDirect())).Run(t.Context(), build))
	}
	for _, err := range errs {
		if (err == nil) != (phrase == "") || err != nil && !strings.Contains(err.Error(), phrase) {
			t.Fatalf("got %v, want %q", err, phrase)
		}
	}
}

func row(env string, time float64, channel string, value float64) table.Measurement {
	return table.Measurement{Env: env, Time: time, Channel: channel, Value: table.Finite(value)}
}

// patients returns a dose, two covariates and some measurements for each of several, as rows and as the same in a file.
func patients(t *testing.T, names ...int) (rows []table.Measurement, data pipelines.Data) {
	file := bytes.NewBufferString("env,time,x,amount,weight,sex\n")
	for _, i := range names {
		env, weight, sex := fmt.Sprint("p", i), 60+3*float64(i), []string{"f", "m"}[i%2]
		rows = append(rows, row(env, 0, "amount", 10), row(env, -5, "weight", weight), row(env, 99, "sex="+sex, 1), row(env, 9, "x", math.NaN()))
		fmt.Fprintf(file, "%s,0,,10,%v,%s\n%[1]s,9,,,,\n", env, weight, sex)
		for _, time := range []float64{4, 1, 2, 2, 6} {
			x := 10 * math.Exp(-(0.2+0.01*float64(i))*time) * (1 + 0.01*math.Sin(float64(len(rows))))
			rows = append(rows, row(env, time, "x", x))
			fmt.Fprintf(file, "%s,%v,%v,,,\n", env, time, x)
		}
	}
	data.Paths = []string{filepath.Join(t.TempDir(), "patients.csv")}
	check(t, os.WriteFile(data.Paths[0], file.Bytes(), 0o644))
	return rows, data
}

func options(t *testing.T, out string) pipelines.Options {
	return pipelines.Options{Out: t.TempDir() + "/" + out, Shards: 1}
}

// fit returns a run that knows the patients from 0 to 5.
func fit(t *testing.T, law string) string {
	_, data := patients(t, 0, 1, 2, 3, 4, 5)
	data.Mapping = input.Mapping{Dose: "amount", Covariates: []string{"weight", "sex"}}
	settings := spec.Default().Model
	settings.Name, settings.Equations = "ude", law
	outcome, err := pipelines.Fit(t.Context(), data, settings, options(t, "run"))
	check(t, err)
	return outcome.Folder
}

const decay = "x' = -k*x\nx(0) = 0\ndose -> x\n"

func TestGroupSortsEachEnvironmentsRows(t *testing.T) {
	a1, a2, a3, b := row("a", 1, "x", 5), row("a", 2, "x", math.NaN()), row("a", 2, "x", 0), row("b", 0, "y", 7)
	onEachRunner(t, "", func(s beam.Scope) {
		passert.Equals(s, transforms.Group(s, beam.Create(s, a3, b, a2, a1)),
			transforms.Environment{Name: "a", Measurements: []table.Measurement{a1, a2, a3}},
			transforms.Environment{Name: "b", Measurements: []table.Measurement{b}})
	})
}

func TestForecastsAndCodesHaveTheCommandsBits(t *testing.T) {
	base := fit(t, decay)
	rows, data := patients(t, 4, 5, 6, 7)
	for _, c := range []struct {
		ask     func(*pipelines.Question)
		options []transforms.Option
	}{
		{func(*pipelines.Question) {}, nil},
		{func(q *pipelines.Question) { q.GivenUntil = "2" }, []transforms.Option{transforms.GivenUntil(2)}},
		{func(q *pipelines.Question) { q.Horizon, q.Step = 3, 2 }, []transforms.Option{transforms.Horizon(3, 2)}},
		{
			func(q *pipelines.Question) { q.Codes, q.Level, q.Until, q.Step = transforms.New, 0.5, "12", 1.5 },
			[]transforms.Option{transforms.Codes(transforms.New), transforms.Level(0.5), transforms.Until(12, 1.5)},
		},
	} {
		q, o := pipelines.DefaultQuestion(), options(t, "forecast/")
		c.ask(&q)
		_, err := pipelines.Forecast(t.Context(), base, data, q, o)
		check(t, err)
		onEachRunner(t, "", func(s beam.Scope) {
			forecasts := transforms.Forecast(s, base, transforms.Group(s, beam.CreateList(s, rows)), c.options...)
			passert.Equals(s, beam.ParDo(s, withoutKeys, forecasts), passert.NonEmpty(s, beam.ParDo(s, withoutKeys, transforms.Read[table.Forecast](s, table.Table(o.Out)))))
		})
	}
	adapted, err := pipelines.Adapt(t.Context(), base, data, options(t, "adapted"))
	check(t, err)
	onEachRunner(t, "", func(s beam.Scope) {
		codes := transforms.Adapt(s, base, transforms.Group(s, beam.CreateList(s, rows)))
		passert.Count(s, codes, "codes", 4)
		stored := transforms.Read[table.Code](s, run.Folder(adapted.Folder).Paths().Codes)
		passert.Equals(s, beam.ParDo(s, withoutRun, codes), beam.ParDo(s, withoutRun, stored))
	})
}

func TestEachRejectHasItsCauseOrFailsTheJob(t *testing.T) {
	base := fit(t, decay)
	good, _ := patients(t, 6)
	bad := []struct {
		rows  []table.Measurement
		cause string
	}{
		{[]table.Measurement{row("", 1, "x", 1)}, " true: the row has no environment"},
		{[]table.Measurement{{Env: "p6", Time: 1, Channel: "x", Value: new(math.Inf(1))}}, "p6 true: the value is +Inf"},
		{[]table.Measurement{row("p6", 1, "y", 1)}, "p6 true: the run has no such channel, but x, amount, weight, sex=f, sex=m"},
		{[]table.Measurement{row("q", 1, "x", 1), row("q", 0, "sex=f", 1)}, `q false: column "weight": environment "q" has no value of this covariate`},
		{[]table.Measurement{row("r", 1, "x", 1), row("r", 0, "sex=m", 1), row("r", 0, "sex=f", 1)}, "r false: the covariate sex is both f and m"},
		{
			[]table.Measurement{row("s", 1, "x", 1), row("s", 2, "x", 1), row("s", 3000, "x", 1), row("s", 0, "sex=m", 1), row("s", 0, "weight", 70)},
			`s false: trajectory "0" of environment "s" has the time 3000, far from the others, which run from 1 to 2`,
		},
	}
	// Beam's Create cannot hold an infinite value, and a table can.
	stored := func(s beam.Scope, rows []table.Measurement) beam.PCollection {
		to := table.Table(t.TempDir())
		check(t, errors.Join(table.Write(t.Context(), to.Part(0), rows), to.Commit(t.Context())))
		return transforms.Read[table.Measurement](s, to)
	}
	all, causes := slices.Clone(good), []string{}
	for _, c := range bad {
		all, causes = append(all, c.rows...), append(causes, c.cause)
		_, cause, _ := strings.Cut(c.cause, ": ")
		onEachRunner(t, cause, func(s beam.Scope) {
			transforms.Adapt(s, base, transforms.Group(s, stored(s, slices.Concat(good, c.rows))))
		})
	}
	onEachRunner(t, "", func(s beam.Scope) {
		var rejects beam.PCollection
		forecasts := transforms.Forecast(s, base, transforms.Group(s, stored(s, all), transforms.Rejects(&rejects)), transforms.Rejects(&rejects))
		passert.EqualsList(s, beam.ParDo(s, causeOf, rejects), causes)
		passert.Equals(s, forecasts, passert.NonEmpty(s, transforms.Forecast(s, base, transforms.Group(s, stored(s, good)))))
	})
}

func TestAFailedForecastKeepsItsRows(t *testing.T) {
	base := fit(t, "x' = -k*x + if(t > 20, exp(x) + 9, 0)\nx(0) = 0\ndose -> x\n")
	rows, _ := patients(t, 6)
	rows = append(rows, row("p6", 30, "x", math.NaN()))
	onEachRunner(t, "", func(s beam.Scope) {
		var rejects beam.PCollection
		envs := transforms.Group(s, beam.CreateList(s, rows))
		forecasts := transforms.Forecast(s, base, envs, transforms.Rejects(&rejects))
		passert.Count(s, forecasts, "rows", 7)
		passert.Equals(s, beam.ParDo(s, causeOf, rejects), `p6 false: the forecast of trajectory "0" failed at time 30`)
		passert.Equals(s, transforms.Forecast(s, base, envs), forecasts)
	})
}

// sameAsCommand requires the rows' forecasts to be those of the command for the same in a file.
func sameAsCommand(t *testing.T, base string, rows []table.Measurement) {
	t.Helper()
	file := bytes.NewBufferString("env,time,channel,value\n")
	for _, m := range rows {
		fmt.Fprintf(file, "%s,%v,%s,%v\n", m.Env, m.Time, m.Channel, *m.Value)
	}
	folder, o := t.TempDir(), options(t, "forecast/")
	data := pipelines.Data{Paths: []string{folder + "/rows.csv"}, Mapping: input.Mapping{Channel: "channel", Value: "value"}}
	from := table.Table(folder + "/table")
	check(t, errors.Join(os.WriteFile(data.Paths[0], file.Bytes(), 0o644), table.Write(t.Context(), from.Part(0), rows), from.Commit(t.Context())))
	_, err := pipelines.Forecast(t.Context(), base, data, pipelines.DefaultQuestion(), o)
	check(t, err)
	onEachRunner(t, "", func(s beam.Scope) {
		forecasts := transforms.Forecast(s, base, transforms.Group(s, transforms.Read[table.Measurement](s, from)))
		passert.Equals(s, beam.ParDo(s, withoutKeys, forecasts), passert.NonEmpty(s, beam.ParDo(s, withoutKeys, transforms.Read[table.Forecast](s, table.Table(o.Out)))))
	})
}

func TestASimulatedRunForecastsItsOwnEnvironmentsAndNewOnes(t *testing.T) {
	study, err := pipelines.LoadStudy(t.Context(), "lv", []string{
		"training.environments=3", "training.trajectories=2", "training.test_trajectories=1", "new.environments=1", "sampling.points=8", "sampling.half=4", "model.effort=0.02",
	}, false)
	check(t, err)
	outcome, err := pipelines.Run(t.Context(), study, pipelines.Selection{}, options(t, "run"))
	check(t, err)
	var rows []table.Measurement
	for _, env := range []string{"other", "train-001"} {
		rows = append(rows, row(env, 0, "x", 1), row(env, 0, "y", 2), row(env, 1, "x", 0.8))
	}
	sameAsCommand(t, outcome.Folder, rows)
}

func TestASubjectThatCannotFollowItsStatesIsRejectedAlone(t *testing.T) {
	file := bytes.NewBufferString("ID,TIME,EVID,AMT,DV\n")
	for id := range 4 {
		for occasion := range 2 {
			fmt.Fprintf(file, "%d,%d,%d,10,.\n", id, 20*occasion, 1+3*occasion)
			for _, time := range []int{1, 2, 4} {
				fmt.Fprintf(file, "%d,%d,0,.,%.2f\n", id, 20*occasion+time, 10*math.Exp(-(0.2+0.02*float64(id))*float64(time)))
			}
		}
	}
	data := pipelines.Data{Paths: []string{t.TempDir() + "/records.csv"}, Mapping: input.Mapping{Layout: "nonmem"}}
	check(t, os.WriteFile(data.Paths[0], file.Bytes(), 0o644))
	settings := spec.Default().Model
	settings.Name, settings.Equations = "ude", "DV' = -k*DV\nDV(0) = 0\ndose -> DV\n"
	outcome, err := pipelines.Fit(t.Context(), data, settings, options(t, "run"))
	check(t, err)
	onEachRunner(t, "", func(s beam.Scope) {
		var rejects beam.PCollection
		rows := beam.Create(s, row("1", 30, "DV", 1), row("new", 0, "AMT", 10), row("new", 2, "DV", 6))
		passert.Count(s, transforms.Forecast(s, outcome.Folder, transforms.Group(s, rows), transforms.Rejects(&rejects)), "rows", 2)
		passert.Equals(s, beam.ParDo(s, causeOf, rejects), `1 false: subject "1" has had a reset, so it is not known which occasion its records from time 30 on belong to`)
	})
}

func refuse(table.Forecast) error { return errors.New("my own error") }

func TestALaterStepsErrorStaysItsOwn(t *testing.T) {
	base := fit(t, decay)
	rows, _ := patients(t, 6)
	p, s := beam.NewPipelineWithRoot()
	beam.ParDo0(s, refuse, transforms.Forecast(s, base, transforms.Group(s, beam.CreateList(s, rows))))
	if text := fmt.Sprint(ptest.Run(p)); !strings.Contains(text, "my own error") || strings.Contains(text, "internal error") {
		t.Error(text)
	}
}

// liveBytes returns how much of the heap is in use.
func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestAFarHorizonIsForecastAFewEnvironmentsAtATime(t *testing.T) {
	const envs, steps, channels = 600, 1000, 2
	var rows []table.Measurement
	for i := range envs {
		rows = append(rows, row(fmt.Sprint("e", i), 0, "x", 1))
	}
	p, s := beam.NewPipelineWithRoot()
	count, held, before := 0, 0, liveBytes()
	beam.ParDo0(s, func(table.Forecast) {
		if count == 0 {
			held = liveBytes() - before
		}
		count++
	}, transforms.Forecast(s, "../cmd/condp/testdata/kept/v2b/neural", transforms.Group(s, beam.CreateList(s, rows)), transforms.Horizon(steps, 0.001)))
	check(t, ptest.Run(p))
	// A mean and two deviations for every row would take 24 bytes.
	if count != envs*(1+steps)*channels || held > 12*count {
		t.Errorf("%d rows came out, and %d bytes were held at the first", count, held)
	}
}

func TestARunThatIsReplacedMeanwhileFailsTheJob(t *testing.T) {
	base, other := fit(t, decay), fit(t, "x' = -x/k\nx(0) = 0\ndose -> x\n")
	rows, _ := patients(t, 4)
	p, s := beam.NewPipelineWithRoot()
	replace := func(env transforms.Environment) (transforms.Environment, error) {
		return env, errors.Join(os.RemoveAll(base), os.Rename(other, base))
	}
	transforms.Forecast(s, base, beam.ParDo(s, replace, transforms.Group(s, beam.CreateList(s, rows))))
	if text := fmt.Sprint(ptest.Run(p)); !strings.Contains(text, "another command changed") {
		t.Error(text)
	}
}

func TestWhatIsNoRunOrTableFailsTheJob(t *testing.T) {
	folder := table.Table(t.TempDir())
	onEachRunner(t, "is not a condp run", func(s beam.Scope) {
		transforms.Forecast(s, string(folder), transforms.Group(s, beam.Create(s, row("a", 0, "x", 1))))
	})
	check(t, table.Write(t.Context(), folder.Part(0), []table.Measurement{row("a", 0, "x", 1)}))
	onEachRunner(t, "no complete table", func(s beam.Scope) { transforms.Read[table.Measurement](s, folder) })
	onEachRunner(t, "holds part-00000.parquet already", func(s beam.Scope) { transforms.Write(s, folder, beam.Create(s, row("b", 0, "x", 2))) })
	check(t, folder.Commit(t.Context()))
	onEachRunner(t, "lacks the column task", func(s beam.Scope) { transforms.Read[table.Score](s, folder) })
}

func TestTheDirectRunnersErrorIsBrief(t *testing.T) {
	err := lo.Must(runners.New(runners.Config{})).Run(t.Context(), func(s beam.Scope) {
		transforms.Forecast(s, t.TempDir(), transforms.Group(s, beam.Create(s, row("a", 0, "x", 1))))
	})
	if text := fmt.Sprint(err); !strings.Contains(text, "is not a condp run") || strings.Count(text, "\n") >= 8 {
		t.Error(text)
	}
}

func TestWriteGivesTheSameSortedPartsOnEveryRunner(t *testing.T) {
	var rows []table.Measurement
	for i := range 40_000 {
		rows = append(rows, row(fmt.Sprintf("e%03d", i/100), float64(i%100), "x", float64(i)))
	}
	from := table.Table(t.TempDir())
	shuffled := slices.Clone(rows)
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(rows), reflect.Swapper(shuffled))
	check(t, errors.Join(table.Write(t.Context(), from.Part(0), shuffled[:999]), table.Write(t.Context(), from.Part(1), shuffled[999:]), from.Commit(t.Context())))
	var written []table.Table
	onEachRunner(t, "", func(s beam.Scope) {
		to := table.Table(t.TempDir())
		check(t, table.Write(t.Context(), to.PartOf("rows", 7), rows[:1])) // as a job that was stopped may leave
		transforms.Write(s, to, transforms.Read[table.Measurement](s, from))
		written = append(written, to)
	})
	for _, to := range written {
		var got []table.Measurement
		check(t, table.Each(t.Context(), to, func(m table.Measurement) { got = append(got, m) }))
		parts := lo.Must(to.Parts(t.Context()))
		if len(parts) != 2 || !lo.Must(to.Committed(t.Context())) || !reflect.DeepEqual(got, rows) {
			t.Fatalf("%s has %d rows in %q", to, len(got), parts)
		}
		if !bytes.Equal(lo.Must(os.ReadFile(parts[1])), lo.Must(os.ReadFile(written[0].PartOf("rows", 1)))) {
			t.Errorf("%s is not the direct runner's", parts[1])
		}
	}
}

func TestNoRowsMakeAnEmptyTable(t *testing.T) {
	var written []table.Table
	onEachRunner(t, "", func(s beam.Scope) {
		written = append(written, table.Table(t.TempDir()))
		transforms.Write(s, written[len(written)-1], beam.CreateList(s, []table.Measurement{}))
	})
	for _, to := range written {
		onEachRunner(t, "", func(s beam.Scope) { passert.Empty(s, transforms.Read[table.Measurement](s, to)) })
	}
}
