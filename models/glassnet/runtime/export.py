"""Turns weights into what the back ends load. `cache.prepared` runs it as a program."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx

from glassnet.errors import GlassError
from glassnet.files import atomic
from glassnet.networks.build import Network
from glassnet.networks.step import Step, make_step
from glassnet.networks.stored import load_network
from glassnet.runtime.engine import INPUTS, OUTPUTS, probe
from glassnet.runtime.graphs import CPU_OPSET, GPU_OPSET, save_for_cpu, to_onnx
from glassnet.runtime.torch_engine import TorchEngine
from glassnet.weights import Weights


def step_graph(step: Step, opset: int) -> onnx.ModelProto:
    example = step.example_inputs()
    return to_onnx(step, example, INPUTS[: len(example)], OUTPUTS[: step.outputs], opset)


def cpu_graph(network: Network, path: Path) -> None:
    save_for_cpu(step_graph(make_step(network), CPU_OPSET), path)


def gpu_graph(network: Network, path: Path) -> None:
    onnx.save(step_graph(make_step(network, half=True), GPU_OPSET), path)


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
