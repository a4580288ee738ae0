"""Label photos, or frames of a video or bag, with a model. Run it again to resume."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from glass_detector.cli.options import add_options, open_detector
from glass_detector.cli.sources import Frame, read_frames, spread
from glass_detector.settings import ModelSettings
from glassnet import Detector, GlassError
from glassnet.files import atomic
from glassnet.pictures import Image, list_pictures, read_picture, write_picture
from glassnet.training.drafts import considered, doubt, draft_labels, least_sure
from glassnet.training.polygons import Json, add_to_coco, empty_coco, to_labelme

CANDIDATES_PER_FRAME = 20


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, help="a folder of pictures, a video or a bag")
    add("--out", type=Path, required=True, help="gets image/ and the labels; those there are kept")
    add("--least-sure", type=int, metavar="N", help="only the N frames that are most in doubt")
    add("--format", choices=("masks", "labelme", "coco"), default="masks", help="of the labels")
    add("--topic", help="a bag's image topic, if it has several cameras")
    add_options(parser, ModelSettings)


def run(args: Namespace) -> None:
    if args.least_sure is not None and args.least_sure < 1:
        raise GlassError(f"--least-sure is {args.least_sure}: it must be at least 1")
    if next(read_frames(args.input, args.topic), None) is None:
        raise GlassError(f"{args.input} holds no pictures")
    if (coco_path := args.out / "annotations.json").exists():
        raise GlassError(f"{coco_path} exists, and may hold corrections: choose another --out")
    detector, coco, count = open_detector(args), empty_coco(), 0
    pictures = {path.stem: path for path in list_pictures(args.out / "image")}
    masked = {path.stem for path in list_pictures(args.out / "mask")}
    for frame in tqdm(_chosen(args, detector), unit="frame", disable=None):
        picture, count = _kept_copy(frame, pictures.get(frame.stem), args.out), count + 1
        if frame.stem in masked or picture.with_suffix(".json").exists():
            continue
        confidence = considered(detector, frame.rgb)
        marked = (confidence > detector.threshold).view(np.uint8)
        if args.format == "coco":
            add_to_coco(coco, picture.name, marked)
        elif args.format == "labelme":
            _write_json(picture.with_suffix(".json"), to_labelme(picture.name, marked))
        else:
            _write(args.out / "mask" / f"{frame.stem}.png", draft_labels(confidence))
    if coco["images"]:
        _write_json(coco_path, coco)
    print(f"{count} labelled photos are in {args.out}")


def _chosen(args: Namespace, detector: Detector) -> Iterable[Frame]:
    def frames() -> Iterator[Frame]:
        return read_frames(args.input, args.topic)

    if not args.least_sure:
        return frames()
    candidates = spread(frames(), CANDIDATES_PER_FRAME * args.least_sure)
    doubts = {i: doubt(detector, one.rgb) for i, one in tqdm(candidates, "choosing", disable=None)}
    chosen = least_sure(doubts, args.least_sure)
    return (frame for index, frame in enumerate(frames()) if index in chosen)


def _kept_copy(frame: Frame, existing: Path | None, out: Path) -> Path:
    """Saved upright and with no EXIF turn, which labelling tools treat in different ways."""
    if existing is None:
        _write(existing := out / "image" / f"{frame.stem}.png", frame.rgb)
    elif not np.array_equal(read_picture(existing), frame.rgb):
        raise GlassError(f"{existing} is another picture of that name: choose another --out")
    return existing


def _write(path: Path, image: Image) -> None:
    with atomic(path) as partial:
        write_picture(partial, image)


def _write_json(path: Path, record: Json) -> None:
    with atomic(path) as partial:
        partial.write_text(json.dumps(record))
