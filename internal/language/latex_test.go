package language

import (
	"testing"

	"condp/numerics/equation"
)

func TestLaTeX(t *testing.T) {
	for text, want := range map[string]string{
		"-2*x/(k1 + x)":         `-\frac{2\,x}{k_{1} + x}`,
		"a - (b - c)*2^x":       `a - \left(b - c\right) \cdot 2^{x}`,
		"1.5e-7*sin(theta)^2":   `1.5 \times 10^{-7}\,\sin\left({\theta}\right)^{2}`,
		"k*(t >= 2)*sign(v)":    `k\,\left[t \ge 2\right]\,\operatorname{sign}\left(v\right)`,
		"if(t < 2, a, b)":       `\begin{cases} a & \text{if } t < 2 \\ b & \text{otherwise} \end{cases}`,
		"x*(-y) + sqrt(abs(y))": `x\,\left(-y\right) + \sqrt{\left|y\right|}`,
		"`\\input{a_b} 5%^^M`":  `\text{\textbackslash{}input\{a\_b\} 5\%\textasciicircum{}\textasciicircum{}M}`,
	} {
		e, err := ParseExpr(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := e.LaTeX(); got != want {
			t.Errorf("%s gave %s, want %s", text, got, want)
		}
	}
}

func TestPlus(t *testing.T) {
	for _, c := range [][3]string{{"x", "-2*y/z + 1", "x - 2*y/z + 1"}, {"0", "-y", "-y"}, {"x", "0", "x"}, {"x > 1", "-y < 2", "(x > 1) + (-y < 2)"}, {"x", "-y*z - w", "x - y*z - w"}} {
		a, _ := ParseExpr(c[0])
		b, _ := ParseExpr(c[1])
		if got := equation.Plus(a, b).String(); got != c[2] {
			t.Errorf("%s plus %s is %s, want %s", a, b, got, c[2])
		}
	}
}
