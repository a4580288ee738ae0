"""Train a model on labelled photos and renders. Run it again to resume."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from glass_detector.cli.options import add_options
from glassnet import GlassError
from glassnet.config import ARCHITECTURES, validated
from glassnet.training.photos import find_photos
from glassnet.training.recipe import Recipe
from glassnet.training.scenes.store import find_shots
from glassnet.weights import DEFAULT_MODEL


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", choices=ARCHITECTURES, default=DEFAULT_MODEL, help="the architecture")
    add("--photos", type=Path, required=True, help="a folder with image/ and mask/")
    add("--renders", type=Path, required=True, help="a folder made by `render`")
    add("--work", type=Path, required=True, help="for checkpoints and cached features")
    add("--out", type=Path, required=True, help="the weights file to write")
    add("--licence", default="unspecified", help="recorded in the weights file")
    add_options(parser, Recipe)


def run(args: Namespace) -> None:
    if args.out.exists():
        raise GlassError(f"{args.out} exists: move it, or choose another --out")
    recipe, photos, shots = (
        validated(Recipe, vars(args)),
        find_photos(args.photos),
        find_shots(args.renders),
    )
    if not any(len(shot.views) >= 3 for shot in shots):
        raise GlassError(f"{args.renders} holds no rendered triplets: see `glass-detector render`")

    from glassnet.training.stages import Trainer

    Trainer(ARCHITECTURES[args.model], recipe, photos, shots, args.work).run(args.out, args.licence)
    print(f"wrote {args.out}")
