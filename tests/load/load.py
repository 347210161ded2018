#!/usr/bin/python3
"""Measures a server under load and on bad links, and prints Markdown tables.

Usage: tests/load/load.py SOURCE SCENARIO... [--seconds S]

All traffic stays on loopback. DEPTHWIRE_BUILD names the build folder. Run it on an idle machine.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path += [str(Path(__file__).parents[2] / name) for name in ("tests/e2e", "tools/dev/timing")]

from harness import command, eventually, serving  # noqa: E402
from tables import line_of, table  # noqa: E402
from wire import LAN_ADDRESS, LAN_HOST, OWN_NETWORK, inside, proxy  # noqa: E402

headings = []


def start_measuring(link, seconds, *options):
    line = command("measure", link, "--json", "--seconds", seconds, *options)
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def result_of(process):
    return json.loads(process.communicate()[0])


def measure(link, seconds, *options):
    return result_of(start_measuring(link, seconds, *options))


def show(row):
    """Prints a row of a Markdown table, under new headings if it needs them."""
    if list(row) != headings:
        print("\n" * bool(headings) + table(list(row), [list(row.values())]), flush=True)
        headings[:] = row
    else:
        print(line_of(row.values()), flush=True)


def show_viewer(label, result):
    delays = result["latency_ms"]
    show(
        {
            "Viewer": label,
            "fps": result["fps"],
            "Mbit/s": result["mbit_per_s"],
            "Median latency, ms": delays["p50"],
            "99th percentile": delays["p99"],
        }
    )


def kilobytes(server, field="VmRSS"):
    lines = Path(f"/proc/{server.process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field))


def processor_seconds(server):
    fields = Path(f"/proc/{server.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def latency(source, seconds):
    with serving(source, "--loop") as server:
        exact = ("--profile", "exact")
        show_viewer("`exact` depth", measure(server.link, seconds, *exact, "--streams", "depth"))
        show_viewer("`exact` depth and colour", measure(server.link, seconds, *exact))
        show_viewer("`live`", measure(server.link, seconds))


def slow_link(source, seconds, profile="live"):
    """First beside a quick viewer, who shares their pipeline."""
    with serving(source, "--loop", "--profile", profile) as server:
        sample = measure(server.link, 10**6, "--frames", 120)
        third = sample["wire_bytes"] / sample["frames"] * 30 * 8 / 1e6 / 3
        with proxy(server.port, megabits=third) as port:
            slow = f"tcp://127.0.0.1:{port}"
            viewers = {
                "quick, beside the next two": start_measuring(server.link, seconds),
                "on a third of the rate that it needs": start_measuring(slow, seconds),
                "taking 100 ms for each frame": start_measuring(
                    server.link, seconds, "--pause", 100
                ),
            }
            for label, viewer in viewers.items():
                show_viewer(f"`{profile}`, {label}", result_of(viewer))
            show_viewer(f"`{profile}`, alone on that slow link", measure(slow, seconds))


def slow_link_thin(source, seconds):
    slow_link(source, seconds, "thin")


def long_link(source, seconds):
    with serving(source, "--loop") as server, proxy(server.port, round_trip=lambda: 0.08) as port:
        show_viewer("`live`, with 80 ms of round trip", measure(f"tcp://127.0.0.1:{port}", seconds))


def longer_link(source, seconds):
    """The round trip goes from nothing to 200 ms after a second, as it may on roaming."""
    with serving(source, "--loop") as server:
        for label, options in (("a viewer", ()), ("100 ms for each frame", ("--pause", 100))):
            change = time.monotonic() + 1
            with proxy(server.port, round_trip=lambda: 0.2 * (time.monotonic() > change)) as port:
                result = measure(f"tcp://127.0.0.1:{port}", seconds, *options)
            show_viewer(f"a link that grows longer, {label}", result)


def stopped(source, seconds):
    with serving(source, "--loop") as server, tempfile.TemporaryDirectory() as scratch:
        lines = [("measure", server.link), ("record", server.link, f"{scratch}/stopped.dwr")]
        victims = [subprocess.Popen(command(*line), stderr=subprocess.DEVNULL) for line in lines]
        time.sleep(1)
        for victim in victims:
            victim.send_signal(signal.SIGSTOP)
        try:
            show_viewer(
                "`live`, beside a stopped viewer and recorder", measure(server.link, seconds)
            )
        finally:
            for victim in victims:
                victim.kill()
                victim.wait()


def cut_cable(source, _seconds):
    """In a network namespace, where the client's address is taken away and then given back."""
    with serving(source, "--loop", prefix=OWN_NETWORK, listen="0.0.0.0:0") as server:
        enter = inside(server.process, "-n")

        def await_change(label, change, sign):
            subprocess.run(enter + f"ip address {change} {LAN_ADDRESS}".split(), check=True)
            began = time.monotonic()
            eventually(sign)
            show({"A cut cable": label, "Seconds": time.monotonic() - began})

        line = enter + command("measure", server.link.replace("127.0.0.1", LAN_HOST))
        with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as client:
            eventually(lambda: "joined" in server.log())
            time.sleep(1)
            await_change("the server notices", "del", lambda: "left" in server.log())
            await_change("the client is back", "add", lambda: server.log().count("joined") > 1)
            client.terminate()


def crowd(source, seconds, clients=200, kinds=(("plain", ()), ("TLS", ("--lan",)))):
    for label, options in kinds:
        with serving(source, "--loop", "--max-clients", clients, *options) as server:
            measure(server.link, 1)
            alone = kilobytes(server, "VmHWM")
            process = start_measuring(server.link, seconds + 1, "--clients", clients)
            while f"({clients} connected)" not in server.log() and process.poll() is None:
                time.sleep(0.1)
            began, used = time.monotonic(), processor_seconds(server)
            time.sleep(seconds)
            cores = (processor_seconds(server) - used) / (time.monotonic() - began)
            result = result_of(process)
            each = (kilobytes(server, "VmHWM") - alone) / (clients - 1)
            others = result["others"]
            show(
                {
                    "Viewers": f"{clients:,}, {label}",
                    "Cores of the server": cores,
                    "KB for each": each,
                    "Slowest one's fps": min(others["slowest_fps"], result["fps"]),
                    "Frames skipped": f"{others['skipped'] + result['skipped']:,}",
                }
            )


def thousand(source, seconds):
    crowd(source, seconds, 1000, [(f"`{name}`", ("--profile", name)) for name in ("live", "thin")])


def memory(source, _seconds, frames=100_000):
    with serving(source, "--loop", "--rate", "max") as server:
        client = start_measuring(server.link, 10**6, "--profile", "exact", "--frames", frames)
        peaks = []
        while client.poll() is None:
            time.sleep(1)
            peaks.append(kilobytes(server, "VmHWM") / 1024)
        show(
            {
                "Exact frames": f"{result_of(client)['frames']:,}",
                "Peak MB after a tenth of them": peaks[len(peaks) // 10],
                "At the end": peaks[-1],
            }
        )


def main():
    functions = [latency, slow_link, slow_link_thin, long_link, longer_link]
    functions += [stopped, cut_cable, crowd, thousand, memory]
    scenarios = {function.__name__.replace("_", "-"): function for function in functions}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source")
    parser.add_argument("scenario", nargs="+", choices=scenarios)
    parser.add_argument("--seconds", type=float, default=10)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as configuration:
        os.environ["XDG_CONFIG_HOME"] = configuration
        for name in arguments.scenario:
            scenarios[name](arguments.source, arguments.seconds)


if __name__ == "__main__":
    main()
