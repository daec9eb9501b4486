package language

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"condp/internal/syntax"
	"condp/numerics/equation"
)

const compartments = `# one compartment, with absorption
depot'   = -ka*depot
central' = ka*depot - clearance*conc + nn(central)
conc = central/V
clearance = CL*(Wt/70)^0.75
central(0) = 0
F*dose -> depot
shared ka = 1.5 in [0, inf], F = 0.9 in [0, 1]
parameter V = 30
`

var patients = equation.Columns{Channels: []string{"conc"}, Covariates: []string{"Wt", "sex=male"}, Dosed: true, Time: "hours", Others: []string{"Age"}}

func bind(text string, c equation.Columns) (*Law, error) {
	s, err := Parse(text)
	if err != nil {
		return nil, err
	}
	return s.Bind(c)
}

func mustExpr(t *testing.T, text string) *equation.Expr {
	t.Helper()
	e, err := ParseExpr(text)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestPrecedenceIsThatOfMathematics(t *testing.T) {
	for text, want := range map[string]float64{
		"-2^2": -4, "2^3^2": 512, "2**-1*4": 2, "1 - 2 - 3": -4, "8/4/2": 1, "1 + 2*x^2": 19, "-x^2": -9, "+x - -1": 4,
		"min(x, 1) + max(x, 1)": 4, "abs(-x)*exp(log(2))": 6, "sqrt(`a b` + in)": 3, "1e2 + .5 + 1.": 101.5, "100000000000000000000/1e20": 1,
		"1 + x > 2*2": 0, "1 + x >= 2*2": 1, "x<-1": 0, "-x <= -3": 1, "(x > 2)*5 + (x < 2)": 5, "(1 < x) < 2": 1,
		"sign(-x) + 2*sign(x - 3) + 4*sign(x)": 3, "if(x > 2, x < 4, 7) + if(x - 3, 10, 20)": 21,
	} {
		if got := mustExpr(t, text).Eval(map[string]float64{"x": 3, "a b": 4, "in": 5}); math.Abs(got-want) > 1e-12 || math.IsNaN(got) {
			t.Errorf("%s = %g, want %g", text, got, want)
		}
	}
}

func randomExpr(r *rand.Rand, depth int, names []string) *equation.Expr {
	op := syntax.Op(r.IntN(len(syntax.Spellings)))
	if depth == 0 || op == syntax.Network {
		op %= 2
	}
	switch {
	case op == syntax.Number:
		return equation.Num([]float64{r.NormFloat64(), 2, -1, 3}[r.IntN(4)])
	case op == syntax.Name:
		return equation.Var(names[r.IntN(len(names))])
	case op >= syntax.Neg && op < syntax.Min || op == syntax.Sign:
		return equation.New(op, randomExpr(r, depth-1, names))
	}
	e := equation.New(op, randomExpr(r, depth-1, names), randomExpr(r, depth-1, names))
	if op == syntax.If {
		e.Args = append(e.Args, randomExpr(r, depth-1, names))
	}
	e.Mirrored = op.Compares() && r.IntN(2) == 0
	return e
}

func TestPrintingRoundTrips(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		e := randomExpr(r, 5, []string{"x", "not", "CO2 (ppm)", "a`b", "β", "1st", "#", "exp", "if", "sign", "and"})
		if back := mustExpr(t, e.String()); !back.Equal(e) || back.String() != e.String() {
			t.Fatalf("%s came back as %s", e, back)
		}
	}
}

