"""Runs two frames at once on a CPU, whose cores share out frames better than one frame's work."""

import os
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cached_property
from typing import Any

from glassnet.pictures import Image, Size
from glassnet.runtime.backends import BACKENDS, CPU_ENGINE
from glassnet.runtime.detector import Detection, Detector, Job
from glassnet.runtime.engine import Engine

LANES = 2


class OverlappingDetector(Detector):
    """An overlapped frame takes longer, but more are done each second. The results are the same."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._cores = self.threads or len(os.sched_getaffinity(0))
        self._lanes, self._in_order = ThreadPoolExecutor(LANES), ThreadPoolExecutor(1)
        self._latest: deque[Future[Detection]] = deque(maxlen=LANES)

    def submit(
        self,
        frame: Image,
        stamp: float | None = None,
        size: Size | None = None,
        overlap: bool = True,
    ) -> Future[Detection]:
        """Start a frame. Where overlapping cannot help, it is finished on return."""
        job = self._begin(frame, stamp, size)
        able = self.backend == CPU_ENGINE and self._cores >= LANES and self._latest
        follows_last = job.past and job.past.gap_s == job.past.elapsed_s
        if overlap and able and not follows_last and self._shared_engine.done():
            outputs = self._lanes.submit(job.run, self._shared_engine.result())
            self._history.remember(outputs.result)
            found = self._in_order.submit(lambda: self._finish(job, outputs.result()))
        else:
            found = Future()
            found.set_result(self._detect(job))
        self._latest.append(found)
        return found

    @property
    def busy(self) -> bool:
        return not all(found.done() for found in self._latest)

    def wait_for_lane(self) -> None:
        wait(list(self._latest)[: 1 - LANES])

    def close(self) -> None:
        """Finish the frames that were started, with their callbacks."""
        self._in_order.shutdown()
        self._lanes.shutdown()

    def _detect(self, job: Job) -> Detection:
        wait(self._latest)
        return super()._detect(job)

    @cached_property
    def _shared_engine(self) -> Future[Engine]:
        """One with fewer threads. Frames do not overlap until it has loaded."""
        return self._lanes.submit(BACKENDS[CPU_ENGINE], self.weights, self._cores // LANES)
