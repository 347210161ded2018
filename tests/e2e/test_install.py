"""What gets installed, and that it works with no source or build tree left."""

import os
import re
import shutil
import site
import subprocess
import sys
import urllib.request
from pathlib import Path

import harness
import pytest
from harness import BUILD, PATIENCE, ROOT, require, run, serving

BUILD_PATIENCE = 900
PYTHON_CHECK = """
import sys, depthwire
assert depthwire.__file__.startswith(sys.argv[1]), depthwire.__file__
frames = list(depthwire.open(sys.argv[2], frames=3))
assert (depthwire.decode(depthwire.encode(frames[2].depth_mm)) == frames[2].depth_mm).all()
"""


def call(*line, timeout=PATIENCE, **options):
    result = subprocess.run(line, capture_output=True, text=True, timeout=timeout, **options)
    assert result.returncode == 0, result.stdout[-4000:] + result.stderr[-4000:]
    return result.stdout


def only(folder, pattern):
    (path,) = folder.glob(pattern)
    return path


# ---- The C library ----


def test_only_the_headers_functions_are_exported():
    declared = re.findall(
        r"^DW_API .*?(dw_\w+)\(", (ROOT / "include/depthwire.h").read_text(), re.M
    )
    listing = call("nm", "-D", "--defined-only", BUILD / "client/libdepthwire.so")
    exported = {line.split()[-1] for line in listing.splitlines()}
    assert {name for name in exported if not re.match("_+(st|odr|asan)", name)} == set(declared)
    assert "[libdepthwire.so.1]" in call("readelf", "-d", BUILD / "client/libdepthwire.so")


def test_the_codec_example():
    assert call(BUILD / "examples/compress").count("came back the same") == 3


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    """The prefix of `meson install` from this build, somewhere it was not built for."""
    root = tmp_path_factory.mktemp("staged")
    call("meson", "install", "--no-rebuild", "-C", BUILD, "--destdir", root)
    return only(root, "**/include/depthwire.h").parents[1]


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    "compiler, language, standard", [("cc", "c", "c99"), ("c++", "c++", "c++11")]
)
def test_a_program_builds_with_pkg_config(staged, tmp_path, compiler, language, standard):
    library = only(staged, "**/libdepthwire.so").parent
    flags = call(
        *["pkg-config", f"--define-variable=prefix={staged}", "--cflags", "--libs", "depthwire"],
        env={**os.environ, "PKG_CONFIG_LIBDIR": str(library / "pkgconfig")},
    ).split()
    source = "#include <depthwire.h>\n#include <stdio.h>\nint main(void) { puts(dw_version()); }\n"
    strict = [f"-std={standard}", "-Wall", "-Wextra", "-pedantic", "-Werror"]
    call(compiler, *strict, "-x", language, "-", *flags, "-o", tmp_path / "a", input=source)
    version = call(tmp_path / "a", env={"LD_LIBRARY_PATH": library})
    assert f"depthwire {version}" == run("--version").stdout


@pytest.mark.unsanitized
def test_the_python_package_lands_where_python_looks(tmp_path):
    call("meson", "install", "--no-rebuild", "-C", BUILD, "--destdir", tmp_path)
    searched = os.pathsep.join(f"{tmp_path}{folder}" for folder in site.getsitepackages())
    line = [sys.executable, "-c", PYTHON_CHECK, tmp_path, "demo:64x48"]
    call(*line, env={**os.environ, "PYTHONPATH": searched})


# ---- What is made from --help ----


def test_the_man_page_has_every_command_and_option(staged):
    require("groff")
    line = ["groff", "-man", "-Tascii", "-P-cbu", "-ww", staged / "share/man/man1/depthwire.1"]
    page = subprocess.run(line, capture_output=True, text=True, check=True)
    assert page.stderr == ""
    commands = re.findall(r"^  (\w+)", run("--help").stdout.split("\n\n")[2], re.M)
    assert "serve" in commands
    for name in commands:
        assert f"depthwire {name} " in page.stdout
        for option in re.findall(r"^  (--[\w-]+)", run(name, "--help").stdout, re.M):
            assert option in page.stdout


def complete_in_bash(share, line):
    script = """source "$1"; read -ra COMP_WORDS <<<"$2"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
                _depthwire; echo "${COMPREPLY[@]}" """
    return call("bash", "-c", script, "-", share / "bash-completion/completions/depthwire", line)


def complete_in_fish(share, line):
    script = "source $argv[1]; complete -C $argv[2] | cut -f 1"
    return call("fish", "-Nc", script, share / "fish/vendor_completions.d/depthwire.fish", line)


def complete_in_zsh(share, line):
    """Completion needs a terminal, so this types the line into one and presses Tab."""
    script = r"""zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell "fpath+=${(q)1}; autoload compinit; compinit -uD"
        zpty -w shell 'depthwire() { print -r "<$@[-1]>"; exit }'
        zpty -w shell "$2"$'\t'
        zpty -r shell output '*<[a-z-]##>*'; print -r -- ${${output##*<}%%>*}"""
    return call("zsh", "-f", "--extended-glob", "-c", script, "-", only(share, "zsh/*"), line)


