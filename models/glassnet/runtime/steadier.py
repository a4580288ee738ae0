"""Steadies each frame's logits with what earlier frames showed of the same points."""

import math
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from glassnet.pictures import Image, resize

Field = NDArray[np.float32]

MEMORY_S = 0.3  # the running mean's time constant
SUREST = 4.0  # logits: no frame counts for more, so none is slow to be outvoted
HYSTERESIS, UNDECIDED = 1.0, 0.3  # logits: a point leans to its last side, unless that was close
SETTLED_S = 1.5  # in view: a younger point is held clear less, so a new pane is marked promptly
BLUR_SHARE = 0.015  # of the width: edges stay the new frame's, as the mapper ranges by them
FLOW_SIZE = (96, 72)
CUT_LEVELS = 20.0  # of grey: more mismatch is a cut, or a turn that the flow has lost


class Steadier:
    """A running mean that moves with the flow, so that a turn does not smear it.

    Logits are measured from the threshold.
    """

    def __init__(self) -> None:
        self._matcher = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._matcher.setFinestScale(0)
        self._last: tuple[Image, Field, Field] | None = None  # grey, mean and time in view

    def restart(self, image: Image, logits: Field) -> None:
        self._last = _grey(image), logits.clip(-SUREST, SUREST), np.zeros_like(logits)

    def advance(self, image: Image, logits: Field, flow: Field, elapsed_s: float) -> Field:
        """`flow` is (h, w, 2): roughly how far each point has moved since, in its cells."""
        assert self._last is not None
        (last_grey, remembered, ages_s), grey = self._last, _grey(image)
        back = self._refined(_scaled(_reversed(flow), grey.shape), grey, last_grey)
        if cv2.absdiff(_moved(last_grey, back, grey), grey).mean() > CUT_LEVELS:
            self.restart(image, logits)
            return logits
        fresh = logits.clip(-SUREST, SUREST)
        back = _scaled(back, logits.shape)
        past = _moved(remembered, back, fresh)
        ages_s = _moved(ages_s + elapsed_s, back, np.zeros_like(fresh))
        kept = math.exp(-elapsed_s / MEMORY_S)
        lean = HYSTERESIS * (past / UNDECIDED).clip(-1, 1)
        pull = kept * (past - fresh) + (1 - kept) * lean
        pull = np.where(pull < 0, pull * np.minimum(ages_s / SETTLED_S, 1), pull)
        steady = fresh + cv2.GaussianBlur(pull, (0, 0), BLUR_SHARE * logits.shape[1])
        self._last = grey, steady, ages_s
        agreement = (steady * fresh / SUREST**2).clip(0, 1)
        return np.asarray(steady + agreement * (logits - fresh), np.float32)

    def _refined(self, back: Field, grey: Image, last_grey: Image) -> Field:
        """Matching patches sharpens RAFT's flow, but what was out of view has no true match."""
        origins = _grid(grey.shape) + back
        outside = (origins < 0) | (origins > np.float32(FLOW_SIZE) - 1)
        matched = self._matcher.calc(grey, last_grey, back.copy())
        return np.where(outside[..., :1] | outside[..., 1:], back, matched)


def _grey(image: Image) -> Image:
    return resize(np.asarray(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)), FLOW_SIZE)


def _moved(past: NDArray[Any], back: Field, fresh: NDArray[Any]) -> NDArray[Any]:
    """A point that has just come into view has no past, and keeps its fresh value."""
    origins = _grid(fresh.shape) + back
    return cv2.remap(past, origins, None, cv2.INTER_LINEAR, fresh.copy(), cv2.BORDER_TRANSPARENT)


def _reversed(flow: Field) -> Field:
    """The way back from each cell. Flow is given where points started, so this iterates."""
    cells, arriving = _grid(flow.shape), flow
    for _ in range(2):
        arriving = np.asarray(
            cv2.remap(flow, cells - arriving, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE),
            np.float32,
        )
    return -arriving


def _scaled(flow: Field, shape: tuple[int, ...]) -> Field:
    stretch = np.divide(shape[::-1], flow.shape[1::-1], dtype=np.float32)
    return np.asarray(cv2.resize(flow * stretch, shape[::-1]), np.float32)


@cache
def _grid(shape: tuple[int, ...]) -> Field:
    return np.dstack(np.meshgrid(range(shape[1]), range(shape[0]))).astype(np.float32)
