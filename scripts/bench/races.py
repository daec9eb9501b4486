"""Time whole fits in condp and its peers on one core, check that they agree, and print a table.

usage: races.py FOLDER WORKLOAD...

FOLDER holds the programs condp and stiff, and gets the data. Times are CPU seconds.
"""

import json
import os
import resource
import signal
import statistics
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import CalledProcessError

import numpy as np
import pandas as pd
from scipy.integrate import odeint

import hires
from compare import figure, run

HERE = Path(__file__).resolve().parent
REPEATS = 3  # of a command of condp, whose median counts

# The single-dose trials of Schoemaker and others (CPT: Pharmacometrics & Systems Pharmacology 8,
# 2019), drawn anew. A parameter has its typical value and its start.
SUBJECTS, DOSES, SPREAD, NOISE = 120, [10e3, 30e3, 60e3, 120e3], 0.3, 0.2
HOURS = [0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4, 6, 8, 12, 16, 20, 24, 36, 48, 60, 72]
COMPARTMENTS = {"KA": (1, 1.2), "V": (70, 90), "Q": (4, 5), "VP": (50, 55)}
LINEAR, SATURABLE = {"CL": (4, 5)}, {"VM": (1000, 1100), "KM": (250, 300)}
ORAL = """gut' = -KA*gut
central' = KA*gut - {loss} - Q*(DV - tissue/VP)
tissue' = Q*(DV - tissue/VP)
DV = central/V
dose -> gut
noise DV = proportional
"""

# Estimates may differ by so many of our standard errors, and the median error by so large a factor.
DISTANCE, ERROR_FACTOR = 1, 1.3
# The objectives, which are -2 log L, may differ by so much.
OBJECTIVE_MARGIN = 5
# A form has lost if it takes so many times as long as the first, with its compilation.
LOST = 1.5


@dataclass(frozen=True)
class Side:
    """How one program did. Its time is cold with its start and its compilation."""

    side: str
    seconds: float
    cold: float
    answers: dict[str, list[float]]


def sides(*command: str | Path, given: str = "") -> list[Side]:
    """Return what a program reports."""
    return [Side(**fields) for fields in json.loads(run([*map(str, command)], {}, given))]


def condp(*arguments: str | Path) -> float:
    """Return the time of a whole command."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    times = []
    for _ in range(REPEATS):
        began = spent()
        run(["./condp", *map(str, arguments), "--overwrite", "--quiet"], {})
        times.append(spent() - began)
    return statistics.median(times)


def require(holds: bool, finding: str) -> None:
    """Show a comparison of the answers, and end the race unless it holds."""
    print(finding, file=sys.stderr)
    if not holds:
        sys.exit("That is beyond what the race allows.")


def compare_estimates(ours: Side, peer: Side, most: float = DISTANCE) -> None:
    """Require the same estimates and standard errors."""
    logs, errors = (np.array(ours.answers[name]) for name in ("logs", "errors"))
    distance = np.max(np.abs(peer.answers["logs"] - logs) / errors)
    require(distance <= most, f"{peer.side}'s estimates are {distance:.2f} errors from ours")
    ratio = np.median(peer.answers["errors"] / errors)
    require(1 / ERROR_FACTOR <= ratio <= ERROR_FACTOR, f"Its errors are {ratio:.2f} times ours")


def row(name: str, seconds: float, peers: list[Side]) -> str:
    """Return a row of the table."""
    cells = [
        name,
        figure(seconds, 0),
        ", ".join(f"{peer.side} {figure(peer.seconds, 0)}" for peer in peers),
        ", ".join(figure(peer.cold, 0) for peer in peers),
        f"{min(peer.seconds for peer in peers) / seconds:.3g}x",
    ]
    return f"| {' | '.join(cells)} |"


def simulate_trial(parameters: dict[str, tuple[float, float]]) -> pd.DataFrame:
    """Return NONMEM's event records."""

    def rates(y: list[float], _: float, p: dict[str, float]) -> list[float]:
        level = y[1] / p["V"]
        loss = p["CL"] * level if "CL" in p else p["VM"] * level / (p["KM"] + level)
        exchange = p["Q"] * (level - y[2] / p["VP"])
        return [-p["KA"] * y[0], p["KA"] * y[0] - loss - exchange, exchange]

    rng, rows = np.random.default_rng(1), []
    for subject in range(1, SUBJECTS + 1):
        own = {name: rng.lognormal(np.log(v), SPREAD) for name, (v, _) in parameters.items()}
        dose = DOSES[subject % len(DOSES)]
        levels = odeint(rates, [dose, 0, 0], [0, *HOURS], (own,))[1:, 1] / own["V"]
        rows.append((subject, 0.0, np.nan, dose, 1))
        for hour, level in zip(HOURS, levels, strict=True):
            rows.append((subject, hour, rng.normal(level, NOISE * level), 0, 0))
    return pd.DataFrame(rows, columns=["ID", "TIME", "DV", "AMT", "EVID"])


