"""Options that several commands share."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from glass_detector.settings import ModelSettings
from glassnet import GlassError
from glassnet.config import Record, validated
from glassnet.runtime.overlap import OverlappingDetector


def add_options(parser: ArgumentParser, settings: type[Record]) -> None:
    for name, field in settings.model_fields.items():
        flag = f"--{name.replace('_', '-')}"
        parser.add_argument(
            flag, type=type(field.default), default=field.default, help=field.description
        )


def open_detector(args: Namespace) -> OverlappingDetector:
    return OverlappingDetector(**validated(ModelSettings, vars(args)).model_dump())


def refuse_to_replace(out: Path) -> None:
    if out.exists():
        raise GlassError(f"{out} exists: move it, or choose another --out")
