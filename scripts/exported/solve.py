"""Solves exported models with other programs, and compares them with `condp forecast --exact`."""

import csv
import json
import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import libsbml
import numpy as np
import roadrunner
from numpy.typing import NDArray
from scipy.integrate import solve_ivp

Array = NDArray[np.float64]
ROOT = Path(__file__).parents[2]
KEPT = ROOT / "cmd/condp/testdata/kept"
TIMES = np.linspace(0, 6, 13)
DOSE_TIME = 1.2  # between two of the times


def condp(*arguments: object) -> str:
    """Run a command, and return what it prints."""
    words = [os.environ["CONDP"], *map(str, arguments), "--quiet"]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{words}: {done.stderr}"
    return done.stdout


def write(path: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file."""
    with Path(path).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])


def load(run: object, *flags: str) -> Any:  # noqa: ANN401
    """Export a run as Python, and return the module."""
    condp("export", run, "--out", "model.py", *flags)
    return SimpleNamespace(**runpy.run_path("model.py"))


def near(what: str, got: Array, want: Array, tolerance: float) -> None:
    """Require two arrays to agree, to a share of the second's size."""
    assert got.shape == want.shape, f"{what}: the shapes are {got.shape} and {want.shape}"
    miss = np.abs(got - want).max() / max(np.abs(want).max(), 1e-9)
    print(f"  {what}: {miss:.1e}")
    assert miss <= tolerance, f"{what} misses by over {tolerance}:\n{got}\n{want}"


@dataclass
class Trial:
    """What a known environment starts from and is given. Its inputs and covariates stay."""

    env: str
    start: dict[str, float]
    inputs: list[float] = field(default_factory=list)
    covariates: list[float] = field(default_factory=list)
    dose: float = 0
    hidden: dict[str, float] = field(default_factory=dict)  # where the run starts those states
    points: int = len(TIMES)  # that are compared

    def forecast(self, run: object, *flags: str, exact: bool = True) -> Array:
        """Return the run's own answer, with a row for each time."""
        manifest = json.loads(Path(str(run), "manifest.json").read_text())
        names = manifest.get("mapping", {"env": "env", "time": "time", "states": list(self.start)})
        columns = [*names.get("inputs", []), *names.get("covariates", [])]
        held = dict(zip(columns, self.inputs + self.covariates, strict=True))
        events: list[tuple[float, dict[str, float]]] = [(t, {}) for t in TIMES[1:]]
        events += [(0, self.start), (DOSE_TIME, {names.get("dose", "dose"): self.dose})]
        columns += [*names["states"], *([names["dose"]] if "dose" in names else [])]
        rows = [[self.env, t, *((held | row).get(c, "") for c in columns)] for t, row in events]
        write("plan.csv", [names["env"], names["time"], *columns], rows)
        flags += ("--exact",) if exact else ()
        condp("forecast", run, "plan.csv", "--codes", "keep", "--out", "f.csv", *flags)
        with Path("f.csv").open(newline="", encoding="utf-8") as file:
            answers = {(float(r["time"]), r["channel"]): r for r in csv.DictReader(file)}

        def median(row: dict[str, str]) -> float:
            if row["channel"] in names.get("log", []) and "settled" not in names:
                return float(np.sqrt(float(row["lower"]) * float(row["upper"])))
            return float(row["mean"])

        return np.array([[median(answers[t, c]) for c in names["states"]] for t in TIMES])

    def solve(self, model: Any) -> Array:  # noqa: ANN401
        """Return SciPy's answer, or that of a latent field's own steps."""
        env = model.values(self.env)
        env[: len(self.covariates)] = self.covariates  # which a kept run no longer has
        args = (env, self.inputs)

        def follow(t: float, x: Array, until: float) -> Array:
            if hasattr(model, "advance"):
                return np.array(model.advance(t, x, until, *args))
            options = {"jac": model.jacobian, "args": args, "rtol": 1e-9, "atol": 1e-11}
            return np.array(solve_ivp(model.rate, (t, until), x, "LSODA", **options).y[:, -1])

        if hasattr(model, "encode"):
            measured = [self.start.get(name, np.nan) for name in model.CHANNELS]
            first = model.encode(0, model.start(0, None, *args), measured, *args)
        else:
            first = model.start(0, self.start | self.hidden, *args)
        stops = [(0.0, first)]
        deliveries = model.dose(DOSE_TIME, self.dose, *args) if self.dose else []
        for d in sorted(deliveries, key=lambda d: d.lag):
            stops.append((DOSE_TIME + d.lag, follow(*stops[-1], DOSE_TIME + d.lag) + d.gain))
        states = [follow(*[s for s in stops if s[0] < t][-1], t) for t in TIMES[1:]]

        at, steps = states[5], 1e-6 * np.eye(len(first))
        slopes = [
            (model.rate(3, at + h, *args) - model.rate(3, at - h, *args)) / 2e-6 for h in steps
        ]
        near("the Jacobian", model.jacobian(3, at, *args), np.transpose(slopes), 1e-6)
        return np.array(
            [model.observe(t, x, *args) for t, x in zip(TIMES[1:], states, strict=True)]
        )

    def compare(self, run: object, kind: str, tolerance: float, *flags: str) -> Any:  # noqa: ANN401
        """Require a run's module to be of a kind, and to forecast as the run does."""
        model = load(run, *flags)
        print(Path(str(run)).name, re.search(r"\((.*?)\)", model.__doc__)[1])  # type: ignore[index]
        assert kind in Path("model.py").read_text(encoding="utf-8"), f"{run} is not {kind}"
        exact = not hasattr(model, "encode")  # as an encoder's state cannot be set
        forecast = self.forecast(run, *flags, exact=exact)[1 : self.points]
        near("SciPy", self.solve(model)[: len(forecast)], forecast, tolerance)
        return model


def simulate_sbml(path: str, settings: dict[str, float], names: list[str]) -> Array:
    """Validate a file, and return libRoadRunner's answer. Settings and columns go by name."""
    document = libsbml.readSBMLFromFile(path)
    document.checkConsistency()
    assert document.getNumErrors() == 0, document.getErrorLog().toString()  # nor any warning
    model = document.getModel()
    ids = {
        e.getName(): e.getId() for e in [*model.getListOfSpecies(), *model.getListOfParameters()]
    }
    solver = roadrunner.RoadRunner(path)
    solver.integrator.relative_tolerance = 1e-9
    for name, value in settings.items():
        solver[ids[name]] = value
    return np.array(solver.simulate(0, TIMES[-1], len(TIMES), [ids[name] for name in names]))


def stored_runs() -> None:
    """Check the runs that releases have stored: every family of terms, and most other kinds."""
    one = {"x": 1.4}
    for version in ("v1", "v2b"):
        kinds = KEPT / version / "kinds"
        for run in ("bistable", "forced", "swinging"):
            Trial("2", one, covariates=[3]).compare(kinds / run, "terms", 1e-4)
        Trial("2", one, inputs=[2]).compare(kinds / "drifting", "blend", 1e-4)
        Trial("2", one).compare(kinds / "growing", "log scale", 1e-4)
        # At the later times, the run takes share from a member that has grown unsure.
        Trial("2", one, inputs=[2], points=9).compare(kinds / "saturating", "saturating", 1e-4)
        Trial("2", one, [], [3], dose=4, points=7).compare(kinds / "dosed", "blend", 1e-4)
        # Version 1's encoder moves the code by what a forecast is given.
        tolerance = 0.02 if version == "v1" else 1e-4
        Trial("2", one).compare(kinds / "informed", "equations with a neural field", tolerance)
        Trial("2", one, [2], [3]).compare(kinds / "universal", "equations with networks", 1e-4)
        spring = {"x": 1, "v": 0.5}
        Trial("train-000", spring).compare(KEPT / version / "neural", "a neural field", 1e-3)
    Trial("2", one, covariates=[3]).compare(KEPT / "v2b/kinds/latent", "a latent field", 1e-4)
    Trial("1", {"salt": 1}, covariates=[10], dose=80).compare(KEPT / "v1/mixed", "linear", 1e-4)
    for name in ("node", "leads", "coda", "coda-poly", "ude"):
        Trial("new-000", spring).compare(KEPT / "v1/models" / name, "network", 1e-3)


# Names that would break an identifier or a string, or be the same once they are cleaned.
LEVEL, TOTAL, FEED, SIZE = 'a "b" <c>&\\', "α β", "lambda", "a_b_c"  # noqa: RUF001
ENVS = ['"""\nimport os #', "back\\", "</notes>&é'", "e3"]
WRITTEN = f"""
`{LEVEL}`' = np*gut - (values + 0.1*sign(`{LEVEL}` - 9))*`{LEVEL}`^1.2 + if(t > 2.3, len, 0)*{FEED}
gut'   = -np*gut
x'     = 0.1*(abs(sin(pi*t)) - tanh(x)*cos(d_x) + sqrt(p)/(1 + exp(-x)) - min(x, log(2 + p))^3)
d_x'   = 0.1*((t > 1) + (t >= 2) - max(d_x, 0.1))
p      = `{LEVEL}`^two
two    = 2
`{TOTAL}` = (x + 2^d_x)/{SIZE}
x(0)   = 0.5*{SIZE}
0.8*dose -> gut after amount
0.2*dose -> `{LEVEL}`
parameter np = 1.1 in [0, inf], values = 0.5 in [0, 5]
shared len = 0.3, amount = 0.4
output time = log(2)/np
output `</in>` = time*p
"""


def written_equations() -> None:
    """Check equations with every operation and with awkward names, in all three formats."""

    def rate(t: float, s: Array, k: float) -> list[float]:
        a, gut, x, d = s
        bend = abs(np.sin(np.pi * t)) - np.tanh(x) * np.cos(d) + a / (1 + np.exp(-x))
        return [
            1.1 * gut - (k - 0.1) * a**1.2 + 0.3 * 2 * (t > 2.3),
            -1.1 * gut,
            0.1 * (bend - min(x, np.log(2 + a * a)) ** 3),
            0.1 * (int(t > 1) + int(t >= 2) - max(d, 0.1)),
        ]

    rows: list[list[object]] = []
    truths = []
    for i, env in enumerate(ENVS):
        size, x, states = 1 + i / 4, np.array([1, 0, (1 + i / 4) / 2, 0]), {}
        jumps = {DOSE_TIME: [0.6, 0, 0, 0], DOSE_TIME + 0.4: [0, 2.4, 0, 0]}
        stops = sorted([*TIMES, *jumps])
        for t, until in zip(stops, [*stops[1:], 7], strict=True):
            states[t], x = [x[0], (x[2] + 2 ** x[3]) / size], x + jumps.get(t, 0)
            x = solve_ivp(rate, (t, until), x, args=[0.5 + i / 20], rtol=1e-9, atol=1e-9).y[:, -1]
        truths.append(np.array([states[t] for t in TIMES]))
        noisy = truths[-1] + 1e-4 * np.random.default_rng(i).standard_normal((len(TIMES), 2))
        rows += [[env, t, *y, 2, size, ""] for t, y in zip(TIMES, noisy, strict=True)]
        rows.append([env, DOSE_TIME, "", "", 2, size, 3])
    write("written.csv", ["env", "time", LEVEL, TOTAL, FEED, SIZE, "mg"], rows)
    Path("written.txt").write_text(WRITTEN, encoding="utf-8")
    fit = ["fit", "written.csv", "--input", FEED, "--covariate", SIZE, "--dose", "mg"]
    fit += ["--set", "model.effort=0.2", "--set", "model.objective=simulation", "--equations"]
    condp(*fit, "written.txt", "--out", "written")

    trial = Trial(ENVS[0], {LEVEL: 1.0}, [2], [1], dose=3)
    model = trial.compare("written", "(equations)", 1e-4)
    assert (model.STATES, model.CHANNELS) == ([LEVEL, "gut", "x", "d_x"], [LEVEL, TOTAL])
    assert sorted(model.ENVIRONMENTS) == sorted(ENVS)
    assert model.values("e3")[model.VALUES.index(SIZE)] == 1.75
    near("the truth", trial.solve(model), truths[0][1:], 1e-3)
    assert (load("written", "--env", ENVS[0]).values() == model.values(ENVS[0])).all()

    condp("export", "written", "--env", ENVS[0], "--out", "model.xml")
    settings = {LEVEL: 1, "dose_amount": 3, "dose_time": DOSE_TIME}
    solved = simulate_sbml("model.xml", settings, [*model.CHANNELS, "</in>"])
    near("libRoadRunner", solved[:, :2], trial.forecast("written"), 1e-4)
    half_life = np.log(2) / 1.1
    near("its output", solved[:, 2], half_life * truths[0][:, 0] ** 2, 1e-3)
    assert model.OUTPUTS == ["time", "</in>"]
    outputs = model.outputs(0, [3, 0, 0, 0], ENVS[0], [2])
    near("the module's outputs", outputs, half_life * np.array([1, 9]), 1e-3)

    condp("export", "written", "--out", "fitted.txt")
    condp(*fit, "fitted.txt", "--out", "again")
    again = load("again")
    assert again.OUTPUTS == model.OUTPUTS
    near("the equations, fitted again", again.values(), model.values(), 1e-3)


def regimens() -> None:
    """Check SBML's repeats, routes and overlapping infusions against a closed form."""
    lines = ["a' = -k*a", "dose[1] -> a", "dose[2] -> a after 0.25 over 1.5", "a(0) = 0", "DV = a"]
    Path("routes.txt").write_text("\n".join(lines))
    rows: list[list[object]] = [[1, 0, 5, 1, "."]]
    rows += [[1, t, 0, 1, 5 * np.exp(-0.5 * t) * (1 + 1e-3 * np.sin(99 * t))] for t in TIMES[1:]]
    write("routes.csv", ["ID", "TIME", "AMT", "CMT", "DV"], rows)
    condp("fit", "routes.csv", "--layout", "nonmem", "--equations", "routes.txt", "--out", "routes")
    model = load("routes")
    (k,) = model.values()
    (infusion,) = model.dose(0, 3, route=2)
    assert (list(infusion.gain), infusion.lag, infusion.span) == ([3], 0.25, 1.5)
    condp("export", "routes", "--out", "model.xml")
    settings = {"dose1_amount": 5, "dose1_count": 2, "dose1_interval": 2.2}
    solved = simulate_sbml("model.xml", settings | {"dose2_amount": 3, "dose2_count": 3}, ["a"])

    def filled(since: float) -> Array:
        return np.array(2 / k * (1 - np.exp(-k * np.maximum(TIMES - since, 0))))

    want = sum(5 * np.exp(-k * (TIMES - t)) * (t < TIMES) for t in (0, 2.2))
    want += sum(filled(t + 0.25) - filled(t + 1.75) for t in range(3))
    near("a regimen", solved[1:, 0], np.array(want)[1:], 1e-5)


def record(
    name: str, rate: Callable[..., Any], channels: list[str], envs: int, points: int
) -> None:
    """Write noisy solutions of a rate, which takes the time, the state and a number from 0 to 1."""
    random, times = np.random.default_rng(1), np.linspace(0, 8, points)
    rows = []
    for env in range(envs):
        start = random.uniform(0.05, 2, len(channels))
        x = solve_ivp(rate, (0, 8), start, t_eval=times, args=[env / envs], rtol=1e-8).y.T
        x *= 1 + 0.005 * random.standard_normal(x.shape)
        rows += [[f"e{env}", t, *state] for t, state in zip(times, x, strict=True)]
    write(name, ["env", "time", *channels], rows)


def laws() -> None:
    """Check a law that `fit` finds, also of logarithms, and one that `discover` finds."""
    record("dense.csv", lambda _, x, e: x * (1 + e - 0.5 * np.log(x)), ["k1"], 3, 40)
    trial = Trial("e1", {"k1": 0.8})
    condp("fit", "dense.csv", "--log", "k1", "--out", "logged")
    trial.compare("logged", "a law that the fit found", 1e-3)

    record("dense.csv", lambda _, x, e: [x[1], -(1 + e) * x[0]], ["k1", "in"], 3, 40)
    trial = Trial("e1", {"k1": 0.8, "in": 0.3})
    condp("fit", "dense.csv", "--out", "law")
    trial.compare("law", "a law that the fit found", 1e-3)

    condp("discover", "law", "--effort", 0.1, "--methods", "refit")
    solved = trial.solve(load("law", "--discovered"))
    near("the discovered law", solved, trial.forecast("law")[1:], 0.01)
    condp("export", "law", "--discovered", "--env", "e1", "--out", "model.xml")
    near("libRoadRunner", simulate_sbml("model.xml", trial.start, ["k1", "in"])[1:], solved, 1e-5)


def learnt_fields() -> None:
    """Check the kinds that no stored run has."""
    record("half.csv", lambda _, x, e: [x[1], -(1 + e) * x[0]], ["x", "v"], 4, 20)
    Path("half.txt").write_text("x' = v + 0.1*nn(x)\nv' = -k*x + nn(v, h)\nh' = nn() - h\n")
    condp(
        "fit", "half.csv", "--equations", "half.txt", "--set", "model.effort=0.1", "--out", "half"
    )
    trial = Trial("e1", {"x": 0.8, "v": 0.3}, hidden={"h": 0})
    trial.compare("half", "equations with a neural field", 1e-3)

    rows = []
    for i in range(60):
        for k, t in enumerate(np.arange(25) * 0.4):
            square, dosed = np.tanh(4 * np.sin(t + i)), k == 2 + i % 20
            row = [square + 0.2 * (k > 2 + i % 20), np.exp(square), 1 + k // (3 + i % 9) % 2]
            rows.append([f"e{i // 2}", i % 2, t, *row, 2 if dosed else ""])
    write("square.csv", ["env", "traj", "time", "x", "y", "u", "dose"], rows)
    flags = ["--input", "u", "--dose", "dose", "--set", "model.effort=0.2"]
    condp("fit", "square.csv", *flags, "--out", "square")
    Trial("e1", {"x": 0.5}, [2], dose=2).compare("square", "a latent field", 1e-4)

    names = list("abcdefgh")
    record("many.csv", lambda _, x, e: x * (1 + e - x - 0.5 * np.roll(x, 1)), names, 12, 14)
    condp("fit", "many.csv", "--set", "model.effort=0.1", "--out", "many")
    Trial("e3", dict.fromkeys(names, 0.8) | {"a": 1.3}).compare("many", "sparse terms", 0.02)


def guide() -> None:
    """Follow docs/export.md."""
    shutil.copytree(ROOT / "examples", "examples")
    page = (ROOT / "docs/export.md").read_text()
    printed = ""
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        if language == "sh":
            printed = "".join(condp(*shlex.split(line, True)[1:]) for line in text.splitlines())
        elif language == "python":
            printed = subprocess.check_output([sys.executable, "-B", "-c", text], text=True)
        else:
            got, shown = (np.array(re.findall(r"\d+\.\d+", s), float) for s in (printed, text))
            near("the guide", got, shown, 0.07)  # a last digit


for check in (stored_runs, written_equations, regimens, laws, learnt_fields, guide):
    if check.__name__ in sys.argv or len(sys.argv) == 1:
        began = time.monotonic()
        check()
        print(f"{check.__name__} took {time.monotonic() - began:.0f} s")
