"""Fetch, export and build a model now, so that it later starts quickly and offline."""

from argparse import ArgumentParser, Namespace

from glass_detector.cli.options import add_options, open_detector
from glass_detector.settings import ModelSettings


def configure(parser: ArgumentParser) -> None:
    add_options(parser, ModelSettings)


def run(args: Namespace) -> None:
    print(f"{args.model} is ready on {open_detector(args).backend}")
