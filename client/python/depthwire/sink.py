"""Writing a program's own frames to a recording, an export or a live server."""

from __future__ import annotations

import os
import threading
import weakref
from typing import TYPE_CHECKING, Any

from . import _inputs, _native
from ._calls import anchored, interruptible, log_notices, named_values
from .description import STREAMS, Description
from .errors import UsageError, whole

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


def record(
    path: str | os.PathLike[str],
    *,
    intrinsics: ArrayLike | None = None,
    units_per_metre: float | None = None,
    camera: Description | None = None,
    format: str | None = None,
    force: bool = False,
    key_every: int | None = None,
    **more: Any,
) -> Sink:
    """Starts a .dwr recording, or the export that `format` or the end of `path` names.

    `intrinsics` are the depth camera's fx, fy, cx and cy, and the unit is a millimetre by default.
    `camera` is a source's description, for frames like that source's. `more` may state the
    camera's `name`, `frame_rate` and `distortion`; that its depth is `registered` to colour; and
    `color_intrinsics`, `color_distortion`, `color_pose` and `color_size`, or those of another
    stream. Anything else is the command's option of the same name: `profile="live"`.
    """
    options = {"format": format, "force": force, "key_every": key_every, **more}
    return Sink(anchored(os.fsencode(path)), intrinsics, units_per_metre, camera, options)


def serve(
    listen: str | int | None = None,
    *,
    lan: bool = False,
    intrinsics: ArrayLike | None = None,
    units_per_metre: float | None = None,
    camera: Description | None = None,
    **more: Any,
) -> Sink:
    """Starts a server at "HOST:PORT", by default 127.0.0.1:7440. Port 0 picks a free one.

    `lan` lets other machines in, over TLS. The rest is as for `record`. A write waits for no
    client, so the program sets the pace.
    """
    address = b"" if listen is None else str(listen).encode()
    options = {"format": "server", "lan": lan, **more}
    return Sink(address, intrinsics, units_per_metre, camera, options)


def publish(
    name: str = "camera",
    *,
    lan: bool = False,
    intrinsics: ArrayLike | None = None,
    units_per_metre: float | None = None,
    camera: Description | None = None,
    **more: Any,
) -> Sink:
    """Starts publishing to the ROS 2 topics under /`name`.

    `lan` lets in anyone on the network, since DDS has no token. The rest is as for `record`.
    """
    options = {"format": "ros2", "lan": lan, **more}
    return Sink(name.encode(), intrinsics, units_per_metre, camera, options)


class Sink:
    """Takes frames, from any thread. A server's `link` is for clients, `web_link` for browsers."""

    def __init__(
        self,
        name: bytes,
        intrinsics: ArrayLike | None,
        units_per_metre: float | None,
        camera: Description | None,
        options: dict[str, Any],
    ) -> None:
        options = {"intrinsics": intrinsics, "depth_scale": units_per_metre, **options}
        self._pixels = _inputs.stated_pixels(camera, metric=options["depth_scale"] is not None)
        stated = _inputs.take_camera(options, camera, self._pixels)
        notices: list[tuple[int, str]] = []
        handle, self.link, self.web_link = _native.open_sink(
            name, stated, named_values(options), notices
        )
        self._output = _Output(handle, notices)
        # A sink that is never closed still finishes its file.
        weakref.finalize(self, self._output.close)

    def write(
        self,
        depth: ArrayLike | None = None,
        color: ArrayLike | None = None,
        *,
        infrared: ArrayLike | None = None,
        confidence: ArrayLike | None = None,
        time: float | None = None,
        color_time: float | None = None,
        host_time: float | None = None,
        pose: ArrayLike | None = None,
        skipped: int = 0,
    ) -> None:
        """Copies one frame, which needs at least one image. A wrong frame changes nothing.

        `depth` is uint16 in the sink's unit with 0 for a hole, or floats in metres with NaN.
        `time` is seconds on the sensor's clock; without it, frames are dated by the `frame_rate`
        or else by the clock. `color_time` is for colour that was taken at another moment, and
        `host_time` is Unix time. `pose` is the 4x4 matrix from the device to the world. `skipped`
        counts frames that were lost just before this one.
        """
        if color_time is not None and time is None:
            raise UsageError("color_time needs a time for the frame too")
        time_ns = _inputs.nanoseconds("time", time)
        delay_ns = (
            0 if color_time is None else _inputs.nanoseconds("color_time", color_time) - time_ns
        )
        images = [
            None
            if given is None
            else (*_inputs.image(name, given, self._pixels.get(name)), delay_ns * (name == "color"))
            for name, given in zip(STREAMS, (depth, color, infrared, confidence))
        ]
        self._output.write(
            images,
            time is not None,
            time_ns,
            _inputs.nanoseconds("host_time", host_time),
            whole("skipped", skipped, 0, 2**32 - 1),
            _inputs.pose("pose", pose),
        )

    def close(self) -> None:
        """Waits until the file is whole, or until a server's clients have had their frames."""
        if self.link:
            interruptible(self._output.close)
        else:
            self._output.close()

    def __enter__(self) -> Sink:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class _Output:
    """The C sink, for one thread at a time, and only in the process that opened it."""

    def __init__(self, handle: _native._Sink, notices: list[tuple[int, str]]) -> None:
        self._handle, self._notices = handle, notices
        self._lock = threading.RLock()  # a signal handler may close it
        self._process = os.getpid()
        self._open = True
        log_notices(notices)

    def write(self, *frame: Any) -> None:
        if self._process != os.getpid():
            raise UsageError("a sink cannot follow a fork; open one in each process")
        with self._lock:
            try:
                _native.write(self._handle, *frame)
            finally:
                log_notices(self._notices)

    def close(self) -> None:
        if self._process != os.getpid() or not self._open:
            return
        with self._lock:
            was_open, self._open = self._open, False
            try:
                if was_open:
                    _native.close_sink(self._handle)
            finally:
                log_notices(self._notices)
