"""Who gets in, and who does not."""

import hashlib
import os
import re
import resource
import socket
import ssl
import struct
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

import wire
from harness import PATIENCE, command, eventually, refusal, run, serving
from wire import token

SCENE = "demo:64x48"


def folder():
    return Path(os.environ["XDG_CONFIG_HOME"]) / "depthwire"


@pytest.fixture
def other_user(tmp_path):
    """The environment of another user."""
    return {**os.environ, "XDG_CONFIG_HOME": str(tmp_path / "other_user")}


def at_port(link, port):
    return re.sub(r":\d+", f":{port}", link, count=1)


def test_the_token_is_made_once_and_kept_private():
    with serving(SCENE, "--lan") as server:
        assert f"token={token()}," in server.link and token() not in server.log()
    assert re.fullmatch("[0-9a-f]{32}", token())
    assert folder().stat().st_mode & 0o777 == 0o700
    assert {file.name: file.stat().st_mode & 0o777 for file in folder().iterdir()} == {
        "token": 0o600,
        "server.pem": 0o600,
    }


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_what_root_writes_in_a_users_folder_belongs_to_that_user():
    folder().parent.mkdir()
    os.chown(folder().parent, 65534, 65534)
    for options in ([], ["--replace"]):
        run("token", *options)
        assert [path.stat().st_uid for path in (folder(), folder() / "token")] == [65534] * 2


@pytest.mark.parametrize(
    "saved", [b"sesame", b"\xef\xbb\xbfsesame\r\n", b"# mine\n\n  sesame \n\n"]
)
def test_a_token_file_may_come_from_any_editor(saved):
    folder().mkdir(parents=True)
    (folder() / "token").write_bytes(saved)
    assert token() == "sesame"
    assert (folder() / "token").stat().st_mode & 0o007 == 0


@pytest.mark.parametrize("saved, cause", [(b"\n", "empty"), ("sesame".encode("utf-16"), "UTF-8")])
def test_a_useless_token_file_stops_the_server(saved, cause):
    folder().mkdir(parents=True)
    (folder() / "token").write_bytes(saved)
    assert cause in refusal("serve", SCENE, "--listen", "127.0.0.1:0")


def test_no_frame_without_the_token(other_user):
    with serving(SCENE) as server:
        assert "needs a token" in refusal("info", server.link, env=other_user)
        for guess in ("wrong", token()[:-1], token() + "0"):
            line = refusal("info", server.link, env={**other_user, "DEPTHWIRE_TOKEN": guess})
            assert "token is wrong" in line
        run("info", server.link, env={**other_user, "DEPTHWIRE_TOKEN": token()})
        with wire.Client(server.port) as client:
            client.request("")
            client.send(wire.START)
            assert client.refusal()[0] == wire.DENIED


def test_an_empty_variable_does_not_turn_the_token_off():
    with serving(SCENE, env={**os.environ, "DEPTHWIRE_TOKEN": ""}) as server:
        with wire.Client(server.port) as client:
            client.request("")
            assert client.refusal()[0] == wire.DENIED


def test_the_token_never_crosses_the_wire_and_a_handshake_cannot_be_replayed():
    said, heard = [], []
    with serving(SCENE) as server:
        taps = {"up": lambda b: said.append(b) or b, "down": lambda b: heard.append(b) or b}
        with wire.proxy(server.port, **taps) as port:
            run("measure", at_port(server.link, port), "--frames", 1)
        for secret in (token().encode(), bytes.fromhex(token())):
            assert secret not in b"".join(said + heard)
        with wire.Client(server.port) as client:
            client.socket.sendall(b"".join(said))
            assert client.refusal()[0] == wire.DENIED


BAD_OPENINGS = {
    "garbage": (bytes(range(1, 200)), wire.DATA),
    "a huge length": (wire.header(wire.HELLO, 0xFFFFFFFF), wire.LIMIT),
    "a later version": (wire.message(wire.HELLO, bytes(16), version=3), wire.UNSUPPORTED),
    "version 1": (wire.message(wire.HELLO, bytes(16), version=1), wire.UNSUPPORTED),
    "a short hello": (wire.message(wire.HELLO, bytes(3)), wire.DATA),
    "a start": (wire.message(wire.START), wire.DENIED),
    "a tilt": (wire.message(wire.TILT, struct.pack("<q", 1000)), wire.DENIED),
}


