"""Turns weights into what the back ends load. `cache.prepared` runs it as a program."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx

from glassnet.errors import GlassError
from glassnet.files import atomic
from glassnet.networks.mvgd import MVGDNet
from glassnet.networks.step import Step
from glassnet.networks.stored import load_network
from glassnet.runtime.engine import INPUTS, OUTPUTS, probe
from glassnet.runtime.graphs import CPU_OPSET, GPU_OPSET, save_for_cpu, to_onnx
from glassnet.runtime.torch_engine import TorchEngine
from glassnet.weights import Weights


def step_graph(step: Step, opset: int) -> onnx.ModelProto:
    return to_onnx(step, step.example_inputs(), INPUTS, OUTPUTS, opset)


def cpu_graph(network: MVGDNet, path: Path) -> None:
    save_for_cpu(step_graph(Step(network), CPU_OPSET), path)


def gpu_graph(network: MVGDNet, path: Path) -> None:
    onnx.save(step_graph(Step(network, half=True), GPU_OPSET), path)


def reference(network: MVGDNet, path: Path) -> None:
    step = Step(network)
    np.save(path, probe(TorchEngine(step, step.example_inputs()), network.config.size))


ARTEFACTS: dict[str, Callable[[MVGDNet, Path], None]] = {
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
