"""ROS 2's messages, packed by hand."""

import io
import struct
from types import SimpleNamespace

import numpy as np
from PIL import Image


def type_of(topic):
    if topic.startswith("/tf"):
        return "tf2_msgs/msg/TFMessage"
    compressed = dict.fromkeys(
        "compressed compressedDepth depthwire zstd avif".split(), "CompressedImage"
    )
    if topic == "/chatter":
        return "std_msgs/msg/String"
    names = {"camera_info": "CameraInfo", "points": "PointCloud2", **compressed}
    return "sensor_msgs/msg/" + names.get(topic.split("/")[-1], "Image")


def cdr(*fields, order="<"):
    """A field is text, bytes, or a struct code and its numbers."""
    body = b""
    for field in fields:
        data = field.encode() + b"\0" if isinstance(field, str) else field
        code, *numbers = ("I", len(data)) if isinstance(data, bytes) else field
        body += bytes(-len(body) % struct.calcsize(code))
        body += struct.pack(order + code * len(numbers), *numbers)
        body += data if isinstance(data, bytes) else b""
    return bytes([0, order == "<", 0, 0]) + body


def header(stamp, frame):
    return ("I", *divmod(stamp, 10**9)), frame


def image(stamp, frame, encoding, pixels, padding=0, order="<", **wrong):
    rows = pixels.astype(pixels.dtype.newbyteorder(order)).reshape(len(pixels), -1).view("u1")
    rows = np.pad(rows, [(0, 0), (0, padding)], constant_values=77)
    fields = {"width": pixels.shape[1], "step": rows.shape[1], "data": rows.tobytes(), **wrong}
    sizes = ("I", len(rows), fields["width"])
    tail = ("B", order == ">"), ("I", fields["step"]), fields["data"]
    return cdr(*header(stamp, frame), sizes, encoding, *tail, order=order)


def compressed(stamp, frame, form, data):
    return cdr(*header(stamp, frame), form, data)


def zstd_image(stamp, frame, encoding, pixels, compress):
    head = struct.pack("<2IB2I", *pixels.shape[:2], 0, pixels[0].nbytes, len(encoding))
    return compressed(stamp, frame, "zstd", head + encoding.encode() + compress(pixels.tobytes()))


def camera_info(frame, size, lens, distortion):
    fx, fy, cx, cy = lens
    k, p = (fx, 0, cx, 0, fy, cy, 0, 0, 1), (fx, 0, cx, 0, 0, fy, cy, 0, 0, 0, 1, 0)
    numbers = ("d", *distortion, *k, *np.eye(3).flat, *p)
    model = "plumb_bob", ("I", len(distortion)), numbers
    return cdr(*header(0, frame), ("I", *size), *model, ("I", *[0] * 6), ("B", 0))


def transforms(stamp, *edges):
    """Each edge is the parent, the child and the translation."""
    fields = [("I", len(edges))]
    for parent, child, translation in edges:
        fields += [*header(stamp, parent), child, ("d", *translation, 0, 0, 0, 1)]
    return cdr(*fields)


def read_image(message):
    """A 16UC1 Image."""
    seconds, nanoseconds, length = struct.unpack_from("<3I", message, 4)
    at = 16 + length + -length % 4
    height, width = struct.unpack_from("<2I", message, at)
    assert message[at + 12 : at + 18] == b"16UC1\0"
    return SimpleNamespace(
        stamp=seconds * 10**9 + nanoseconds,
        frame=message[16 : 15 + length].decode(),
        pixels=np.frombuffer(message, "<u2", height * width, at + 28).reshape(height, width),
    )


def rvl_numbers(pixels):
    values, at, previous = pixels.astype("i2").ravel().tolist(), 0, 0
    while at < len(values):
        start = next((i for i in range(at, len(values)) if values[i]), len(values))
        end = next((i for i in range(start, len(values)) if not values[i]), len(values))
        yield from (start - at, end - start)
        for value in values[start:end]:
            yield (value - previous) << 1 ^ (value - previous) >> 31
            previous = value
        at = end


def rvl(pixels):
    """What follows compressedDepth's first twelve bytes."""
    digits = ""
    for number in rvl_numbers(pixels):
        while number > 7:
            digits += f"{number & 7 | 8:x}"
            number >>= 3
        digits += str(number)
    words = np.frombuffer(bytes.fromhex(digits + "0" * (-len(digits) % 8)), ">u4")
    return struct.pack("<2I", *pixels.shape[::-1]) + words.astype("<u4").tobytes()


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "png")
    return file.getvalue()
