"""Steadies each frame's logits with what earlier frames showed of the same points."""

import math
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.float32]

# Time constants. Glass fades more slowly than it appears, as a miss is the worse error.
APPEAR_S, FADE_S = 0.25, 0.7
SUREST = 4.0  # logits: no frame counts for more, so none is slow to be outvoted
BLUR_SHARE = 0.01  # of the width: edges stay the new frame's, as flow is least exact there


class Steadier:
    """A running mean that moves with the flow, so that a turn does not smear it."""

    def __init__(self) -> None:
        self._remembered: Field | None = None

    def restart(self, logits: Field) -> None:
        self._remembered = logits.clip(-SUREST, SUREST)

    def advance(self, logits: Field, flow: Field, elapsed_s: float) -> Field:
        """`flow` is (h, w, 2): how far each point has moved since the last call, in its cells."""
        assert self._remembered is not None
        fresh = logits.clip(-SUREST, SUREST)
        # A point that has just come into view has no past, and keeps its fresh value.
        past = cv2.remap(
            self._remembered,
            _origins(flow, logits.shape),
            None,
            cv2.INTER_LINEAR,
            fresh.copy(),
            cv2.BORDER_TRANSPARENT,
        )
        pull = cv2.GaussianBlur(past - fresh, (0, 0), BLUR_SHARE * logits.shape[1])
        fading, appearing = (math.exp(-elapsed_s / time_s) for time_s in (FADE_S, APPEAR_S))
        steady = self._remembered = fresh + np.maximum(fading * pull, appearing * pull)
        agreement = (steady * fresh / SUREST**2).clip(0, 1)
        return np.asarray(steady + agreement * (logits - fresh), np.float32)


def _origins(flow: Field, shape: tuple[int, ...]) -> Field:
    """(H, W, 2): where each pixel came from. Flow is given at the origins, so this iterates."""
    cells, back = _grid(flow.shape), flow
    for _ in range(2):
        back = np.asarray(
            cv2.remap(flow, cells - back, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE),
            np.float32,
        )
    return _grid(shape) - cv2.resize(back * np.float32(shape[1] / flow.shape[1]), shape[::-1])


@cache
def _grid(shape: tuple[int, ...]) -> Field:
    return np.dstack(np.meshgrid(range(shape[1]), range(shape[0]))).astype(np.float32)
