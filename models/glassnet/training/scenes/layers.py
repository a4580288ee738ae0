"""A rendered frame as separate layers, and how they mix into a picture."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

FINISH_CODES = {"clear": 1, "frosted": 2, "opaque": 3}
TONE_LEVELS = 4096

Planes = NDArray[np.float32]


@dataclass(frozen=True)
class Layers:
    """The scene without its glass, and the glass alone as a perfect mirror, in linear light."""

    behind: NDArray[np.float16]  # (H, W, 3)
    mirrored: NDArray[np.float16]  # (H, W, 3), premultiplied by `coverage`
    coverage: NDArray[np.float16]  # (H, W), the share of each pixel that is glass
    finish: NDArray[np.uint8]  # (H, W), from FINISH_CODES; 0 where there is no glass
    cos_incidence: NDArray[np.float16]  # (H, W)
    depth_m: NDArray[np.float16]  # (H, W), along the optical axis, through any glass

    @classmethod
    def load(cls, path: Path) -> "Layers":
        with np.load(path) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    def without_glass(self, region: NDArray[np.bool_]) -> "Layers":
        return replace(
            self,
            mirrored=np.where(region[..., None], np.float16(0), self.mirrored),
            coverage=np.where(region, np.float16(0), self.coverage),
            finish=self.finish * ~region,
        )

    @property
    def mask(self) -> NDArray[np.uint8]:
        return (self.finish > 0).astype(np.uint8) * np.uint8(255)


@dataclass(frozen=True)
class Look:
    """One kind of glass seen by one camera. It costs no rendering to vary."""

    reflectance: float
    transmittance: NDArray[np.float32]
    haze: float
    ghost_px: float
    exposure: float
    shoulder: float
    contrast: float

    @classmethod
    def draw(cls, rng: np.random.Generator, reference: Layers) -> "Look":
        """A random look, exposed for `reference`."""
        tinted = rng.random() < 0.2
        hue = np.array([rng.uniform(0, 1), rng.uniform(0, 0.3), rng.uniform(0, 0.7)])
        clarity = rng.uniform(0.35, 0.8) if tinted else rng.uniform(0.8, 1.0)
        luminance = reference.behind[::4, ::4].astype(np.float32).mean(axis=2)
        metered = 0.5 * float(
            luminance.clip(0, np.quantile(luminance, 0.95)).mean() + np.median(luminance)
        )
        return cls(
            reflectance=float(np.clip(rng.lognormal(np.log(0.09), 0.6), 0.01, 0.35)),
            transmittance=(clarity * (1 - hue * (0.35 if tinted else 0.13))).astype(np.float32),
            haze=float(rng.uniform(0, 0.2) ** 2),
            ghost_px=float(rng.uniform(0, 2.5)),
            exposure=float(rng.lognormal(np.log(0.21), 0.3)) / max(metered, 1e-4),
            shoulder=float(rng.uniform(0.2, 0.9)),
            contrast=float(rng.uniform(0.1, 0.9)),
        )

    def develop(self, layers: Layers) -> NDArray[np.uint8]:
        """Mix the layers and return an sRGB picture."""
        behind, mirrored = (_planes(x) * self.exposure for x in (layers.behind, layers.mirrored))
        light = self._glazed(layers, behind, mirrored) if layers.finish.any() else behind
        # The curve is a table over the square root of the light, which is fine enough in shadows.
        brightest = 1 / (1 - 0.6 * self.shoulder)
        levels = np.linspace(0, 1, TONE_LEVELS) ** 2 * brightest
        coded = (levels * (1 + 0.4 * self.shoulder) / (1 + self.shoulder * levels)) ** (1 / 2.2)
        s_curve = coded * coded * (3 - 2 * coded)
        table = (255 * (coded + self.contrast * (s_curve - coded)) + 0.5).astype(np.uint8)
        steps = np.sqrt(light.clip(0, brightest)) * ((TONE_LEVELS - 1) / brightest**0.5) + 0.5
        return np.asarray(cv2.merge(list(table.take(steps.astype(np.uint16), mode="clip"))))

    def _glazed(self, layers: Layers, behind: Planes, mirrored: Planes) -> Planes:
        coverage = layers.coverage.astype(np.float32)
        # Pixels on a pane's outline are partly covered but carry no finish of their own.
        grown = cv2.dilate(layers.finish, np.ones((3, 3), np.uint8))
        finish = np.where(layers.finish > 0, layers.finish, grown)
        grazing = 1 - layers.cos_incidence.astype(np.float32)
        fresnel = self.reflectance + (1 - self.reflectance) * grazing**4.5  # two faces' worth
        through = behind * ((1 - self.haze) * self.transmittance[:, None, None]) + self.haze * 0.3
        if (frosted := finish == FINISH_CODES["frosted"]).any():
            diffused = np.stack([_diffused(plane.clip(0, 2)) for plane in behind])
            np.copyto(through, 0.6 * diffused + 0.15, where=frosted)
        glass = through * (coverage * (1 - fresnel))
        glass += mirrored * (0.6 * fresnel)
        glass += np.roll(mirrored, round(self.ghost_px), axis=2) * (0.4 * fresnel * coverage)
        np.copyto(glass, mirrored, where=finish == FINISH_CODES["opaque"])
        return np.asarray(glass + (1 - coverage) * behind, np.float32)


def _planes(picture: NDArray[np.float16]) -> Planes:
    """Colour first, so that NumPy spreads a per-pixel factor along whole rows."""
    return np.ascontiguousarray(np.moveaxis(picture, 2, 0), np.float32)


def _diffused(plane: Planes) -> Planes:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), plane.shape[1] / 50), np.float32)
