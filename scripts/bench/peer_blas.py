"""The matrix product in NumPy's BLAS and in PyTorch's, each into memory that it is given."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from protocol import Result, Workload, floats, measure, serve


def results(workload: Workload) -> Iterator[Result]:
    """Time each library, on the same memory, which PyTorch aligns."""
    width = workload["width"]
    x, weights = (torch.tensor(floats(workload[name], -1, width)) for name in ("x", "weights"))
    y = torch.empty_like(x)

    def timed(side: str, multiply: Callable[..., object], arrays: list[Any]) -> Result:
        a, b, out = arrays

        def work() -> dict[str, list[Any]]:
            for _ in range(workload["calls"]):
                multiply(a, b, out=out)
            return {"product": [out]}

        y.zero_()
        return measure(side, multiply.__name__, work)

    yield timed(f"NumPy {np.__version__}", np.matmul, [x.numpy(), weights.numpy(), y.numpy()])
    yield timed(f"PyTorch {torch.__version__}", torch.mm, [x, weights, y])


if __name__ == "__main__":
    torch.set_num_threads(1)
    serve(results)
