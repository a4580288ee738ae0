"""Compares a map's lethal cells with the true panes and doorways."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from glass_detector.mapping.plane import Floats
from glassnet.training.scenes.layout import Opening

FOUND_WITHIN_M, STRAY_BEYOND_M = 0.15, 0.30


def along(openings: Sequence[Opening], step_m: float = 0.01) -> Floats:
    """(N, 2) points on the openings' floor lines."""
    counts = (np.linalg.norm(np.subtract(one.end, one.start)) / step_m for one in openings)
    lines = zip(openings, counts, strict=True)
    return np.concatenate([np.linspace(a.start, a.end, round(count) + 1) for a, count in lines])


def found(lethal: Floats, truth: Floats) -> Floats:
    """Which of the true points have a lethal cell near them."""
    return np.asarray(KDTree(lethal).query(truth)[0] <= FOUND_WITHIN_M)


def stray(lethal: Floats, truth: Floats) -> Floats:
    """Which of the lethal cells are far from every true point."""
    return np.asarray(KDTree(truth).query(lethal)[0] > STRAY_BEYOND_M)


def range_errors_m(lethal: Floats, truth: Floats, pane: Opening, robot: Floats) -> Floats:
    """How far behind each true point the frontmost cell before or behind it lies, if any does."""
    tangent = np.subtract(pane.end, pane.start) / np.linalg.norm(np.subtract(pane.end, pane.start))
    normal = np.array([-tangent[1], tangent[0]])
    normal *= np.sign(normal @ np.subtract(pane.start, robot))
    offsets = lethal - truth[:, None]
    behind_m = offsets @ normal
    abreast = (np.abs(offsets @ tangent) < 0.04) & (np.abs(behind_m) < 2)
    errors = np.where(abreast, behind_m, np.inf).min(axis=1, initial=np.inf)
    return np.asarray(errors[np.isfinite(errors)])


def clear_width_m(lethal: Floats, doorway: Opening, resolution_m: float) -> float:
    """The widest round robot that can drive straight through, from 1 m before to 1 m after."""
    start, span = np.array(doorway.start), np.subtract(doorway.end, doorway.start)
    normal = np.array([-span[1], span[0]]) / np.linalg.norm(span)
    lanes = start + np.linspace(0, 1, 50)[:, None, None] * span
    paths = lanes + np.linspace(-1, 1, 80)[:, None] * normal
    clearance_m = KDTree(lethal).query(paths)[0].min(axis=1).max()
    return float(np.clip(2 * clearance_m - resolution_m, 0, np.linalg.norm(span)))
