"""Runs a step on fixed torch buffers: as one CUDA graph on a GPU, or directly on the CPU.

The torch, torch-tensorrt and TensorRT back ends differ only in the step that they hand it.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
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
        self._image, *self._past = inputs
        on_gpu = self._image.is_cuda
        self._staging = torch.empty(self._image.shape, dtype=torch.uint8, pin_memory=on_gpu)
        self._launch: Launch = torch.no_grad()(lambda: step(*inputs))
        if on_gpu:
            self._launch = capture(self._launch)

    def __call__(self, image: Image, history: tuple[Any, Any] | None) -> Outputs:
        self._staging.numpy()[0] = image
        self._image.copy_(self._staging.to(self._image.device, non_blocking=True))
        if self._past:
            *states, has_history = self._past
            has_history.fill_(history is not None)
            for buffer, earlier in zip(states, history or (), strict=False):
                buffer.copy_(earlier)
        logits, *others = self._launch()
        state, flow = (*others, None, None)[:2]
        kept = None if state is None else state.clone()
        return Outputs(_fetch(logits), kept, None if flow is None else _fetch(flow))


def _fetch(result: Tensor) -> NDArray[np.float32]:
    return result.to("cpu", copy=True).contiguous().numpy()