func TestProgramsAndTermsAgreeWithTheTree(t *testing.T) {
	r, names, checked := rand.New(rand.NewPCG(3, 4)), []string{"x", "y", "k"}, 0
	for range 2000 {
		e, point := randomExpr(r, 4, names), []float64{0.5 + r.Float64(), 0.5 + r.Float64(), 0.5 + r.Float64()}
		at := func(i int, shift float64) map[string]float64 {
			values := map[string]float64{"x": point[0], "y": point[1], "k": point[2]}
			values[names[i]] += shift
			return values
		}
		want := e.Eval(at(0, 0))
		if e.Find(func(part *equation.Expr) bool { return !(math.Abs(part.Eval(at(0, 0))) < 100) }) != nil {
			continue
		}
		checked++
		p, err := Compile([]*equation.Expr{nil, e}, names)
		if err != nil {
			t.Fatal(err)
		}
		got, sum := make([]float64, 2), 0.0
		p.Evaluate(got, point)
		if got[0] != 0 || got[1] != want {
			t.Fatalf("%s: the program gives %v, want 0 and %g", e, got, want)
		}
		for i, slope := range p.Gradient(1) {
			if difference := (e.Eval(at(i, 1e-6)) - e.Eval(at(i, -1e-6))) / 2e-6; math.Abs(slope-difference) > 1e-4*(1+math.Abs(slope)) {
				t.Fatalf("%s by %s is %g, want %g", e, names[i], slope, difference)
			}
		}
		for _, term := range Expand(e, names[:2]) {
			sum += term.Coefficient.Eval(map[string]float64{"k": point[2]}) * term.Shape.Eval(at(0, 0))
		}
		if !(math.Abs(sum-want) < 1e-9) {
			t.Fatalf("the terms of %s add up to %g, want %g", e, sum, want)
		}
	}
	if checked < 1000 {
		t.Errorf("only %d expressions were finite", checked)
	}
}

func TestTermsAreNamedAsTheLibraryNamesThem(t *testing.T) {
	for text, want := range map[string]string{
		"x*(k - 0.5*y) + y*x":        "x: 2; x*y: 0.5",
		"(y + x)^2 - 2*x*y + 3":      "y^2: 1; x^2: 1; 1: 3",
		"-k*x/(k + x) + sin(x)*y/k":  "x/(k + x): -2; y*sin(x): 0.5",
		"`a b`^2*x - 4*nn() + x/y/x": "x*a b^2: 1; nn(): -4; 1/y: 1",
		"k*(x > 1)*(y + sign(x))":    "y*(x > 1): 2; sign(x)*(x > 1): 2",
		"if(k > 1, 3, 4)*x":          "x: 3",
	} {
		var got []string
		for _, term := range Expand(mustExpr(t, text), []string{"x", "y", "a b"}) {
			got = append(got, fmt.Sprintf("%s: %g", term.Name, term.Coefficient.Eval(map[string]float64{"k": 2})))
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("%s has the terms %q, want %s", text, got, want)
		}
	}
}

func TestBindGivesEachNameItsMeaning(t *testing.T) {
	law, err := bind(compartments, patients)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(law.States, law.Parameters, law.Observed, law.Initials, law.Parts[0].Args, law.Channel(1))
	want := "[depot central] [shared ka = 1.5 in [0, inf] parameter CL parameter V = 30 shared F = 0.9 in [0, 1]] [central/V] [0 0] [central] -1"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	values := map[string]float64{"depot": 2, "central": 6, "ka": 3, "CL": 5, "V": 2, "Wt": 70, "F": 0.5, Amount: 8, law.Parts[0].Name: 1}
	if rate, dose := law.Rates[1].Eval(values), law.Doses[0].Amount.Eval(values); rate != 6-15+1 || dose != 4 {
		t.Errorf("the rate is %g and the dose %g, want -8 and 4", rate, dose)
	}
}

func TestAShorthandIsOnePartWhereverItIsUsed(t *testing.T) {
	law, err := bind("y' = flow + nn()\nx' = -flow\nflow = nn()", equation.Columns{Channels: []string{"x", "y"}, Inputs: []string{"u"}})
	if err != nil {
		t.Fatal(err)
	}
	if len(law.Parts) != 2 || !law.Rates[0].Uses(law.Parts[0].Name) || !slices.Equal(law.Parts[1].Args, []string{"x", "y", "u"}) {
		t.Errorf("the parts are %q in %v", law.Parts, law.Rates)
	}
}

