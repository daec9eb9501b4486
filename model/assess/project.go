package assess

import (
	"condp/internal/kernels"
	"condp/model/assess/internal/embedding"
	"condp/numerics/random"
)

// Project places learnt vectors in the plane by t-SNE, and regresses each true parameter on them (the paper's section 4.3).
// Each vector has its environment, and that one's parameters. The vectors of one environment must be together.
// There is a cross-validated R² for each parameter that varies, if there are enough environments.
func Project(vectors [][]float64, envs []string, truths []map[string]float64, key random.Key) (places [][2]float64, r2 map[string]float64) {
	if len(vectors) == 0 {
		return nil, nil
	}
	groups := make([]int, len(envs))
	for i := 1; i < len(groups); i++ {
		groups[i] = groups[i-1]
		if envs[i] != envs[i-1] {
			groups[i]++
		}
	}
	r2 = map[string]float64{}
	for name := range truths[0] {
		values := make([]float64, len(truths))
		for i, truth := range truths {
			values[i] = truth[name]
		}
		if share := embedding.Predictability(vectors, values, groups); kernels.Finite(share) {
			r2[name] = share
		}
	}
	return embedding.TSNE(vectors, key), r2
}
