"""The losses of MVGD-Net (equations 15-17), of CAGNet (equations 13-16) and of RAFT."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from torch.nn import functional
from torchvision.models.optical_flow._utils import make_coords_grid

from glassnet.networks.cagnet import Outlined
from glassnet.networks.mvgd import Masks
from glassnet.training.masks import GLASS, IGNORE

COARSE_WEIGHT = 1 / 8  # alpha in equation 17
SLIGHT_SHARE = 0.003  # of a picture: keeps the IoU of one without glass smooth
BOUNDARY_WEIGHT, L1_WEIGHT = 2.0, 0.1  # W and lambda in CAGNet's equations 15 and 13
SURE_LOGIT, DRIFT_WEIGHT = 3.0, 0.03
UPDATE_DECAY = 0.8  # gamma in RAFT's equation 7


def _shares(labels: Tensor, logits: Tensor) -> tuple[Tensor, Tensor]:
    """How much of each logit's cell is glass, and how much is labelled at all."""
    stride, counts = labels.shape[-1] // logits.shape[-1], labels != IGNORE
    glass, valid = (functional.avg_pool2d(x.float(), stride) for x in (labels * counts, counts))
    return glass / GLASS, valid


def mask_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """BCE plus soft IoU. `labels` is (B, 1, H, W) uint8, at a multiple of the logits' size.

    Values between 0 and `GLASS`, other than `IGNORE`, are a teacher's probabilities.
    """
    glass, valid = _shares(labels, logits)
    logits, target = logits.float(), glass / valid.clamp(min=1e-6)
    bce = functional.binary_cross_entropy_with_logits(logits, target, valid, reduction="sum")
    predicted = logits.sigmoid()
    overlap = (predicted * glass).mean((1, 2, 3))
    union = (predicted * valid + glass).mean((1, 2, 3)) - overlap
    iou = (overlap + SLIGHT_SHARE) / (union + SLIGHT_SHARE)
    return bce / valid.sum().clamp(min=1) + (1 - iou).mean()


def correction_loss(logits: Tensor, before: Tensor, labels: Tensor) -> Tensor:
    """BCE where `before` was wrong or unsure. Elsewhere the logits are held to it."""
    glass, valid = _shares(labels, logits)
    target = glass / valid.clamp(min=1e-6)
    right = ((target == 1) & (before > SURE_LOGIT)) | ((target == 0) & (before < -SURE_LOGIT))
    bce = functional.binary_cross_entropy_with_logits(logits, target, valid, reduction="none")
    drift = functional.smooth_l1_loss(logits, before, reduction="none")
    return torch.where(right, DRIFT_WEIGHT * drift, bce).mean()


def triplet_loss(masks: Masks, labels: Sequence[Tensor]) -> Tensor:
    final = torch.stack([mask_loss(*pair) for pair in zip(masks.final, labels, strict=True)])
    return COARSE_WEIGHT * mask_loss(masks.coarse, labels[1]) + final.sum()


def dice_loss(predicted: Tensor, truth: Tensor) -> Tensor:
    """Over the whole batch, so that a picture without glass still has a gradient."""
    return 1 - (2 * (predicted * truth).sum() + 1) / (predicted.sum() + truth.sum() + 1)


def outline_loss(outlined: Outlined, labels: Tensor, parameters: Iterable[Tensor]) -> Tensor:
    glass, valid = _shares(labels, outlined.glass)

    def grown(maps: Tensor) -> Tensor:
        return functional.max_pool2d(maps, 3, 1, 1)

    known = 1 - grown(1 - valid)
    boundary = (grown(glass) + grown(-glass)) * known
    # Equation 13 sums over the parameters, which would swamp the Dice losses.
    sizes = torch.cat([value.flatten() for value in parameters if value.requires_grad]).abs()
    return (
        dice_loss(outlined.glass.sigmoid() * valid, glass)
        + BOUNDARY_WEIGHT * dice_loss(outlined.boundary.sigmoid() * known, boundary)
        + L1_WEIGHT * sizes.mean()
    )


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
