"""Opening a camera, a server, a recording, a folder, a rig or the demo scene."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Iterable, Literal

from . import _inputs
from .errors import IsRigError, whole
from .rig import Rig
from .source import Source

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def open(
    source: str | os.PathLike[str],
    *,
    streams: str | Iterable[str] | None = None,
    paired: bool = False,
    timeout: float | None = None,
    profile: str | None = None,
    depth_filter: str | None = None,
    color_filter: str | None = None,
    depth_codec: str | None = None,
    color_codec: str | None = None,
    frames: int | None = None,
    seconds: float | None = None,
    start: float = 0,
    rate: float | Literal["max", "recorded"] = "max",
    loop: bool = False,
    units_per_metre: float | None = None,
    intrinsics: ArrayLike | None = None,
    token: str | None = None,
    complete: bool = False,
    reconnect: bool = True,
    threads: int | None = None,
    **more: object,
) -> Any:
    """Opens "tcp://HOST[:PORT]" or a server's link, "kinect", a .dwr file, or any other source.

    It gives a `Source`; or a `Rig`, for a RIG.json or the link of a served rig.

    `timeout` is how many seconds a read may wait. With `complete`, a server queues frames for a
    slow reader, where by default it skips to the newest. Without `reconnect`, a lost server is an
    error. The rest, and `more`, are the command's options of the same names: `video="bayer"`.
    """
    options: dict[str, object] = {
        "streams": streams if streams is None or isinstance(streams, str) else list(streams),
        "paired": paired,
        "profile": profile or None,
        "depth_filter": depth_filter or None,
        "color_filter": color_filter or None,
        "depth_codec": depth_codec or None,
        "color_codec": color_codec or None,
        "frames": whole("frames", frames, 1, 10**15) or None,
        "seconds": seconds,
        "start": start,
        "rate": rate or "max",
        "loop": loop,
        "depth_scale": units_per_metre,
        "intrinsics": _inputs.intrinsics("intrinsics", intrinsics),
        "token": token or None,
        "complete": complete,
        "no_reconnect": not reconnect,
        "threads": whole("threads", threads, 0, 2**31) or None,
        **more,
    }
    try:
        return Source(os.fsencode(source), options, timeout)
    except IsRigError:
        pass  # so that a fault of the rig is not told as a fault in handling this one
    return Rig(os.fsencode(source), options, timeout)
