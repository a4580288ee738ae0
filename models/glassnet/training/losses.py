"""The losses of MVGD-Net (equations 15-17) and of RAFT."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.models.optical_flow._utils import make_coords_grid

from glassnet.networks.mvgd import Masks
from glassnet.training.photos import GLASS, IGNORE

COARSE_WEIGHT = 1 / 8  # alpha in equation 17
SLIGHT_SHARE = 0.003  # of a picture: keeps the IoU of one without glass smooth
UPDATE_DECAY = 0.8  # gamma in RAFT's equation 7


def mask_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """BCE plus soft IoU. `labels` is (B, 1, H, W) uint8, at a multiple of the logits' size.

    Values between 0 and `GLASS`, other than `IGNORE`, are a teacher's probabilities.
    """
    stride = labels.shape[-1] // logits.shape[-1]
    counts = labels != IGNORE
    valid = functional.avg_pool2d(counts.float(), stride)
    glass = functional.avg_pool2d(labels * counts / GLASS, stride)
    target = glass / valid.clamp(min=1e-6)
    bce = functional.binary_cross_entropy_with_logits(logits, target, valid, reduction="sum")
    predicted = logits.sigmoid()
    overlap = (predicted * glass).mean((1, 2, 3))
    union = (predicted * valid + glass).mean((1, 2, 3)) - overlap
    iou = (overlap + SLIGHT_SHARE) / (union + SLIGHT_SHARE)
    return bce / valid.sum().clamp(min=1) + (1 - iou).mean()


def triplet_loss(masks: Masks, labels: Sequence[Tensor]) -> Tensor:
    final = torch.stack([mask_loss(*pair) for pair in zip(masks.final, labels, strict=True)])
    return COARSE_WEIGHT * mask_loss(masks.coarse, labels[1]) + final.sum()


def sequence_loss(flows: Sequence[Tensor], truth: Tensor) -> Tensor:
    """The L1 error of every update, the last weighing most."""
    errors = [
        UPDATE_DECAY**age * (flow - truth).abs().mean() for age, flow in enumerate(flows[::-1])
    ]
    return torch.stack(errors).sum()


def matching_loss(correlation: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy of each cell's true match.

    It trains the features directly, so the updates need not learn to read them first.
    """
    height, width = correlation.shape[2:]
    stride = truth.shape[3] // width
    cells = make_coords_grid(len(truth), height, width, str(truth.device))
    targets = (cells + functional.avg_pool2d(truth, stride) / stride).permute(0, 2, 3, 1)
    grid = targets.reshape(-1, 1, 1, 2) / truth.new_tensor([width - 1, height - 1]) * 2 - 1
    log_odds = correlation.flatten(1).log_softmax(1).view_as(correlation)
    return -functional.grid_sample(log_odds, grid, align_corners=True).mean()
