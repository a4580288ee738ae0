"""Train a model on labelled photos and renders. Run it again to resume."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from glass_detector.cli.options import add_options
from glassnet import GlassError
from glassnet.architectures import ARCHITECTURES
from glassnet.config import MVGDConfig, validated
from glassnet.training.photos import find_photos
from glassnet.training.recipe import Recipe
from glassnet.training.scenes.store import find_shots
from glassnet.weights import DEFAULT_MODEL, Weights


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", choices=ARCHITECTURES, default=DEFAULT_MODEL, help="the architecture")
    add("--photos", type=Path, nargs="+", required=True, help="folders with image/ and mask/")
    add("--renders", type=Path, nargs="+", required=True, help="folders made by `render`")
    add("--start-from", metavar="WEIGHTS", help="take the tensors that fit from this model")
    add("--teacher", metavar="WEIGHTS", help="distil this model")
    add("--without-flow", action="store_true", help="make every flow zero, as a control")
    add("--work", type=Path, required=True, help="for checkpoints and cached features")
    add("--out", type=Path, required=True, help="the weights file to write")
    add("--licence", default="unspecified", help="recorded in the weights file")
    add_options(parser, Recipe)


def run(args: Namespace) -> None:
    if args.out.exists():
        raise GlassError(f"{args.out} exists: move it, or choose another --out")
    recipe = validated(Recipe, vars(args))
    photos = [photo for folder in args.photos for photo in find_photos(folder)]
    shots = [shot for folder in args.renders for shot in find_shots(folder)]
    if not any(len(shot.views) >= 3 for shot in shots):
        raise GlassError("--renders holds no rendered triplets: see `glass-detector render`")
    start, teacher = (name and Weights.open(name) for name in (args.start_from, args.teacher))
    config = ARCHITECTURES[args.model]
    if isinstance(config, MVGDConfig):
        config = config.model_copy(update={"uses_flow": not args.without_flow})

    from glassnet.training.stages import Corpus, Trainer

    trainer = Trainer(config, recipe, Corpus(photos, shots, teacher), args.work)
    if start:
        trainer.start_from(start)
    trainer.run(args.out, args.licence)
    print(f"wrote {args.out}")
