"""Time whole detector calls beside the published baselines, in one run."""

import json
import os
import platform
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from itertools import count
from pathlib import Path

import numpy as np

from glass_detector.cli.options import add_options, open_detector
from glass_detector.settings import ModelSettings
from glassnet import Detector
from glassnet.config import ARCHITECTURES
from glassnet.pictures import resize

YARDSTICK = "one Swin-B pass at 384 px, eager, untrained"
CALLS_PER_ROUND = 10


def configure(parser: ArgumentParser) -> None:
    add_options(parser, ModelSettings)
    parser.add_argument("--size", type=int, nargs=2, default=(640, 480), help="the frame's W and H")
    parser.add_argument("--rounds", type=int, default=5, help="each round times every row")
    parser.add_argument("--json", type=Path, help="also write the figures here")


def _streaming(detector: Detector, size: tuple[int, int]) -> Callable[[], object]:
    noise = np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8)
    frames = [np.roll(resize(noise, size), 4 * shift, axis=1) for shift in range(8)]
    clock = count()
    return lambda: detector(frames[(tick := next(clock)) % len(frames)], tick / 15).mask


def _baselines(detector: Detector, threads: int) -> dict[str, Callable[[], object]]:
    """Eager networks on the detector's device. Their time does not depend on their weights."""
    import torch

    from glassnet.networks.mvgd import MVGDNet
    from glassnet.runtime.backends import CPU_ENGINE, has_nvidia_gpu

    device = "cuda" if has_nvidia_gpu() and detector.backend != CPU_ENGINE else "cpu"
    torch.set_num_threads(threads or torch.get_num_threads())
    torch.set_grad_enabled(False)
    own, paper = (
        MVGDNet(config, pretrained=False).eval().to(device)
        for config in (detector.weights.card.config, ARCHITECTURES["mvgd-paper"])
    )

    def frames(network: MVGDNet) -> list[torch.Tensor]:
        return [torch.rand(1, 3, *network.config.size[::-1], device=device) for _ in range(3)]

    own_frames, paper_frames = frames(own), frames(paper)
    return {
        "the same network, eager, whole triplet": lambda: own(own_frames).final[-1].cpu(),
        YARDSTICK: lambda: paper.encoder(paper_frames[0])[-1].cpu(),
        "mvgd-paper, eager, whole triplet, untrained": lambda: paper(paper_frames).final[-1].cpu(),
    }


def run(args: Namespace) -> None:
    detector = open_detector(args)
    ours = f"{args.model} on {detector.backend}, whole call at {args.size[0]}x{args.size[1]}"
    jobs = {ours: _streaming(detector, tuple(args.size)), **_baselines(detector, args.threads)}
    times_ms: dict[str, list[float]] = {name: [] for name in jobs}
    # Rows take turns, so that a machine whose speed drifts is fair to all. Round 0 warms up.
    for round_ in range(1 + max(1, args.rounds)):
        for name, job in jobs.items():
            for _ in range(CALLS_PER_ROUND if name == ours else 1):
                start = time.perf_counter()
                job()
                if round_:
                    times_ms[name].append(1000 * (time.perf_counter() - start))
    medians = {name: float(np.median(times)) for name, times in times_ms.items()}
    rows = {
        name: {
            "median_ms": round(medians[name], 1),
            "slowest_ms": round(max(times), 1),
            "speed_vs_swin_b": round(medians[YARDSTICK] / medians[name], 2),
        }
        for name, times in times_ms.items()
    }
    machine = f"{platform.machine()}, {args.threads or os.cpu_count()} threads"
    width = max(map(len, rows))
    print(f"{machine:<{width}}  median ms  slowest ms  speed vs Swin-B")
    for name, row in rows.items():
        print("{:<{}}  {:9.1f}  {:10.1f}  {:14.2f}x".format(name, width, *row.values()))
    if args.json:
        args.json.write_text(json.dumps({"machine": machine, "rows": rows}, indent=2))
