"""Network namespaces for DDS, a Fast DDS peer in them, and ROS 2's messages packed by hand."""

import os
import shutil
import struct
import subprocess
import tempfile
import threading
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from harness import BUILD, PATIENCE, command, eventually, read_raw

PEER = BUILD / "tests/programs/fast-dds-peer"
CYCLONE = Path(__file__).with_name("cyclone.supp")


class Machine:
    """A network namespace that has loopback, and links to no network but other such machines."""

    def __init__(self, stack):
        if "#define DW_HAVE_ROS2 1" not in (BUILD / "config.h").read_text():
            pytest.skip("needs a build with Cyclone DDS")
        if os.geteuid() != 0 or not all(map(shutil.which, ["unshare", "nsenter", "ip"])):
            pytest.skip("needs root, unshare, nsenter and ip")
        self.stack, self.prefix = stack, []
        script = "ip link set lo up && echo ready && exec cat"
        holder = self.spawn("unshare", "--net", "sh", "-c", script, stdin=subprocess.PIPE)
        if holder.stdout.readline() != b"ready\n":
            pytest.skip("needs network namespaces")
        self.pid = holder.pid
        self.prefix = ["nsenter", f"--target={holder.pid}", "--net"]

    def spawn(self, *line, **options):
        line = [*self.prefix, *map(str, line)]
        process = subprocess.Popen(line, stdout=subprocess.PIPE, **options)
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def shell(self, script):
        return subprocess.run([*self.prefix, "sh", "-c", script], capture_output=True, text=True)

    def link(self, other):
        """A cable: this machine is 192.0.2.1 and the other 192.0.2.2, each on its `wire`."""
        if self.shell(f"ip link add wire type veth peer name wire netns {other.pid}").returncode:
            pytest.skip("needs veth")
        for number, end in enumerate([self, other], 1):
            end.shell(f"ip address add 192.0.2.{number}/24 dev wire && ip link set wire up")
        for end in self, other:
            eventually(lambda: "state UP" in end.shell("ip link show wire").stdout)

    def start(self, *arguments, **variables):
        """The command, running, with .log() for what it has said."""
        log = self.stack.enter_context(tempfile.NamedTemporaryFile("a"))
        variables["TSAN_OPTIONS"] = f"{os.environ.get('TSAN_OPTIONS', '')} suppressions={CYCLONE}"
        process = self.spawn(*command(*arguments), stderr=log, env={**os.environ, **variables})
        process.log = Path(log.name).read_text
        return process

    def run(self, *arguments, status=0, **variables):
        process = self.start(*arguments, **variables)
        process.output = process.stdout.read().decode()
        assert process.wait(PATIENCE) == status, process.log()
        return process

    def export(self, source, *arguments, **variables):
        """An export under way, with .finish() to wait for its frames, and .has_begun()."""
        out = Path(self.stack.enter_context(tempfile.TemporaryDirectory())) / "raw"
        process = self.start("export", source, out, "--format", "raw", *arguments, **variables)

        def finish(*statuses):
            assert process.wait(PATIENCE) in (statuses or [0]), (process.returncode, process.log())
            return read_raw(out)

        process.finish, process.has_begun = finish, (out / "depth.u16").exists
        return process


def machines(count):
    with ExitStack() as stack:
        yield [Machine(stack) for _ in range(count)]


def type_of(topic):
    if topic.startswith("/tf"):
        return "tf2_msgs/msg/TFMessage"
    compressed = dict.fromkeys(["compressed", "compressedDepth", "depthwire"], "CompressedImage")
    names = {"camera_info": "CameraInfo", "points": "PointCloud2", **compressed}
    return "sensor_msgs/msg/" + names.get(topic.split("/")[-1], "Image")


class Peer:
    """Fast DDS. `flags` has those of fast_dds_peer.cpp for each topic."""

    def __init__(self, machine, flags):
        if not PEER.exists():
            pytest.skip("needs Fast DDS (libfastrtps-dev)")
        self.topics, self.matched, self.received = list(flags), set(), defaultdict(list)
        endpoints = [
            f"{flags[topic]},rt{topic},{type_of(topic).replace('/msg/', '::msg::dds_::')}_"
            for topic in flags
        ]
        self.process = machine.spawn(PEER, *endpoints, stdin=subprocess.PIPE)
        listener = threading.Thread(target=self.listen)
        listener.start()
        machine.stack.callback(listener.join)
        machine.stack.callback(self.process.kill)

    def listen(self):
        while len(head := self.process.stdout.read(8)) == 8:
            index, size = struct.unpack("<II", head)
            self.matched.add(self.topics[index])
            if size and len(message := self.process.stdout.read(size)) == size:
                self.received[self.topics[index]].append(message)

    def await_subscribers(self):
        eventually(lambda: self.matched == set(self.topics))

    def await_messages(self, count):
        moving = [topic for topic in self.topics if topic != "/tf_static"]
        eventually(lambda: self.matched == set(self.topics))
        eventually(lambda: min(len(self.received[topic]) for topic in moving) >= count)

    def send(self, topic, message):
        self.process.stdin.write(struct.pack("<II", self.topics.index(topic), len(message)))
        self.process.stdin.write(message)
        self.process.stdin.flush()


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


def zstd_image(stamp, frame, encoding, pixels, compress):
    head = struct.pack("<2IB2I", *pixels.shape[:2], 0, pixels[0].nbytes, len(encoding))
    return cdr(*header(stamp, frame), "zstd", head + encoding.encode() + compress(pixels.tobytes()))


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
