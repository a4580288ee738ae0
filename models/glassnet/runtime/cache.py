"""Where prepared graphs and engines are kept."""

import hashlib
import subprocess
import sys
from pathlib import Path

from platformdirs import user_cache_path

from glassnet.errors import GlassError
from glassnet.weights import Weights

PACKAGE = Path(__file__).parent.parent


def cache_folder(weights: Weights) -> Path:
    """Its name covers the weights, their configuration, and the code that defines the graph."""
    digest = hashlib.sha256((weights.checksum() + weights.card.config.model_dump_json()).encode())
    exporters = ("engine.py", "export.py", "fusions.py", "graphs.py")
    runtime = (PACKAGE / "runtime" / name for name in exporters)
    for source in (*sorted(PACKAGE.glob("networks/*.py")), *runtime):
        digest.update(source.read_bytes())
    return user_cache_path("glass_detector") / digest.hexdigest()[:20]


def prepared(weights: Weights, name: str) -> Path:
    """The path of one of `export.ARTEFACTS`, made now if need be.

    Another process makes it, because torch would stay in this one's memory for good.
    """
    path = cache_folder(weights) / name
    if not path.exists():
        module = "glassnet.runtime.export"
        command = [sys.executable, "-m", module, str(weights.path.resolve()), str(path.resolve())]
        done = subprocess.run(
            command, capture_output=True, text=True, cwd=PACKAGE.parent, check=False
        )
        if done.returncode:
            cause = done.stderr.strip().splitlines() or [f"exit status {done.returncode}"]
            raise GlassError(f"cannot prepare the model: {cause[-1]}")
    return path