@pytest.mark.parametrize("complete", [complete_in_bash, complete_in_fish, complete_in_zsh])
def test_completions(staged, tmp_path, monkeypatch, complete):
    require(complete.__name__.split("_")[-1])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "walk-file").touch()
    for typed, word in {
        "exp": "export",
        "serve demo --onc": "--once",
        "export demo out --format mc": "mcap",
        "record --profile th": "thin",
        "run demo --depth-codec zl": "zlib",
        "info kin": "kinect",
        "info real": "realsense",
        "serve wal": "walk-file",
    }.items():
        assert complete(staged / "share", f"depthwire {typed}").replace("=", "").split() == [word]


def test_the_service_is_locked_down(staged):
    require("systemd-analyze")
    unit = staged / "lib/systemd/system/depthwire.service"
    call("systemd-analyze", "security", "--offline=true", "--threshold=20", unit)


# ---- Whole installations ----


@pytest.fixture
def check_installation(tmp_path, monkeypatch):
    def check(prefix, python, package_root):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(harness, "DEPTHWIRE", prefix / "bin/depthwire")
        with serving("demo") as server:
            with urllib.request.urlopen(f"http://127.0.0.1:{server.port}/") as page:
                assert b"<canvas" in page.read()
            run("record", server.link, "scene.dwr", "--frames", 3)
            for source in server.link, "scene.dwr":
                call(python, "-c", PYTHON_CHECK, package_root, source)
        assert run("run", "scene.dwr", "--", "freenect-camtest").stdout.count("depth frame") == 3

    return check


@pytest.mark.install
def test_the_deb(tmp_path, monkeypatch, check_installation):
    require("dh")
    deb = Path(call(ROOT / "packaging/build-deb", tmp_path, timeout=BUILD_PATIENCE).strip())
    root = tmp_path / "root"
    call("dpkg-deb", "--raw-extract", deb, root)
    assert "libsdl2" not in call("dpkg-deb", "--field", deb, "Depends")
    assert "if deb-systemd-helper debian-installed" in (root / "DEBIAN/postinst").read_text()
    assert "stop depthwire.service" in (root / "DEBIAN/prerm").read_text()
    for name in "depthwire.service", "60-depthwire.rules", "depthwire.1.gz", "depthwire.pc":
        assert only(root, f"**/{name}").stat().st_size > 0
    assert "u depthwire" in (root / "usr/lib/sysusers.d/depthwire.conf").read_text()
    monkeypatch.setenv("PYTHONPATH", str(root / "usr/lib/python3/dist-packages"))
    check_installation(root / "usr", "/usr/bin/python3", root)


@pytest.fixture
def repository():
    if not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    return ROOT.as_uri()


def install_clone(repository, folder, *options):
    """Unoptimised, because that builds several times as fast."""
    call("git", "clone", "--depth=1", repository, folder / "clone")
    build = folder / "clone/build"
    options = [f"--prefix={folder / 'prefix'}", "-Doptimization=0", "-Dtests=disabled", *options]
    call("meson", "setup", build, folder / "clone", *options)
    call("meson", "install", "-C", build, timeout=BUILD_PATIENCE)
    shutil.rmtree(folder / "clone")
    return folder / "prefix"


@pytest.mark.install
def test_meson_and_pip_from_a_git_url(tmp_path, staged, repository, check_installation):
    venv = tmp_path / "venv"
    call(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", venv)
    pip = [venv / "bin/python", "-m", "pip", "install", "--no-index", "--no-build-isolation"]
    quickly = "--config-settings=setup-args=-Doptimization=0"
    call(*pip, quickly, f"git+{repository}", timeout=BUILD_PATIENCE)
    assert only(venv, "lib/*/site-packages/depthwire/py.typed")
    assert "demo scene" in call(venv / "bin/depthwire", "info", "demo")
    assert "libdepthwire" not in call("ldd", only(venv, "**/_native*.so"))
    check_installation(staged, venv / "bin/python", venv)


@pytest.mark.install
def test_a_build_with_no_optional_feature_serves(tmp_path, monkeypatch, repository):
    prefix = install_clone(repository, tmp_path, "-Dauto_features=disabled", "-Dwerror=true")
    expected = harness.frames_of("demo:64x48", "--frames", 5)
    monkeypatch.setattr(harness, "DEPTHWIRE", prefix / "bin/depthwire")
    assert not re.search("freenect|jpeg|vpx|websockets|avahi|SDL", call("ldd", harness.DEPTHWIRE))
    with serving("demo:64x48", "--once", "--frames", 5) as server:
        received = harness.frames_of(server.link)
    assert (received.depth == expected.depth).all() and (received.color == expected.color).all()
    with serving("demo:64x48") as server:
        run("measure", server.link, "--frames", 3)
    assert "libfreenect" in harness.refusal("run", "demo", "--", "true")
    assert "libfreenect" in harness.refusal("serve", "kinect", "--listen", "127.0.0.1:0")
