"""How often something has happened lately, for the diagnostics."""

import time
from collections import deque

WINDOW_S = 3.0


class Rate:
    def __init__(self) -> None:
        self._times: deque[float] = deque(maxlen=3000)

    def tick(self) -> None:
        self._times.append(time.monotonic())

    @property
    def hz(self) -> float:
        since = time.monotonic() - WINDOW_S
        return round(sum(at > since for at in list(self._times)) / WINDOW_S, 1)
