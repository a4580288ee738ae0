"""Finds glass in pictures, videos and bags, and trains the models that do it."""

import sys
from argparse import ArgumentDefaultsHelpFormatter, ArgumentParser

from glass_detector.cli import (
    bench,
    bench_map,
    detect,
    doctor,
    draft,
    evaluate,
    prepare,
    render,
    train,
    tune,
)
from glassnet.errors import GlassError

COMMANDS = (detect, prepare, doctor, bench, bench_map, evaluate, draft, tune, train, render)


def main(argv: list[str] | None = None) -> None:
    parser = ArgumentParser(prog="glass-detector", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        command = commands.add_parser(
            module.__name__.rpartition(".")[2].replace("_", "-"),
            help=module.__doc__,
            description=module.__doc__,
            formatter_class=ArgumentDefaultsHelpFormatter,
        )
        module.configure(command)
        command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    try:
        args.run(args)
    except (GlassError, OSError) as error:
        sys.exit(f"glass-detector: {error}")
    except ModuleNotFoundError as error:
        sys.exit(f"glass-detector: {error} in {sys.executable}; docs/install.md lists the extras")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
