"""Checks a program's arrays and calibration, and puts them as the C layer takes them."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from .description import MODELS, PIXELS, STREAMS, Description, Distortion, Pixel
from .errors import UsageError, whole

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

_PIXEL_NUMBERS = {name: number for number, name in PIXELS.items()}
_MAX_COEFFICIENTS = 8
_MAX_SECONDS = 4e9
_SHAPES = {
    "depth": "height x width of uint16, or of floats in metres",
    "color": "uint8, as height x width x 3 (RGB), x 4 (RGBA), x 2 (YUYV), or height x width (grey)",
    "infrared": "height x width of uint8",
    "confidence": "height x width of uint8",
}


def image(stream: str, given: ArrayLike, stated: Pixel | None) -> tuple[NDArray[Any], int]:
    """The array, which is the caller's own wherever C can read that, and its pixel type."""
    array = _array(f"the {stream} image", given.filled(0) if hasattr(given, "filled") else given)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if stream == "color" and array.shape[2:] == (4,):
        array = array[..., :3]
    if stream == "depth" and array.dtype.kind in "iu" and array.itemsize > 2:
        array = _as_uint16(array)
    pixel = _pixel_of(stream, array, stated)
    if pixel is None:
        found = f"{array.dtype} of shape {array.shape}"
        raise UsageError(f"the {stream} image must be {_SHAPES[stream]}, not {found}")
    array = array.astype(np.float32 if array.dtype.kind == "f" else array.dtype.type, copy=False)
    return array if _has_own_samples(array) else array.copy(), _PIXEL_NUMBERS[pixel]


def _as_uint16(array: NDArray[Any]) -> NDArray[np.uint16]:
    """Pillow gives a 16-bit PNG as int32."""
    if array.size and not 0 <= array.min() <= array.max() < 2**16:
        raise UsageError(f"depth from {array.min()} to {array.max()} does not fit uint16")
    return array.astype(np.uint16)


def _pixel_of(stream: str, array: NDArray[Any], stated: Pixel | None) -> Pixel | None:
    if stream == "depth":
        if array.ndim == 2 and array.dtype.type == np.uint16:
            return stated or "metric"
        return "metric" if array.ndim == 2 and array.dtype.kind == "f" else None
    if array.dtype.type != np.uint8:
        return None
    if array.ndim == 2:
        return "bayer" if stated == "bayer" else "gray"
    colors: dict[tuple[int, ...], Pixel] = {(3,): "rgb", (2,): "yuyv"}
    return colors.get(array.shape[2:]) if stream == "color" else None


def _has_own_samples(array: NDArray[Any]) -> bool:
    """False where rows or columns share memory, as broadcast arrays' do."""
    strides = [abs(stride) for stride in array.strides]
    (height, width), (row, pixel) = array.shape[:2], strides[:2]
    if min(strides) < array.itemsize:
        return False
    return row >= pixel * width or pixel >= row * height


def _array(what: str, given: ArrayLike, dtype: type | None = None) -> NDArray[Any]:
    try:
        return np.asarray(given, dtype)
    except (TypeError, ValueError) as error:
        raise UsageError(f"{what} is not an array of numbers: {error}") from None


def nanoseconds(name: str, seconds: float | None) -> int:
    if seconds is None:
        return 0
    if not abs(seconds) <= _MAX_SECONDS:
        raise UsageError(f"{name} must be in seconds, up to {_MAX_SECONDS:.0f}, not {seconds}")
    whole_seconds = math.floor(seconds)
    return whole_seconds * 10**9 + round(float(seconds - whole_seconds) * 1e9)


def pose(name: str, given: ArrayLike | None) -> bytes | None:
    if given is None:
        return None
    matrix = _array(name, given, float)
    if matrix.shape == (3, 4):
        matrix = np.vstack([matrix, (0, 0, 0, 1)])
    if matrix.shape not in ((4, 4), (16,)):
        raise UsageError(f"{name} must be a 4x4 matrix, not of shape {matrix.shape}")
    return matrix.tobytes()


def intrinsics(name: str, given: ArrayLike | None) -> NDArray[np.float64] | None:
    if given is None:
        return None
    lens = _array(name, given, float)
    if lens.shape == (3, 3) and not lens[[0, 1, 2, 2], [1, 0, 0, 1]].any():
        lens = lens[[0, 1, 0, 1], [0, 1, 2, 2]]
    if lens.shape != (4,) or not (np.isfinite(lens).all() and lens[:2].min() >= 1):
        raise UsageError(f"{name} must be fx, fy, cx and cy in pixels, or their 3x3 matrix")
    return lens


def _distortion(name: str, given: Distortion | ArrayLike | None) -> tuple[int, bytes | None]:
    if given is None:
        return 0, None
    model, numbers = given if isinstance(given, Distortion) else ("brown_conrady", given)
    if model not in MODELS:
        raise UsageError(f"{name} has the unknown model {model!r}; use one of {', '.join(MODELS)}")
    used = np.trim_zeros(_array(name, numbers, float).ravel(), "b")
    if len(used) > MODELS[model]:
        raise UsageError(f"{name}: {model} has {MODELS[model]} coefficients, not {len(used)}")
    return list(MODELS).index(model), np.pad(used, (0, _MAX_COEFFICIENTS - len(used))).tobytes()


def stated_pixels(camera: Description | None, metric: bool) -> dict[str, Pixel]:
    pixels = {name: each.format.pixel for name, each in camera.streams.items()} if camera else {}
    if metric and "depth" in pixels:
        pixels["depth"] = "metric"
    return pixels


def take_camera(
    options: dict[str, Any], camera: Description | None, pixels: dict[str, Pixel]
) -> _native._StatedCamera:
    """Removes from `options` all that describes the camera."""
    if camera is not None and not getattr(camera, "_struct", None):
        raise UsageError("camera must be a source's description, as it came")
    return (
        camera._struct if camera else None,
        options.pop("name", None),
        options.pop("frame_rate", None) or 0,
        options.pop("registered", False),
        [_take_stream(options, stream, camera, pixels.get(stream)) for stream in STREAMS],
    )


def _take_stream(
    options: dict[str, Any], stream: str, camera: Description | None, pixel: Pixel | None
) -> _native._StatedStream:
    def take(what: str) -> tuple[str, Any]:
        name = what if stream == "depth" and what in ("intrinsics", "distortion") else None
        name = name or f"{stream}_{what}"
        return name, options.pop(name, None)

    known = camera.streams.get(stream) if camera else None
    name, size = take("size")
    if size is None:
        size = (known.format.width, known.format.height) if known else (0, 0)
    width, height = (whole(name, side, 0, 2**31) for side in size)
    lens = intrinsics(*take("intrinsics"))
    return (
        (_PIXEL_NUMBERS[pixel] if pixel else 0, width, height),
        None if lens is None else lens.tobytes(),
        *_distortion(*take("distortion")),
        pose(*take("pose")),
    )
