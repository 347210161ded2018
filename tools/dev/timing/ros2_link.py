#!/usr/bin/python3
"""Sends a clip's depth at 30 fps between ROS 2 graphs on a slow link, in four ways; then eight
cameras on one machine. It needs root, and runs all of it in network namespaces of its own.

    tools/dev/timing/ros2_link.py CLIP [MBIT]
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

BUILD = Path(os.environ.get("DEPTHWIRE_BUILD", Path(__file__).parents[3] / "build")).absolute()
sys.path.insert(0, str(BUILD / "client/python"))

import depthwire  # noqa: E402

RATE, WARM_UP, SECONDS = 30, 2, 4
TOPIC = "/camera/depth/image_raw"
COMMAND = str(BUILD / "depthwire")


def images_of(clip: str) -> list[Any]:
    with depthwire.open(clip, streams="depth") as source:
        return [frame.depth_mm for frame in source]


def image_at(images: list[Any], number: int) -> Any:
    """The clip runs forward and back, so that it has no cut."""
    place = number % (2 * len(images) - 2)
    return images[min(place, 2 * len(images) - 2 - place)]


def drive(clip: str, name: str, scope: str) -> None:
    """A camera's driver. Each frame is stamped with the moment at which it is due."""
    images = images_of(clip)
    with depthwire.publish(name, lan=scope == "lan", intrinsics=(580, 580, 320, 240)) as out:
        for number in range(int(time.time() * RATE), sys.maxsize):
            time.sleep(max(number / RATE - time.time(), 0))
            out.write(image_at(images, number), time=number / RATE, host_time=number / RATE)


def listen(clip: str, topic: str, scope: str) -> None:
    """Prints how late each frame was that came in the time, and how many were not exact."""
    images, late, wrong = images_of(clip), [], 0
    with depthwire.open(f"ros2:{topic}", lan=scope == "lan", complete=True, wait=True) as source:
        start = time.time() + WARM_UP
        while (now := time.time()) < start + SECONDS:
            try:
                frame = source.read(timeout=start + SECONDS - now)
            except TimeoutError:
                break
            if frame and frame.host_time and time.time() >= start:
                late.append(1000 * (time.time() - frame.host_time))
                expected = image_at(images, round(frame.host_time * RATE))
                wrong += not np.array_equal(np.asarray(frame.depth_mm), expected)
    print(json.dumps([late, wrong]))


class Machine:
    def __init__(self, stack: ExitStack) -> None:
        self.stack = stack
        self.prefix: list[str] = []
        holder = self.start("unshare", "--net", "sh", "-c", "echo; exec sleep infinity")
        first_line(holder)
        self.pid = holder.pid
        self.prefix = ["nsenter", f"--target={holder.pid}", "--net"]
        self.shell("ip link set lo up")

    def start(self, *line: str) -> "subprocess.Popen[str]":
        process = subprocess.Popen(
            [*self.prefix, *line], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        self.stack.enter_context(process)
        self.stack.callback(process.kill)
        return process

    def play(self, *role: str) -> "subprocess.Popen[str]":
        return self.start(sys.executable, __file__, *role)

    def shell(self, script: str) -> None:
        subprocess.run([*self.prefix, "sh", "-ec", script], check=True)


def first_line(process: "subprocess.Popen[str]") -> str:
    assert process.stdout
    return process.stdout.readline().strip()


@contextmanager
def linked(mbit: str) -> Iterator[tuple[Machine, Machine]]:
    with ExitStack() as stack:
        robot, desk = Machine(stack), Machine(stack)
        robot.shell(f"ip link add wire type veth peer name wire netns {desk.pid}")
        for number, end in enumerate([robot, desk], 1):
            end.shell(
                f"ip address add 192.0.2.{number}/24 dev wire; ip link set wire up;"
                f"tc qdisc add dev wire root tbf rate {mbit}mbit burst 4kb latency 100ms"
            )
        yield robot, desk


def report(way: str, listeners: list["subprocess.Popen[str]"]) -> None:
    results = [json.loads(first_line(listener)) for listener in listeners]
    late = [delay for delays, _ in results for delay in delays]
    rate = min(len(delays) for delays, _ in results) / SECONDS
    delays = " | ".join(f"{np.percentile(late, at):.0f} ms" if late else "" for at in (50, 99))
    print(f"| {way} | {rate:.1f} | {delays} | {sum(wrong for _, wrong in results)} |", flush=True)


def compare(clip: str, mbit: str = "20") -> None:
    print("| Way | Frames a second | Late, median | 99th percentile | Not exact |")
    print("|---|--:|--:|--:|--:|")
    with linked(mbit) as (robot, desk):
        robot.play("drive", clip, "camera", "local")
        server = robot.start(COMMAND, "serve", f"ros2:{TOPIC}", "--lan", "--listen", "192.0.2.1:0")
        desk.start(COMMAND, "publish", first_line(server))
        report("`serve` and `publish`", [desk.play("listen", clip, TOPIC, "local")])
    for way, end in ("`depthwire`", "/depthwire"), ("RVL", "/compressedDepth"), ("raw", ""):
        with linked(mbit) as (robot, desk):
            robot.play("drive", clip, "camera", "lan")
            report(f"DDS, {way}", [desk.play("listen", clip, TOPIC + end, "lan")])


def crowd(clip: str) -> None:
    with ExitStack() as stack:
        machine = Machine(stack)
        for number in range(8):
            machine.play("drive", clip, f"cam{number}", "local")
        topics = [f"/cam{number}/depth/image_raw" for number in range(8)]
        report(
            "Eight cameras, raw", [machine.play("listen", clip, name, "local") for name in topics]
        )


if __name__ == "__main__":
    if sys.argv[1] == "drive":
        drive(*sys.argv[2:])
    elif sys.argv[1] == "listen":
        listen(*sys.argv[2:])
    else:
        compare(*sys.argv[1:])
        crowd(sys.argv[1])
