"""Chooses the two earlier frames of each triplet."""

from collections import deque
from typing import Any, NamedTuple

# At 30 Hz and 0.3 m/s, neighbouring frames are 1 cm apart and show no parallax.
TRIPLET_GAP_S = 0.2
LONGEST_GAP_S = 0.6
SHORTEST_SPACING_S = 0.03


class Past(NamedTuple):
    states: tuple[Any, Any]  # of frames N-1 and N-2
    gap_s: float  # since frame N-1
    elapsed_s: float  # since the last frame of all


class History:
    """A short ring of states by stamp. A state is whatever the back end makes it."""

    def __init__(self) -> None:
        self._ring: deque[tuple[float, Any]] = deque(maxlen=20)
        self._latest_s = 0.0

    def clear(self) -> None:
        self._ring.clear()

    def advance(self, stamp_s: float | None) -> Past | None:
        """Move to a new frame, and return what came before it.

        Frames without a stamp are consecutive. Time that stalls, runs back or leaps
        starts a new history.
        """
        now_s = self._latest_s + TRIPLET_GAP_S if stamp_s is None else stamp_s
        elapsed_s = now_s - self._latest_s
        if not 0 < elapsed_s <= LONGEST_GAP_S:
            self.clear()
        self._latest_s = now_s
        if not self._ring:
            return None
        previous = self._nearest(now_s - TRIPLET_GAP_S)
        older = self._nearest(previous[0] - TRIPLET_GAP_S, previous[0])
        return Past((previous[1], older[1]), now_s - previous[0], elapsed_s)

    def remember(self, state: Any) -> None:
        if not self._ring or self._latest_s - self._ring[-1][0] >= SHORTEST_SPACING_S:
            self._ring.append((self._latest_s, state))

    def _nearest(self, wanted_s: float, before_s: float = float("inf")) -> tuple[float, Any]:
        earlier = [entry for entry in self._ring if entry[0] < before_s] or [self._ring[0]]
        return min(earlier, key=lambda entry: abs(entry[0] - wanted_s))
