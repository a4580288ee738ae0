"""Turns weights into what the back ends load. `cache.prepared` runs it as a program."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnx
from torch import Tensor

from glassnet.errors import GlassError
from glassnet.files import atomic
from glassnet.networks.build import Network
from glassnet.networks.step import Step, make_step
from glassnet.networks.stored import load_network
from glassnet.runtime.engine import INPUTS, OUTPUTS, probe
from glassnet.runtime.graphs import GPU_OPSET, save_for_cpu, to_onnx
from glassnet.runtime.torch_engine import TorchEngine
from glassnet.weights import Weights


def _signature(step: Step) -> tuple[tuple[Tensor, ...], Sequence[str], Sequence[str]]:
    example = step.example_inputs()
    return example, INPUTS[: len(example)], OUTPUTS[: step.outputs]


def cpu_graph(network: Network, path: Path) -> None:
    step = make_step(network)
    save_for_cpu(step, *_signature(step), path)


def gpu_graph(network: Network, path: Path) -> None:
    step = make_step(network, half=True)
    onnx.save(to_onnx(step, *_signature(step), GPU_OPSET), path)


def reference(network: Network, path: Path) -> None:
    step = make_step(network)
    np.save(path, probe(TorchEngine(step, step.example_inputs()), network.config.size))


ARTEFACTS: dict[str, Callable[[Network, Path], None]] = {
    "cpu.onnx": cpu_graph,
    "gpu.onnx": gpu_graph,
    "reference.npy": reference,
}


def main(weights: str, target: str) -> None:
    try:
        network = load_network(Weights.open(weights))
    except GlassError as error:
        sys.exit(str(error))
    with atomic(Path(target)) as partial:
        ARTEFACTS[partial.name](network, partial)


if __name__ == "__main__":
    main(*sys.argv[1:])
