package reader_test

import (
	"encoding/json"
	"testing"

	"condp/schemas/input"
)

// runOf returns the mapping that a run fitted to this text would have stored.
func runOf(content string, m input.Mapping) (run input.Mapping) {
	source, _, err := files{"a.csv": content}.read(m)
	check(err)
	check(json.Unmarshal(must(json.Marshal(source.Mapping)), &run))
	return run
}

func TestARowOfUnitsMustAgree(t *testing.T) {
	const header, rows = "env,time,x,feed\n", "a,0,4,1\na,1,7,\n"
	run := runOf(header+",h,µg/L,g\n"+rows, input.Mapping{Dose: "feed"})
	for _, units := range []string{"", ",Hours,[ug/l],(g)\n", "-,hr,,\n"} {
		files{"b.csv": header + units + rows}.wantRows(t, run, "a 0 0 [4] [1] | a 0 1 [7] [NaN]")
	}
	for units, column := range map[string]string{",min,µg/L,g\n": "time", ",h,mg/L,g\n": "x", ",h,µg/L,kg\n": "feed"} {
		files{"b.csv": header + units + rows}.wantRefusal(t, run, `row 2, column "`+column+`": the unit is`, "in the run")
	}
	minutes := "time,x\nmin,g\n0,4\n"
	files{"b.csv": minutes}.wantRefusal(t, runOf("time (h),x\n0,4\n", input.Mapping{}), `"min" here, and "h"`)
	files{"b.csv": minutes}.wantRefusal(t, runOf("time,x\n0:30,4\n", input.Mapping{}), `"min" here, and "h"`)
	files{"b.csv": minutes}.wantRows(t, runOf("time,x\n0,4\n", input.Mapping{}), "b 0 0 [4]")
	files{"a.csv": "time,x\nh,g\n0,4\n", "b.csv": minutes}.wantRefusal(t, input.Mapping{}, "b.csv", "in a.csv")
}

func TestARenamedKeyIsNotPooled(t *testing.T) {
	run := runOf("env,traj,time,x\na,0,0,4\na,0,1,7\n", input.Mapping{})
	for content, flag := range map[string]string{
		"who,time,x\np,0,4\np,1,5\nq,2,7\nq,3,7\n":   "--env 'who'",
		"pot,time,x\n11,0,4\n11,1,5\n12,2,7\n12,3,7": "--env 'pot'",
		"heat,time,x\n5.5,0,4\n7.5,0,5\n":            "--env 'heat'",
		"env,take,time,x\np,u,0,4\np,v,0,5\n":        "--traj 'take'",
	} {
		files{"b.csv": content}.wantRefusal(t, run, flag)
	}
	for _, content := range []string{
		"site,time,x\nlab,0,4\nlab,1,5\n", "note,time,x\nclear,0,4\n,1,5\n", "heat,time,x\n5.5,0,4\n7.5,1,5\n", ",time,x\n0,0,4\n1,1,5\n",
	} {
		files{"b.csv": content}.wantRows(t, run, "b 0 0 [4] | b 0 1 [5]")
	}
	files{"b.csv": "env,arm,time,x\np,u,0,4\nq,v,0,5\n"}.wantRows(t, run, "p 0 0 [4] | q 0 0 [5]")
}

func TestAMisspeltChannelIsNotMissing(t *testing.T) {
	run := runOf("time,level,oxygen\n0,4,9\n1,7,5\n", input.Mapping{})
	for _, content := range []string{"time,level,oxygne\n0,4,9\n1,7,9\n", "time,level,O2\n0,4,9\n1,7,5\n", "time,level,O2\n0,4,9\n1,,\n"} {
		files{"b.csv": content}.wantRefusal(t, run, `could stand for "oxygen"`, "--rename")
	}
	for _, content := range []string{"time,level,weight,note\n0,4,70,p\n1,7,70,q\n", "time,level,oxygen,heat\n0,4,,9\n1,7,,5\n"} {
		files{"b.csv": content}.wantRows(t, run, "b 0 0 [4 NaN] | b 0 1 [7 NaN]")
	}
	files{"a.csv": "time,level,oxygen\n0,4,9\n", "b.csv": "time,level,oxgen\n0,4,9\n"}.wantRefusal(t, input.Mapping{States: []string{"level", "oxygen"}}, `"oxgen"`)

	long := runOf("time,c,v\n0,level,4\n0,oxygen,9\n", input.Mapping{Channel: "c", Value: "v"})
	files{"b.csv": "time,c,v\n0,level,4\n0,oxygne,9\n"}.wantRefusal(t, long, "--rename 'oxygne=oxygen'")
	files{"b.csv": "time,c,v\n0,level,4\n0,O2,9\n"}.wantRefusal(t, long, "--rename 'O2=oxygen'")
	files{"b.csv": "time,c,v\n0,level,4\n0,oxygen,9\n1,oxgen,8\n"}.wantRefusal(t, long, "--rename 'oxgen=oxygen'")
	files{"b.csv": "time,c,v\n0,level,4\n0,heat,9\n1,oxygen,\n"}.wantRows(t, long, "b 0 0 [4 NaN] | b 0 0 [NaN NaN] | b 0 1 [NaN NaN]")
}
