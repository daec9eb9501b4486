"""Check that the peers agree with condp, and print the times.

usage: compare.py CONDP.json PEER.json...
"""

import json
import math
import sys
from pathlib import Path

# Well above float32's rounding over a solve, and far below the effect of a missing step.
TOLERANCE = 1e-4


def relative_error(ours: list[float], theirs: list[float]) -> float:
    """Return the distance between two vectors, as a share of the first one's length."""
    return math.dist(ours, theirs) / math.hypot(*ours)


def main() -> None:
    """Print a row for each side and workload, and then each workload's ratio."""
    condp, *peers = (json.loads(Path(name).read_text()) for name in sys.argv[1:])
    ratios = []
    print(f"{'workload':10}{'side':24}{'ms':>9}{'loss error':>13}{'gradient error':>17}")
    for i, workload in enumerate(condp["workloads"]):
        name, ours = workload["name"], condp["results"][i]
        print(f"{name:10}{condp['name']:24}{1e3 * ours['seconds']:9.2f}")
        for peer in peers:
            theirs = peer["results"][i]
            loss = relative_error([ours["loss"]], [theirs["loss"]])
            gradient = relative_error(ours["gradient"], theirs["gradient"])
            ms = 1e3 * theirs["seconds"]
            print(f"{name:10}{peer['name']:24}{ms:9.2f}{loss:13.1e}{gradient:17.1e}")
            if not (loss <= TOLERANCE and gradient <= TOLERANCE):  # so that NaN fails too
                sys.exit(f"{name}: {peer['name']} and condp differ by more than {TOLERANCE:g}")
        fastest = min(peer["results"][i]["seconds"] for peer in peers)
        ratios.append(f"{name}: {fastest / ours['seconds']:.1f}x the faster peer")
    print("", *ratios, sep="\n")


if __name__ == "__main__":
    main()
