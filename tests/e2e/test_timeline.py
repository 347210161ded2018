"""`view RECORDING --browser` on the wire: a timeline for each client."""

import struct

import numpy as np
import pytest
from harness import BUILD, frames_of, refusal, run
from test_web_endpoint import UPGRADE, get
from viewers import TOKEN, link_to, replaying
from wire import CHOOSE, DEPTH, DESCRIPTION, NOTICE, PING, PONG, START, Client, choice_of

PLAY, POSITION, AT_END = 30, 50, 5
FRAMES = 12

pytestmark = pytest.mark.skipif(
    not (BUILD / "client/web/depthwire.wasm").exists(), reason="the build has no browser viewer"
)


@pytest.fixture
def recording(tmp_path):
    path = tmp_path / "walk.dwr"
    run("record", "demo:32x24", path, "--frames", FRAMES, "--key-every", 5)
    return path


class Player(Client):
    def __init__(self, port):
        super().__init__(port)
        self.seeks = 0
        self.join(TOKEN, streams=DEPTH)
        self.play(paused=True)
        self.send(START)

    def play(self, index=None, paused=False):
        self.seeks += index is not None
        self.send(PLAY, struct.pack("<IQ?", self.seeks, index or 0, paused))

    def take_frame(self, position):
        seeks, index, count = struct.unpack("<IQQ", position)
        image = self.image()
        self.acknowledge(image)
        assert (count, image.sequence) == (FRAMES, index)
        return seeks, index

    def seek(self, index):
        self.play(index, paused=True)
        assert self.take_frame(self.expect(POSITION)) == (self.seeks, index)

    def play_to_the_end(self, start):
        self.play(start)
        indices = []
        while (received := self.receive())[0] == POSITION:
            indices.append(self.take_frame(received[1])[1])
        assert (received[0], received[1][0]) == (NOTICE, AT_END)
        return indices

    def is_sent_nothing(self):
        self.send(PING, bytes(8))
        return self.receive()[0] == PONG


def test_each_client_has_a_timeline_and_the_end_stops_nothing(recording):
    with replaying(recording, "--rate", "max") as server:
        assert server.link == link_to(server.port)
        with Player(server.port) as first, Player(server.port) as second:
            assert b"walk.dwr" in first.description
            second.seek(3)
            assert first.play_to_the_end(7) == list(range(7, FRAMES))
            for index in [0, 9, 9, 8, FRAMES - 1, 4]:
                first.seek(index)
            assert second.is_sent_nothing()
            assert second.play_to_the_end(None) == list(range(4, FRAMES))
        with Player(server.port) as third:
            third.seek(1)


def test_a_paused_frame_comes_again_through_a_new_choice(recording):
    with replaying(recording) as server, Player(server.port) as player:
        player.seek(6)
        player.send(CHOOSE, choice_of("thin"))
        player.play(6, paused=True)
        assert b"steps=3" in player.expect(DESCRIPTION)
        assert player.take_frame(player.expect(POSITION))[1] == 6

        player.play(2**63, paused=True)
        assert b"there is no frame" in player.expect(NOTICE)
        player.seek(2)


def test_a_client_that_does_not_steer_gets_the_whole_recording(recording, monkeypatch):
    monkeypatch.setenv("DEPTHWIRE_TOKEN", TOKEN)
    with replaying(recording) as server:
        copy = frames_of(f"tcp://127.0.0.1:{server.port}")
    assert np.array_equal(copy.depth, frames_of(recording).depth)


def test_a_page_of_a_named_site_is_let_in(recording):
    with replaying(recording, "--allow-origin", "http://a") as server:
        for site, status in (("http://a", 101), ("http://b", 403)):
            assert get(server, "/stream", {"Origin": site, **UPGRADE}).status == status


def test_what_cannot_be_played_is_refused_at_once(tmp_path):
    assert "missing.dwr" in refusal("view", tmp_path / "missing.dwr", "--browser")
    assert "--lan needs --browser" in refusal("view", "demo", "--lan", status=2)