def test_a_bad_opening_gets_a_refusal_and_nothing_else():
    with serving(SCENE) as server:
        for name, (opening, status) in BAD_OPENINGS.items():
            with wire.Client(server.port) as client:
                client.socket.sendall(opening)
                assert client.refusal()[0] == status, name
        run("measure", server.link, "--frames", 1)


def test_a_client_that_asks_without_listening_is_owed_few_answers():
    with serving(SCENE) as server, wire.Client(server.port) as client:
        client.join(token())
        client.socket.sendall(wire.message(wire.PING, bytes(8)) * 100_000)
        client.send(wire.PING, b"the last")
        answers = list(iter(lambda: client.expect(wire.PONG)[:8], b"the last"))
        assert len(answers) < 50_000
        run("measure", server.link, "--frames", 1)


def test_a_thousand_idle_connections_keep_nobody_out():
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2048), hard))
    with serving(SCENE, "--lan") as server, ExitStack() as stack:
        address = ("127.0.0.1", server.port)
        with wire.Client(server.port) as first:
            for number in range(1000):
                idler = stack.enter_context(socket.create_connection(address))
                idler.sendall([b"", b"DW", b"\x16\x03\x01", b"GET /"][number % 4])
            status, words = first.refusal()
        assert status == wire.LIMIT and re.search("too many connections|took too long", words)
        run("measure", server.link, "--frames", 2)
        assert len(os.listdir(f"/proc/{server.process.pid}/fd")) < 256 * 2


def test_a_server_that_runs_out_of_descriptors_serves_again_when_it_has_some():
    with serving(SCENE, prefix=("prlimit", "--nofile=40")) as server:
        with ExitStack() as stack:
            for _ in range(60):
                stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            eventually(lambda: os.path.lexists(f"/proc/{server.process.pid}/fd/39"))
        eventually(lambda: len(os.listdir(f"/proc/{server.process.pid}/fd")) < 30)
        run("measure", server.link, "--frames", 1)


def test_a_replaced_token_shuts_out_those_who_had_it(other_user):
    with serving(SCENE, "--lan") as server, wire.Client(server.port) as outsider:
        run("info", server.link, env=other_user)
        old = token()
        outsider.join(old)
        assert run("token", "--replace").stdout.strip() == token() != old
        assert "token is wrong" in refusal("info", server.link, env=other_user)
        assert "replaced" in outsider.refusal()[1]
        bare = server.link.partition("/#")[0]
        assert "no longer right" in refusal("info", bare, env=other_user)
        run("info", bare)


def test_a_link_is_all_that_a_client_needs_and_it_is_remembered(other_user):
    traffic = []
    with serving(SCENE, "--lan") as server:
        with wire.proxy(server.port, down=lambda b: traffic.append(b) or b) as port:
            link = at_port(server.link, port)
            bare = link.partition("/#")[0]
            run("measure", link, "--frames", 2, env=other_user)
            run("measure", bare, "--frames", 2, env=other_user)
            assert traffic and b"DW\x02\x02" not in b"".join(traffic)
            run("token", "--forget", bare, env=other_user)
            assert "needs a token" in refusal("info", bare, env=other_user)


def test_a_changed_certificate_is_refused_until_a_new_link_is_given(other_user):
    with serving(SCENE, "--lan") as first:
        run("info", first.link, env=other_user)
    (folder() / "server.pem").unlink()
    with serving(SCENE, "--lan", listen=f"127.0.0.1:{first.port}") as second:
        bare = second.link.partition("/#")[0]
        line = refusal("info", first.link, env=other_user)
        assert "fingerprint in the link" in line and token() not in line
        assert "fingerprint that it had before" in refusal("info", bare, env=other_user)
        run("info", second.link, env=other_user)
        run("info", bare, env=other_user)


def test_what_is_remembered_does_not_lock_a_user_out_of_their_own_server():
    with serving(SCENE, "--lan", env={**os.environ, "DEPTHWIRE_TOKEN": "one-off"}) as first:
        run("info", first.link)
    for options in (["--lan"], []):
        with serving(SCENE, *options, listen=f"127.0.0.1:{first.port}"):
            run("info", f"tcp://127.0.0.1:{first.port}")


