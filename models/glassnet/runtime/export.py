"""Turns weights into what the back ends load. `cache.prepared` runs it as a program."""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import quantize_dynamic

from glassnet.errors import GlassError
from glassnet.files import atomic
from glassnet.networks.mvgd import MVGDNet
from glassnet.networks.step import Step
from glassnet.networks.stored import load_network
from glassnet.runtime.engine import INPUTS, OUTPUTS, probe
from glassnet.runtime.torch_engine import TorchEngine
from glassnet.weights import Weights

# From opset 20 on, TensorRT is reported to read bilinear GridSample as nearest.
OPSET = 18


def to_onnx(step: Step) -> onnx.ModelProto:
    program = torch.onnx.export(
        step,
        step.example_inputs(),
        input_names=INPUTS,
        output_names=OUTPUTS,
        opset_version=OPSET,
        dynamo=True,
        verbose=False,
    )
    assert program is not None
    return program.model_proto


def cpu_graph(network: MVGDNet, path: Path) -> None:
    """FP32, but for the frozen encoder's linear layers, which are int8."""
    graph = to_onnx(Step(network))
    frozen = [
        node.name
        for node in graph.graph.node
        if node.op_type == "MatMul" and any(".frozen." in tag.value for tag in node.metadata_props)
    ]
    if not frozen:
        onnx.save(graph, path)
        return
    # Seven-bit weights cannot saturate the multiply-add of an x86 without VNNI.
    quantize_dynamic(
        graph, path, ["MatMul"], per_channel=True, reduce_range=True, nodes_to_quantize=frozen
    )


def gpu_graph(network: MVGDNet, path: Path) -> None:
    onnx.save(to_onnx(Step(network, half=True)), path)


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
