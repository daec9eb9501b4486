// Package stored defines how a checkpoint describes its model. A description holds the choices
// and the constants that give the arrays their meaning, so that a later build can choose
// otherwise for the models that it trains. docs/formats.md has the file's layout.
//
// A neural model has an array for each matrix, such as encoder.head.0.weight or latent.encoder.gate.weight. A row of
// the neural field's field.posterior is one of its [Units.Draws], over the root of their number: the shared parameters,
// the last layer, and then each output's bends, at every state's upper end and then at its lower.
//
// Each of a description's laws has the arrays of a UDE, after "law 1/", "law 2/" and so on, and a code is theirs end to end.
// In a mixture, a last member with no share is the reserve, which has no part of the code. The likelihood of a UDE
// says why it stopped by 1 for no promised gain, 2 for no rise, and 3 for the limit of iterations.
//
// A round's checkpoint, in an unfinished run, has the trainer's flat arrays instead, which another build may lay out otherwise.
//
// # A trajectory's past
//
// The column Carried of the table states is a list of numbers in the model's units. For a UDE and for a member of a
// mixture, with n states and p coordinates, they are:
//
//   - the count of values, and the sum of their squared standardised residuals;
//   - the p coordinates x₀, the state's mean there, its n·p derivatives by the coordinates, and its n·n covariance;
//   - Fisher's information on the coordinates, each row from its diagonal on. A UDE has only the rows that are not shared;
//   - for each channel, how many far values have come in a row (negative if they lay below), the last of them,
//     and 1 if that is yet to be taken in;
//   - for each dose that is under way, the times to its start and its end, the amount that is available, and each
//     state's gain or rate; and then the derivatives of those by the coordinates.
//
// A mixture has the number of measured times, and then sections, each after its length: every member's past, which
// is empty if it has diverged, and for a reserve also its code's mean and precision. A latent field has (z, u) under the
// environment's code, and then under none. The neural field has a past only if a state is hidden: the control, the filter's
// state, its covariance, and its derivatives by the control and by the draws. For series, see [PastCount]; their
// rules for outliers and scores belong to the format too.
package stored
