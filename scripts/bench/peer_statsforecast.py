"""Forecast a year of some monthly series by statsforecast's AutoETS, with 95% intervals.

usage: peer_statsforecast.py PAST.csv
"""

import json
import sys
import time

import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import AutoETS

MONTHS = 12


def forecast(past: pd.DataFrame) -> list[float]:
    """Return the means, by series and then by month."""
    fleet = StatsForecast([AutoETS(season_length=MONTHS)], freq="MS", n_jobs=1)
    rows = fleet.forecast(MONTHS, past, level=[95], id_col="env", time_col="time", target_col="x")
    return list(rows.sort_values(["env", "time"])["AutoETS"])


def main() -> None:
    """Print the time of all the series, after one has loaded what is loaded late."""
    past = pd.read_csv(sys.argv[1], parse_dates=["time"])
    forecast(past[past["env"] == past["env"].iloc[0]])
    began = time.process_time()
    answers = {"means": forecast(past)}
    cold = time.process_time()
    result = {"side": "AutoETS", "seconds": cold - began, "cold": cold, "answers": answers}
    json.dump([result], sys.stdout)


if __name__ == "__main__":
    main()
