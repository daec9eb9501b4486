package spec

import (
	"encoding/json"
	"reflect"
	"testing"
)

func TestASettingThatARunLacksHasItsDefault(t *testing.T) {
	var stored struct {
		Spec      Spec
		Model     *Model
		Discovery Discovery
	}
	if err := json.Unmarshal([]byte(`{"Spec": {"mask": {}}, "Model": {}, "Discovery": {}}`), &stored); err != nil {
		t.Fatal(err)
	}
	if want := Default(); !reflect.DeepEqual(stored.Spec, want) || *stored.Model != want.Model || !reflect.DeepEqual(stored.Discovery, want.Discovery) {
		t.Errorf("got %+v", stored)
	}
}

func TestAZeroThatWasStoredStaysZero(t *testing.T) {
	text, err := json.Marshal(Spec{})
	var stored Spec
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	if err != nil || !reflect.DeepEqual(stored, Spec{}) {
		t.Errorf("a setting whose default is not zero is left out when it is zero: %+v, %v", stored, err)
	}
}
