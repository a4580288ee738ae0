"""Weights files: safetensors whose metadata holds the configuration, licence and scores."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import glassnet_weights
from numpy.typing import NDArray
from pydantic import Field, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from glassnet.architectures import ARCHITECTURES
from glassnet.config import Config, Record
from glassnet.errors import GlassError
from glassnet.files import atomic

DEFAULT_MODEL = "mvgd-small"
SHIPPED = Path(glassnet_weights.__file__).parent
Tensors = dict[str, NDArray[Any]]


def shipped_models() -> list[str]:
    return [name for name in ARCHITECTURES if (SHIPPED / f"{name}.safetensors").is_file()]


class Card(Record):
    format: Literal[1] = 1
    config: Config
    licence: str
    training: dict[str, int] = Field(default_factory=dict)
    scores: dict[str, dict[str, float]] = Field(default_factory=dict)


@dataclass(frozen=True)
class Weights:
    """Every trained tensor of a model. A frozen encoder's are not among them."""

    path: Path
    card: Card
    tensors: Tensors

    @classmethod
    def open(cls, model: str | Path) -> "Weights":
        """Read a shipped model by its name, or any other by its path."""
        named = str(model) in ARCHITECTURES
        path = SHIPPED / f"{model}.safetensors" if named else Path(model).expanduser()
        if not path.is_file():
            shipped = ", ".join(shipped_models())
            raise GlassError(
                f"no weights for '{model}': give a file made by `glass-detector train`, "
                f"or a shipped model ({shipped or 'none are installed'})"
            )
        try:
            with safe_open(path, "numpy") as file:
                metadata, names = file.metadata() or {}, file.keys()
                tensors = {name: file.get_tensor(name) for name in names}
        except (SafetensorError, TypeError) as error:
            raise GlassError(f"{path} is not a readable safetensors file: {error}") from error
        if "card" not in metadata:
            raise GlassError(f"{path} holds some other model: it has no glass_detector card")
        try:
            weights = cls(path, Card.model_validate_json(metadata["card"]), tensors)
        except ValidationError as error:
            problem = error.errors()[0]
            where = ".".join(map(str, problem["loc"]))
            raise GlassError(
                f"{path} does not suit this release: {where}: {problem['msg']}"
            ) from error
        if weights.checksum() != metadata.get("sha256"):
            raise GlassError(f"{path} is corrupt: its tensors do not match their checksum")
        return weights

    def checksum(self) -> str:
        digest = hashlib.sha256()
        for name, tensor in sorted(self.tensors.items()):
            digest.update(name.encode() + tensor.tobytes())
        return digest.hexdigest()

    def save(self) -> None:
        metadata = {"card": self.card.model_dump_json(), "sha256": self.checksum()}
        with atomic(self.path) as partial:
            partial.write_bytes(save(self.tensors, metadata))