def test_only_tls_1_3_is_spoken_and_a_proof_holds_for_one_certificate():
    with serving(SCENE, "--lan") as server:
        with wire.Client(server.port, tls=True) as client:
            assert client.socket.version() == "TLSv1.3"
            assert server.link.endswith(client.fingerprint.hex())
            client.join(token())
        with wire.Client(server.port, tls=True) as client:
            client.fingerprint = hashlib.sha256(b"of a machine in the middle").digest()
            client.request(token())
            assert client.refusal()[0] == wire.DENIED
        old = wire.trusting_context()
        old.maximum_version = ssl.TLSVersion.TLSv1_2
        with socket.create_connection(("127.0.0.1", server.port)) as connection:
            with pytest.raises(ssl.SSLError):
                old.wrap_socket(connection)


def test_the_certificate_names_this_machine():
    with serving(SCENE, "--lan") as server:
        context = ssl.create_default_context(cafile=folder() / "server.pem")
        for name in ("localhost", "127.0.0.1"):
            connection = socket.create_connection(("127.0.0.1", server.port))
            context.wrap_socket(connection, server_hostname=name).close()


@pytest.mark.parametrize(
    "start", ["tcp:/127.0.0.1:1/#", "127.0.0.1:1/#", "tcp://127.0.0.1:1#x,", "--", "demo:"]
)
def test_a_mistyped_link_is_not_echoed_with_its_token(start):
    link = f"{start}token=5e5a3e,fingerprint=00"
    for line in (["info", link], [link], ["info", SCENE, link]):
        result = subprocess.run(command(*line), capture_output=True, text=True)
        assert result.returncode and "5e5a3e" not in result.stdout + result.stderr


def test_a_certificate_of_the_users_own(tmp_path):
    files = {name: tmp_path / name for name in ("own.crt", "own.key")}
    make = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=own -out own.crt -keyout own.key"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    der = ssl.PEM_cert_to_DER_cert(files["own.crt"].read_text())
    with serving(SCENE, "--certificate", files["own.crt"], "--key", files["own.key"]) as server:
        assert server.link.endswith(hashlib.sha256(der).hexdigest())
        run("info", server.link)
    start = ("serve", SCENE, "--listen", "127.0.0.1:0", "--certificate")
    assert "--key" in refusal(*start, files["own.crt"])
    assert "no usable certificate" in refusal(*start, files["own.key"])


def test_a_server_without_the_token_is_not_believed():
    def pretend(connection):
        with wire.Peer(connection) as client:
            client.expect(wire.HELLO)
            client.send(wire.CHALLENGE, bytes(16))
            proof = client.expect(wire.REQUEST)[:16]
            client.send(wire.WELCOME, proof + bytes(17))

    token()
    with wire.listening(pretend) as port:
        assert "impostor" in refusal("info", f"tcp://127.0.0.1:{port}")


def test_another_machine_must_use_tls(other_user):
    if subprocess.run("unshare -rn ip link", shell=True, capture_output=True).returncode:
        pytest.skip("needs network namespaces and iproute2")
    with serving(SCENE, prefix=wire.OWN_NETWORK, listen="0.0.0.0:0") as server:

        def inside(*line, **options):
            options = {"capture_output": True, "timeout": PATIENCE, **options}
            return subprocess.run([*wire.inside(server.process, "-n"), *line], **options)

        def answer_to(opening):
            talk = f"exec 3<>/dev/tcp/{wire.LAN_HOST}/{server.port}; cat >&3; cat <&3"
            return inside("bash", "-c", talk, input=opening, check=True).stdout

        assert b"must use TLS" in answer_to(wire.message(wire.HELLO, bytes(16)))
        assert answer_to(b"GET / HTTP/1.1\r\n\r\n").startswith(b"HTTP/1.1 400")
        info = command("info", f"tcp://{wire.LAN_HOST}:{server.port}")
        assert b"needs a token" in inside(*info, env=other_user).stderr
        assert inside(*info, env={**other_user, "DEPTHWIRE_TOKEN": token()}).returncode == 0
        [known] = Path(other_user["XDG_CONFIG_HOME"], "depthwire/servers").iterdir()
        assert known.name == f"{wire.LAN_HOST}_{server.port}"
        assert "fingerprint=" in known.read_text() and token() not in known.read_text()
