"""The fit workload in JAX: the neural field's vector backbone, with a code for each environment.

It is trained by Levenberg-Marquardt on the shorter gaps. That needs only one compiled program, and
reaches the goal in a few iterations.
"""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from peer_jax import SIDE, rk4
from protocol import Result, Workload, floats, serve

# As in model/internal/neural.
STATES, CODE_SIZE, UNITS, CLIP, GATE_RANGE = 2, 4, 16, 8, 2
FEATURES = 1 + STATES + 3 + UNITS
SHARED, CONTROLLED = 2 * UNITS * (STATES + 1), STATES * FEATURES
WEIGHTS = SHARED + (CODE_SIZE + 1) * CONTROLLED

# The share of the gaps that is used, and the RK4 steps in each, are low to save time. One step
# does not reach the goal.
SHORTEST, STEPS, UNIT_PRIOR, START_DAMPING = 0.5, 2, 1.0, 10.0
MAX_ITERATIONS = 40

Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Field:
    """The units of the data, and how the gates see a state."""

    mean: Doubles
    sd: Doubles
    low: Doubles
    high: Doubles

    def rate(self, effective: jax.Array, z: jax.Array) -> jax.Array:
        """Return dz/dt under the shared weights and W0 + sum(u_k W_k)."""
        gate, gain = effective[:SHARED].reshape(2, UNITS, STATES + 1)
        origin = np.minimum(-self.mean / self.sd, self.low - (self.high - self.low) / 100)
        slope = 2 * GATE_RANGE / np.log((self.high - origin) / (self.low - origin))
        z = jnp.clip(z, -CLIP, CLIP)
        x = slope * jnp.log(jnp.maximum((z - origin) / (self.low - origin), 0.3)) - GATE_RANGE
        units = jnp.tanh(gate[:, 1:] @ x + gate[:, 0]) * (gain[:, 1:] @ z + gain[:, 0])
        features = jnp.concatenate([jnp.ones(1), z, z * z, z[:1] * z[1:], units])
        return effective[SHARED:].reshape(STATES, FEATURES) @ features

    def flow(self, effective: jax.Array, z: jax.Array, span: jax.Array) -> jax.Array:
        """Return z after span."""

        def step(z: jax.Array, _: None) -> tuple[jax.Array, None]:
            return rk4(lambda z: self.rate(effective, z), z, span / STEPS), None

        end: jax.Array = jax.lax.scan(step, z, length=STEPS)[0]
        return end

    @cached_property
    def misses(self) -> Callable[..., tuple[jax.Array, jax.Array]]:
        """Return the compiled Jacobians and residuals of each environment's gaps."""

        def miss(effective: jax.Array, gap: jax.Array) -> tuple[jax.Array, jax.Array]:
            residual = self.flow(effective, gap[1 : 1 + STATES], gap[0]) - gap[1 + STATES :]
            return residual, residual

        batched = jax.vmap(jax.vmap(jax.jacrev(miss, has_aux=True), (None, 0)))
        compiled: Callable[..., tuple[jax.Array, jax.Array]] = jax.jit(batched)
        return compiled


