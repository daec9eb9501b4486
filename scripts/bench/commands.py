"""Time whole commands of condp, and print a table.

usage: commands.py CONDP BENCH FOLDER WORKLOAD...
"""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

REPEATS = 11

# One recording of Lotka-Volterra at beta = 0.9 and delta = 0.6, as sparse as the preset's.
NEW_ENVIRONMENT = """time,x,y
0,1.50000,1.20000
1.4,0.54790,1.33405
2.1,0.35642,1.13118
4.3,0.21852,0.52732
6,0.27992,0.28808
7.9,0.49723,0.17028
10.2,1.14629,0.15720
12,1.96987,0.34398
"""


def start(command: list[str], cores: list[int]) -> subprocess.Popen[str]:
    """Start a command that may use only the given cores."""
    os.sched_setaffinity(0, cores)
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def finish(process: subprocess.Popen[str]) -> str:
    """Return what a command prints, unless it fails."""
    output, errors = process.communicate()
    if process.returncode != 0:
        sys.exit(errors)
    return output


@dataclass(frozen=True)
class Commands:
    """The workloads, each of which yields rows of a name and a figure."""

    condp: str
    bench: str
    folder: Path
    two_cores: list[int]

    def seconds(self, cores: list[int], *arguments: str | Path) -> float:
        """Return the wall time of a command of condp."""
        began = time.perf_counter()
        finish(start([self.condp, *map(str, arguments)], cores))
        return time.perf_counter() - began

    @cached_property
    def run_lv(self) -> float:
        """Leave a run in the folder, and return its time on two cores."""
        return self.seconds(self.two_cores, "run", "lv", "--out", self.folder / "lv")

    def cores(self) -> Iterator[tuple[str, str]]:
        """Time run lv on two cores and on one, and what the machine gains from its second."""
        if len(self.two_cores) < 2:
            sys.exit("cores: this needs two cores")
        two = self.run_lv
        one = self.seconds(self.two_cores[:1], "run", "lv", "--out", self.folder / "lv-one-core")
        yield "`run lv` on two cores", f"{two:.1f} s"
        yield "`run lv` on one core", f"{one:.1f} s"
        yield "Two cores against one", f"{one / two:.2f}x"
        command, sets = ["run", "lv", "--shards=1", "--out"], [self.two_cores[:1], self.two_cores]
        one, two = (self.seconds(cores, *command, self.folder / str(len(cores))) for cores in sets)
        yield "The same with `--shards 1`", f"{one:.1f} s / {two:.1f} s = {one / two:.2f}x"
        ceiling = self.throughput(self.two_cores) / self.throughput(self.two_cores[:1])
        yield "The same for two separate processes of `small`", f"{ceiling:.2f}x"

    def throughput(self, cores: list[int]) -> float:
        """Return the gradients that a process on each core takes in a second, together."""
        processes = [start([self.bench, "small"], [core]) for core in cores]
        return sum(1 / float(json.loads(finish(p))["result"]["seconds"]) for p in processes)

    def help(self) -> Iterator[tuple[str, str]]:
        """Time the start-up."""
        times = [self.seconds(self.two_cores, "--help") for _ in range(REPEATS)]
        yield "`--help`", f"{1e3 * statistics.median(times):.0f} ms"

    def forecast(self) -> Iterator[tuple[str, str]]:
        """Time adapting to one recording and forecasting its next 30 points, with bands."""
        _, data = self.run_lv, self.folder / "new.csv"
        data.write_text(NEW_ENVIRONMENT)
        command = ["forecast", str(self.folder / "lv"), str(data), "--until=24", "--step=0.4"]
        outs = [self.folder / f"forecast-{i}.parquet" for i in range(REPEATS)]
        times = [self.seconds(self.two_cores, *command, "--out", out) for out in outs]
        yield "`forecast` of one new environment", f"{1e3 * statistics.median(times):.0f} ms"


def main() -> None:
    """Do each workload."""
    condp, bench, folder, *names = sys.argv[1:]
    commands = Commands(condp, bench, Path(folder), sorted(os.sched_getaffinity(0))[:2])
    rows = [
        f"| {what} | {figure} |" for name in names for what, figure in getattr(commands, name)()
    ]
    print("| Command | Wall time |", "| --- | --- |", *rows, "", sep="\n")


if __name__ == "__main__":
    main()
