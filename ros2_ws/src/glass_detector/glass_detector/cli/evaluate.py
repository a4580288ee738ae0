"""Score a model on labelled photos, on rendered shots or on a paper's data set."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from glass_detector.cli.options import add_options, open_detector
from glass_detector.overlay import contact_sheet, draw_errors
from glass_detector.settings import ModelSettings
from glassnet.pictures import write_picture
from glassnet.training.data_sets import DATA_SETS
from glassnet.training.photos import find_photos
from glassnet.training.scenes.store import find_shots


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="a folder of labelled photos or of renders")
    parser.add_argument("--data-set", choices=DATA_SETS, help="score its test split")
    parser.add_argument("--stills", action="store_true", help="score as if the camera stood still")
    parser.add_argument("--record", metavar="NAME", help="store the scores in the weights file")
    parser.add_argument("--worst", type=Path, metavar="PNG", help="draw the worst frames")
    add_options(parser, ModelSettings)


def run(args: Namespace) -> None:
    from glassnet.training.evaluation import Evaluation

    data_set = DATA_SETS.get(args.data_set)
    shots = [] if data_set else find_shots(args.data)
    if data_set:
        videos = data_set.sequences(args.data, "test")
    else:
        videos = [] if shots else [[photo] for photo in find_photos(args.data)]
    evaluation = Evaluation(detector := open_detector(args), args.stills)
    if shots:
        evaluation.add_shots(shots)
    else:
        evaluation.add_videos(videos)
    scores = evaluation.scores()
    if args.worst:
        tiles = [draw_errors(*case.pictures, case.path.name) for case in evaluation.worst]
        write_picture(args.worst, contact_sheet(tiles))
    report = json.dumps({"model": args.model, "backend": detector.backend, **scores}, indent=2)
    print(data_set.table(Path(args.model).stem, scores) if data_set else report)
    if args.record:
        card = detector.weights.card
        card = card.model_copy(update={"scores": card.scores | {args.record: scores}})
        replace(detector.weights, card=card).save()
