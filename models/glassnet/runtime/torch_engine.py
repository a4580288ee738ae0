"""Runs a step on fixed torch buffers: as one CUDA graph on a GPU, or directly on the CPU.

The torch, torch-tensorrt and TensorRT back ends differ only in the step that they hand it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from glassnet.pictures import Image
from glassnet.runtime.engine import Outputs

Launch = Callable[[], Sequence[Tensor]]


def capture(launch: Launch) -> Launch:
    """Record `launch` as a CUDA graph. Each replay overwrites the same outputs."""
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(3):  # libraries allocate and tune on first use, which capture forbids
            launch()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=side):
        outputs = launch()

    def replay() -> Sequence[Tensor]:
        graph.replay()
        return outputs

    return replay


class TorchEngine:
    def __init__(self, step: Callable[..., Sequence[Tensor]], inputs: Sequence[Tensor]) -> None:
        """`inputs` are the buffers that `step` always reads, in the order of `engine.INPUTS`."""
        self._step = step  # a CUDA graph does not keep alive the memory that it reads
        self._image, self._previous, self._older, self._has_history = inputs
        on_gpu = self._image.is_cuda
        self._staging = torch.empty(self._image.shape, dtype=torch.uint8, pin_memory=on_gpu)
        self._launch: Launch = torch.no_grad()(lambda: step(*inputs))
        if on_gpu:
            self._launch = capture(self._launch)

    def __call__(self, image: Image, history: tuple[Any, Any] | None) -> Outputs:
        self._staging.numpy()[0] = image
        self._image.copy_(self._staging.to(self._image.device, non_blocking=True))
        self._has_history.fill_(history is not None)
        if history is not None:
            self._previous.copy_(history[0])
            self._older.copy_(history[1])
        *results, state = self._launch()
        state = state.clone()
        logits, flow = (result.to("cpu", copy=True).contiguous().numpy() for result in results)
        return Outputs(logits, flow, state)
