"""Score a model on labelled photos or on rendered shots."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from glass_detector.cli.options import add_options, open_detector
from glass_detector.overlay import contact_sheet, draw_errors
from glass_detector.settings import ModelSettings
from glassnet.pictures import write_picture
from glassnet.training.photos import find_photos
from glassnet.training.scenes.store import find_shots


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a folder with image/ and mask/, or of renders")
    parser.add_argument("--record", metavar="NAME", help="store the scores in the weights file")
    parser.add_argument("--worst", type=Path, metavar="PNG", help="draw the worst frames")
    add_options(parser, ModelSettings)


def run(args: Namespace) -> None:
    from glassnet.training.evaluation import Evaluation

    shots = find_shots(args.data)
    photos = [] if shots else find_photos(args.data)
    evaluation = Evaluation(detector := open_detector(args))
    if shots:
        evaluation.add_shots(shots)
    else:
        evaluation.add_photos(photos)
    scores = {name: round(value, 4) for name, value in evaluation.means.summary().items()}
    if args.worst:
        tiles = [draw_errors(*case.pictures, case.path.name) for case in evaluation.worst]
        write_picture(args.worst, contact_sheet(tiles))
    print(json.dumps({"model": args.model, "backend": detector.backend, **scores}, indent=2))
    if args.record:
        card = detector.weights.card
        card = card.model_copy(update={"scores": card.scores | {args.record: scores}})
        replace(detector.weights, card=card).save()
