"""Path-trace seeded scenes with glass, for training and testing."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tqdm import tqdm

from glassnet.training.scenes import buildings

# Keeps held-out layouts apart from training ones, whatever seeds are asked for.
HELD_OUT_SEED_OFFSET = 1_000_000_000


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, help="scenes that are already there are kept")
    add("--first-seed", type=int, default=0, help="the first scene's seed")
    add("--scenes", type=int, default=10, help="how many consecutive seeds to render")
    add("--assets", type=Path, help="a folder with hdri/, textures/ and models/")
    add("--pictures", type=Path, help="labelled photos; the glass-free ones become posters")
    add("--held-out", action="store_true", help="use seeds and assets that training never sees")
    add("--kinds", nargs="+", choices=buildings.KINDS, default=buildings.CURTAIN_WALLED)
    add("--drive", type=int, default=0, metavar="FRAMES", help="film one drive in each scene")
    add("--every", type=int, default=0, metavar="N", help="trace only every Nth frame, as a still")
    add("--size", type=int, nargs=2, default=(336, 252), metavar=("W", "H"), help="in pixels")
    add("--samples", type=int, default=2, help="paths per pixel")
    add("--threads", type=int, default=0, help="0 uses every core")


def run(args: Namespace) -> None:
    from glassnet.training.photos import find_photos
    from glassnet.training.scenes import cycles, palette, store

    photos = find_photos(args.pictures) if args.pictures else []
    pictures = [photo.image_path.resolve() for photo in photos if not photo.read()[1].any()]
    assets = palette.Assets(pictures=pictures)
    if args.assets:
        assets = palette.Assets.scan(args.assets.resolve(), args.held_out, pictures)
    renderer = cycles.Renderer(tuple(args.size), args.samples, args.threads)
    first = args.first_seed + HELD_OUT_SEED_OFFSET * args.held_out
    for seed in tqdm(range(first, first + args.scenes), unit="scene"):
        folder = args.out / f"{'drive' if args.drive else 'scene'}-{seed:06}"
        if not folder.exists():
            scene = buildings.build(seed, assets, args.drive, args.kinds)
            scene = scene.stills(args.every) if args.every else scene
            views = [view for shot in scene.shots for view in shot]
            store.save_scene(folder, scene, renderer.render(scene.layout, views), seed)
