// Package baseline holds the models that CoNDP is compared with: GRU, LSTM,
// ODE-RNN, the neural ODE, LEADS and CoDA.
//
// Each is a design of two parts: dynamics, which move a state through one step
// of time, and a sharing, which says how an environment's code changes their
// weights. Training, budgets, forecasts and bands are common to all, so a new
// model is one file that fills in a design; node.go is the smallest.
//
// # The budget
//
// Every baseline gets the same work, counted in multiply-adds from its tape and never in seconds. A cheaper model
// gets larger batches and more steps. One network serves every grid, so that no model knows its system.
//
// All have the same aids: CoNDP's units, clipped inputs, multiple shooting from short gaps to longer stretches,
// a pseudo-Huber loss, SOAP, and RK4. A band is the error on held-out windows, by channel and by the time since the
// latest measurement. It is the same for the state as for a measurement.
//
// # Departures from the papers
//
//   - gru, lstm and ode-rnn also read how far each measurement lies from their forecast of it.
//   - gru and lstm predict a rate of change, and cut a long gap into several steps. They answer a time close
//     to the last one without changing their memory, so that their forecasts can be differentiated.
//   - ode-rnn keeps the channels in its state, and has no decoder.
//   - leads penalises g's mean square and decays its weights, in place of a bound on its Lipschitz constant.
//     Every g starts from the same learnt hidden layers.
//   - coda penalises the rows of W that feed hidden units more than the others. Its networks are narrower than
//     the published ones where that learns more within the budget.
//   - coda-poly is ours. On a grid it lacks CoNDP's products of two gradients, its exponential solver and its
//     Gauss–Newton training.
package baseline