func TestABranchNotTakenLeavesNoTrace(t *testing.T) {
	for _, text := range []string{"if(x > 0, sqrt(x)*log(x)*k, k*x)", "if(x <= 0, k*x, k/(x + 2))", "k*x + if(x > 0, exp(-1000*x*k), 0)"} {
		e, got := mustExpr(t, text), make([]float64, 1)
		p, err := Compile([]*equation.Expr{e}, []string{"x", "k"})
		if err != nil {
			t.Fatal(err)
		}
		p.Evaluate(got, []float64{-2, 3})
		got = slices.Concat(got, p.Gradient(0), []float64{e.Eval(map[string]float64{"x": -2, "k": 3})})
		if want := []float64{-6, 3, -2, -6}; !slices.Equal(got, want) {
			t.Errorf("%s, its slopes and its tree give %v, want %v", text, got, want)
		}
	}
}

func TestASwitchDoesNotHideANaN(t *testing.T) {
	for _, text := range []string{"log(-1) < 0", "0 <= log(-1)", "sign(log(-1))", "if(log(-1), 1, 2)"} {
		if got := mustExpr(t, text).Eval(nil); !math.IsNaN(got) {
			t.Errorf("%s = %g", text, got)
		}
	}
}

func TestSwitchesAndNoisePrintAsWritten(t *testing.T) {
	const text = "x' = if(t > lag, a, 0) - (2 <= x)*k\ny' = (t >= 1) + sign(x)\nz' = 1\nnoise z = log\nnoise x = combined\n"
	s, err := Parse(text)
	if err != nil || s.String() != text {
		t.Fatalf("got %q and %v", s, err)
	}
	law, err := s.Bind(equation.Columns{Channels: []string{"x", "y", "z"}})
	if err != nil || !slices.Equal(law.Noise, []string{"combined", "", "log"}) {
		t.Fatalf("got %v and %v", law, err)
	}
	if got := law.Rates[0].Args[0].Args[0]; !got.Equal(equation.New(syntax.Less, equation.Var("lag"), equation.Var(syntax.Time))) {
		t.Errorf("the condition is %s", got)
	}
}

func TestTheWordsOfSwitchesAndNoiseAreAlsoNames(t *testing.T) {
	for text, want := range map[string]string{
		"conc' = if*sign + noise":                                            "[conc] [parameter if parameter sign parameter noise]",
		"conc' = if + noise\nif' = sign\nif(0) = 1\nnoise = 2*if":            "[conc if] [parameter sign]",
		"conc' = noise\nnoise' = sign\nsign' = 1\nsign(0) = 1\nnoise(0) = 2": "[conc noise sign] []",
	} {
		law, err := bind(text, equation.Columns{Channels: []string{"conc"}})
		if err != nil || fmt.Sprint(law.States, law.Parameters) != want {
			t.Errorf("%q gives %v and %v, want %s", text, law, err, want)
		}
	}
}

