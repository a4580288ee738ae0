"""Write glass masks and overlays for a picture, a folder, a video or a bag."""

from argparse import ArgumentParser, Namespace
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from tqdm import tqdm

from glass_detector.cli.options import add_options, open_detector
from glass_detector.cli.sources import read_frames
from glass_detector.overlay import draw_overlay
from glass_detector.settings import ModelSettings
from glassnet import GlassError
from glassnet.pictures import Image, write_picture
from glassnet.runtime.detector import Detection

WRITERS = 2  # threads; at 4K, drawing and saving a frame costs as much as detecting in it


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("input", type=Path)
    parser.add_argument("--out", type=Path, required=True, help="gets masks/ and overlays/")
    parser.add_argument("--stills", action="store_true", help="the pictures are unrelated photos")
    parser.add_argument("--topic", help="a bag's image topic, if it has several cameras")
    add_options(parser, ModelSettings)


def run(args: Namespace) -> None:
    masks, overlays = args.out / "masks", args.out / "overlays"
    source = args.input.resolve()
    if {source, source.parent} & {masks.resolve(), overlays.resolve()}:
        raise GlassError(f"results would overwrite {args.input}: choose another --out")
    frames = read_frames(args.input, args.topic)
    first = next(frames, None)
    if first is None:
        raise GlassError(f"{args.input} holds no pictures")
    detector = open_detector(args)
    writing: deque[Future[None]] = deque()
    bar = tqdm(chain([first], frames), detector.backend, first.total, unit="frame", disable=None)
    with bar, ThreadPoolExecutor(WRITERS) as writers:
        for frame in bar:
            if args.stills:
                detector.reset()
            mask_path, overlay_path = masks / f"{frame.stem}.png", overlays / f"{frame.stem}.jpg"
            # Only an earlier run leaves a pair. One alone may be the user's own label.
            if mask_path.exists() != overlay_path.exists():
                raise GlassError(
                    f"{mask_path if mask_path.exists() else overlay_path} is not from an earlier "
                    "run, and would be overwritten: choose another --out"
                )
            found = detector.submit(frame.rgb, frame.stamp_s)
            writing.append(writers.submit(_write, frame.rgb, found, mask_path, overlay_path))
            if len(writing) > WRITERS:
                writing.popleft().result()
    for write in writing:
        write.result()
    print(f"masks are in {masks}, and overlays in {overlays}")


def _write(rgb: Image, found: Future[Detection], mask_path: Path, overlay_path: Path) -> None:
    mask = found.result().mask
    write_picture(overlay_path, draw_overlay(rgb, mask))
    write_picture(mask_path, mask)
