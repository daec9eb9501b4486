"""Run PySINDy on the data of discovered runs, and print its coefficient error beside condp's.

usage: peer_sindy.py RUN...

PySINDy gets every advantage: of all its settings below, the one that is shown is the one that came
closest to the true coefficients, which no user could know.
"""

import math
import sys
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import pyarrow.parquet as pq
import pysindy as ps
import sklearn
from numpy.typing import NDArray

Array = NDArray[np.float64]
Trajectory = tuple[Array, Array]  # times, and a row of states for each
Rows = tuple[Array, Array]  # of the library, and of the rates
# Returns a trajectory's rows of the regression, or None if it has too few points.
Form = Callable[[Trajectory], Rows | None]
Coefficients = dict[tuple[str, str], float]  # by channel and term

CHANNELS = ["x", "y"]
GROUPS = {"training": ["train"], "new": ["tune", "test"]}
THRESHOLDS = [0.2, 0.3, 0.15, 0.4, 0.1, 0.05, 0.02]  # the likeliest first, which saves time
RIDGES = [1e-6, 0.05, 1.0]
# Degree 2 is the least that holds the truth, and so the easiest. condp searches up to degree 3.
LIBRARY = ps.PolynomialLibrary(degree=2).fit(np.ones((1, len(CHANNELS))))
TERMS = [name.replace(" ", "*") for name in LIBRARY.get_feature_names(CHANNELS)]


def differenced(method: ps.BaseDifferentiation, fewest: int, path: Trajectory) -> Rows | None:
    """Return the rows that one of PySINDy's differentiators gives."""
    times, states = path
    if len(times) < fewest:
        return None
    rates = method(states, times)
    return np.asarray(LIBRARY.transform(method.smoothed_x_)), np.asarray(rates)


def weak(half_width: float, power: int, path: Trajectory) -> Rows | None:
    """Return the rows of the weak form. Its library holds one grid, so each trajectory has one."""
    times, states = path
    half_width = min(half_width, 0.49 * (times[-1] - times[0]))
    # It would look for ever for a window with two points, and none holds the first or last.
    if not (np.diff(times[1:-1]) < 1.5 * half_width).any():
        return None
    library = ps.WeakPDELibrary(
        function_library=ps.PolynomialLibrary(degree=2),
        spatiotemporal_grid=times,
        K=10,
        H_xt=half_width,
        p=power,
    )
    return np.asarray(library.fit_transform(states)), library.convert_u_dot_integral(states)


def forms() -> Iterator[tuple[str, Form]]:
    """Yield each setting of each form."""
    for order in (1, 2, 4):
        yield "plain", partial(differenced, ps.FiniteDifference(order=order), order + 1)
    for window, degree in ((3, 2), (5, 2), (5, 3)):
        smoother = {"window_length": window, "polyorder": degree}
        method = ps.SmoothedFiniteDifference(smoother_kws=smoother)
        yield "smoothed", partial(differenced, method, window)
    for slack in (0.0, 0.01, 0.1):  # unlike the filter above, a spline allows for uneven times
        yield "smoothed", partial(differenced, ps.SINDyDerivative(kind="spline", s=slack), 4)
    for half_width, power in ((0.6, 1), (1.2, 1), (1.2, 4), (2.5, 1), (2.5, 4), (5.0, 4)):
        yield "weak", partial(weak, half_width, power)


def read(table: Path) -> list[dict[str, Any]]:
    """Return the rows of one of a run's tables."""
    return list(pq.read_table(table).to_pylist())


def trajectories(run: Path, splits: list[str]) -> dict[str, list[Trajectory]]:
    """Return all that a model may see of each environment of the first split."""
    points = defaultdict(list)
    for split in splits:
        for row in read(run / "dataset" / split):
            if row["env"].startswith("train") == (splits[0] == "train"):
                points[row["env"], row["traj"]].append([row[c] for c in ["time", *CHANNELS]])
    envs = defaultdict(list)
    for (env, _), rows in points.items():
        table = np.array(sorted(rows))
        envs[env].append((table[:, 0], table[:, 1:]))
    return envs


def truths(run: Path) -> dict[str, Coefficients]:
    """Return the true coefficients of each environment."""
    rates: dict[str, dict[str, float]] = defaultdict(dict)
    for row in read(run / "environments"):
        rates[row["env"]][row["name"]] = row["value"]
    return {
        env: {
            ("x", "x"): r["alpha"],
            ("x", "x*y"): -r["beta"],
            ("y", "y"): -r["gamma"],
            ("y", "x*y"): r["delta"],
        }
        for env, r in rates.items()
    }


def error(found: Coefficients, truth: Coefficients) -> float:
    """Return the sum of the absolute errors of all terms, true or false, for each true term."""
    return sum(abs(found.get(k, 0) - truth.get(k, 0)) for k in found | truth) / len(truth)


def regress(rows: list[Rows], threshold: float, ridge: float) -> Coefficients:
    """Return what STLSQ finds in the rows of one environment."""
    if not rows:
        return {}
    library, rates = (np.concatenate(part) for part in zip(*rows, strict=True))
    fitted = ps.STLSQ(threshold=threshold, alpha=ridge).fit(library, rates).coef_
    return dict(zip(product(CHANNELS, TERMS), fitted.ravel().tolist(), strict=True))


def peer(envs: dict[str, list[Trajectory]], truth: dict[str, Coefficients]) -> dict[str, float]:
    """Return each form's mean error over the environments, at its best setting."""
    best: dict[str, float] = defaultdict(lambda: math.inf)
    for name, form in forms():
        rows = {env: [r for r in map(form, paths) if r is not None] for env, paths in envs.items()}
        for setting in product(THRESHOLDS, RIDGES):
            mean = 0.0
            for env in envs:
                mean += error(regress(rows[env], *setting), truth[env]) / len(envs)
                if mean > best[name]:  # it has lost already
                    break
            best[name] = min(best[name], mean)
    return best


def ours(run: Path, truth: dict[str, Coefficients]) -> dict[str, float]:
    """Return the mean error of each of condp's methods over the environments of truth."""
    found: dict[tuple[str, str], Coefficients] = defaultdict(dict)
    for row in read(run / "coefficients"):
        found[row["method"], row["env"]][row["channel"], row["term"]] = row["coefficient"]
    return {
        method: fmean(error(found[method, env], truth[env]) for env in truth)
        for method in ("stlsq", "genetic", "refit")
    }


def main() -> None:
    """Print a row for each run and group of environments."""
    warnings.simplefilter("ignore")  # the highest thresholds leave no term, and PySINDy says so
    sklearn.set_config(assume_finite=True, skip_parameter_validation=True)  # only for speed
    np.random.seed(0)  # noqa: NPY002 - the weak form draws its windows from the global stream
    header = ["plain", "smoothed", "weak", "stlsq", "genetic", "refit", "ratio"]
    print(f"{'':22}{'PySINDy ' + ps.__version__:>30}{'condp':>30}")
    print(f"{'run':12}{'envs':10}", *(f"{name:>10}" for name in header), sep="")
    for run, (group, splits) in product(map(Path, sys.argv[1:]), GROUPS.items()):
        envs = trajectories(run, splits)
        truth = {env: t for env, t in truths(run).items() if env in envs}
        theirs, own = peer(envs, truth), ours(run, truth)
        errors = [*theirs.values(), *own.values(), own["refit"] / min(theirs.values())]
        print(f"{run.name:12}{group:10}", *(f"{e:10.2g}" for e in errors), sep="", flush=True)
    print("\nThe ratio is refit's error over that of PySINDy's best form.")


if __name__ == "__main__":
    main()
