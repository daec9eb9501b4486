"""What the peers share: reading a workload, timing, and reporting."""

import json
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The same as in timing.go. The first warm-up compiles.
WARM_UPS, MIN_REPEATS = 3, 5

Floats = NDArray[np.float32]
# A workload of the Go program, as it came in JSON.
Workload = dict[str, Any]
# Does a workload once, and returns the arrays of each answer when they are computed.
Work = Callable[[], Mapping[str, Sequence[ArrayLike]]]


@dataclass(frozen=True)
class Result:
    """How one side did on a workload."""

    side: str
    seconds: float
    answers: dict[str, list[float]] = field(default_factory=dict)
    note: str = ""
    cold: float = 0  # the seconds of the first time, with any compilation


@dataclass(frozen=True)
class Network:
    """A workload of network.go, as arrays."""

    steps: int
    step: float
    layers: list[tuple[Floats, Floats]]  # a matrix with a row per output, and a bias
    starts: Floats  # a row for each member of the batch
    targets: Floats


def floats(values: ArrayLike, *shape: int) -> Floats:
    """Return values in float32, in the given shape."""
    return np.array(values, np.float32).reshape(shape)


def parse_network(workload: Workload) -> Network:
    """Return the network that a workload describes."""
    sizes = workload["sizes"]
    rest = floats(workload["weights"], -1)
    layers = []
    for inputs, outputs in pairwise(sizes):
        weight, bias, rest = np.split(rest, [outputs * inputs, outputs * (inputs + 1)])
        layers.append((weight.reshape(outputs, inputs), bias))
    starts, targets = (floats(workload[name], -1, sizes[0]) for name in ("starts", "targets"))
    return Network(workload["steps"], workload["step"], layers, starts, targets)


def measure(side: str, note: str, work: Work) -> Result:
    """Repeat work for argv[1] seconds, and return its median time and last answers."""
    start = time.perf_counter()
    answers = work()
    cold = time.perf_counter() - start
    for _ in range(WARM_UPS - 1):
        work()
    times: list[float] = []
    spent = 0.0
    while spent < float(sys.argv[1]) or len(times) < MIN_REPEATS:
        start = time.perf_counter()
        answers = work()
        times.append(time.perf_counter() - start)
        spent += times[-1]
    flat = {
        name: np.concatenate([np.asarray(part).ravel() for part in parts]).tolist()
        for name, parts in answers.items()
    }
    return Result(side, statistics.median_high(times), flat, note, cold)


def serve(results: Callable[[Workload], Iterable[Result]]) -> None:
    """Print a result for each way in which a peer does the workload on standard input."""
    json.dump([asdict(result) for result in results(json.load(sys.stdin)["workload"])], sys.stdout)
