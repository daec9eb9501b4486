"""The workloads in JAX: a scan over the steps, compiled as one program with its gradient."""

import jax
import jax.numpy as jnp

from protocol import Gradient, Workload, serve

Layers = list[tuple[jax.Array, jax.Array]]


def rate(layers: Layers, z: jax.Array) -> jax.Array:
    """Apply the network to each row of z."""
    for weight, bias in layers[:-1]:
        z = jax.nn.silu(z @ weight.T + bias)
    weight, bias = layers[-1]
    return z @ weight.T + bias


def prepare(workload: Workload) -> Gradient:
    """Return the workload's gradient, with its arrays already on the device."""
    h = workload.step

    def loss(layers: Layers, starts: jax.Array, targets: jax.Array) -> jax.Array:
        def step(z: jax.Array, _: None) -> tuple[jax.Array, None]:
            k1 = rate(layers, z)
            k2 = rate(layers, z + h / 2 * k1)
            k3 = rate(layers, z + h / 2 * k2)
            k4 = rate(layers, z + h * k3)
            return z + h / 6 * (k1 + 2 * (k2 + k3) + k4), None

        ends, _ = jax.lax.scan(step, starts, length=workload.steps)
        return jnp.mean(jnp.square(ends - targets))

    compiled = jax.jit(jax.value_and_grad(loss))
    arguments = jax.device_put((workload.layers, workload.starts, workload.targets))

    def gradient() -> tuple[jax.Array, list[jax.Array]]:
        value, grads = jax.block_until_ready(compiled(*arguments))
        return value, jax.tree.leaves(grads)

    return gradient


if __name__ == "__main__":
    serve(f"JAX {jax.__version__}", prepare)
