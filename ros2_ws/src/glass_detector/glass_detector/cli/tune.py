"""Tune a model to your own building, and score it before and after on frames held out."""

import json
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from glass_detector.cli.options import add_options, open_detector, refuse_to_replace
from glass_detector.cli.sources import read_frames, spread
from glass_detector.settings import ModelSettings
from glassnet import Detector, GlassError
from glassnet.pictures import write_picture
from glassnet.training.photos import Photo, check_photos, find_photos

FRAMES_PER_DRIVE = 40


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("photos", type=Path, nargs="*", help="folders with masks, LabelMe files or a COCO file")
    add("--no-glass", type=Path, nargs="+", default=[], help="folders, videos or bags with none")
    add("--topic", help="a bag's image topic, if it has several cameras")
    add("--out", type=Path, required=True, help="the weights file to write")
    add("--steps", type=int, default=300, help="more fit your building better, and others worse")
    add_options(parser, ModelSettings)


def run(args: Namespace) -> None:
    refuse_to_replace(args.out)
    if args.steps < 1:
        raise GlassError(f"--steps is {args.steps}: it must be at least 1")
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        photos = [photo for folder in args.photos for photo in find_photos(folder)]
        for number, drive in enumerate(args.no_glass):
            photos += _without_glass(drive, args.topic, work / str(number))
        check_photos(photos)

        from glassnet.training.tuning import split, tune

        (used, held_out), detector = split(photos), open_detector(args)
        before = _scores(detector, held_out)
        tune(detector.weights, used, args.steps, work, args.out)
        after = _scores(open_detector(Namespace(**vars(args) | {"model": str(args.out)})), held_out)
    report = {"tuned_on": len(used), "held_out": len(held_out), "before": before, "after": after}
    print(json.dumps({"model": str(args.out.resolve()), **report}, indent=2))


def _without_glass(drive: Path, topic: str | None, folder: Path) -> list[Photo]:
    photos = []
    for index, frame in spread(read_frames(drive, topic), FRAMES_PER_DRIVE):
        photos.append(photo := Photo(folder / f"{index}.png", folder / f"{index}_mask.png"))
        write_picture(photo.image_path, frame.rgb)
        write_picture(photo.mask_path, 0 * frame.rgb[..., 0])
    if not photos:
        raise GlassError(f"{drive} holds no pictures")
    return photos


def _scores(detector: Detector, photos: list[Photo]) -> dict[str, float]:
    from glassnet.training.evaluation import Evaluation

    evaluation = Evaluation(detector)
    evaluation.add_videos([[photo] for photo in photos])
    return evaluation.scores("wrong_pixels", "iou", "glass_free_marked")
