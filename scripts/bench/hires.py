"""HIRES, a stiff law of eight states for a plant's response to light.

It is Schäfer's (1975), in the form of Hairer and Wanner, Solving Ordinary Differential Equations
II, section IV.10.
"""

from typing import Any

CHANNELS = [f"y{i}" for i in range(1, 9)]
FIRST = [1, 0, 0, 0, 0, 0, 0, 0.0057]
TRUTH = {
    "k1": 1.71,
    "k2": 0.43,
    "k3": 8.32,
    "k4": 0.69,
    "k5": 0.035,
    "k6": 8.32,
    "bind": 280,
    "free": 0.69,
    "loss": 0.69,
    "source": 0.0007,
}
LAW = """y1' = source - k1*y1 + k2*y2 + k6*y3
y2' = k1*y1 - (k2 + k3)*y2
y3' = k2*y4 + k5*y5 - (k1 + k6)*y3
y4' = k3*y2 + k1*y3 - (k2 + k4)*y4
y5' = k2*(y6 + y7) - (k1 + k5)*y5
y6' = k4*y4 + k1*y5 - k2*y6 + free*y7 - bind*y6*y8
y7' = bind*y6*y8 - (k2 + free + loss)*y7
y8' = (k2 + free + loss)*y7 - bind*y6*y8
"""


def rates(y: Any, k: Any) -> tuple[Any, ...]:  # noqa: ANN401 (numbers, or CasADi's symbols)
    """Return those of LAW, for parameters in the order of TRUTH."""
    k1, k2, k3, k4, k5, k6, bind, free, loss, source = k
    binding, unbinding = bind * y[5] * y[7], (k2 + free + loss) * y[6]
    return (
        source - k1 * y[0] + k2 * y[1] + k6 * y[2],
        k1 * y[0] - (k2 + k3) * y[1],
        k2 * y[3] + k5 * y[4] - (k1 + k6) * y[2],
        k3 * y[1] + k1 * y[2] - (k2 + k4) * y[3],
        k2 * (y[5] + y[6]) - (k1 + k5) * y[4],
        k4 * y[3] + k1 * y[4] - k2 * y[5] + free * y[6] - binding,
        binding - unbinding,
        unbinding - binding,
    )
