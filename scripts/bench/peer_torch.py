"""The network workloads in PyTorch, differentiated through the solver's steps."""

from collections.abc import Callable, Iterator
from functools import partial

import torch
from torch.nn import functional
from torchdiffeq import odeint

from protocol import Network, Result, Work, Workload, measure, parse_network, serve

Layers = list[list[torch.Tensor]]
Solver = Callable[[Network, Layers, torch.Tensor], torch.Tensor]


def rate(layers: Layers, z: torch.Tensor) -> torch.Tensor:
    """Apply the network to each row of z."""
    for weight, bias in layers[:-1]:
        z = functional.silu(functional.linear(z, weight, bias))
    return functional.linear(z, *layers[-1])


def rk4(layers: Layers, z: torch.Tensor, h: float) -> torch.Tensor:
    """Return z after one step of the classical Runge-Kutta method."""
    k1 = rate(layers, z)
    k2 = rate(layers, z.add(k1, alpha=h / 2))
    k3 = rate(layers, z.add(k2, alpha=h / 2))
    k4 = rate(layers, z.add(k3, alpha=h))
    return z.add((k1 + k4).add(k2 + k3, alpha=2), alpha=h / 6)


def by_torchdiffeq(network: Network, layers: Layers, z: torch.Tensor) -> torch.Tensor:
    """Solve by the 3/8 rule, which here differs from the classical method by less than rounding."""
    grid = torch.linspace(0, network.steps * network.step, network.steps + 1)
    options = {"grid_constructor": lambda *_: grid}
    return odeint(lambda _, z: rate(layers, z), z, grid[[0, -1]], method="rk4", options=options)[-1]


def by_steps(
    step: Callable[[Layers, torch.Tensor, float], torch.Tensor],
    network: Network,
    layers: Layers,
    z: torch.Tensor,
) -> torch.Tensor:
    """Solve by a loop over step."""
    for _ in range(network.steps):
        z = step(layers, z, network.step)
    return z


def prepare(network: Network, solve: Solver) -> Work:
    """Return the workload's gradient."""
    layers = [[torch.tensor(p, requires_grad=True) for p in layer] for layer in network.layers]
    parameters = [p for layer in layers for p in layer]
    # The first step then looks like the others, and needs no compilation of its own.
    starts, targets = (
        torch.tensor(network.starts, requires_grad=True),
        torch.tensor(network.targets),
    )

    def work() -> dict[str, tuple[torch.Tensor, ...]]:
        loss = functional.mse_loss(solve(network, layers, starts), targets)
        return {"loss": (loss.detach(),), "gradient": torch.autograd.grad(loss, parameters)}

    return work


def results(workload: Workload) -> Iterator[Result]:
    """Time each way of writing it."""
    compiled = torch.compile(rk4, fullgraph=True, dynamic=False, options={"cpp_wrapper": True})
    solvers: dict[str, Solver] = {
        "torchdiffeq": by_torchdiffeq,
        "a plain loop": partial(by_steps, rk4),
        "torch.compile": partial(by_steps, compiled),
    }
    for note, solve in solvers.items():
        yield measure(f"PyTorch {torch.__version__}", note, prepare(parse_network(workload), solve))


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.set_num_interop_threads(1)
    serve(results)
