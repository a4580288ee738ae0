"""The streaming detector: one frame in, one mask out."""

import math
import time
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from glassnet.errors import GlassError
from glassnet.pictures import Image, Size, resize
from glassnet.runtime.backends import error_against_fp32, open_backend
from glassnet.runtime.engine import Engine, Outputs
from glassnet.runtime.history import History, Past
from glassnet.runtime.steadier import Steadier
from glassnet.weights import DEFAULT_MODEL, Weights

DEFAULT_THRESHOLD = 0.5
STAGES = ("resize", "network", "steady", "mask")


def _logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


class Detection:
    """One frame's result, at the frame's size."""

    def __init__(self, logits: NDArray[np.float32], size: Size, threshold: float) -> None:
        self._logits = cv2.resize(logits, size, interpolation=cv2.INTER_LINEAR)
        self.mask: Image = (self._logits > _logit(threshold)).view(np.uint8) * np.uint8(255)

    @cached_property
    def confidence(self) -> NDArray[np.float32]:
        """The probability of glass, from 0 to 1."""
        return np.asarray(0.5 + 0.5 * np.tanh(0.5 * self._logits), dtype=np.float32)


class Job(NamedTuple):
    """A frame that is ready for the network. Its past holds calls that give `Outputs`."""

    image: Image
    size: Size  # of the result
    past: Past | None
    marks_s: tuple[float, float]

    def run(self, engine: Engine) -> Outputs:
        if not self.past:
            return engine(self.image, None)
        previous, older = self.past.states
        return engine(self.image, (previous().state, older().state))


class Detector:
    """Finds glass in one camera's frames. Make it on the thread that will call it.

    `model` is a shipped model's name or a weights file. `threads` limits the CPU engine,
    and 0 means every core.
    """

    def __init__(
        self,
        model: str | Path = DEFAULT_MODEL,
        backend: str = "auto",
        threshold: float = DEFAULT_THRESHOLD,
        threads: int = 0,
    ) -> None:
        if not 0 < threshold < 1:
            raise GlassError(f"threshold is {threshold}, but must lie between 0 and 1")
        self.threshold, self.threads = threshold, threads
        self.weights = Weights.open(model)
        self.backend, self._engine, self.fallbacks = open_backend(backend, self.weights, threads)
        self._history, self._steadier = History(), Steadier()
        self._size = (0, 0)
        self._marks_s: list[float] = []

    def __call__(
        self, frame: Image, stamp: float | None = None, size: Size | None = None
    ) -> Detection:
        """Take an (H, W, 3) RGB `uint8` frame, and optionally its time in seconds.

        The result has the frame's (width, height), unless `size` gives another.
        """
        return self._detect(self._begin(frame, stamp, size))

    @property
    def stages_ms(self) -> dict[str, float]:
        """Where the last call spent its time."""
        return dict(zip(STAGES, 1000 * np.diff(self._marks_s), strict=False))

    def error_against_fp32(self) -> float:
        return error_against_fp32(self._engine, self.weights)

    def reset(self) -> None:
        """Forget the history: the next frame is unrelated to the last."""
        self._size = (0, 0)

    def _begin(self, frame: Image, stamp: float | None, size: Size | None) -> Job:
        frame = np.asarray(frame)
        if frame.dtype != np.uint8 or frame.shape[2:] != (3,) or not frame.size:
            raise GlassError(f"expected an (H, W, 3) uint8 frame, got {frame.shape} {frame.dtype}")
        size = size or (frame.shape[1], frame.shape[0])
        if size != self._size:
            self._history.clear()
            self._size = size
        started_s = time.perf_counter()
        image = resize(frame, self.weights.card.config.size)
        return Job(image, size, self._history.advance(stamp), (started_s, time.perf_counter()))

    def _detect(self, job: Job) -> Detection:
        outputs = job.run(self._engine)
        self._history.remember(lambda: outputs)
        return self._finish(job, outputs)

    def _finish(self, job: Job, outputs: Outputs) -> Detection:
        (logits, _, flow), past, threshold = outputs, job.past, self.threshold
        if not np.isfinite(logits.sum() + (0 if flow is None else flow.sum())):
            self.reset()
            raise GlassError(f"the {self.backend} back end gave a non-finite value")
        marks_s, cut = [*job.marks_s, time.perf_counter()], _logit(threshold)
        if past and flow is not None:
            moved = flow * (past.elapsed_s / past.gap_s)
            logits = self._steadier.advance(job.image, logits - cut, moved, past.elapsed_s) + cut
        elif flow is not None:
            self._steadier.restart(job.image, logits - cut)
        marks_s.append(time.perf_counter())
        found = Detection(logits, job.size, threshold)
        self._marks_s = [*marks_s, time.perf_counter()]
        return found
