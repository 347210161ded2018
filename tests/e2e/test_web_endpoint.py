"""The HTTP side of the server's port."""

import base64
import gzip
import http.client
import io
import json
import socket

import numpy as np
import pytest
from harness import BUILD, PATIENCE, ROOT, eventually, frames_of, serving
from PIL import Image

import wire

TOKEN = "a token for the web tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
PRIVATE = ["/status", "/metrics", "/snapshot.jpg", "/stream.mjpg", "/depth.png", "/depth.mjpg"]
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": base64.b64encode(bytes(16)).decode(),
    "Sec-WebSocket-Protocol": "depthwire",
}


@pytest.fixture(autouse=True)
def token(private_configuration, monkeypatch):
    monkeypatch.setenv("DEPTHWIRE_TOKEN", TOKEN)


@pytest.fixture
def server(token):
    with serving("demo:160x120") as served:
        yield served


def connect(server):
    return http.client.HTTPConnection("127.0.0.1", server.port, timeout=PATIENCE)


def get(server, path, headers=None, connection=None, method="GET"):
    connection = connection or connect(server)
    connection.request(method, path, headers=headers or {})
    return connection.getresponse()


def send_request(client, line, headers):
    lines = [line, "Host: localhost", *map(": ".join, headers.items()), "", ""]
    client.socket.sendall("\r\n".join(lines).encode())


def basic(password):
    return {"Authorization": "Basic " + base64.b64encode(f"vlc:{password}".encode()).decode()}


def test_private_pages_need_the_token(server):
    wrong = [{}, {"Authorization": "Bearer no"}, {"Authorization": "Bearer "}, basic(TOKEN[:-1])]
    for path in PRIVATE:
        assert [get(server, path, headers).status for headers in wrong] == [401] * len(wrong)
        assert get(server, f"{path}?token={TOKEN.replace(' ', '%20')}").status == 401
        assert get(server, path, BEARER).status == 200
        assert get(server, path, basic(TOKEN)).status == 200
    assert TOKEN not in server.log()


def test_the_page_is_under_150_kb_as_a_browser_gets_it(server):
    wasm = BUILD / "client/web/depthwire.wasm"
    if not wasm.exists():
        pytest.skip("the build has no browser viewer")
    scripts = [file for file in ROOT.glob("client/js/*.js") if not file.name.startswith("node")]
    own = [
        file for kind in ("js", "css", "svg", "html") for file in ROOT.glob(f"client/web/*.{kind}")
    ]
    size = 0
    for file in [wasm, *scripts, *own]:
        path = "/" + file.name.removesuffix("index.html")
        sent = get(server, path, {"Accept-Encoding": "gzip, deflate"}).read()
        assert gzip.decompress(sent) == get(server, path).read()
        size += len(sent)
    assert size < 150_000


