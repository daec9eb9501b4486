"""Time workloads in condp and its peers on one core, check that they agree, and print a table.

usage: compare.py BENCH SECONDS WORKLOAD...
"""

import json
import math
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from pathlib import Path

from protocol import Result

# Well above float32's rounding over a solve, and far below the effect of a missing step.
TOLERANCE = 1e-4

PEERS = {
    "small": ["peer_jax.py", "peer_torch.py"],
    "large": ["peer_jax.py", "peer_torch.py"],
    "field": ["peer_jax_field.py"],
    "latent": ["peer_jax_latent.py"],
    "fit": ["peer_jax_fit.py"],
    "matmul": ["peer_blas.py"],
}

ONE_THREAD = {
    "GOMAXPROCS": "1",
    "OMP_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "JAX_PLATFORMS": "cpu",
    "CUDA_VISIBLE_DEVICES": "",
}
XLA_ONE_THREAD = "--xla_cpu_multi_thread_eigen=false"
# torch.compile gives NaN if it finds code for other vectors in its cache.
WIDEST = {
    "TORCHINDUCTOR_CACHE_DIR": f"{sys.prefix}/inductor-widest",
    "XLA_FLAGS": f"{XLA_ONE_THREAD} --xla_cpu_prefer_vector_width=512",
}
AVX2 = {
    "TORCHINDUCTOR_CACHE_DIR": f"{sys.prefix}/inductor-avx2",
    "GODEBUG": "cpu.avx512f=off",
    "XLA_FLAGS": f"{XLA_ONE_THREAD} --xla_cpu_max_isa=AVX2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}
PURE_GO = {"GODEBUG": "cpu.avx2=off"}
PATHS = {"avx512": "AVX-512", "avx2": "AVX2", "neon": "NEON", "go": "pure Go"}

# The fit's peer is tuned for its goal, and model.effort is what a user of condp would tune.
LOW_EFFORT = 0.25

BY_TIME = attrgetter("seconds")


@dataclass(frozen=True)
class Comparison:
    """One workload, and how to time it."""

    bench: str
    seconds: str
    name: str

    def ours(self, settings: dict[str, str], *flags: str) -> tuple[Result, str]:
        """Return condp's result, and its whole report for the peers to read."""
        report = run([self.bench, "-seconds", self.seconds, *flags, self.name], settings)
        return Result(**json.loads(report)["result"]), report

    def theirs(self, settings: dict[str, str], report: str) -> list[Result]:
        """Return the result of each way in which each peer does the workload."""
        scripts = [str(Path(__file__).with_name(script)) for script in PEERS[self.name]]
        outputs = [run([sys.executable, s, self.seconds], settings, report) for s in scripts]
        return [Result(**fields) for output in outputs for fields in json.loads(output)]

    def rows(self) -> Iterator[str]:
        """Yield a row for each path. Pure Go is set against the same peers as the best path."""
        best, report = self.ours(WIDEST)
        peers = self.theirs(WIDEST, report)
        flops = json.loads(report)["flops"]
        yield self.row(best, peers, flops)
        if self.name == "fit":
            hasty = self.ours(WIDEST, "-effort", str(LOW_EFFORT))[0]
            yield self.row(hasty, peers, flops, f", `model.effort={LOW_EFFORT}`")
        if best.side == "avx512":
            yield self.row(self.ours(AVX2)[0], self.theirs(AVX2, report), flops)
        if best.side.startswith("avx"):
            yield self.row(self.ours(PURE_GO)[0], peers, flops)

    def row(self, ours: Result, peers: list[Result], flops: int, variant: str = "") -> str:
        """Return a row of the table, which shows each peer at its fastest."""
        shown = partial(figure, flops=flops if self.name == "matmul" else 0)
        for result in [ours, *peers]:
            error = disagreement(ours, result)
            detail = f"{shown(result.seconds):>12} {error:8.1e} {result.note}"
            print(f"{self.name:7}{result.side:22}{detail}", file=sys.stderr)
            if not error <= TOLERANCE:  # so that NaN fails too
                sys.exit(f"{self.name}: {result.side} and condp differ by more than {TOLERANCE:g}")
        sides = dict.fromkeys(peer.side for peer in peers)
        fastest = [min((p for p in peers if p.side == side), key=BY_TIME) for side in sides]
        cells = [
            f"`{self.name}`{variant}",
            PATHS[ours.side],
            shown(ours.seconds),
            ", ".join(f"{p.side.split()[0]} {shown(p.seconds)}" for p in fastest),
            figure(min(fastest, key=BY_TIME).cold, 0),
            f"{min(fastest, key=BY_TIME).seconds / ours.seconds:.2f}x",
            share_of_peak(ours, flops),
        ]
        return f"| {' | '.join(cells)} |"


def run(command: list[str], settings: dict[str, str], given: str = "") -> str:
    """Return what a command prints."""
    env = os.environ | ONE_THREAD | settings
    return subprocess.check_output(command, input=given, env=env, text=True)


def disagreement(ours: Result, theirs: Result) -> float:
    """Return the distances between the answers, each as a share of the length of ours, summed."""
    pairs = [(answer, theirs.answers[name]) for name, answer in ours.answers.items()]
    return sum(math.dist(a, b) / math.hypot(*a) for a, b in pairs)


def figure(seconds: float, flops: int) -> str:
    """Return a time to three digits, or a rate if flops is not zero."""
    if flops:
        return f"{flops / seconds / 1e9:.3g} GFLOP/s"
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1e3 * seconds:.3g} ms"


def share_of_peak(ours: Result, flops: int) -> str:
    """Return the rate as a share of two vector FMAs in each cycle of the reported clock."""
    clock = re.search(r"cpu MHz\s*: ([\d.]+)", Path("/proc/cpuinfo").read_text())
    per_cycle = {"avx512": 64, "avx2": 32}.get(ours.side)
    if not (flops and clock and per_cycle):
        return ""
    return f"{flops / ours.seconds / (per_cycle * 1e6 * float(clock[1])):.0%}"


def main() -> None:
    """Print the table at the end, and the details on standard error as they come."""
    bench, seconds, *names = sys.argv[1:]
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    rows = [row for name in names for row in Comparison(bench, seconds, name).rows()]
    print("| Workload | Path | `condp` | Peers | The faster, compiling | Against it | Of peak |")
    print("| --- " * 7 + "|", *rows, "", sep="\n")


if __name__ == "__main__":
    main()
