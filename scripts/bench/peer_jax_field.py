"""The field workload in JAX: the grid backbone of model/internal/neural, for one channel."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import factorial

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from peer_jax import SIDE, differentiate
from protocol import Result, Work, Workload, floats, measure, serve

# As in model/internal/fourier and grid_flow.go.
REFERENCE_WAVE, FASTEST_DECAY = 0.5, -200
# Where the linear, local, forcing, transport and gain weights end in a row.
ENDS = [5, 9, 17, 33, 34]

Map = Callable[[jax.Array], jax.Array]


@dataclass(frozen=True)
class Basis:
    """A Fourier basis, and the wavenumber of each of its modes."""

    kx: NDArray[np.float64]
    ky: NDArray[np.float64]
    analyse: Map
    synthesise: Map
    slopes: Callable[[jax.Array], list[jax.Array]]  # along x and y, from coefficients
    gradient: Callable[[jax.Array], list[jax.Array]]  # the same from values


def by_fft(n: int) -> Basis:
    """Return the complex basis of the real FFT."""
    kx, ky = 2 * np.pi * np.fft.fftfreq(n)[:, None], 2 * np.pi * np.fft.rfftfreq(n)[None, :]
    factors = [(1j * k * (abs(k) < np.pi) / REFERENCE_WAVE).astype(np.complex64) for k in (kx, ky)]

    def slopes(c: jax.Array) -> list[jax.Array]:
        return [jnp.fft.irfft2(factor * c) for factor in factors]

    return Basis(kx, ky, jnp.fft.rfft2, jnp.fft.irfft2, slopes, lambda z: slopes(jnp.fft.rfft2(z)))


def by_matrices(n: int) -> Basis:
    """Return the basis of cosines and sines, with matrix products for its transforms."""
    mode = np.arange(n)
    k = 2 * np.pi * ((mode + 1) // 2) / n
    lone = (mode == 0) | (mode == n - 1)
    phase = np.outer(mode, k) - np.pi / 2 * ((mode % 2 == 0) & ~lone)
    size = np.sqrt((2 - lone) / n)
    value, slope = size * np.cos(phase), -size * np.sin(phase) * k * ~lone / REFERENCE_WAVE
    v, s, d = (m.astype(np.float32) for m in (value, slope, slope @ value.T))
    return Basis(
        k[:, None],
        k[None, :],
        lambda z: v.T @ z @ v,
        lambda c: v @ c @ v.T,
        lambda c: [s @ c @ v.T, v @ c @ s.T],
        lambda z: [d @ z, z @ d.T],
    )


def third_phi(x: jax.Array) -> jax.Array:
    """Return (exp(x) - 1 - x - x^2/2) / x^3, by its series where that cancels."""
    small = abs(x) < 1
    far = jnp.where(small, 1, x)
    series = jnp.polyval(jnp.array([1 / factorial(i) for i in range(11, 2, -1)]), x)
    return jnp.where(small, series, ((jnp.expm1(far) / far - 1) / far - 0.5) / far)


def prepare(workload: Workload, basis: Basis) -> Work:
    """Return the workload's gradient."""
    n, h, clip = workload["side"], workload["step"], workload["clip"]
    kx, ky = np.broadcast_arrays(basis.kx, basis.ky)
    square, across_x, across_y = kx**2 + ky**2, 2 - 2 * np.cos(kx), 2 - 2 * np.cos(ky)
    symbols = [-(kx**2), -(ky**2), -(square**2) / 16, square - across_x - across_y]
    multipliers = floats([*symbols, across_x * across_y / 4], 5, *kx.shape) / REFERENCE_WAVE**2
    high = floats(np.maximum(abs(kx), abs(ky)) >= 2 * np.pi / 3, *kx.shape)
    inverse = floats(REFERENCE_WAVE**2 / np.where(square > 0, square, np.inf), *kx.shape)
    x, y = 2 * np.pi * np.indices((n, n)) / n
    waves = floats([f(p) for p in (x, y, x + y, x - y) for f in (np.cos, np.sin)], 8, n, n)
    bound = clip * (n * REFERENCE_WAVE / (2 * np.pi) + 1)

    def flow(weights: jax.Array, start: jax.Array) -> jax.Array:
        linear, local, forcing, transport, gain, _ = jnp.split(weights, ENDS)
        forced, gains = local[0] + jnp.tensordot(forcing, waves, 1), 1 + gain * high
        rates = jnp.clip(h * jnp.tensordot(linear, multipliers, 1), FASTEST_DECAY, 1 - high)
        phi3 = third_phi(rates)
        phi2 = rates * phi3 + 0.5
        phi1 = rates * phi2 + 1
        half = jnp.exp(rates / 2)
        to_stage, first = h * phi1 / (half + 1), h * (phi1 - 3 * phi2 + 4 * phi3)
        middle, final = h * (2 * phi2 - 4 * phi3), h * (4 * phi3 - phi2)
        rest = jnp.concatenate([local[1:], transport])

        def nonlinear(c: jax.Array) -> jax.Array:
            z = jnp.clip(basis.synthesise(c), -clip, clip)
            stream = [jnp.clip(slope, -bound, bound) for slope in basis.slopes(inverse * c)]
            f = [z, *basis.gradient(z), *stream]
            terms = [z, z * z, z * z * z, f[1], f[2]]
            terms += [f[i] * f[j] for i in range(1, 5) for j in range(i + 1)]
            total = sum(rest[i] * term for i, term in enumerate(terms))
            return gains * basis.analyse(forced + total)

        def step(c: jax.Array, _: None) -> tuple[jax.Array, None]:
            at_c = nonlinear(c)
            a = half * c + to_stage * at_c
            at_a = nonlinear(a)
            at_b = nonlinear(half * c + to_stage * at_a)
            at_end = nonlinear(half * a + to_stage * (2 * at_b - at_c))
            return half * half * c + first * at_c + middle * (at_a + at_b) + final * at_end, None

        body = jax.checkpoint(step, prevent_cse=False)
        end, _ = jax.lax.scan(body, basis.analyse(start), length=workload["steps"])
        return basis.synthesise(end)

    def loss(params: list[jax.Array], starts: jax.Array, targets: jax.Array) -> jax.Array:
        terms, codes = params
        weights = terms[0] + codes @ terms[1:]
        # One gap at a time stays in cache, and is faster than vmap.
        ends = jax.lax.map(lambda gap: flow(*gap), (weights, starts))
        squares = jnp.square(ends - targets)
        return jnp.mean(squares / (jnp.sqrt(1 + squares / 4) + 1))  # the pseudo-Huber loss

    starts, targets = (floats(workload[name], -1, n, n) for name in ("starts", "targets"))
    codes = floats(workload["codes"], len(starts), -1)
    terms = floats(workload["terms"], codes.shape[1] + 1, -1)
    return differentiate(loss, [terms, codes], starts, targets)


def results(workload: Workload) -> Iterator[Result]:
    """Time it with each kind of transform."""
    for note, basis in [("matrix products", by_matrices), ("FFT", by_fft)]:
        yield measure(SIDE, note, prepare(workload, basis(workload["side"])))


if __name__ == "__main__":
    serve(results)
