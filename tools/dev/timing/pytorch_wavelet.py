"""Three levels of CDF 9/7 and their inverse as PyTorch convolutions, on a CUDA device.

PyTorch gets every help that keeps single precision: three ways to write the convolutions, of which
the fastest counts in each direction; cuDNN's search for the best algorithm; CUDA graphs; and zeros
beyond the edges, so that it is not charged for mirroring them.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional as ops

Tensor = Any
Level = Callable[[Tensor], Tensor]

LEVELS = 3
REPEATS = 10
# From the middle tap outwards.
LOW = [0.85269868, 0.37740286, -0.11062440, -0.02384947, 0.03782846]
HIGH = [-0.78848562, 0.41809227, 0.04068942, -0.06453888, 0.0]


def filter_pair(low: list[float], high: list[float]) -> Tensor:
    """Ten taps each, with the high-pass filter centred one sample later."""
    return torch.tensor([low[:0:-1] + low + [0.0], [0.0] + high[:0:-1] + high], device="cuda")


def alternate(taps: list[float]) -> list[float]:
    return [tap if i % 2 else -tap for i, tap in enumerate(taps)]


def square(pair: Tensor) -> Tensor:
    return torch.einsum("ay,bx->abyx", pair, pair).reshape(4, 1, 10, 10).contiguous()


def direct(analysis: Tensor, synthesis: Tensor) -> tuple[Level, Level]:
    there, back = square(analysis), square(synthesis)
    return (
        lambda image: ops.conv2d(image, there, stride=2, padding=4),
        lambda bands: ops.conv_transpose2d(bands, back, stride=2, padding=4),
    )


def polyphase(analysis: Tensor, synthesis: Tensor) -> tuple[Level, Level]:
    there = ops.pixel_unshuffle(square(analysis), 2)
    back = ops.pixel_unshuffle(square(synthesis), 2).transpose(0, 1).flip(2, 3).contiguous()
    return (
        lambda image: ops.conv2d(ops.pixel_unshuffle(image, 2), there, padding=2),
        lambda bands: ops.pixel_shuffle(ops.conv2d(bands, back, padding=2), 2),
    )


def separable(analysis: Tensor, synthesis: Tensor) -> tuple[Level, Level]:
    columns = {"stride": (2, 1), "padding": (4, 0)}
    rows = {"stride": (1, 2), "padding": (0, 4), "groups": 2}
    down, up = (pair.view(2, 1, 10, 1) for pair in (analysis, synthesis))
    along, back = (pair.repeat(2, 1).view(4, 1, 1, 10) for pair in (analysis, synthesis))
    return (
        lambda image: ops.conv2d(ops.conv2d(image, down, **columns), along, **rows),
        lambda bands: ops.conv_transpose2d(
            ops.conv_transpose2d(bands, back, **rows), up, **columns
        ),
    )


def analyse(level: Level, image: Tensor) -> list[Tensor]:
    pyramid = [level(image)]
    while len(pyramid) < LEVELS:
        pyramid.append(level(pyramid[-1][:, :1]))
    return pyramid


def synthesise(level: Level, pyramid: list[Tensor]) -> Tensor:
    image = level(pyramid[-1])
    for bands in pyramid[-2::-1]:
        bands[:, :1] = image
        image = level(bands)
    return image


def best_ms(work: Callable[..., object], *arguments: object) -> float:
    work(*arguments)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(REPEATS):
            work(*arguments)
    times: list[float] = []
    for _ in range(10):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        graph.replay()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / REPEATS)
    return min(times)


def measure(side: int) -> dict[str, Any]:
    """The milliseconds of each way, forward and inverse, and of PyTorch's own copy of the image."""
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    image = torch.rand(1, 1, side, side, device="cuda") * 255
    filters = filter_pair(LOW, HIGH), filter_pair(alternate(HIGH), alternate(LOW))
    ways = {}
    for way in (direct, polyphase, separable):
        forward, inverse = way(*filters)
        pyramid = analyse(forward, image)
        if not (synthesise(inverse, pyramid) - image)[..., 64:-64, 64:-64].abs().max() < 0.01:
            raise ValueError(f"the {way.__name__} convolutions do not give the image back")
        ways[way.__name__] = best_ms(analyse, forward, image), best_ms(synthesise, inverse, pyramid)
    return {
        "version": torch.__version__,
        "device": torch.cuda.get_device_name(),
        "ways": ways,
        "copy_ms": best_ms(torch.empty_like(image).copy_, image),
    }
