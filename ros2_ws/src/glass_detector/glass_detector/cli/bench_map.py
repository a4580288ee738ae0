"""Score the mapper on seeded drives, and draw each map beside the truth."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from tqdm import tqdm

from glass_detector.cli.options import add_options, open_detector
from glass_detector.settings import ModelSettings
from glassnet import GlassError
from glassnet.pictures import Image, read_picture, write_picture
from glassnet.training.scenes.store import Shot, find_shots

if TYPE_CHECKING:
    from glass_detector.simulation.drives import Drive

MODES = ("true", "ragged", "depth", "lidar")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--mode", choices=MODES, default="true", help="depth and lidar add to true masks")
    add("--renders", type=Path, help="map these rendered drives with a model's masks instead")
    add("--closed-loop", type=float, metavar="M_S", help="let a planner drive at this speed")
    add("--first-seed", type=int, default=2000, help="seeds below 2000 were used for tuning")
    add("--drives", type=int, default=120, help="how many consecutive seeds")
    add("--out", type=Path, help="a folder for a picture of each map")
    add_options(parser, ModelSettings)


def run(args: Namespace) -> None:
    from glass_detector.mapping.plane import as_xy
    from glass_detector.simulation import benchmark, closed_loop
    from glass_detector.simulation.picture import draw_map

    if args.drives < 1 or args.first_seed < 0 or not (args.closed_loop or 1) > 0:
        raise GlassError("--drives and --closed-loop must be positive, and seeds not negative")
    seeds = range(args.first_seed, args.first_seed + args.drives)
    figures: dict[str, object]
    if args.closed_loop:
        runs = [closed_loop.run_to_goal(s, args.closed_loop) for s in tqdm(seeds, disable=None)]
        maps = [(one.drive, as_xy(one.lethal)) for one in runs]
        touched, arrived = sum(one.touched for one in runs), sum(one.arrived for one in runs)
        figures = {"runs": len(runs), "touched_glass": touched, "arrived": arrived}
    else:
        jobs = _rendered(args) if args.renders else _simulated(seeds, args.mode == "ragged")
        sensor = args.mode if args.mode in benchmark.SENSORS else "camera"
        outcomes = [
            benchmark.run_drive(drive, masks, truths, sensor, seed)
            for seed, (drive, masks, truths) in enumerate(
                tqdm(jobs, unit="drive", disable=None), args.first_seed
            )
        ]
        maps, figures = [(one.drive, one.lethal) for one in outcomes], {}
        for name, inside in (("in_envelope", True), ("other_drives", False)):
            if group := [one for one in outcomes if one.in_envelope == inside]:
                figures[name] = benchmark.summary(group)
    for drive, lethal in maps if args.out else ():
        write_picture(args.out / f"{drive.name}.png", draw_map(drive, lethal))
    print(json.dumps(figures, indent=2))


Job = tuple["Drive", list[Image], list[Image]]  # the masks to map, and the true ones


def _simulated(seeds: range, rough: bool) -> Iterator[Job]:
    from glass_detector.simulation import drives, world

    for seed in seeds:
        drive, rng = drives.drive(seed), np.random.default_rng(seed)
        truths = [at.mask(view) for at, view in zip(drive.worlds, drive.views, strict=True)]
        yield drive, [world.ragged(mask, rng) for mask in truths] if rough else truths, truths


def _is_approach(shot: Shot) -> bool:
    return len(shot.views) > 3 and shot.views[3].y < -2 and any(p.bottom < 2 for p in shot.panes)


def _rendered(args: Namespace) -> Iterator[Job]:
    from glass_detector.simulation.drives import STOP_M, Drive

    shots = [shot for shot in find_shots(args.renders) if _is_approach(shot)]
    if not shots:
        raise GlassError(f"{args.renders} holds no drives: see `glass-detector render --drive`")
    detector = open_detector(args)
    for shot in shots:
        drive = Drive.of(shot, sum(view.y <= -STOP_M for view in shot.views))
        detector.reset()
        frames = list(enumerate(drive.views))
        masks = [
            detector(read_picture(shot.image_path(i)), view.stamp_s).mask for i, view in frames
        ]
        yield drive, masks, [read_picture(shot.mask_path(i))[..., 0] for i, _ in frames]
