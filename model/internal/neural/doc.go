// Package neural is CoNDP's neural field. Comments give the paper's equation numbers. Its symbols
// have these names here:
//
//	z    state    the standardised channels, then any hidden ones
//	ξ    code     what adaptation tunes for an environment
//	u    control  the Gaussian that the code and the context give together
//	θᵉ   the field's controlled weights, W₀ + Σ u_k·W_k
//
// docs/models.md gives each departure from the paper, and its reason. Package paper makes none.
//
// # Training
//
// Trajectories are cut into windows, of which a tenth are held out to end each stage and pick its checkpoint.
//
//	field      the field and the codes, on single gaps, by local steps under a lasso
//	newton     the same with both noises, by Levenberg–Marquardt. On a grid or with hidden states, this is one tier of terms
//	           after another; a tier opens only if a misfit is left, and stays only if it validates clearly better
//	rollout    the same, trusting the field over several gaps. It drops idle elements of the code
//	encoder    the context encoder, which only a forecast without a tuned code needs
//	posterior  what is unknown of the field: its last layer by Laplace's method, and a bend beyond each end of the data
//	bands      one factor that makes the bands hold 95% of the held-out errors
//
// The loss is a pseudo-Huber one, as Student's t gives up on the rare fast transients that decide a forecast.
// There is no last stage on the ELBO: one costs up to a fifth of the time, and does not lower the errors.
package neural
