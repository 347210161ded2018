"""Makes ROS 2 bags: messages laid out here, in a container that Foxglove's library writes."""

import base64
import io
import json
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import PATIENCE, ROOT
from PIL import Image


def cdr(*fields):
    """Each field is text, bytes, or a struct code followed by its numbers."""
    body = b""
    for field in fields:
        if isinstance(field, str):
            field = field.encode() + b"\0"
        code, *numbers = ("I", len(field)) if isinstance(field, bytes) else field
        body += bytes(-len(body) % struct.calcsize(code))
        body += struct.pack(f"<{len(numbers)}{code}", *numbers)
        body += field if isinstance(field, bytes) else b""
    return b"\0\1\0\0" + body


def header(stamp, frame):
    return ("I", *divmod(stamp, 10**9)), frame


def image(stamp, pixels, encoding, frame="optical"):
    size, step = ("I", *pixels.shape[:2]), ("I", pixels[0].nbytes)
    fields = size, encoding, ("B", 0), step, pixels.tobytes()
    return "sensor_msgs/msg/Image", cdr(*header(stamp, frame), *fields)


def compressed(stamp, form, data):
    return "sensor_msgs/msg/CompressedImage", cdr(*header(stamp, "optical"), form, data)


def png_depth(stamp, pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return compressed(stamp, "16UC1; compressedDepth png", bytes(12) + file.getvalue())


def rvl_depth(stamp, pixels):
    """For an image with no holes, which is one run."""
    steps = np.diff(pixels.ravel().astype(int), prepend=0)
    nibbles = ""
    for number in 0, pixels.size, *(steps << 1 ^ steps >> 31):
        while number > 7:
            nibbles, number = nibbles + f"{number & 7 | 8:x}", number >> 3
        nibbles += f"{number:x}"
    words = np.frombuffer(bytes.fromhex(nibbles + "0" * (-len(nibbles) % 8)), ">u4")
    data = struct.pack("<12xII", *pixels.shape[::-1]) + words.astype("<u4").tobytes()
    return compressed(stamp, "16UC1; compressedDepth rvl", data)


def camera_info(stamp, width, height, focal):
    k = focal, 0, width / 2, 0, focal, height / 2, 0, 0, 1
    fields = ("I", height, width), "plumb_bob", ("I", 5), ("d", *[0] * 5, *k, *[0] * 21)
    region = ("I", *[0] * 6), ("B", 0)
    return "sensor_msgs/msg/CameraInfo", cdr(*header(stamp, "optical"), *fields, *region)


def transform(stamp, parent, child, x):
    fields = ("I", 1), *header(stamp, parent), child, ("d", x, 0, 0, 0, 0, 0, 1)
    return "tf2_msgs/msg/TFMessage", cdr(*fields)


def write_bag(path, messages, compression="", **options):
    """`messages` are (topic, log time, (type, bytes)); `options` are those of McapWriter."""
    if not (ROOT / "node_modules/@mcap").is_dir():
        pytest.skip("needs npm install")
    rows = [
        (topic, kind, str(time), base64.b64encode(data).decode())
        for topic, time, (kind, data) in messages
    ]
    job = {"options": {"chunkSize": 3000, **options}, "compression": compression, "messages": rows}
    writer = ["node", Path(__file__).with_name("write_mcap.mjs")]
    path.write_bytes(
        subprocess.check_output(writer, input=json.dumps(job).encode(), timeout=PATIENCE)
    )
    return path
