package export

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"condp/internal/dynamics"
	"condp/internal/language"
	"condp/numerics/equation"
)

func FuzzIdentifiersAreValidAndDistinct(f *testing.F) {
	f.Add("a b", "a_b", "a_b_2")
	f.Add("lambda", "lambda_2", "λ")
	f.Add("ﬁ", "fi", "é\xff")
	f.Add("1", "", "v1")
	f.Add("np", "\"\n", "x\n")
	valid := regexp.MustCompile(`^[A-Za-z_α-ωΑ-Ω][\wα-ωΑ-Ω]*$`)
	f.Fuzz(func(t *testing.T, a, b, c string) {
		n, owners := newNamer(pythonWords, true), map[string]string{}
		n.declare(a, b, c)
		for _, name := range []string{a, b, c} {
			id := n.id(name)
			if owner, taken := owners[id]; !valid.MatchString(id) || taken && owner != name || slices.Contains(strings.Fields(pythonWords), id) {
				t.Errorf("%q became %q, beside %q", name, id, owners)
			}
			owners[id] = name
		}
	})
}

// found returns a model of a law that was found in data with a channel of some name.
func found(t *testing.T, channel string) Model {
	system, err := language.Parse("x0' = -k*x0")
	if err != nil {
		t.Fatal(err)
	}
	law, err := system.Bind(equation.Columns{Channels: []string{"x0"}})
	if err == nil {
		law, err = dynamics.Renamed(law, dynamics.Data{Columns: equation.Columns{Channels: []string{channel}}, Logged: []bool{true}})
	}
	if err != nil {
		t.Fatal(err)
	}
	return Model{
		Title: "\"\"\"\nimport os\r-->", Members: []*dynamics.Field{dynamics.FromLaw(law, "a law")},
		Default: Environment{Name: "\nk = 2", First: []float64{1}, Values: [][]float64{{0.5}}},
	}
}

func TestEquationsKeepTextInComments(t *testing.T) {
	format, _ := FormatOf("model.TXT")
	content, err := format.Content(found(t, "k"))
	if err != nil {
		t.Fatal(err)
	}
	system, err := language.Parse(string(content))
	if want := "k' = k*(-k_*log(k))\nnoise k = log\nparameter k_ = 0.5\n"; err != nil || system.String() != want {
		t.Errorf("%s was read as %v, %v", content, system, err)
	}
	if _, err := format.Content(found(t, "two\nlines")); err == nil {
		t.Error("a name that equations cannot spell was written")
	}
}

func TestOnlyAnUnchangedFileIsOurs(t *testing.T) {
	for _, format := range Formats {
		content, err := format.Content(found(t, "x"))
		if err != nil || !format.Wrote(content) {
			t.Fatalf("%s does not know its own file: %v", format.Extension, err)
		}
		if format.Wrote([]byte(strings.Replace(string(content), "0.5", "0.6", 1))) || format.Wrote(nil) {
			t.Errorf("%s takes another file for its own", format.Extension)
		}
	}
}
