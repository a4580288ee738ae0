"""Time each model on each back end beside the published baselines, in one run."""

import json
import os
import platform
from argparse import ArgumentParser, Namespace
from pathlib import Path

from glassnet.pictures import check_size
from glassnet.runtime.backends import BACKENDS, present_backends
from glassnet.weights import shipped_models

COLUMNS = {
    "median_ms": "median ms",
    "p99_ms": "p99 ms",
    "speed_vs_swin_b": "x Swin-B",
    "logit_error": "vs FP32",
    "gpu_mb": "GPU MB",
}


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", nargs="+", default=shipped_models(), help="shipped models or weights files")
    add("--backend", nargs="+", choices=["auto", *BACKENDS], help="if not all that are present")
    add("--threads", type=int, default=0, help="CPU threads; 0 uses every core")
    add("--size", type=int, nargs=2, default=(640, 480), metavar=("W", "H"), help="of the frames")
    add("--rounds", type=int, default=5, help="each round times every row")
    add("--json", type=Path, help="also write the figures here")


def run(args: Namespace) -> None:
    from glass_detector.timing import benchmark

    check_size(size := (max(1, args.size[0]), max(1, args.size[1])), "--size")
    backends, threads = args.backend or present_backends(), max(0, args.threads)
    rows = benchmark(args.model, backends, size, threads, max(1, args.rounds))
    machine = f"{platform.machine()}, {threads or os.cpu_count()} threads, {size[0]}x{size[1]}"
    width = max(map(len, [machine, *rows]))
    print(f"{machine:<{width}}", *(f"{title:>9}" for title in COLUMNS.values()))
    for name, row in rows.items():
        print(f"{name:<{width}}", *(f"{row.get(key, ''):>9}" for key in COLUMNS))
        if stages := row.get("stages_ms"):
            print("   ", ", ".join(f"{stage} {ms}" for stage, ms in stages.items()))
    if args.json:
        args.json.write_text(json.dumps({"machine": machine, "rows": rows}, indent=2))
