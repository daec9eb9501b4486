package input_test

import (
	"fmt"
	"strings"
	"testing"

	"condp/schemas/input"
)

func TestDriversAreReadAndRemembered(t *testing.T) {
	m := input.Mapping{Dose: "feed", Inputs: []string{"light"}, Covariates: []string{"depth", "bed"}}
	source := files{"a.csv": "env,time,Feed (g),light,depth,bed,y\np,0,5,1,2.5,sand,\np,1,,,,,3\nq,0,.,0,4,clay,1\nq,1,,,4,clay,2\n"}.wantRows(t, m,
		"p 0 0 [NaN] [5 1 2.5 1] | p 0 1 [3] [NaN NaN NaN NaN] | q 0 0 [1] [NaN 0 4 0] | q 0 1 [2] [NaN NaN 4 0]")
	run := source.Mapping()
	if got := fmt.Sprint(run.Dose, run.IndicatorNames(), run.Indicators([]float64{2.5, 1})); got != "Feed (g)[depth bed=clay bed=sand] [2.5 0 1]" {
		t.Errorf("got %s", got)
	}

	// A level keeps its number, and a forecast may rest on the drivers alone.
	files{"b.csv": "env,time,feed (g),light,depth,bed\nr,0,1,1,1,sand\n"}.wantRows(t, run, "r 0 0 [NaN] [1 1 1 1]")
	for content, phrase := range map[string]string{
		"time,Feed (g),light,depth,bed,y\n0,1,1,1,rock,1\n": `row 2, column "bed": the run has not seen the category "rock"`,
		"time,light,depth,bed,y\n0,1,1,sand,1\n":            `no column "Feed (g)"`,
		"time,Feed (g),light,depth,bed,z\n0,1,1,1,sand,1\n": `none of the channels "y"`,
	} {
		_, _, err := files{"b.csv": content}.read(run)
		wantMistake(t, err, phrase)
	}
}

func TestDosesMayHaveTheirOwnFile(t *testing.T) {
	files{"a.csv": "env,time,y\np,1,3\np,2,5\n", "b.csv": "env,time,amount\np,0,9\n"}.wantRows(t, input.Mapping{Dose: "amount"},
		"p 0 1 [3] [NaN] | p 0 2 [5] [NaN] | p 0 0 [NaN] [9]")
}

func TestZerosThatFillDoseRowsGetANotice(t *testing.T) {
	source := files{"a.csv": "time,amount,y\n0,9,0\n1,0,4\n2,9,0\n"}.wantRows(t, input.Mapping{Dose: "amount"}, "a 0 0 [0] [9] | a 0 1 [4] [0] | a 0 2 [0] [9]")
	wantNotice(t, source, `"y" is 0 on every row with a dose`)
}

func TestAnEnvironmentsNameMayBeItsCovariate(t *testing.T) {
	files{"a.csv": "heat;time;y\n5,5;0;3\n5,5;1;4\n"}.wantRows(t, input.Mapping{Env: "heat", Covariates: []string{"heat"}}, "5,5 0 0 [3] [5.5] | 5,5 0 1 [4] [5.5]")
}

func TestLongForm(t *testing.T) {
	f := files{"a.csv": "time,what,v,amount,age\n0,0,.,7,1\n1,10,1.5,,2\n1,2,30,,3\n2,,,,4\n"}
	m := input.Mapping{Channel: "what", Value: "v"}
	f.wantRows(t, m, "a 0 0 [NaN NaN] | a 0 1 [NaN 1.5] | a 0 1 [30 NaN] | a 0 2 [NaN NaN]")

	m.States, m.Rename, m.Log = []string{"level"}, map[string]string{"10": "level"}, []string{"10"}
	run := f.wantRows(t, m, "a 0 0 [NaN] | a 0 1 [1.5] | a 0 1 [NaN] | a 0 2 [NaN]").Mapping()
	if got := fmt.Sprint(run.States, run.Log); got != "[level] [level]" {
		t.Errorf("got %s", got)
	}
	files{"b.csv": "time,what,v\n3,10,8\n4,11,9\n"}.wantRows(t, run, "b 0 3 [8] | b 0 4 [NaN]")
	files{"b.csv": "time,what,v\n3,10,\n"}.wantRows(t, run, "b 0 3 [NaN]")
	files{"wide.csv": "time,level\n3,8\n"}.wantRows(t, run, "wide 0 3 [8]")
	_, _, err := files{"b.csv": "time,what,v\n4,11,9\n"}.read(run)
	wantMistake(t, err, `none of the channels "level", but "11"`)
}

func TestMistakesInRoles(t *testing.T) {
	long, w := input.Mapping{Channel: "c", Value: "v"}, input.Mapping{Covariates: []string{"w"}}
	var many strings.Builder
	for i := range input.MaxLevels + 1 {
		fmt.Fprintf(&many, "e%d,0,1,k%[1]d\n", i)
	}
	for _, c := range []struct {
		content string
		m       input.Mapping
		phrase  string
	}{
		{"time,c,v\n0,a,1\n", input.Mapping{Channel: "c"}, "go together"},
		{"time,c,v\n0,a,1\n1,,2\n", long, `row 3, column "c": the value "2" has no channel`},
		{"time,c,v\n0,N,1\n1,n,2\n", long, "two channels are named"},
		{"time,c,v\n0,a,1\n1,a,<0.1\n", long, "is a limit"},
		{"time,c,v\n0,a,\n", long, "it is empty"},
		{"time,c,y\n0,a,1\n", long, "--value"},
		{"time,y\n0,1\n1,3\n", input.Mapping{Dose: "amount"}, "--dose"},
		{"time,y,d\n0,1,1\n1,3,2\n", input.Mapping{Dose: "d", Inputs: []string{"d"}}, "two roles"},
		{"time,y,d\n0,1,1\n1,3,lots\n", input.Mapping{Dose: "d"}, `"lots" is not a number`},
		{"time,y,w\n0,1,70\n1,3,71\n", w, `row 3, column "w": environment "a" has "71" here, and "70"`},
		{"env,time,y,w\np,0,1,70\np,1,3,\nq,0,3,\n", w, `environment "q" has no value`},
		{"env,time,y,w\n" + many.String(), w, "more than 64 categories"},
		{"time,y\n0,1.5\n1,0\n", input.Mapping{Log: []string{"Y"}}, `row 3, column "y": "0" is not positive`},
		{"time,y\n0,1.5\n1,3\n", input.Mapping{Log: []string{"z"}}, "no channel"},
	} {
		_, _, err := files{"a.csv": c.content}.read(c.m)
		wantMistake(t, err, c.phrase)
	}
}