def start(envs: int) -> tuple[Doubles, Doubles]:
    """Return the weights and the codes with which model/internal/neural starts."""
    rng, units = np.random.default_rng(0), np.arange(UNITS)
    shared = np.zeros((2, UNITS, STATES + 1))
    shared[0, units, 1 + units % STATES] = 2
    shared[0, :, 0] = -2 * GATE_RANGE * (2 * (units // STATES + 0.25) / (UNITS / STATES) - 1)
    shared[1, :, 0] = 1
    weights = np.concatenate([shared.ravel(), rng.normal(0, 1e-3, WEIGHTS - SHARED)])
    return weights, rng.normal(0, 0.3, (envs, CODE_SIZE))


def effective_of(weights: Doubles, codes: Doubles) -> Doubles:
    """Return each environment's effective weights."""
    last = weights[SHARED:].reshape(-1, CONTROLLED)
    return np.hstack([np.tile(weights[:SHARED], (len(codes), 1)), last[0] + codes @ last[1:]])


def normal_equations(rows: Doubles, weights: Doubles, codes: Doubles) -> Doubles:
    """Return the Gram matrix of the Jacobian by all weights and codes, beside the residuals.

    rows holds, for each environment, that by its effective weights beside its residuals.
    """
    size, last = WEIGHTS + codes.size + 1, weights[SHARED:].reshape(-1, CONTROLLED)
    gram = np.zeros((size, size))
    for env, code in enumerate(codes):
        chain = np.zeros((SHARED + CONTROLLED + 1, WEIGHTS + CODE_SIZE + 1))
        chain[:SHARED, :SHARED], chain[-1, -1] = np.eye(SHARED), 1
        chain[SHARED:-1, SHARED:-1] = np.hstack(
            [np.kron([1, *code], np.eye(CONTROLLED)), last[1:].T]
        )
        places = np.r_[:WEIGHTS, WEIGHTS + env * CODE_SIZE + np.arange(CODE_SIZE), size - 1]
        jacobian = rows[env] @ chain
        gram[np.ix_(places, places)] += jacobian.T @ jacobian
    return gram


def gaps_of(env: list[Workload], field: Field) -> Doubles:
    """Return a row for each gap: its span, its start and its end."""
    rows = []
    for trajectory in env:
        z = (np.reshape(trajectory["Values"], (-1, STATES)) - field.mean) / field.sd
        rows.append(np.column_stack([np.diff(trajectory["Times"]), z[:-1], z[1:]]))
    return np.vstack(rows)


def train(field: Field, training: list[list[Workload]]) -> Iterator[Doubles]:
    """Yield each environment's effective weights after each iteration."""
    gaps = [gaps_of(env, field) for env in training]
    count = int(SHORTEST * min(map(len, gaps)))
    shortest = jnp.array([env[np.argsort(env[:, 0])[:count]] for env in gaps], jnp.float32)

    def linearise(weights: Doubles, codes: Doubles) -> Doubles:
        effective = effective_of(weights, codes).astype(np.float32)
        jacobian, residual = field.misses(effective, shortest)
        rows = np.concatenate([jacobian, np.asarray(residual)[..., None]], -1, dtype=np.float64)
        return rows.reshape(len(codes), count * STATES, -1)

    weights, codes = start(len(gaps))
    # A prior on the units' outputs, in proportion to the misfit, lets the simple law win.
    prior = np.zeros(WEIGHTS + codes.size)
    prior[SHARED:WEIGHTS] = UNIT_PRIOR * (
        np.arange(WEIGHTS - SHARED) % FEATURES >= FEATURES - UNITS
    )
    rows, damping = linearise(weights, codes), START_DAMPING
    for _ in range(MAX_ITERATIONS):
        gram, flat = normal_equations(rows, weights, codes), np.r_[weights, codes.ravel()]
        flat -= np.linalg.solve(
            gram[:-1, :-1] + np.diag(prior + damping), gram[-1, :-1] + prior * flat
        )
        tried = flat[:WEIGHTS], flat[WEIGHTS:].reshape(codes.shape)
        tried_rows = linearise(*tried)
        if np.square(tried_rows[..., -1]).sum() < gram[-1, -1]:
            (weights, codes), rows, damping = tried, tried_rows, damping / 5
        else:
            damping *= 10
        yield effective_of(weights, codes)


def results(workload: Workload) -> Iterator[Result]:
    """Train twice, the second time with nothing to compile."""
    jnp.zeros(1).block_until_ready()  # starts the runtime, which like the imports is not timed
    values = np.concatenate([t["Values"] for env in workload["training"] for t in env])
    values = values.reshape(-1, STATES)
    mean, sd = values.mean(0), values.std(0)
    field = Field(mean, sd, (values.min(0) - mean) / sd, (values.max(0) - mean) / sd)

    def test(effective: jax.Array, times: jax.Array, truths: jax.Array) -> jax.Array:
        def walk(effective: jax.Array, times: jax.Array, truth: jax.Array) -> jax.Array:
            def cross(z: jax.Array, span: jax.Array) -> tuple[jax.Array, jax.Array]:
                return (end := field.flow(effective, z, span)), end

            path = jax.lax.scan(cross, (truth[0] - mean) / sd, jnp.diff(times))[1]
            return jnp.square(path * sd + mean - truth[1:])

        return jax.vmap(jax.vmap(walk, (None, 0, 0)))(effective, times, truths).mean()

    times = np.array([[t["Times"] for t in env] for env in workload["tests"]], np.float32)
    truths = floats([[t["Values"] for t in env] for env in workload["tests"]], *times.shape, STATES)

    def race() -> tuple[float, str]:
        """Stop the clock to test each iteration's outcome."""
        spent, began = 0.0, time.perf_counter()
        for iteration, effective in enumerate(train(field, workload["training"]), 1):
            spent += time.perf_counter() - began
            mse = float(jax.jit(test)(effective, times, truths))
            if mse <= workload["goal"]:
                return spent, f"MSE {mse:.1e} after iteration {iteration}"
            began = time.perf_counter()
        raise SystemExit(f"JAX ended above an MSE of {workload['goal']:g}")

    (cold, _), (warm, note) = race(), race()
    yield Result(SIDE, warm, note=note, cold=cold)


if __name__ == "__main__":
    serve(results)
