"""Train a model on labelled photos and renders, or on a paper's data set. Run again to resume."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from glass_detector.cli.options import add_options, refuse_to_replace
from glassnet import GlassError
from glassnet.architectures import ARCHITECTURES
from glassnet.config import Config, MVGDConfig, validated
from glassnet.training.data_sets import DATA_SETS
from glassnet.training.photos import check_photos, find_photos
from glassnet.training.recipe import Recipe
from glassnet.training.scenes.store import find_shots
from glassnet.weights import DEFAULT_MODEL, Weights


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", type=Path, nargs="?", help="the folder of the --data-set")
    add("--data-set", choices=DATA_SETS, help="train on it as the model's paper does")
    add("--model", choices=ARCHITECTURES, default=DEFAULT_MODEL, help="the architecture")
    add("--photos", type=Path, nargs="+", default=[], help="folders of labelled photos")
    add("--renders", type=Path, nargs="+", default=[], help="folders made by `render`")
    add("--start-from", metavar="WEIGHTS", help="take the tensors that fit from this model")
    add("--teacher", metavar="WEIGHTS", help="distil this model")
    add("--torchvision-raft", action="store_true", help="download torchvision's RAFT weights")
    add("--without-flow", action="store_true", help="make every flow zero, as a control")
    add("--unmasked-flow", action="store_true", help="keep the coarse mask off the flow, likewise")
    add("--work", type=Path, required=True, help="for checkpoints, logs and cached features")
    add("--out", type=Path, required=True, help="the weights file to write")
    add("--licence", default="unspecified", help="recorded in the weights file")
    add_options(parser, Recipe)


def run(args: Namespace) -> None:
    refuse_to_replace(args.out)
    recipe = validated(Recipe, vars(args))
    start, teacher = (name and Weights.open(name) for name in (args.start_from, args.teacher))
    config = _config(args, start, trains_flow=recipe.flow_steps > 0 and not args.data_set)
    published = args.data and args.data_set and not (args.photos or args.renders or teacher)
    if not published and (args.data or args.data_set or not (args.photos and args.renders)):
        raise GlassError("give either --photos and --renders, or only --data-set NAME FOLDER")
    videos = DATA_SETS[args.data_set].sequences(args.data, "train") if published else []
    photos = [photo for folder in (*videos, *map(find_photos, args.photos)) for photo in folder]
    shots = [shot for folder in args.renders for shot in find_shots(folder)]
    if not published and not any(len(shot.views) >= 3 for shot in shots):
        raise GlassError("--renders holds no rendered triplets: see `glass-detector render`")
    check_photos(photos)

    from glassnet.training import processes
    from glassnet.training.learner import Learner
    from glassnet.training.protocols import train_as_published
    from glassnet.training.stages import Corpus, Trainer

    with processes.joined():
        learner = Learner(config, recipe.seed, args.work, start)
        if args.torchvision_raft:
            learner.take_torchvision_raft()
        if published:
            train_as_published(learner, videos, recipe.batch, recipe.epochs, args.out, args.licence)
        else:
            Trainer(learner, recipe, Corpus(photos, shots, teacher)).run(args.out, args.licence)
    print(f"wrote {args.out}")


def _config(args: Namespace, start: Weights | None, trains_flow: bool) -> Config:
    config = ARCHITECTURES[args.model]
    if args.torchvision_raft and args.model != "mvgd-paper":
        raise GlassError("torchvision's RAFT fits only mvgd-paper")
    if not isinstance(config, MVGDConfig):
        return config
    offered = getattr(start and start.card.config, "raft", None)
    fits = offered and offered.model_copy(update={"size": config.raft.size}) == config.raft
    if not (fits or trains_flow or args.torchvision_raft or args.without_flow):
        raise GlassError(
            "RAFT would stay untrained: give --start-from with a model of this kind, "
            "or --torchvision-raft for mvgd-paper"
        )
    if not (args.triplet_steps or fits or args.data_set):
        raise GlassError("the motion modules would stay untrained: give --triplet-steps")
    ablations = {"uses_flow": not args.without_flow, "masks_flow": not args.unmasked_flow}
    return config.model_copy(update=ablations)
