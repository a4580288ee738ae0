"""The speed benchmark's jobs, and how they are timed."""

import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np
import torch

from glass_detector.images import to_rgb
from glassnet import Detector
from glassnet.architectures import MVGD_PAPER
from glassnet.config import Config, MVGDConfig
from glassnet.networks.build import build_network
from glassnet.networks.mvgd import MVGDNet
from glassnet.pictures import Image, resize
from glassnet.runtime.backends import CPU_ENGINE, has_nvidia_gpu
from glassnet.weights import Weights

YARDSTICK = "one Swin-B pass at 384 px, eager, untrained"
QUICK_CALLS = 20  # in a round, for a job that is not a baseline


@dataclass
class Job:
    """`call` may return the times of its own stages."""

    call: Callable[[], Any]
    calls: int = 1
    facts: dict[str, float] = field(default_factory=dict)
    _times_ms: list[float] = field(default_factory=list)
    _stages_ms: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def time(self) -> None:
        for _ in range(self.calls):
            start = time.perf_counter()
            result = self.call()
            self._times_ms.append(1000 * (time.perf_counter() - start))
            for stage, ms in result.items() if isinstance(result, dict) else ():
                self._stages_ms[stage].append(ms)

    def row(self, yardstick: "Job") -> dict[str, Any]:
        median, p99, slowest = np.percentile(self._times_ms, (50, 99, 100)).tolist()
        figures = {"median_ms": median, "p99_ms": p99, "slowest_ms": slowest, **self.facts}
        figures["speed_vs_swin_b"] = float(np.median(yardstick._times_ms)) / median
        stages = {stage: round(float(np.median(ms)), 2) for stage, ms in self._stages_ms.items()}
        return {key: round(value, 2) for key, value in figures.items()} | {"stages_ms": stages}


def _streaming(model: str, backend: str, frames: list[Image], threads: int) -> tuple[str, Job]:
    on_gpu = has_nvidia_gpu() and backend != CPU_ENGINE
    free_bytes = torch.cuda.mem_get_info()[0] if on_gpu else 0
    detector, clock = Detector(model, backend, threads=threads), count()
    facts = {"logit_error": detector.error_against_fp32()}
    if on_gpu:
        facts["gpu_mb"] = (free_bytes - torch.cuda.mem_get_info()[0]) / 1e6

    def call() -> dict[str, float]:
        detector(frames[(tick := next(clock)) % len(frames)], tick / 15)
        return detector.stages_ms

    return f"{model} on {detector.backend}", Job(call, QUICK_CALLS, facts)


def _decoding(frame: Image) -> dict[str, Job]:
    height, width = frame.shape[:2]
    raw = SimpleNamespace(encoding="bgr8", width=width, height=height, step=3 * width, data=frame)
    jpeg = SimpleNamespace(format="jpeg", data=cv2.imencode(".jpg", frame)[1])
    messages = {"decoding a bgr8 message": raw, "decoding a JPEG message": jpeg}
    return {name: Job(partial(to_rgb, message), QUICK_CALLS) for name, message in messages.items()}


def _eager(config: Config, device: str) -> tuple[Job, Job]:
    """The whole triplet, and the encoder alone. Their time does not depend on their weights."""
    network = build_network(config, pretrained=False).eval().to(device)
    frames = [torch.rand(1, 3, *config.size[::-1], device=device) for _ in range(3)]

    def whole() -> torch.Tensor:
        is_video = isinstance(network, MVGDNet)
        return (network(frames).final[-1] if is_video else network.glance(frames[0])).cpu()

    return Job(whole), Job(lambda: network.encoder(frames[0])[-1].cpu())


@torch.no_grad()
def benchmark(
    models: list[str], backends: list[str], size: tuple[int, int], threads: int, rounds: int
) -> dict[str, dict[str, Any]]:
    torch.set_num_threads(threads or torch.get_num_threads())
    device = "cuda" if has_nvidia_gpu() and backends != [CPU_ENGINE] else "cpu"
    noise = resize(np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8), size)
    frames = [np.roll(noise, 4 * shift, axis=1) for shift in range(8)]
    jobs = _decoding(noise)
    for model in models:
        jobs.update(_streaming(model, backend, frames, threads) for backend in backends)
        config = Weights.open(model).card.config
        jobs[
            f"{model}, eager, whole {'triplet' if isinstance(config, MVGDConfig) else 'picture'}"
        ] = _eager(config, device)[0]
    paper, jobs[YARDSTICK] = _eager(MVGD_PAPER, device)
    jobs["mvgd-paper, eager, whole triplet, untrained"] = paper
    for job in jobs.values():
        job.call()  # to warm up
    # Jobs take turns, so that a machine whose speed drifts is fair to all.
    for _ in range(rounds):
        for job in jobs.values():
            job.time()
    return {name: job.row(jobs[YARDSTICK]) for name, job in jobs.items()}
