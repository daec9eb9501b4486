"""Fit HIRES by a trust region on forward sensitivities, which CasADi or SciPy solves.

usage: peer_stiff.py casadi|scipy < WORKLOAD
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

import hires

Array = NDArray[np.float64]
# Takes the parameters' logarithms, and returns [time, 1 + parameter, state]: the states, and then
# their sensitivities.
Solver = Callable[[Array], Array]

STATES, PARAMETERS = len(hires.FIRST), len(hires.TRUTH)
FIRST = np.r_[hires.FIRST, np.zeros(STATES * PARAMETERS)]
# As loose as leaves the estimates where they are, to a tenth of a standard error.
RELATIVE, ABSOLUTE, LEAST_GAIN = 1e-4, 1e-8, 1e-4
REPEATS = 5


def with_casadi(times: Array) -> Solver:
    """Return CVODES on compiled functions, with a sparse Newton matrix."""
    import casadi

    y, logs = casadi.SX.sym("y", STATES), casadi.SX.sym("logs", PARAMETERS)
    rates = casadi.vertcat(*hires.rates(y, casadi.vertsplit(casadi.exp(logs))))
    options: dict[str, object] = {"reltol": RELATIVE, "abstol": ABSOLUTE, "fsens_err_con": False}
    options |= {"jit": True, "compiler": "shell", "jit_options": {"flags": ["-O2"]}}
    solve = casadi.integrator(
        "solve", "cvodes", {"x": y, "p": logs, "ode": rates}, 0, times, options
    )
    given = casadi.MX.sym("logs", PARAMETERS)
    states = casadi.vec(solve(x0=hires.FIRST, p=given)["xf"])
    slopes = casadi.jtimes(states, given, casadi.DM.eye(PARAMETERS))
    both = casadi.Function("both", [given], [casadi.horzcat(states, slopes)])
    return lambda at: both(at).full().reshape(len(times), STATES, -1).transpose(0, 2, 1)


def with_scipy(times: Array) -> Solver:
    """Return LSODA on rates that Numba compiles. Newton's matrix is a band of equal blocks."""
    import numba
    from scipy.integrate import odeint

    rates, tiny, band = numba.njit(hires.rates), 1e-30, STATES - 1

    def all_rates(y: Array, _: float, k: Any) -> Array:  # noqa: ANN401
        """Find each sensitivity's rates by a complex step."""
        out, moved = np.empty_like(y), np.empty(STATES, np.complex128)
        for p in range(PARAMETERS):
            at = STATES * (1 + p)
            for i in range(STATES):
                moved[i] = complex(y[i], tiny * y[at + i])
            for i, rate in enumerate(rates(moved, k[p])):
                out[i], out[at + i] = rate.real, rate.imag / tiny
        return out

    def jacobian(y: Array, _: float, k: Any) -> Array:  # noqa: ANN401
        out, real = np.zeros((2 * band + 1, len(y))), k[0].real
        for j in range(STATES):
            moved = y[:STATES].astype(np.complex128)
            moved[j] += tiny * 1j
            for i, rate in enumerate(rates(moved, real)):
                out[band + i - j, j::STATES] = rate.imag / tiny
        return out

    f, j, grid = numba.njit(all_rates), numba.njit(jacobian), np.r_[0, times]
    # Only the states choose the steps, as in CVODES.
    absolute = np.r_[np.full(STATES, ABSOLUTE), np.full(STATES * PARAMETERS, 1.0)]

    def solve(logs: Array) -> Array:
        k = np.exp(logs) * (1 + tiny * 1j * np.eye(PARAMETERS))
        y = odeint(f, FIRST, grid, (k,), j, ml=band, mu=band, rtol=RELATIVE, atol=absolute)
        return np.reshape(y[1:], (len(times), -1, STATES))

    return solve


def fit(solver: Solver, values: Array, start: Array) -> dict[str, list[float]]:
    """Return the parameters' logarithms and their standard errors."""
    # The unknowns are the logarithms' moves, so that the first step is of a length of 1.
    solve = lru_cache(1)(lambda moves: solver(np.log(start) + moves))

    def residuals(moves: Array) -> Array:
        return np.ravel(np.log(np.maximum(solve(tuple(moves))[:, 0], ABSOLUTE) / values))

    def slopes(moves: Array) -> Array:
        y = solve(tuple(moves))
        rows = y[:, 1:] / np.maximum(y[:, :1], ABSOLUTE)
        return np.reshape(rows.transpose(0, 2, 1), (-1, PARAMETERS))

    best = least_squares(residuals, np.zeros(PARAMETERS), slopes, ftol=LEAST_GAIN)
    variance = 2 * best.cost / (values.size - PARAMETERS)
    errors = np.sqrt(variance * np.diag(np.linalg.inv(best.jac.T @ best.jac)))
    return {"logs": (np.log(start) + best.x).tolist(), "errors": errors.tolist()}


def main() -> None:
    """Print the time up to the end of the first fit, and the median of some more."""
    workload = json.load(sys.stdin)
    times, values, start = (np.array(workload[name]) for name in ("times", "values", "start"))
    side, build = {"casadi": ("CasADi", with_casadi), "scipy": ("SciPy", with_scipy)}[sys.argv[1]]
    solver, values = build(times), values.reshape(len(times), STATES)
    answers = fit(solver, values, start)
    cold, seconds = sum(os.times()[:4]), []
    for _ in range(REPEATS):
        began = time.process_time()
        fit(solver, values, start)
        seconds.append(time.process_time() - began)
    result = {"side": side, "seconds": statistics.median(seconds), "cold": cold, "answers": answers}
    json.dump([result], sys.stdout)


if __name__ == "__main__":
    main()
