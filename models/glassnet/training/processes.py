"""Where training runs: on a GPU if there is one, and in several processes under `torchrun`."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, distributed
from torch.nn.utils import parameters_to_vector


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def count() -> int:
    return distributed.get_world_size() if distributed.is_initialized() else 1


def device() -> torch.device:
    local = int(os.environ.get("LOCAL_RANK", 0))
    return torch.device("cuda", local) if torch.cuda.is_available() else torch.device("cpu")


def has_bfloat16() -> bool:
    """Where it is only emulated, it is slower than FP32."""
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def mixed_precision() -> torch.autocast:
    return torch.autocast(device().type, torch.bfloat16, enabled=has_bfloat16())


@contextmanager
def joined() -> Iterator[None]:
    """Meet the other processes that `torchrun` started."""
    if distributed.is_torchelastic_launched():
        distributed.init_process_group()
    yield
    if distributed.is_initialized():
        distributed.destroy_process_group()


def average_gradients(parameters: Iterable[Tensor]) -> None:
    """The stages call parts of a network, which `DistributedDataParallel` would not see."""
    if count() > 1:
        gradients = [value.grad for value in parameters if value.grad is not None]
        total = parameters_to_vector(gradient.contiguous() for gradient in gradients)
        distributed.all_reduce(total)
        parts = (total / count()).split([gradient.numel() for gradient in gradients])
        for gradient, part in zip(gradients, parts, strict=True):
            gradient.copy_(part.view(gradient.shape))
