"""--device gpu, on lavapipe with Vulkan's validation layer on. No GPU is needed."""

import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from harness import BUILD, PATIENCE, frames_of, refusal, run, run_json, serving
from PIL import Image

PROGRAMS = BUILD / "tests/programs"
LAVAPIPE = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
LAYER = Path("/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json")
SOFTWARE = "in software, not a GPU"
SCENE = ["demo:72x50", "--frames", 6]

pytestmark = [
    pytest.mark.unsanitized,  # the driver is not built for the sanitizers
    pytest.mark.skipif(
        not (LAVAPIPE and LAYER.exists() and (PROGRAMS / "gpu-equality").exists()),
        reason="needs a build with Vulkan, mesa-vulkan-drivers and vulkan-validationlayers",
    ),
]


@pytest.fixture(autouse=True)
def lavapipe(monkeypatch):
    monkeypatch.setenv("VK_ICD_FILENAMES", ":".join(map(str, LAVAPIPE)))


@pytest.fixture
def failing_loader(tmp_path, monkeypatch):
    """Puts tests/programs/failing_vulkan.c in front of the real loader."""
    listed = subprocess.check_output(["/sbin/ldconfig", "-p"], text=True)
    monkeypatch.setenv("REAL_VULKAN", re.search(r"=> (\S+/libvulkan\.so\.1)\n", listed)[1])
    (tmp_path / "libvulkan.so.1").symlink_to(PROGRAMS / "failing-vulkan.so")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))


def assert_equal_and_valid(suite, trials):
    validating = {
        "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
        "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
        "VK_LOADER_DEBUG": "layer",
        "MALLOC_PERTURB_": "165",  # a GPU's new memory is not zeroed, and lavapipe's often is
    }
    result = subprocess.run(
        [PROGRAMS / "gpu-equality", suite, str(trials)],
        env=os.environ | validating,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert result.returncode == 0, result.stderr[-1000:]
    assert re.search("Insert.* layer .?VK_LAYER_KHRONOS_validation", result.stderr)
    # The layer prints its complaints here too.
    assert re.fullmatch(rf"[1-9]\d* frames are equal on .*{SOFTWARE}.*\n", result.stdout)


@pytest.mark.parametrize("suite, trials", [("median", 8), ("dwt", 14), ("rle", 8), ("large", 1)])
def test_packets_and_pictures_are_the_cpus(suite, trials):
    assert_equal_and_valid(suite, trials)


def test_large_images_are_staged_if_they_cannot_be_used_in_place(failing_loader, monkeypatch):
    monkeypatch.setenv("FAIL_IMPORT", "1")
    assert_equal_and_valid("large", 1)


def test_an_export_is_the_same_and_says_what_ran_where(tmp_path):
    line = [*SCENE, "--streams", "depth", "--depth-filter", "median,dither:bits=3"]
    said = run("export", *line, tmp_path / "raw", "--format", "raw", "--device", "gpu").stderr
    assert re.search(f"median runs on llvmpipe.*{SOFTWARE}", said)
    assert "dither runs on the CPU" in said
    assert (tmp_path / "raw/depth.u16").read_bytes() == frames_of(*line).depth.tobytes()


def test_a_server_on_the_gpu_sends_what_one_on_the_cpu_does():
    choice = ["--streams", "depth", "--depth-codec", "rle", "--frames", 4]
    with serving("demo:72x50", "--device", "gpu") as server:
        received = frames_of(server.link, *choice)
    last = int(received.rows[-1]["sequence"])
    sent = frames_of("demo:72x50", "--streams", "depth", "--frames", last + 1)
    assert np.array_equal(received.depth, sent.depth[[int(r["sequence"]) for r in received.rows]])


def test_a_filtered_image_is_the_same(tmp_path):
    noise = np.random.default_rng(1).integers(0, 256, (37, 51), np.uint8)
    Image.fromarray(noise).save(tmp_path / "in.png")
    for device in ("cpu", "gpu"):
        files = tmp_path / "in.png", tmp_path / f"{device}.png"
        said = run("filter", "dwt:quality=40", *files, "--device", device).stderr
        assert ("dwt runs on llvmpipe" in said) == (device == "gpu")
    assert (tmp_path / "cpu.png").read_bytes() == (tmp_path / "gpu.png").read_bytes()


def test_bench_has_every_row_and_calls_software_software():
    line = [*SCENE, "--streams", "depth", "--device", "gpu", "--sizes", "32x32", "--time", 0]
    rows = run_json("bench", *line)
    assert all(SOFTWARE in row["device"] for row in rows)
    timed = {(row["filter"], row["codec"]) for row in rows if "with_transfers_ms" in row}
    for wavelet in ("haar", "cdf53", "cdf97"):
        assert {(f"dwt:wavelet={wavelet}", way) for way in ("lifting", "filter-bank")} <= timed
    assert ("median:radius=3", "rle") in timed
    assert {"floor:copy", "peer:cpu"} <= {row["codec"] for row in rows}
    assert "needs --device gpu" in refusal("bench", *SCENE, "--sections", "gpu", status=2)


def test_vulkan_is_loaded_only_when_asked_for(tmp_path):
    for device in ("cpu", "gpu"):
        line = ["record", *SCENE, tmp_path / f"{device}.dwr", "--device", device]
        said = run(*line, env=os.environ | {"LD_DEBUG": "files"}).stderr
        assert ("libvulkan" in said) == (device == "gpu")


def test_no_driver_is_an_error_before_anything_is_written(tmp_path, monkeypatch):
    monkeypatch.setenv("VK_ICD_FILENAMES", str(tmp_path / "none.json"))
    said = refusal("record", *SCENE, tmp_path / "out.dwr", "--device", "gpu")
    assert "install a Vulkan driver" in said
    assert not (tmp_path / "out.dwr").exists()


@pytest.mark.parametrize(
    "fault, after, words",
    [
        ("FAIL_ALLOCATION", 0, "too little free memory"),
        ("FAIL_ALLOCATION", 5, "too little free memory"),
        ("FAIL_LIMITS", 1, "groups of 256"),
        ("FAIL_SUBMISSION", 0, "reset or unplugged"),
        ("FAIL_SUBMISSION", 7, "reset or unplugged"),
    ],
)
def test_a_failing_device_is_named(failing_loader, tmp_path, monkeypatch, fault, after, words):
    monkeypatch.setenv(fault, str(after))
    line = [*SCENE, tmp_path / "out.dwr", "--streams", "depth", "--depth-filter", "median"]
    said = run("record", *line, "--depth-codec", "rle", "--device", "gpu", status=1).stderr
    assert words in said.splitlines()[-1]