def nlmixr2(data: Path, forms: Sequence[str], starts: list[str]) -> list[Side]:
    """Return the result of each form. A later one is given up once it has clearly lost."""
    peers: list[Side] = []
    for form in forms:
        limit = round(LOST * peers[0].cold) if peers else "unlimited"
        command = ["prlimit", f"--cpu={limit}", "Rscript", str(HERE / "peer_nlmixr2.R")]
        try:
            peers += sides(*command, data, form, *starts)
        except CalledProcessError as error:
            if not peers or error.returncode != -signal.SIGKILL:
                raise
            print(f"nlmixr2 {form} had not ended after {limit} s", file=sys.stderr)
    return peers


def trial(name: str, loss: str, clearance: dict[str, tuple[int, int]], *forms: str) -> str:
    """Race the command fit against some forms of nlmixr2's model."""
    parameters: dict[str, tuple[float, float]] = {**COMPARTMENTS, **clearance}
    starts = [f"{key}={start}" for key, (_, start) in parameters.items()]
    data, law = Path(f"{name}.csv"), Path(f"{name}.txt")
    simulate_trial(parameters).to_csv(data, index=False, float_format="%.6g")
    law.write_text(ORAL.format(loss=loss) + "".join(f"parameter {s} in [0, inf]\n" for s in starts))
    seconds = condp("fit", data, "--layout", "nonmem", "--equations", law, "--out", name)
    table = pd.read_parquet(f"{name}/population").set_index(["kind", "name"]).loc["typical"]
    table, fit = table.loc[list(parameters)], pd.read_parquet(f"{name}/likelihood").iloc[0]
    answers = {"logs": list(np.log(table["value"])), "errors": list(table["sd"] / table["value"])}
    objective = -2 * fit["loglik"] - fit["values"] * np.log(2 * np.pi)
    peers = nlmixr2(data, forms, starts)
    for peer in peers:
        above = objective - peer.answers["objective"][0]
        require(abs(above) <= OBJECTIVE_MARGIN, f"Our objective is {above:+.2f} from its")
        # A search that stops d above the optimum may be up to the root of d errors from it.
        most = max(DISTANCE, np.sqrt(max(-above, 0)))
        compare_estimates(Side("condp", seconds, seconds, answers), peer, most)
    return row(f"`{name}`", seconds, peers)


def population() -> Iterator[str]:
    """Fit 120 subjects with a linear clearance."""
    yield trial("population", "CL*DV", LINEAR, "ODE", "linCmt")


def saturable() -> Iterator[str]:
    """Fit 120 subjects with a Michaelis-Menten clearance."""
    yield trial("saturable", "VM*DV/(KM + DV)", SATURABLE, "ODE")


