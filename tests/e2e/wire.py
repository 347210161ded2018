"""The protocol from its specification alone, and a proxy that makes a link slow or faulty."""

import hashlib
import hmac
import os
import queue
import socket
import ssl
import struct
import threading
import time
import zlib
from contextlib import contextmanager, suppress
from types import SimpleNamespace

from harness import PATIENCE, run

DESCRIPTION, IMAGE = 1, 2
HELLO, REQUEST, START, ACK, PING, CHOOSE, WANT_KEY, TILT = range(16, 24)
COMPLETE, QUEUEING = 27, 46
CHALLENGE, WELCOME, PONG, NOTICE, CLOSE, PROBE = range(40, 46)
END, USAGE, DATA, DENIED, LIMIT, UNSUPPORTED = 1, 3, 6, 7, 10, 11
DEPTH, COLOR = 1, 2

# What goes before a command to give it a network of its own, where LAN_HOST stands for an address
# that other machines can reach.
LAN_HOST = "10.9.0.1"
LAN_ADDRESS = f"{LAN_HOST}/24 dev lo"
LAN_SET_UP = f'ip link set lo up && ip address add {LAN_ADDRESS} && exec "$@"'
OWN_NETWORK = ("unshare", "-rn", "sh", "-c", LAN_SET_UP, "-")


def token():
    return run("token").stdout.strip()


def header(kind, size, checksum=0, version=2):
    start = struct.pack("<2sBBII", b"DW", version, kind, size, checksum)
    return start + struct.pack("<I", zlib.crc32(start))


def message(kind, payload=b"", version=2):
    return header(kind, len(payload), zlib.crc32(payload), version) + payload


def text(words):
    return struct.pack("<H", len(words.encode())) + words.encode()


def choice_of(profile="", depth_filter="", depth_codec="", color_filter="", color_codec=""):
    entries = [text(depth_filter) + text(depth_codec), text(color_filter) + text(color_codec)]
    listed = (struct.pack("<BH", kind, len(entry)) + entry for kind, entry in enumerate(entries))
    return text(profile) + bytes([len(entries)]) + b"".join(listed)


def proofs(token, hello, challenge, fingerprint=bytes(32)):
    transcript = b"depthwire proof\0" + hello + challenge + fingerprint
    return hmac.digest(token.encode(), transcript, "sha256")


def image(payload):
    names = "stream streams key index sequence device_time host_time issued_time".split()
    fields = dict(zip(names, struct.unpack_from("<BB?IQqqq", payload)))
    return SimpleNamespace(**fields, packet=payload[42 + 96 * payload[41] :])


def trusting_context():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def inside(process, *namespaces):
    """What goes before a command to run it where `unshare -r` has put that process."""
    return ["nsenter", "-t", str(process.pid), "-U", *namespaces, "--preserve-credentials"]


class Peer:
    """One end of a connection."""

    def __init__(self, connection):
        self.socket = connection
        self.socket.settimeout(PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.file = connection.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.file.close()
        self.socket.close()

    def send(self, kind, payload=b""):
        self.socket.sendall(message(kind, payload))

    def receive(self):
        head = self.file.read(16)
        assert len(head) == 16, "the connection ended"
        payload = self.file.read(struct.unpack_from("<I", head, 4)[0])
        assert head + payload == message(head[3], payload)
        return self.receive() if head[3] == PROBE else (head[3], payload)

    def expect(self, kind):
        found, payload = self.receive()
        assert found == kind, payload[:200]
        return payload


class Client(Peer):
    def __init__(self, port, host="127.0.0.1", tls=False):
        connection = socket.create_connection((host, port), PATIENCE)
        self.fingerprint = bytes(32)
        if tls:
            connection = trusting_context().wrap_socket(connection)
            self.fingerprint = hashlib.sha256(connection.getpeercert(True)).digest()
        super().__init__(connection)

    def request(
        self, token, streams=DEPTH | COLOR, complete=False, default="live", camera="", **choice
    ):
        """Gives the proof that the server owes."""
        nonce = os.urandom(16)
        self.send(HELLO, nonce)
        mac = proofs(token, nonce, self.expect(CHALLENGE), self.fingerprint)
        wanted = bytes([streams, complete]) + text(default) + choice_of(**choice) + text(camera)
        self.send(REQUEST, mac[:16] + wanted)
        return mac[16:]

    def join(self, token, **request):
        proof = self.request(token, **request)
        assert self.expect(WELCOME)[:16] == proof
        self.description = self.expect(DESCRIPTION)
        return self

    def image(self):
        return image(self.expect(IMAGE))

    def acknowledge(self, received):
        self.send(ACK, struct.pack("<Q", received.sequence))

    def refusal(self):
        """The status and text of a CLOSE, which must be all that is left."""
        payload = self.expect(CLOSE)
        assert self.file.read() == b""
        return payload[0], payload[3:-8].decode()


def play_server(connection, token, description, images):
    """Gives a client these payloads, and then the end."""
    with Peer(connection) as client:
        mac = proofs(token, client.expect(HELLO), bytes(16))
        client.send(CHALLENGE, bytes(16))
        assert client.expect(REQUEST)[:16] == mac[:16]
        client.send(WELCOME, mac[16:] + struct.pack("<q?Q", time.time_ns(), True, 1))
        client.send(DESCRIPTION, description)
        for payload in images:
            client.send(IMAGE, payload)
        client.send(CLOSE, bytes([END]) + text("no more frames") + bytes(8))
        client.file.read()


@contextmanager
def listening(handle):
    """Calls `handle` on a thread with each connection to the port that it yields."""

    def serve(connection):
        with connection, suppress(OSError):
            handle(connection)

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=[listener.accept()[0]], daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=accept)
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            thread.join()


def carry(source, sink, change, round_trip, bytes_per_second):
    """One direction of a link. Its queue has no bound, as in the worst of routers."""
    under_way = queue.SimpleQueue()

    def deliver():
        with suppress(OSError):
            while (item := under_way.get()) is not None:
                time.sleep(max(item[0] - time.monotonic(), 0))
                sink.sendall(item[1])
            sink.shutdown(socket.SHUT_WR)

    courier = threading.Thread(target=deliver, daemon=True)
    courier.start()
    free_at = 0.0
    with suppress(OSError):
        while data := source.recv(4096 if bytes_per_second else 1 << 18):
            free_at = max(free_at, time.monotonic())
            free_at += len(data) / bytes_per_second if bytes_per_second else 0
            under_way.put((free_at + round_trip() / 2, change(data)))
    under_way.put(None)
    courier.join()


def proxy(port, up=bytes, down=bytes, round_trip=lambda: 0, megabits=0.0):
    """Yields a port that leads to `port`. `up` and `down` may read or change what passes.
    `round_trip` gives the link's present one, in seconds."""

    def handle(near):
        with socket.create_connection(("127.0.0.1", port)) as far:
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            upward = (near, far, up, round_trip, 0)
            thread = threading.Thread(target=carry, args=upward, daemon=True)
            thread.start()
            carry(far, near, down, round_trip, megabits * 1e6 / 8)
            thread.join()

    return listening(handle)