func TestMistakesAreFoundWhereTheyStand(t *testing.T) {
	doubling := "conc' = a0\na20 = 1\n"
	for i := range 20 {
		doubling += fmt.Sprintf("a%d = a%d*a%d\n", i, i+1, i+1)
	}
	for _, c := range []struct{ text, Place, advice string }{
		{"", "0:0", "no equation"},
		{"\nconc' = 2conc", "2:10", "write * to multiply"},
		{"conc' = k conc", "1:11", "k*conc"},
		{"conc' = (1 + k", "1:9", "never closed"},
		{"conc' = 1 + k)", "1:14", "never opened"},
		{"conc' = k*", "1:11", "missing before the end"},
		{"conc' = 1,5", "1:10", "decimals with a point"},
		{"conc' = −k", "1:9", "write -"},
		{"conc' = conc²", "1:9", "conc^2"},
		{"conc' = sqr(conc)", "1:9", "did you mean sqrt?"},
		{"conc' = ln(conc)", "1:9", "write log(x)"},
		{"conc' = k(1 - conc)", "1:9", "k*(...)"},
		{"conc' = max(conc)", "1:9", "two arguments"},
		{"conc' = nn(2*conc)", "1:13", "are names"},
		{"conc' = nn(k)", "1:12", "choose from conc, Wt"},
		{"conc' = nn", "1:9", "nn(...)"},
		{"conc' = 1e999", "1:9", "too large"},
		{"conc' = 1 < t < 2", "1:15", "(t > 1)*(t < 2)"},
		{"conc' = if(1 <= t + (k) >= 2, 1, 0)", "1:25", "cannot be chained"},
		{"conc' = if(t > 1 and t < 2, 1, 0)", "1:18", "(t > 1)*(t < 2)"},
		{"conc' = if(t > 1 && t < 2, 1, 0)", "1:18", "(t > 1)*(t < 2)"},
		{"conc' = if(t == 1, 1, 0)", "1:14", "<, <=, > and >="},
		{"conc' = if(t >= 1, 1)", "1:9", "three arguments"},
		{"conc' = (t >= 1)*sign(1, 2)", "1:18", "one argument"},
		{"conc' = t > > 1", "1:13", "missing before"},
		{"conc' = t ≥ 1", "1:11", "write >="},
		{"conc' = 1\nnoise cnoc = log", "2:7", "did you mean conc?"},
		{"conc' = 1\nnoise Wt = log", "2:7", "choose from conc"},
		{"conc' = 1\nnoise conc = aditive", "2:14", "did you mean additive?"},
		{"conc' = 1\nnoise conc = 0.1", "2:14", "choose from additive"},
		{"conc' = 1\nnoise conc = log\nnoise conc = log", "3:7", "line 2 already"},
		{"conc' = 1\nnoise conc", "2:1", "noise y = proportional"},
		{"conc' = 1\nnosie conc = log", "2:1", "did you mean noise?"},
		{"conc' = a*b\ncorrelated a", "2:12", "two or more"},
		{"conc' = a*b\ncorrelated a b", "2:12", "with commas"},
		{"conc' = a*b\ncorrelated a, b,", "2:17", "two or more"},
		{"conc' = a*b\ncorrelated a, b\nshared b", "2:15", "b is shared"},
		{"conc' = a*b*c\ncorrelated a, b\ncorrelated c, a", "3:15", "correlated twice"},
		{"conc' = a*rate\ncorrelated a, Rate", "2:15", "did you mean rate?"},
		{"conc' = a\ncorrelated a, Wt", "2:15", "a covariate"},
		{"conc'' = 1", "1:6", "add a state"},
		{"dconc/dt = 1", "1:1", "conc'"},
		{"conc' = 1\nconc' = 2", "2:1", "line 1 already"},
		{"conc' = -k*cnoc", "1:12", "did you mean conc?"},
		{"conc' = e^(-k*t)", "1:9", "written exp(...)"},
		{"conc' = -wt", "1:10", "did you mean Wt?"},
		{"conc' = concWt", "1:9", "conc*Wt"},
		{"conc' = age", "1:9", "--covariate"},
		{"conc' = sex", "1:9", "`sex=male`"},
		{"conc' = hours", "1:9", "written t"},
		{"conc' = dose", "1:9", "dose -> conc"},
		{"Conc' = 1", "1:1", "did you mean conc?"},
		{"x' = 1", "0:0", "conc' = nn()"},
		{"conc' = 1\nx' = 1", "0:0", "dose -> conc"},
		{"conc' = 1\namt -> conc", "2:1", "called dose"},
		{"conc' = 1\ndose -> gut", "2:9", "not a state"},
		{"conc' = 1\ndose[0] -> conc", "2:6", "whole number from 1"},
		{"conc' = 1\ndose[2 -> conc", "2:6", "whole number from 1"},
		{"conc' = 1\ndose[1] + dose[2] -> conc", "2:16", "one route"},
		{"conc' = 1\ndose -> conc over dose[2]", "2:24", "one route"},
		{"conc' = 1\ndose -> conc lag 2", "2:14", "after lag over span"},
		{"conc' = 1\ndose -> conc after 1 after 2", "2:22", "after lag over span"},
		{"conc' = 1\ndose -> conc after", "2:19", "missing before the end"},
		{"conc' = 1\ndose -> conc after -1", "2:20", "cannot be negative"},
		{"conc' = 1\ndose -> conc over conc", "2:19", "cannot depend on a state"},
		{"conc' = 1\ndose[2] -> conc\n2*dose[2] -> conc", "3:14", "line 2 already"},
		{"conc' = 1\nconc(0) = 2*conc", "2:13", "cannot depend on a state"},
		{"conc' = 1\nWt = 70", "2:1", "already a covariate"},
		{"conc' = a\na = b\nb = a", "3:5", "defined by itself"},
		{"conc' = rate\nshared rat", "2:8", "did you mean rate?"},
		{"conc' = k\nshard k", "2:1", "did you mean shared?"},
		{"conc' = k\nshared k in [2, 1]", "2:8", "must ascend"},
		{"conc' = k\nshared k = 3 in [0, 1]", "2:8", "between its bounds"},
		{"conc' = k\nshared k in (0, 1)", "2:13", `"[" belongs here`},
		{"conc' = " + strings.Repeat("-", 60) + "k", "1:59", "50 deep"},
		{"conc' = " + strings.Repeat("k+", 4000) + "k", "1:1", "8000 characters"},
		{doubling, "", "20000 operations"},
	} {
		_, err := bind(c.text, patients)
		var e *syntax.Error
		if !errors.As(err, &e) || !strings.Contains(e.Message, c.advice) || c.Place != "" && fmt.Sprintf("%d:%d", e.Line, e.Column) != c.Place {
			t.Errorf("%.40q: got %v, want %q at %s", c.text, err, c.advice, c.Place)
		}
	}
	if _, err := bind("conc' = -wt*conc + k1\nparameter wt", patients); err != nil {
		t.Errorf("a declared name is still doubted: %v", err)
	}
}

