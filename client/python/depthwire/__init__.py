"""Depth and colour from a camera on any machine, or a recording, as NumPy arrays.

    with depthwire.open("tcp://raspberrypi.local") as cam:
        for frame in cam:
            print(frame.depth_mm[240, 320])
"""

from ._native import version as __version__
from ._open import open
from .codec import Decoder, Encoder, decode, encode
from .description import Bound, Description, Distortion, Format, Intrinsics, Stream
from .errors import (
    DataError,
    DeniedError,
    DeviceError,
    EndOfSource,
    Error,
    FileError,
    Interrupted,
    LimitError,
    NetworkError,
    NotFoundError,
    OutOfMemory,
    Timeout,
    UnsupportedError,
    UsageError,
)
from .frame import Frame, Image
from .frames import Frames
from .rig import FrameSet, Rig
from .sink import Sink, publish, record, serve
from .source import Source

__all__ = [
    "Bound",
    "DataError",
    "Decoder",
    "DeniedError",
    "Description",
    "DeviceError",
    "Distortion",
    "Encoder",
    "EndOfSource",
    "Error",
    "FileError",
    "Format",
    "Frame",
    "FrameSet",
    "Frames",
    "Image",
    "Interrupted",
    "Intrinsics",
    "LimitError",
    "NetworkError",
    "NotFoundError",
    "OutOfMemory",
    "Rig",
    "Sink",
    "Source",
    "Stream",
    "Timeout",
    "UnsupportedError",
    "UsageError",
    "__version__",
    "decode",
    "encode",
    "open",
    "publish",
    "record",
    "serve",
]
