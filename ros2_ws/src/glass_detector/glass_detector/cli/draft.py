"""Label a folder of photos with a model, to train on. Run it again to resume."""

import shutil
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from tqdm import tqdm

from glass_detector.cli.options import add_options, open_detector
from glass_detector.settings import ModelSettings
from glassnet import GlassError
from glassnet.files import atomic
from glassnet.pictures import list_pictures, read_picture, write_picture
from glassnet.training.drafts import draft_labels


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("photos", type=Path, help="a folder of pictures")
    parser.add_argument(
        "--out", type=Path, required=True, help="gets image/ and mask/; masks there are kept"
    )
    add_options(parser, ModelSettings)


def run(args: Namespace) -> None:
    photos = list_pictures(args.photos)
    if not photos:
        raise GlassError(f"{args.photos} holds no pictures")
    stem, count = Counter(photo.stem for photo in photos).most_common(1)[0]
    if count > 1:
        raise GlassError(f"{count} pictures are called {stem}, and would share a mask: rename one")
    detector, labelled = open_detector(args), {p.stem for p in list_pictures(args.out / "mask")}
    for photo in tqdm([p for p in photos if p.stem not in labelled], unit="photo", disable=None):
        labels, copy = draft_labels(detector, read_picture(photo)), args.out / "image" / photo.name
        if not copy.exists():
            with atomic(copy) as partial:
                shutil.copyfile(photo, partial)
        with atomic(args.out / "mask" / f"{photo.stem}.png") as partial:
            write_picture(partial, labels)
    print(f"{len(photos)} labelled photos are in {args.out}")
