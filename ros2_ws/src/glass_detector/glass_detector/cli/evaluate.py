"""Score a model on labelled photos or on rendered shots."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from glass_detector.cli.options import add_options, open_detector
from glass_detector.settings import ModelSettings
from glassnet.training.photos import find_photos
from glassnet.training.scenes.store import find_shots


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a folder with image/ and mask/, or of renders")
    parser.add_argument("--record", metavar="NAME", help="store the scores in the weights file")
    add_options(parser, ModelSettings)


def run(args: Namespace) -> None:
    from glassnet.training.evaluation import score_photos, score_shots

    if shots := find_shots(args.data):
        scores = score_shots(detector := open_detector(args), shots)
    else:
        photos = find_photos(args.data)
        scores = score_photos(detector := open_detector(args), photos)
    scores = {name: round(value, 4) for name, value in scores.items()}
    print(json.dumps({"model": args.model, "backend": detector.backend, **scores}, indent=2))
    if args.record:
        card = detector.weights.card
        card = card.model_copy(update={"scores": card.scores | {args.record: scores}})
        replace(detector.weights, card=card).save()
