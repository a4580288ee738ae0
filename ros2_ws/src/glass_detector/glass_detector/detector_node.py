"""Camera frames in, glass masks out."""

import gc
import math
import sys
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import Image

from glass_detector.images import stamp_seconds, to_reduced_rgb, to_rgb
from glass_detector.overlay import draw_overlay
from glass_detector.ros.camera_feed import CameraFeed
from glass_detector.ros.managed import ManagedNode, run_node
from glass_detector.ros.messages import image_message
from glass_detector.ros.rate import Rate
from glass_detector.settings import DetectorSettings
from glassnet import GlassError
from glassnet.pictures import Image as Picture
from glassnet.pictures import resize
from glassnet.runtime.detector import Detection
from glassnet.runtime.overlap import OverlappingDetector

# Grey levels of standard deviation. A covered lens shows less, and must not read as "no glass".
LEAST_CONTRAST = 3.0
SILENT_AFTER_S, RATE_POLL_S, HANDOVER_S = 2.0, 0.005, 0.0003


def _is_blank(rgb: Picture) -> bool:
    """Shrinking averages a dark sensor's noise away."""
    thumbnail = resize(rgb, (rgb.shape[1] // 8, rgb.shape[0] // 8))
    return bool(cv2.meanStdDev(thumbnail)[1].max() < LEAST_CONTRAST)


class Detecting:
    """One inference thread takes the newest frame; older ones are dropped and counted.

    Frames overlap only while the node is behind the camera.
    """

    def __init__(self, node: ManagedNode, settings: DetectorSettings) -> None:
        self._node, self._settings = node, settings
        self._mask, self._confidence, self._overlay = (
            node.publisher(Image, f"glass_{name}", 2) for name in ("mask", "confidence", "overlay")
        )
        self._newest: deque[tuple[float, Any]] = deque(maxlen=1)  # with its time of arrival
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._rate = Rate()
        self._detector: OverlappingDetector | None = None
        self._problem: str | None = None
        self._heard_at = self._started = self._finished = -math.inf
        self._figures: dict[str, Any] = {"masks": 0, "dropped": 0, "unusable": 0}
        self._feed = CameraFeed(node, settings.reliability, self._receive)
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()
        node.teardown.callback(self._stop)

    def health(self) -> tuple[str | None, dict[str, object]]:
        if self._detector is None:
            return f"preparing {self._settings.model}, which takes minutes the first time", {}
        silent = time.monotonic() - self._heard_at > SILENT_AFTER_S
        problems = (
            self._feed.problem,
            silent and f"no frames arrive on {self._feed.topic}",
            self._problem,
            "; ".join(self._detector.fallbacks),
        )
        figures: dict[str, object] = {"backend": self._detector.backend, "image": self._feed.topic}
        figures |= {"rate_hz": self._rate.hz, **self._figures}
        return next((problem for problem in problems if problem), None), figures

    def _receive(self, message: Any) -> None:
        self._heard_at = time.monotonic()
        self._figures["dropped"] += len(self._newest)
        self._newest.append((self._heard_at, message))
        self._wake.set()
        time.sleep(HANDOVER_S)  # or the executor keeps the interpreter for another millisecond

    def _stop(self) -> None:
        self._stopping.set()
        self._wake.set()
        self._thread.join(timeout=3.0)  # a model that is still being prepared is left behind

    def _work(self) -> None:
        try:
            self._detect()
        except Exception as error:  # the main thread ends the node with it
            self._node.failure = error
        self._detector = None
        gc.collect()
        if torch := sys.modules.get("torch"):
            torch.cuda.empty_cache()

    def _detect(self) -> None:
        settings = self._settings
        detector = OverlappingDetector(
            settings.model, settings.backend, settings.threshold, settings.threads
        )
        self._node.get_logger().info(f"{settings.model} runs on {detector.backend}")
        self._detector = detector
        while not self._stopping.is_set() and self._wake.wait():
            detector.wait_for_lane()
            self._wake.clear()
            while self._too_soon() and not self._stopping.wait(RATE_POLL_S):
                pass
            if self._newest and not self._stopping.is_set():
                detector.threshold = self._node.settings.threshold
                self._handle(detector, *self._newest.pop())
        detector.close()

    def _too_soon(self) -> bool:
        rate_hz = self._node.settings.max_rate
        return rate_hz > 0 and time.monotonic() - self._started < 1 / rate_hz

    def _handle(self, detector: OverlappingDetector, arrived: float, message: Any) -> None:
        self._started = started = time.monotonic()
        behind = detector.busy or arrived < self._finished
        with self._failures_noted():
            rgb, size = to_reduced_rgb(message, least := detector.weights.card.config.size)
            if _is_blank(small := resize(rgb, least)):
                raise GlassError("the picture is blank: is the lens covered, or the light off?")
            found = detector.submit(small, stamp_seconds(message), size, overlap=behind)
            found.add_done_callback(partial(self._publish, message, rgb, arrived, started))

    @contextmanager
    def _failures_noted(self) -> Iterator[None]:
        try:
            yield
        except GlassError as error:
            self._problem = str(error)
            self._figures["unusable"] += 1
        except Exception as error:  # a future would swallow it
            self._node.failure = error

    def _publish(
        self, message: Any, rgb: Picture, arrived: float, started: float, result: Future[Detection]
    ) -> None:
        with self._failures_noted():
            found = result.result()
            self._mask.publish(image_message(message.header, found.mask))
            self._problem, self._finished = None, time.monotonic()
            self._figures["masks"] += 1
            self._figures["frame_ms"] = round(1000 * (self._finished - started), 1)
            self._figures["latency_ms"] = round(1000 * (self._finished - arrived), 1)
            self._rate.tick()
            self._publish_extras(message, rgb, found)

    def _publish_extras(self, message: Any, rgb: Picture, found: Detection) -> None:
        if self._confidence.get_subscription_count():
            confidence = np.asarray(cv2.convertScaleAbs(found.confidence, alpha=255), np.uint8)
            self._confidence.publish(image_message(message.header, confidence))
        if self._overlay.get_subscription_count():
            whole = rgb if rgb.shape[:2] == found.mask.shape else to_rgb(message)
            self._overlay.publish(image_message(message.header, draw_overlay(whole, found.mask)))


def main() -> None:
    run_node("detector_node", DetectorSettings, Detecting)


if __name__ == "__main__":
    main()
