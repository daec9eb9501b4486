"""What the peers share: reading the workloads, timing, and reporting."""

import json
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The same as in main.go. The first warm-up compiles.
WARM_UPS, MIN_REPEATS = 3, 5

Floats = NDArray[np.float32]
# Returns, once they are computed, the loss and its gradient by each weight and bias in turn.
Gradient = Callable[[], tuple[ArrayLike, Sequence[ArrayLike]]]


@dataclass(frozen=True)
class Workload:
    """A workload of workload.go, as arrays."""

    steps: int
    step: float
    layers: list[tuple[Floats, Floats]]  # a matrix with a row per output, and a bias
    starts: Floats  # a row for each member of the batch
    targets: Floats


def parse(fields: dict[str, Any]) -> Workload:
    """Return the workload that a JSON object describes."""
    sizes = fields["sizes"]
    rest = np.array(fields["weights"], np.float32)
    layers = []
    for inputs, outputs in pairwise(sizes):
        weight, bias, rest = np.split(rest, [outputs * inputs, outputs * (inputs + 1)])
        layers.append((weight.reshape(outputs, inputs), bias))
    starts, targets = (
        np.array(fields[name], np.float32).reshape(-1, sizes[0]) for name in ("starts", "targets")
    )
    return Workload(fields["steps"], fields["step"], layers, starts, targets)


def measure(gradient: Gradient, seconds: float) -> dict[str, object]:
    """Return the median time of a gradient, and the last one's outcome."""
    for _ in range(WARM_UPS):
        loss, parts = gradient()
    times: list[float] = []
    spent = 0.0
    while spent < seconds or len(times) < MIN_REPEATS:
        start = time.perf_counter()
        loss, parts = gradient()
        times.append(time.perf_counter() - start)
        spent += times[-1]
    return {
        "seconds": statistics.median_high(times),
        "loss": np.asarray(loss).item(),
        "gradient": np.concatenate([np.asarray(part).ravel() for part in parts]).tolist(),
    }


def serve(name: str, prepare: Callable[[Workload], Gradient]) -> None:
    """Time the workloads on standard input for argv[1] seconds each, and print the results."""
    seconds = float(sys.argv[1])
    workloads = map(parse, json.load(sys.stdin)["workloads"])
    results = [measure(prepare(workload), seconds) for workload in workloads]
    json.dump({"name": name, "results": results}, sys.stdout)
