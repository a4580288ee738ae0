"""TensorRT through its plain API, which is the same from 10.3 to 11 and in TensorRT-RTX."""

import hashlib
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from glassnet.errors import GlassError
from glassnet.files import atomic
from glassnet.runtime.engine import INPUTS, OUTPUTS

WORKSPACE_BYTES = 1 << 30


def build_plan(trt: ModuleType, graph: Path) -> bytes:
    """Build an engine with the precision that is written in the graph."""
    logger = trt.Logger(trt.Logger.ERROR)
    builder = trt.Builder(logger)
    network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
    parser = trt.OnnxParser(network, logger)
    if not parser.parse_from_file(str(graph)):
        raise GlassError(f"TensorRT cannot read {graph}: {parser.get_error(0)}")
    config = builder.create_builder_config()
    config.set_memory_pool_limit(trt.MemoryPoolType.WORKSPACE, WORKSPACE_BYTES)
    plan = builder.build_serialized_network(network, config)
    if plan is None:
        raise GlassError(f"TensorRT {trt.__version__} cannot build an engine from {graph}")
    return bytes(plan)


def cached_plan(trt: ModuleType, graph: Path, gpu: str) -> bytes:
    """The engine for this graph, TensorRT and GPU. One that is missing or damaged is built."""
    key = hashlib.sha256(f"{trt.__name__} {trt.__version__} {gpu}".encode()).hexdigest()[:16]
    path = graph.with_suffix(f".{key}.plan")
    stored = path.read_bytes() if path.exists() else b""
    checksum, plan = stored[:32], stored[32:]
    if checksum != hashlib.sha256(plan).digest():
        plan = build_plan(trt, graph)
        with atomic(path) as partial:
            partial.write_bytes(hashlib.sha256(plan).digest() + plan)
    return plan


class TensorRTStep:
    """An engine bound to torch buffers, for `TorchEngine` to capture."""

    def __init__(self, trt: ModuleType, graph: Path) -> None:
        gpu = f"{torch.cuda.get_device_name()} {torch.cuda.get_device_capability()}"
        self._runtime = trt.Runtime(trt.Logger(trt.Logger.ERROR))
        self._engine = self._runtime.deserialize_cuda_engine(cached_plan(trt, graph, gpu))
        if self._engine is None:
            raise GlassError(f"TensorRT cannot load its engine: delete {graph.parent}")
        self._context = self._engine.create_execution_context()
        names = {
            self._engine.get_tensor_name(index) for index in range(self._engine.num_io_tensors)
        }
        self.inputs = [self._bind(name) for name in INPUTS if name in names]
        self._outputs = [self._bind(name) for name in OUTPUTS if name in names]

    def _bind(self, name: str) -> Tensor:
        buffer = torch.zeros(tuple(self._engine.get_tensor_shape(name)), device="cuda")
        self._context.set_tensor_address(name, buffer.data_ptr())
        return buffer

    def __call__(self, *_: Any) -> list[Tensor]:
        if not self._context.execute_async_v3(torch.cuda.current_stream().cuda_stream):
            raise GlassError("TensorRT failed to launch its engine")
        return self._outputs
