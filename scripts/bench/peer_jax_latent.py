"""The latent workload in JAX: a training step of model/internal/latent, for data with no doses.

Its optimiser is AdamW, which costs less than condp's SOAP, and its batch is drawn already.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from peer_jax import SIDE
from protocol import Result, Work, Workload, floats, measure, serve

# As in model/internal/latent and internal/optim.
PACE, FARTHEST, INNOVATION_GAIN, LEAST_LOG_SD, MOST_LOG_SD, WILD = 0.5, 12, 3, -7, 3, 6
BETA1, BETA2, EPSILON, DECAY = 0.9, 0.99, 1e-15, 0.03

Arrays = dict[str, jax.Array]
State = tuple[jax.Array, jax.Array, jax.Array]  # z, u, and the gains that u gives
Decoded = tuple[jax.Array, jax.Array]  # the mean, and the logarithm of the standard deviation


@dataclass(frozen=True)
class Field:
    """The field's layers, for one lane."""

    weights: Arrays

    def layer(self, name: str, *inputs: jax.Array) -> jax.Array:
        """Apply a layer, but for its activation."""
        weight, bias = (self.weights[f"latent.{name}.{part}"] for part in ("weight", "bias"))
        return weight @ jnp.concatenate(inputs) + bias[:, 0]

    def split(self, h: jax.Array) -> State:
        """Return the state that h holds."""
        z, u = jnp.split(h, [len(self.weights["latent.field.dose"])])
        return z, u, self.layer("field.hyper", u)

    def start(self, resumed: jax.Array) -> State:
        """Return the first state."""
        return self.split(self.layer("start", resumed[None]))

    def advance(self, state: State, tick: Arrays) -> tuple[State, jax.Array, Decoded]:
        """Return the state after a tick's move, what its look sees, and what that decodes to."""
        z, u, gains = state
        hidden = jnp.tanh(self.layer("field.hidden", z, u)) * (1 + gains)
        leak = (1 + jnp.tanh(self.layer("field.leak", hidden))) / 2
        rate = PACE * (self.layer("field.push", hidden) - leak * z)
        moved, seen = (jnp.clip(z + tick[k] * rate, -FARTHEST, FARTHEST) for k in ("move", "look"))
        x = jnp.concatenate([seen, u])
        out = self.layer("decoder.readout", jax.nn.silu(self.layer("decoder.hidden", x)))
        mean, log_sd = jnp.split(out, 2)
        return (moved, u, gains), x, (mean + self.layer("decoder.shortcut", x), log_sd)

    def encode(self, state: State, x: jax.Array, mean: jax.Array, tick: Arrays) -> State:
        """Take in the values that a tick shows."""
        mask, h = tick["shown"], jnp.concatenate(state[:2])
        values = mask * tick["values"]
        innovations = INNOVATION_GAIN * (values - mask * mean)
        hidden = jax.nn.silu(self.layer("encoder.hidden", x, mask, values, innovations))
        gate = mask.max() * (1 + jnp.tanh(self.layer("encoder.gate", hidden))) / 2
        return self.split(h + gate * (self.layer("encoder.target", hidden) - h))

    def loss(self, decoded: Decoded, ticks: Arrays) -> tuple[jax.Array, jax.Array]:
        """Return a stand-in whose gradient is that of training, and the negative log-likelihood."""
        (mean, log_sd), hold = decoded, jax.lax.stop_gradient
        log_sd += hold(jnp.clip(log_sd, LEAST_LOG_SD, MOST_LOG_SD) - log_sd)
        sd = jnp.sqrt(jnp.exp(2 * log_sd) + jnp.exp(2 * self.weights["latent.decoder.noise"][:, 0]))
        z = hold((mean - ticks["values"]) / sd)
        tame, measured = jnp.clip(z, -WILD, WILD), ticks["measured"]
        stand_in, surprise = tame * mean + (1 - tame * tame) * sd, z * z / 2 + jnp.log(sd)
        return (measured * stand_in).sum(), (measured * surprise).sum()


def prepare(workload: Workload, columns: bool, recomputes: bool) -> Work:
    """Return the workload's step."""
    ends = np.cumsum([block["rows"] * block["cols"] for block in workload["blocks"]])
    parts = np.split(floats(workload["weights"], -1), ends[:-1])
    blocks = zip(workload["blocks"], parts, strict=True)
    weights = {b["name"]: part.reshape(b["rows"], b["cols"]) for b, part in blocks}
    batch = workload["batch"]
    lanes = len(batch["resumed"])
    length = len(batch["look"]) // lanes
    ticks = {name: floats(batch[name], length, lanes) for name in ("look", "move")}
    for name in ("measured", "shown", "values"):
        array = floats(batch[name], length, -1, lanes)
        ticks[name] = array if columns else array.swapaxes(1, 2).copy()
    # Where the context ends differs between batches. Here it is compiled in, which favours JAX.
    context = 1 + np.flatnonzero(ticks["shown"].any((1, 2))).max()
    axis = -1 if columns else 0

    def loss(weights: Arrays, resumed: jax.Array, ticks: Arrays) -> tuple[jax.Array, jax.Array]:
        field = Field(weights)

        def forecast(state: State, tick: Arrays) -> tuple[State, Decoded]:
            state, _, decoded = field.advance(state, tick)
            return state, decoded

        def read(state: State, tick: Arrays) -> tuple[State, Decoded]:
            state, x, decoded = field.advance(state, tick)
            return field.encode(state, x, decoded[0], tick), decoded

        state, sums = jax.vmap(field.start, 0, axis)(resumed), jnp.zeros(2)
        for step, part in [(read, np.s_[:context]), (forecast, np.s_[context:])]:
            body, some = jax.vmap(step, axis, axis), {k: v[part] for k, v in ticks.items()}
            if recomputes:
                body = jax.checkpoint(body, prevent_cse=False)
            state, decoded = jax.lax.scan(body, state, some)
            sums += jnp.stack(jax.vmap(field.loss, -1 if columns else 1)(decoded, some)).sum(1)
        stand_in, surprise = sums / ticks["measured"].sum()
        return stand_in, surprise

    def train(adam: list[Arrays], rate: float, *batch: object) -> tuple[list[Arrays], object]:
        weights, first, second = adam
        grads, value = jax.grad(loss, has_aux=True)(weights, *batch)
        first = {k: BETA1 * first[k] + (1 - BETA1) * g for k, g in grads.items()}
        second = {k: BETA2 * second[k] + (1 - BETA2) * g * g for k, g in grads.items()}
        moves = {k: first[k] / (jnp.sqrt(second[k]) + EPSILON) + DECAY * weights[k] for k in grads}
        return [{k: weights[k] - rate * moves[k] for k in grads}, first, second], (value, grads)

    compiled = jax.jit(train)
    zeros = {name: np.zeros_like(weight) for name, weight in weights.items()}
    placed = jax.device_put([[weights, zeros, zeros], 0.0, floats(batch["resumed"], -1), ticks])

    def work() -> dict[str, list[jax.Array]]:
        placed[0], (value, grads) = jax.block_until_ready(compiled(*placed))
        return {"loss": [value], "gradient": [grads[name] for name in weights]}

    return work


def results(workload: Workload) -> Iterator[Result]:
    """Time the fastest ways of writing it."""
    for note, columns, recomputes in [
        ("batch in columns", True, False),
        ("batch in columns, ticks recomputed", True, True),
        ("batch in rows", False, False),
        ("batch in rows, ticks recomputed", False, True),
    ]:
        yield measure(SIDE, note, prepare(workload, columns, recomputes))


if __name__ == "__main__":
    serve(results)