def stiff() -> Iterator[str]:
    """Fit HIRES to 40 times of all its states with 5% noise, from twice or half each parameter."""
    times, truth = np.geomspace(0.1, 320, 40), np.array(list(hires.TRUTH.values()))
    states = odeint(lambda y, _: hires.rates(y, truth), hires.FIRST, [0, *times], atol=1e-14)[1:]
    rng = np.random.default_rng(1)
    values, start = rng.lognormal(np.log(states), 0.05), truth * rng.choice([0.5, 2], len(truth))
    law = hires.LAW
    for name, first in zip(hires.CHANNELS, hires.FIRST, strict=True):
        law += f"{name}(0) = {first}\nnoise {name} = log\n"
    for name, value in zip(hires.TRUTH, start, strict=True):
        law += f"parameter {name} = {value} in [0, inf]\n"
    arrays = {"start": start.tolist(), "times": times.tolist(), "values": values.ravel().tolist()}
    names = {"law": law, "channels": hires.CHANNELS, "parameters": list(hires.TRUTH)}
    workload = json.dumps(arrays | names)
    [ours], script = sides("./stiff", given=workload), HERE / "peer_stiff.py"
    peers = [
        p for n in ("casadi", "scipy") for p in sides(sys.executable, script, n, given=workload)
    ]
    for peer in peers:
        compare_estimates(ours, peer)
    yield row("`stiff`, by `ude.Fit`", ours.seconds, peers)

    Path("hires.txt").write_text(law)
    pd.DataFrame(values, pd.Index(times, name="time"), hires.CHANNELS).to_csv("hires.csv")
    seconds = condp("fit", "hires.csv", "--equations", "hires.txt", "--start=0", "--out", "hires")
    table = pd.read_parquet("hires/parameters").set_index("name").loc[list(hires.TRUTH)]
    answers = {"logs": list(np.log(table["value"])), "errors": list(table["sd"] / table["value"])}
    compare_estimates(ours, Side("The command", seconds, seconds, answers))
    yield row("`stiff`, by the command, with its search and profiles", seconds, peers)


def fleet() -> Iterator[str]:
    """Fit monthly series up to their last year, and forecast that."""
    months, path = 12, Path(os.environ["ARRIVALS"])
    rows = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path)
    rows["env"] = rows["Country"] + ": " + rows["Purpose"]
    rows["time"] = pd.to_datetime(rows["Month"], format="%Y %b")
    table = rows.pivot(index="time", columns="env", values="Count")
    past, future = table[:-months], table[-months:]
    past.unstack().rename("x").to_csv("past.csv")

    def mase(means: list[float]) -> float:
        misses = (future - np.reshape(means, (-1, months)).T).abs()
        return float(np.mean(misses.mean().to_numpy() / past.diff(months).abs().mean().to_numpy()))

    seconds = condp("fit", "past.csv", "--out", "fleet")
    seconds += condp("forecast", "fleet", "--horizon", str(months), "--out", "ahead.parquet")
    ours = mase(
        pd.read_parquet("ahead.parquet").query("ahead").sort_values(["env", "time"])["mean"]
    )
    [peer] = sides(sys.executable, HERE / "peer_statsforecast.py", "past.csv")
    theirs = mase(peer.answers["means"])
    require(ours <= theirs, f"Our MASE is {ours:.4f}, and {peer.side}'s {theirs:.4f}")
    yield row(f"`fleet`, at a MASE of {ours:.3f} against {theirs:.3f}", seconds, [peer])


def main() -> None:
    """Print the table at the end, and the comparisons on standard error as they come."""
    folder, *names = sys.argv[1:]
    os.chdir(folder)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    races = {race.__name__: race for race in (population, saturable, stiff, fleet)}
    rows = [row for name in names for row in races[name]()]
    print("| Workload | `condp` | Peers | With start and compilation | Against the faster peer |")
    print("| --- " * 5 + "|", *rows, "", sep="\n")


if __name__ == "__main__":
    main()
