"""Reads a YAML file that a person may have edited."""

from pathlib import Path
from typing import TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from glassnet import GlassError

M = TypeVar("M", bound=BaseModel)


def read_record(kind: type[M], path: Path) -> M:
    try:
        content = yaml.safe_load(path.read_bytes()) or {}
        if isinstance(content, dict):  # a key with nothing under it is left at its default
            content = {key: value for key, value in content.items() if value is not None}
        return kind.model_validate(content)
    except (OSError, yaml.YAMLError) as error:
        raise GlassError(f"cannot read {path}: {' '.join(str(error).split())}") from error
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise GlassError(f"cannot read {path}: {where}: {problem['msg']}") from error
