package language

import (
	"math"
	"testing"

	"condp/internal/kernels"
	"condp/internal/lanes"
	"condp/numerics/equation"
)

func TestARecordingHasEachLanesValueAndSlopes(t *testing.T) {
	for _, text := range []string{
		"-k*x/(k + x) - -x", "x - x*1 + 0*k", "k^x + x^2.5 - x^3", "exp(-k*x)*log(k) + sqrt(x)/k", "sin(x)*cos(k*x) - tanh(abs(x - k))",
		"min(x, k)*max(x*x, 2)", "if(x < k, k*x, -x/k) + sign(x - 1)*k + (k >= 1)",
	} {
		p, err := Compile([]*equation.Expr{mustExpr(t, text)}, []string{"x", "k"})
		if err != nil {
			t.Fatal(err)
		}
		at := func(x, k float64) float64 {
			var value [1]float64
			p.Evaluate(value[:], []float64{x, k})
			return value[0]
		}
		r := lanes.NewRecorder()
		x, k := r.Inputs(1, true)[0], r.Inputs(1, false)[0]
		values, gradients := p.Record(r, []lanes.Value{x, k})
		steady, moving := r.Programs(values, gradients[0])
		registers := r.Registers()
		registers[k] = kernels.Register{0.3, 2, 0.9, 1.7, 0.5, 3, 1.1, 0.2}
		steady.Run(registers, kernels.Lanes)
		registers[x] = kernels.Register{1.2, 0.4, 2.2, 0.8, 0.1, 1.6, 3, 0.7}
		moving.Run(registers, kernels.Lanes)
		for lane := range kernels.Lanes {
			const h = 1e-6
			x, k := registers[x][lane], registers[k][lane]
			if got := registers[values[0]][lane]; got != at(x, k) {
				t.Errorf("%s is %v at (%g, %g), and not %v", text, got, x, k, at(x, k))
			}
			for i, want := range []float64{(at(x+h, k) - at(x-h, k)) / (2 * h), (at(x, k+h) - at(x, k-h)) / (2 * h)} {
				if got := registers[gradients[0][i]][lane]; !(math.Abs(got-want) < 1e-7) {
					t.Errorf("slope %d of %s is %v at (%g, %g), and not %v", i, text, got, x, k, want)
				}
			}
		}
	}
}
