package selection

import (
	"testing"

	"condp/model"
	"condp/model/internal/stored"
)

// silent knows nothing of its fit.
type silent struct{ model.Predictor }

// candid has a likelihood, a finding, residuals and a support.
type candid struct{ model.Predictor }

func (candid) Fit() model.Fit {
	return model.Fit{Likelihood: &model.Likelihood{Log: -3}, Findings: []model.Finding{{Check: model.NotConverged}}}
}

func (candid) Residuals([]model.Trajectory, model.Code) []model.Residual {
	return []model.Residual{{Z: 2}}
}

func (candid) Forecast([]model.Query) []model.Forecast {
	return []model.Forecast{{Support: []model.Support{model.LogNormal}}}
}

func TestAWinnerKeepsWhatItKnows(t *testing.T) {
	for _, share := range []float64{1, 0.6} {
		p := Chosen(candid{}, []stored.Candidate{{Share: share}, {Share: 1 - share}})
		if fit := p.(model.Critic).Fit(); (fit.Likelihood != nil) != (share == 1) || len(fit.Findings) != 1 {
			t.Errorf("with a share of %g the fit is %+v", share, fit)
		}
		if got := p.(model.Auditor).Residuals(nil, model.Code{}); got[0].Z != 2 {
			t.Errorf("the residuals are %v", got)
		}
		if got := p.Forecast(nil)[0].Support; got[0] != model.LogNormal {
			t.Errorf("the support is %v", got)
		}
		if got := p.(model.Sizer).Candidates(); len(got) != 2 || got[0].Share != share {
			t.Errorf("the candidates are %v", got)
		}
	}
}

func TestAWinnerClaimsNothingThatItLacks(t *testing.T) {
	p := Chosen(silent{}, []stored.Candidate{{Share: 1}})
	if _, audits := p.(model.Auditor); audits {
		t.Error("it offers residuals")
	}
	if fit := p.(model.Critic).Fit(); fit.Noise != nil || fit.Likelihood != nil {
		t.Errorf("its fit is %+v", fit)
	}
}
