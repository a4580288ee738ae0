"""Torch modules as ONNX graphs."""

from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxscript import optimizer
from torch import Tensor, nn

from glassnet.runtime.fusions import fused

# Opset 20 has GELU as one operator, but TensorRT is reported to read its bilinear GridSample
# as nearest.
CPU_OPSET, GPU_OPSET = 20, 18
QUANTISED = ["MatMul", "Attention"]


def to_onnx(
    module: nn.Module,
    example: tuple[Tensor, ...],
    inputs: Sequence[str],
    outputs: Sequence[str],
    opset: int,
) -> onnx.ModelProto:
    program = torch.onnx.export(
        module,
        example,
        input_names=inputs,
        output_names=outputs,
        opset_version=opset,
        dynamo=True,
        optimize=False,
        verbose=False,
    )
    assert program is not None
    # The default optimiser's pattern rules take quadratic time, and each engine has its own.
    optimizer.inline(program.model)
    optimizer.fold_constants(program.model, onnx_shape_inference=True)
    optimizer.optimize(program.model, num_iterations=0)
    return program.model_proto


def save_for_cpu(
    module: nn.Module,
    example: tuple[Tensor, ...],
    inputs: Sequence[str],
    outputs: Sequence[str],
    path: Path,
) -> None:
    """FP32, but for the frozen encoder's linear layers, which are int8."""
    graph = to_onnx(fused(module), example, inputs, outputs, CPU_OPSET)
    frozen = [
        node.name
        for node in graph.graph.node
        if node.op_type in QUANTISED and any(".frozen." in tag.value for tag in node.metadata_props)
    ]
    if not frozen:
        onnx.save(graph, path)
        return
    # Seven-bit weights cannot saturate the multiply-add of an x86 without VNNI.
    quantize_dynamic(
        graph, path, QUANTISED, per_channel=True, reduce_range=True, nodes_to_quantize=frozen
    )