// FuzzCompiler requires any text to be refused briefly, or else to print, read
// back the same, compile, and give the tree's values.
func FuzzCompiler(f *testing.F) {
	for _, seed := range []string{compartments, "correlated b, a\nconc' = a*b*c*d\ncorrelated c, d\nparameter a = 1", "conc' = -(2)^-t*`a``b`/min(pi, +1e-3)", "conc' = (conc + k)^3 # é\r\nhidden h\nh' = nn()\ndose -> h", "conc' = f(,)[\x1b",
		"conc' = if(t >= lag, log(-conc), sign(k)) + (conc < 1)*if\nnoise conc = combined", "conc' = -conc\nF*dose[2]/V -> conc after over over dose[2]/after\ndose -> conc"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		law, err := bind(text, patients)
		if err != nil {
			if !errors.As(err, new(*syntax.Error)) || strings.Count(err.Error(), "\n") > 2 || strings.ContainsRune(err.Error(), '\x1b') {
				t.Fatalf("the error is %q", err)
			}
			return
		}
		s, _ := Parse(text)
		if back, err := Parse(s.String()); len(text) < maxLine/8 && (err != nil || back.String() != s.String()) {
			t.Fatalf("%q does not read back: %v", s, err)
		}
		p, err := Compile(slices.Concat(law.Rates, law.Observed, law.Initials, law.DoseExprs(-1)), law.Variables())
		if err != nil {
			t.Fatal(err)
		}
		values, point := map[string]float64{}, []float64{}
		for i, name := range law.Variables() {
			values[name], point = 1/float64(i+2), append(point, 1/float64(i+2))
		}
		got := make([]float64, 2*len(law.States)+1+3*len(law.Doses))
		p.Evaluate(got, point)
		for i, e := range law.Rates {
			p.Gradient(i)
			Expand(e, law.States)
			e.LaTeX()
			if want := e.Eval(values); got[i] != want && !math.IsNaN(want) {
				t.Fatalf("%s is %g, want %g", e, got[i], want)
			}
		}
	})
}
