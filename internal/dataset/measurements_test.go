package dataset_test

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"condp/internal/dataset"
	"condp/schemas/fault"
	"condp/schemas/table"
)

func TestMeasurementsOfVersion1AreRead(t *testing.T) {
	type released struct {
		Env, Name                                        string
		Times, Values                                    []float64
		Start                                            float64
		DoseTimes, Doses, InputTimes, Inputs, Covariates []float64
	}
	row := released{"a", "b", []float64{1}, []float64{2}, 3, []float64{4}, []float64{5}, []float64{6}, []float64{7}, []float64{8}}
	path := filepath.Join(t.TempDir(), "part.parquet")
	if err := table.Write(t.Context(), path, []released{row}); err != nil {
		t.Fatal(err)
	}
	want := []dataset.Trajectory{{
		Env: row.Env, Name: row.Name, Times: row.Times, Values: row.Values, Start: row.Start,
		DoseTimes: row.DoseTimes, Doses: row.Doses, InputTimes: row.InputTimes, Inputs: row.Inputs, Covariates: row.Covariates,
	}}
	if got, err := dataset.ReadMeasurements(t.Context(), path); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}

func TestMeasurementsThatLackAColumnAreRefused(t *testing.T) {
	type renamed struct {
		Env, Name                                          string
		Times, Values                                      []float64
		Start                                              float64
		DoseTimes, Amounts, InputTimes, Inputs, Covariates []float64
	}
	path := filepath.Join(t.TempDir(), "part.parquet")
	if err := table.Write(t.Context(), path, []renamed{{Amounts: []float64{5}}}); err != nil {
		t.Fatal(err)
	}
	if _, err := dataset.ReadMeasurements(t.Context(), path); !fault.IsInput(err) || !strings.Contains(err.Error(), "lacks the column Doses") {
		t.Errorf("got %v", err)
	}
}
