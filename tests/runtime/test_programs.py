import json
import os
import shutil
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from office.base.errors import OfficeError
from office.runtime import npm, programs
from office.runtime.missing import ensure_programs
from office.session import tmux
from tests.support.server import STARTING_ENVIRONMENT
from tests.support.waiting import wait_for

PINS = Path(npm.__file__).parent / "pins"
INSTALL = "import sys; from office.runtime.missing import *; ensure_programs(*sys.argv[1:], progress=print)"


@pytest.fixture
def fresh(runtime, sandbox):
    """An empty runtime folder, on a machine that has Node 24."""
    root = sandbox.root / "new runtime ü"
    os.environ["OFFICE_RUNTIME"] = str(root)
    (sandbox.bin / "node").symlink_to(runtime / "office-node/bin/node")
    return root


def installer(*names):
    """A command that installs, with the registry settings of whoever runs the tests."""
    env = {**STARTING_ENVIRONMENT, **os.environ, "HOME": STARTING_ENVIRONMENT["HOME"]}
    argv = [sys.executable, "-uP", "-c", INSTALL, *names]
    return subprocess.Popen(argv, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def output_of(process):
    output = process.communicate()[0]
    assert process.returncode == 0, output
    return output


@pytest.mark.parametrize("name", programs.PINS)
def test_a_lock_pins_the_stated_version_by_checksum_and_names_no_registry(name):
    text = (PINS / f"{name}.lock.json").read_text()
    assert list(json.loads(text)["packages"][""]["dependencies"].values()) == [programs.PINS[name].version]
    assert "://" not in text
    for platform in ("linux-x64", "linux-arm64", "darwin-x64", "darwin-arm64"):
        packages = npm.pinned_packages(name, platform)
        unsummed = {path for path, entry in packages.items() if "integrity" not in entry}
        other_ocr = name == "ocr" and platform != "linux-x64"
        assert unsummed == ({f"node_modules/@alibaba-group/ocr-{platform}"} if other_ocr else set())
        built_for = {f"{entry['os'][0]}-{entry['cpu'][0]}" for entry in packages.values() if "cpu" in entry}
        assert built_for <= {platform}


def test_the_installed_programs_run_and_take_under_a_gigabyte(runtime, sandbox):
    for name, pin in programs.PINS.items():
        shown = subprocess.run(
            [*programs.command(name), "--version"], capture_output=True, text=True, check=True
        )
        assert pin.version in shown.stdout
    assert programs.PINS["pi"].version in subprocess.check_output(
        [runtime / "office-bin/pi", "--version"], text=True
    )
    folders = [programs.folder(name) for name in (*programs.PINS, "node")]
    kibibytes = int(subprocess.check_output(["du", "-skc", *folders]).splitlines()[-1].split()[0])
    assert kibibytes * 1024 < 10**9


def test_a_machines_npm_that_is_newer_than_the_known_one_is_not_used(fresh, runtime, sandbox):
    assert npm.system_node()
    node, own = sandbox.bin / "node", sandbox.root / "own"
    (own / "npm/bin").mkdir(parents=True)
    (own / "npm/package.json").write_text('{"version": "11.99.0"}')
    (own / "bin").mkdir()
    (own / "bin/npm").symlink_to(own / "npm/bin/npm-cli.js")
    (own / "lib").symlink_to(runtime / "office-node/lib")
    shutil.copy(node, own / "bin/node")
    node.unlink()
    node.symlink_to(own / "bin/node")
    assert npm.system_node() is None
    (own / "npm/package.json").write_text('{"version": "11.6.2"}')
    assert npm.system_node()["node"] == own / "bin/node"


def test_a_missing_program_names_the_next_step(fresh):
    with pytest.raises(OfficeError) as refusal:
        programs.command("pi")
    assert (refusal.value.code, refusal.value.fix) == ("not-installed", "Run `office repair --fix`.")


@pytest.mark.full
def test_a_killed_install_is_finished_once_by_racing_commands_and_only_what_is_asked_for(fresh):
    with installer("ocr") as killed:
        wait_for(lambda: (programs.folder("ocr") / "pinned.json").exists(), "the download", every=0.01)
        killed.kill()
    assert not programs.installed("ocr")

    outputs = [output_of(racer) for racer in [installer("ocr"), installer("ocr")]]

    assert "".join(outputs).count("installing ocr 1.12.4 into") == 1
    assert "1.12.4" in subprocess.check_output([*programs.command("ocr"), "version"], text=True)
    assert {path.name for path in fresh.iterdir()} - {"office-install.lock"} == {
        "office-node",
        "office-ocr-1.12.4",
    }
    assert programs.node_path().is_symlink(), "the machine's own Node 24 is used"


def test_an_install_that_cannot_fetch_says_so_and_does_not_count(fresh):
    os.environ["npm_config_offline"] = "true"  # noqa: SIM112
    with pytest.raises(OfficeError) as failure:
        ensure_programs("ocr")
    assert failure.value.code == "install-failed"
    assert "ENOTCACHED" in failure.value.message
    assert not programs.installed("ocr")


def test_node_and_tmux_are_installed_where_the_machine_has_neither(fresh, sandbox):
    (sandbox.bin / "node").unlink()
    (sandbox.bin / "sh").symlink_to(shutil.which("sh"))
    os.environ["PATH"] = str(sandbox.bin)

    output_of(installer("pi", "tmux"))

    assert subprocess.check_output([programs.node_path(), "--version"], text=True).startswith("v24.")
    assert tmux.program() == fresh / "office-tmux/bin/tmux"
    assert subprocess.check_output([tmux.program(), "-V"], text=True).startswith("tmux 3.")
    assert subprocess.check_output([fresh / "office-bin/pi", "--version"], text=True).strip() == "1.10.0"


def test_where_the_registry_has_no_ocr_the_rest_goes_on_and_it_is_not_asked_again(fresh, sandbox):
    (empty := sandbox.root / "registry").mkdir()
    registry = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=empty))
    threading.Thread(target=registry.serve_forever, daemon=True).start()
    os.environ["npm_config_registry"] = f"http://127.0.0.1:{registry.server_port}"  # noqa: SIM112
    said = []
    try:
        ensure_programs("ocr", progress=said.append)
        with pytest.raises(OfficeError, match="Could not install Pi"):
            ensure_programs("pi")
    finally:
        registry.shutdown()
        registry.server_close()

    assert any("so the reviewer role reads changes" in line for line in said)
    ensure_programs("ocr", progress=pytest.fail)
    assert not programs.installed("ocr")
