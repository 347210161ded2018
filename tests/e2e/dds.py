"""Network namespaces for DDS, and a Fast DDS peer in them."""

import os
import shutil
import struct
import subprocess
import tempfile
import threading
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

import pytest
from harness import BUILD, PATIENCE, command, eventually, read_raw
from ros_messages import type_of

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
