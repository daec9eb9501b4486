// Package paper is CoNDP with every part as its paper describes it, and the paper's ablations. Comments give
// its equation numbers.
//
// # What the paper leaves open
//
//   - Its main text gives no sizes, optimiser or budget. The trainer is the default's, with one stage on the ELBO (8).
//     Adaptation takes a few AdamW steps on the same loss, in ξ alone, and gives the code no precision.
//   - In (8), u is drawn given the context, as printed. The ratio is then a KL divergence that the objective would raise
//     without bound, so it is subtracted. That all but silences a sparse context, and the authors' code may differ.
//   - Attention has two layers, with tanh for σ. Times count from t₀, a missing value is its channel's mean, and
//     a grid is eight statistics of each channel.
//   - Each example puts t₀ at a random point, mostly near the middle. The horizon and the weight of the KL term grow
//     over the first 40% of the steps. The checkpoint is the one with the least held-out squared error.
//   - The solver is RK4 on an even grid. The field does not see the time, which (6) allows, as none of the systems does.
//   - The initial encoder gets the latest earlier value of a missing channel, and is told that it is missing. On a grid,
//     it and the decoder work on the flattened state, and so generalise poorly.
//   - A forecast is the path of the means of z₀ and u. Its band comes from a few samples, and is not calibrated.
//
// A run of the first release keeps the encoder that it was trained with, which was the neural field's.
package paper
