"""The network workloads in JAX: a scan over the steps, compiled whole with its gradient."""

from collections.abc import Callable, Iterator
from functools import partial

import jax
import jax.numpy as jnp

from protocol import Network, Result, Work, Workload, measure, parse_network, serve

SIDE = f"JAX {jax.__version__}"

Layers = list[tuple[jax.Array, jax.Array]]


def rk4(rate: Callable[[jax.Array], jax.Array], z: jax.Array, h: jax.Array | float) -> jax.Array:
    """Return z after one step of the classical Runge-Kutta method."""
    k1 = rate(z)
    k2 = rate(z + h / 2 * k1)
    k3 = rate(z + h / 2 * k2)
    k4 = rate(z + h * k3)
    return z + h / 6 * (k1 + 2 * (k2 + k3) + k4)


def differentiate(loss: Callable[..., jax.Array], *arguments: object) -> Work:
    """Return the work of a loss and its gradient by its first argument."""
    compiled, placed = jax.jit(jax.value_and_grad(loss)), jax.device_put(arguments)

    def work() -> dict[str, list[jax.Array]]:
        value, grads = jax.block_until_ready(compiled(*placed))
        return {"loss": [value], "gradient": jax.tree.leaves(grads)}

    return work


def rate_of_rows(layers: Layers, z: jax.Array) -> jax.Array:
    """Apply the network to each row of z."""
    for weight, bias in layers[:-1]:
        z = jax.nn.silu(z @ weight.T + bias)
    weight, bias = layers[-1]
    return z @ weight.T + bias


def rate_of_columns(layers: Layers, z: jax.Array) -> jax.Array:
    """Apply the network to each column of z."""
    for weight, bias in layers[:-1]:
        z = jax.nn.silu(weight @ z + bias[:, None])
    weight, bias = layers[-1]
    return weight @ z + bias[:, None]


def prepare(network: Network, columns: bool, kept: Callable[..., bool]) -> Work:
    """Return the workload's gradient, which computes again whatever is not kept."""
    rate = rate_of_columns if columns else rate_of_rows

    def loss(layers: Layers, starts: jax.Array, targets: jax.Array) -> jax.Array:
        def step(z: jax.Array, _: None) -> tuple[jax.Array, None]:
            return rk4(partial(rate, layers), z, network.step), None

        body = jax.checkpoint(step, prevent_cse=False, policy=kept)
        ends, _ = jax.lax.scan(body, starts, length=network.steps)
        return jnp.mean(jnp.square(ends - targets))

    states = (x.T.copy() if columns else x for x in (network.starts, network.targets))
    return differentiate(loss, network.layers, *states)


def results(workload: Workload) -> Iterator[Result]:
    """Time the fastest ways of writing it, which depend on the sizes and the CPU."""
    policies = jax.checkpoint_policies
    for note, columns, kept in [
        ("batch in columns, products kept", True, policies.dots_saveable),
        ("batch in columns, steps recomputed", True, policies.nothing_saveable),
        ("batch in rows, steps recomputed", False, policies.nothing_saveable),
    ]:
        yield measure(SIDE, note, prepare(parse_network(workload), columns, kept))


if __name__ == "__main__":
    serve(results)
