package catalog_test

import (
	"encoding/json"
	"math"
	"reflect"
	"testing"

	"condp/model"
	"condp/model/catalog"
	"condp/model/internal/stored"
	"condp/model/train"
	"condp/numerics/equation"
)

func decays(dosed bool) (envs [][]model.Trajectory, data model.Summary) {
	for i := range 4 {
		t := model.Trajectory{Times: []float64{0, 0.4, 1, 1.5, 2, 3}}
		for j, time := range t.Times {
			t.Values = append(t.Values, 3*math.Exp(-(0.5+0.1*float64(i))*time)*(1+0.1*math.Sin(float64(i+j*j))))
		}
		if dosed {
			t.DoseTimes, t.Doses, t.Covariates = []float64{0}, []float64{1}, []float64{float64(1 + i)}
		}
		envs = append(envs, []model.Trajectory{t})
		data.Merge(model.Summarise(model.Shape{Channels: 1}, envs[i]))
	}
	return envs, data
}

// trainAndStore returns a trained predictor, and its stored form, whose header has been through JSON.
func trainAndStore(t *testing.T, s model.Settings, dosed bool) (model.Predictor, model.Trained) {
	t.Helper()
	envs, data := decays(dosed)
	m, err := catalog.New(s, data)
	if err != nil {
		t.Fatal(err)
	}
	state, err := train.Run(m, train.DealAll(m, envs, data, 1, 0), 0)
	if err != nil {
		t.Fatal(err)
	}
	saved, err := catalog.Save(s, data, state.Weights())
	if err != nil {
		t.Fatal(err)
	}
	read := model.Trained{Arrays: saved.Arrays} // which are stored as bits, and may hold NaN
	saved.Arrays = map[string]model.Array{}
	if text, err := json.Marshal(saved); err != nil || json.Unmarshal(text, &read) != nil {
		t.Fatalf("it does not suit JSON: %v", err)
	}
	return m.Predictor(state.Weights()), read
}

func ask(p model.Predictor, dosed bool) model.Forecast {
	envs, _ := decays(dosed)
	context := envs[1][0].Slice(0, 3)
	code := p.Adapt([]model.Evidence{{Trajectories: envs[1], Covariates: context.Covariates}})[0].Code
	return p.Forecast([]model.Query{{Context: context, Times: []float64{2}, Code: &code}})[0]
}

func TestStoredModelsKeepTheirBits(t *testing.T) {
	law := &model.Equations{Text: "x' = -k*x + nn(x)", Columns: equation.Columns{Channels: []string{"x"}}}
	cases := map[string]model.Settings{"condp with equations": {Name: "condp", Equations: law}, "ude": {Name: "ude", Equations: law}, "dosed": {Name: "condp"}}
	for _, name := range catalog.Names() {
		if name != "oracle" && name != "ude" {
			cases[name] = model.Settings{Name: name}
		}
	}
	for name, s := range cases {
		t.Run(name, func(t *testing.T) {
			s.Effort = 0.01
			dosed := name == "dosed"
			trained, read := trainAndStore(t, s, dosed)
			if read.Description.Mixture == nil && s.Name != "ude" && read.Settings.Width == 0 {
				t.Error("its width is left to the reader's default")
			}
			// Units that were chosen again from this summary would differ.
			read.Summary.Moves[0].Mean *= 3
			read.Summary.Channels[0].Squares *= 3
			loaded, err := catalog.Load(read)
			if err != nil {
				t.Fatal(err)
			}
			if got, want := ask(loaded(), dosed), ask(trained, dosed); !reflect.DeepEqual(got, want) {
				t.Errorf("it forecasts %+v, and did %+v", got, want)
			}
		})
	}
}

func TestBadDescriptionsAreErrors(t *testing.T) {
	law := &model.Equations{Text: "x' = -k*x + nn(x)", Columns: equation.Columns{Channels: []string{"x"}}}
	refuse := func(whole model.Trained, spoilers map[string]func(*stored.Description)) {
		text, err := json.Marshal(whole.Description)
		for name, spoil := range spoilers {
			whole.Description = stored.Description{}
			if err != nil || json.Unmarshal(text, &whole.Description) != nil {
				t.Fatalf("it does not suit JSON: %v", err)
			}
			spoil(&whole.Description)
			if _, err := catalog.Load(whole); err == nil {
				t.Errorf("a model with %s was read", name)
			}
		}
	}
	_, mixture := trainAndStore(t, model.Settings{Name: "condp", Effort: 0.01}, true)
	refuse(mixture, map[string]func(*stored.Description){
		"no description":    func(d *stored.Description) { *d = stored.Description{} },
		"no member":         func(d *stored.Description) { d.Mixture.Members = nil },
		"no covariates":     func(d *stored.Description) { d.Mixture.Covariates = nil },
		"unknown terms":     func(d *stored.Description) { d.Mixture.Members[0].Terms = "quartic" },
		"a state too few":   func(d *stored.Description) { d.Mixture.Members[0].Hidden = -1 },
		"an unknown factor": func(d *stored.Description) { d.Mixture.Members[0].Coordinates[1].Factors[0] = "state 7" },
		"an unknown state":  func(d *stored.Description) { d.Mixture.Members[0].Coordinates[1].State = 7 },
		"an unknown role":   func(d *stored.Description) { d.Mixture.Members[0].Coordinates[2].Role = "lag" },
	})
	_, ude := trainAndStore(t, model.Settings{Name: "ude", Effort: 0.01, Equations: law}, false)
	refuse(ude, map[string]func(*stored.Description){
		"no units of its law": func(d *stored.Description) { d.Units.Law = nil },
		"another parameter":   func(d *stored.Description) { d.Units.Law.Parameters[0].Name = "r" },
		"another state":       func(d *stored.Description) { d.Units.Law.States[0].Name = "y" },
		"no network":          func(d *stored.Description) { d.Units.Law.Networks = nil },
		"an unknown call":     func(d *stored.Description) { d.Units.Law.Networks[0].Calls[0] = 1 },
		"a negative width":    func(d *stored.Description) { d.Units.Law.Networks[0].Widths[0] = -1 },
	})
}
