package kernels

import (
	"math"
	"slices"
	"testing"
)

func exactSiLU(x float64) (y, slope float64) {
	s, rest := 1/(1+math.Exp(-x)), 1/(1+math.Exp(x))
	return x * s, s + x*s*rest
}

func exactTanh(x float64) (y, slope float64) { return math.Tanh(x), math.Pow(math.Cosh(x), -2) }

// exactClip holds x within [-0.5, 0.25].
func exactClip(x float64) (y, slope float64) {
	switch {
	case x < -0.5:
		return -0.5, 0
	case x > 0.25:
		return 0.25, 0
	}
	return x, 1
}

// samples has the special values, every magnitude, and a fine grid over the
// range in which exp is finite.
func samples() []float32 {
	inf := float32(math.Inf(1))
	x := []float32{0, -0.5, 0.25, inf, -inf, float32(math.NaN()), math.MaxFloat32, -math.MaxFloat32}
	for bits := uint32(1); bits < math.Float32bits(inf); bits += 100_003 {
		x = append(x, math.Float32frombits(bits), -math.Float32frombits(bits))
	}
	for v := -110.0; v < 110; v += 0.0017 {
		x = append(x, float32(v))
	}
	return x
}

func TestLogOverAllMagnitudes(t *testing.T) {
	x := slices.DeleteFunc(samples(), func(v float32) bool { return v < 0x1p-125 || v > 0x1p125 })
	y, slope := make([]float32, len(x)), make([]float32, len(x))
	eachLevel(t, func(t *testing.T) {
		Log(y, slope, x)
		for i, v := range x {
			want := math.Log(float64(v))
			if !near(y[i], want, 3e-7*math.Abs(want)) || !near(slope[i], 1/float64(v), 2e-7/float64(v)) {
				t.Fatalf("Log(%v) = %v with slope %v, want %v", v, y[i], slope[i], want)
			}
		}
	})
}

func TestActivationsOverAllMagnitudes(t *testing.T) {
	const ulp = 0x1p-23
	x := samples()
	y, slope := make([]float32, len(x)), make([]float32, len(x))
	eachLevel(t, func(t *testing.T) {
		check := func(name string, exact func(float64) (float64, float64), relative, absolute, slopeError float64) {
			for i, v := range x {
				want, wantSlope := exact(float64(v))
				tolerance := absolute + relative*min(math.Abs(want), math.MaxFloat32)
				if !near(y[i], want, tolerance) || !near(slope[i], wantSlope, slopeError) {
					t.Fatalf("%s(%v) = %v with slope %v, want %v and %v", name, v, y[i], slope[i], want, wantSlope)
				}
			}
		}
		SiLU(y, slope, x)
		check("SiLU", exactSiLU, 3e-7, 1e-8, 2e-6)
		Tanh(y, slope, x)
		check("Tanh", exactTanh, 0, 2e-7, 3e-7)
		Clip(y, slope, x, -0.5, 0.25)
		check("Clip", exactClip, 0, 0, 0)
		Exp(y, x)
		clear(slope)
		check("Exp", func(x float64) (float64, float64) { return math.Exp(x), 0 }, ulp, 2e-38, 0)
		for i, v := range x {
			if v < -104 && y[i] != 0 {
				t.Fatalf("Exp(%v) = %v, want 0", v, y[i])
			}
		}
	})
}
