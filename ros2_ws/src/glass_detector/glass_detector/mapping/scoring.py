"""Compares a map's lethal cells with the true panes and doorways."""

import numpy as np
from scipy.spatial import KDTree

from glass_detector.mapping.floor_scan import Floats
from glassnet.training.scenes.layout import Opening

FOUND_WITHIN_M, STRAY_BEYOND_M = 0.15, 0.30


def along(openings: list[Opening]) -> Floats:
    """(N, 2) points a centimetre apart on the openings' floor lines."""
    lengths = (np.linalg.norm(np.subtract(one.end, one.start)) for one in openings)
    lines = zip(openings, lengths, strict=True)
    return np.concatenate(
        [np.linspace(a.start, a.end, round(100 * length) + 1) for a, length in lines]
    )


def found_share(lethal: Floats, truth: Floats) -> float:
    """The share of the true points that have a lethal cell near them."""
    return float(np.mean(KDTree(lethal).query(truth)[0] <= FOUND_WITHIN_M))


def stray_share(lethal: Floats, truth: Floats) -> float:
    """The share of lethal cells that are far from every true point."""
    return float(np.sum(KDTree(truth).query(lethal)[0] > STRAY_BEYOND_M)) / max(1, len(lethal))


def clear_width_m(lethal: Floats, doorway: Opening, resolution_m: float) -> float:
    """The widest round robot that can drive straight through, from 1 m before to 1 m after."""
    start, span = np.array(doorway.start), np.subtract(doorway.end, doorway.start)
    normal = np.array([-span[1], span[0]]) / np.linalg.norm(span)
    lanes = start + np.linspace(0, 1, 50)[:, None, None] * span
    paths = lanes + np.linspace(-1, 1, 80)[:, None] * normal
    clearance_m = KDTree(lethal).query(paths)[0].min(axis=1).max()
    return float(np.clip(2 * clearance_m - resolution_m, 0, np.linalg.norm(span)))
