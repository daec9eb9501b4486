"""The workloads in PyTorch: torchdiffeq's fixed-grid solver, differentiated through its steps."""

import torch
from torch.nn import functional
from torchdiffeq import odeint

from protocol import Gradient, Workload, serve


def prepare(workload: Workload) -> Gradient:
    """Return the workload's gradient."""
    layers = [[torch.tensor(p, requires_grad=True) for p in layer] for layer in workload.layers]
    parameters = [p for layer in layers for p in layer]
    starts, targets = torch.tensor(workload.starts), torch.tensor(workload.targets)
    times = torch.tensor([0, workload.steps * workload.step])
    grid = torch.linspace(0, workload.steps * workload.step, workload.steps + 1)

    def rate(_: torch.Tensor, z: torch.Tensor) -> torch.Tensor:
        for weight, bias in layers[:-1]:
            z = functional.silu(functional.linear(z, weight, bias))
        return functional.linear(z, *layers[-1])

    def gradient() -> tuple[torch.Tensor, tuple[torch.Tensor, ...]]:
        # torchdiffeq's "rk4" is the 3/8 rule. It has the classical method's order and
        # stages, and at this step the two differ by less than float32's rounding.
        path = odeint(
            rate, starts, times, method="rk4", options={"grid_constructor": lambda *_: grid}
        )
        loss = functional.mse_loss(path[-1], targets)
        return loss.detach(), torch.autograd.grad(loss, parameters)

    return gradient


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.set_num_interop_threads(1)
    serve(f"PyTorch {torch.__version__}", prepare)