def test_other_sites_are_refused(server):
    own = f"localhost:{server.port}"
    assert get(server, "/status", {**BEARER, "Host": own, "Origin": f"http://{own}"}).status == 200
    for foreign in [
        {"Host": "camera.example"},
        {"Host": "127.0.0.1.example"},
        {"Host": "localhost.example:80"},
        {"Origin": "http://site.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ]:
        assert get(server, "/status", {**BEARER, **foreign}).status == 403, foreign
        assert get(server, "/stream", {**UPGRADE, **foreign}).status == 403, foreign


def test_one_connection_serves_many_requests(server):
    connection = connect(server)
    assert get(server, "/snapshot.jpg", BEARER, connection).read().startswith(b"\xff\xd8")
    assert get(server, "/status", BEARER, connection, "HEAD").read() == b""
    cookies = {"Cookie": "of-another-program=" + "x" * 8000}
    status = json.load(get(server, "/status", {**BEARER, **cookies}, connection))
    assert status["streaming"] is True and status["frames_sent"] >= 1
    assert status["source"]["depth"]["width"] == 160

    lines = get(server, "/metrics", BEARER, connection).read().decode().splitlines()
    metrics = dict(line.split() for line in lines if not line.startswith("#"))
    assert int(metrics["depthwire_frames_sent_total"]) >= status["frames_sent"]
    assert "# TYPE depthwire_clients gauge" in lines


def test_wrong_requests_are_told_why(server):
    assert b"/snapshot.jpg" in get(server, "/../etc/passwd").read()
    assert get(server, "/status", BEARER, method="POST").status == 405
    assert get(server, "/elsewhere", UPGRADE).status == 400
    assert get(server, "/status", {"Origin": "x" * 1000}).status == 400


def test_mjpeg_carries_the_colour_stream(server):
    response = get(server, "/stream.mjpg", BEARER)
    boundary = response.headers.get_param("boundary").encode()
    source = frames_of("demo:160x120", "--frames", 1).color[0].astype(float)
    pictures = set()
    for _ in range(3):
        assert response.readline() == b"--" + boundary + b"\r\n"
        jpeg = response.read(int(http.client.parse_headers(response)["Content-Length"]))
        assert response.readline() == b"\r\n"
        assert np.abs(np.asarray(Image.open(io.BytesIO(jpeg))) - source).mean() < 15
        pictures.add(jpeg)
    assert len(pictures) == 3


def test_an_mjpeg_reader_who_leaves_while_no_frames_come_is_let_go():
    with serving("demo:160x120", "--rate", 0.001) as server:
        with get(server, "/stream.mjpg", BEARER) as response:
            response.readline()
            response.read(int(http.client.parse_headers(response)["Content-Length"]))
        eventually(lambda: json.load(get(server, "/status", BEARER))["clients"] == 0)


def test_few_pictures_wait_for_an_mjpeg_reader_who_has_paused():
    with serving("demo:320x240", "--rate", 200) as server, wire.Client(server.port) as reader:
        send_request(reader, "GET /stream.mjpg HTTP/1.1", BEARER)

        def status():
            return json.load(get(server, "/status", BEARER))

        eventually(lambda: status()["frames_skipped"] > 100 and status()["bytes_sent"] > 100_000)
        sent = None
        while sent != (sent := status()["bytes_sent"]):
            skipped = status()["frames_skipped"]
            eventually(lambda: status()["frames_skipped"] > skipped + 20)
        assert sent < 600_000


def test_head_gets_no_mjpeg(server):
    with wire.Client(server.port) as client:
        send_request(client, "HEAD /stream.mjpg HTTP/1.1", BEARER)
        head, _, body = client.file.read(1 << 16).partition(b"\r\n\r\n")
    assert b"multipart" in head and not body


@pytest.mark.parametrize("tls", [False, True])
def test_a_client_that_stops_sending_after_its_request_gets_the_answer(tls):
    with serving("demo:160x120", "--lan") as server:
        for path, pictures in (("/", 0), ("/status", 0), ("/snapshot.jpg", 1), ("/stream.mjpg", 8)):
            with wire.Client(server.port, tls=tls) as client:
                send_request(client, f"GET {path} HTTP/1.1", BEARER)
                socket.socket.shutdown(client.socket, socket.SHUT_WR)  # which leaves TLS on
                assert b" 200 " in client.file.readline()
                size = int(http.client.parse_headers(client.file).get("Content-Length", 0))
                body = client.file.read(size)
                assert len(body) == size
                while body.count(b"JFIF") < pictures:
                    assert (more := client.file.read1())
                    body += more


def test_a_source_with_no_colour_has_no_snapshot():
    with serving("demo:160x120", "--streams", "depth") as server:
        response = get(server, "/snapshot.jpg", BEARER)
        assert response.status == 404 and b"no colour" in response.read()


def test_a_server_whose_standard_input_is_closed_ends_cleanly():
    with serving("demo:160x120", prefix=["sh", "-c", 'exec "$@" <&-', "sh"]) as server:
        assert get(server, "/status", BEARER).status == 200


def test_tls_serves_the_same_pages_under_any_name():
    with serving("demo:160x120", "--lan") as server:
        context = wire.trusting_context()
        connection = http.client.HTTPSConnection("127.0.0.1", server.port, context=context)
        headers = {**BEARER, "Host": "pi.local", "Origin": "https://pi.local"}
        assert get(server, "/snapshot.jpg", headers, connection).read().startswith(b"\xff\xd8")


def test_a_websocket_is_challenged_like_any_client_and_survives_until_shutdown():
    with serving("demo:160x120") as server:
        client = wire.Client(server.port)
        send_request(client, "GET /stream HTTP/1.1", UPGRADE)
        assert b" 101 " in client.file.readline()
        http.client.parse_headers(client.file)
        hello = wire.message(wire.HELLO, bytes(16))
        client.socket.sendall(bytes([0x82, 0x80 | len(hello)]) + bytes(4) + hello)
        assert client.file.read(34)[:6] == b"\x82\x20DW\x02\x28"
    with client:
        client.file.read()
