"""Which mechanism is in force, and how a person chooses."""

import json
import subprocess
import sys

import pytest

from office.adoption.adopt import adopt
from office.adoption.request import Prompts, Request
from office.base.errors import OfficeError
from office.records.sandbox import Sandbox
from office.repair.context import Context
from office.repair.sandbox_checks import check_sandbox
from office.workspace.sandbox import mechanisms, options
from tests.support.confined import confine
from tests.support.sandbox import OFFICE

# A seccomp filter, as a container has: the calls numbered in argv[1] fail with ENOSYS.
WITHOUT_CALLS = """
import ctypes, os, struct, sys
steps = [(0x20, 0, 0, 0)]
for number in sys.argv[1].split():
    steps += [(0x15, 0, 1, int(number)), (0x06, 0, 0, 0x50026)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *s) for s in [*steps, (6, 0, 0, 0x7FFF0000)]))
libc, ulong = ctypes.CDLL(None), ctypes.c_ulong
assert not libc.prctl(38, ulong(1), ulong(0), ulong(0), ulong(0))
assert not libc.prctl(22, ulong(2), struct.pack("HP", len(steps) + 1, ctypes.addressof(code)))
os.execv(sys.argv[2], sys.argv[2:])
"""
LANDLOCK_CALLS = "444 445 446"


def where_namespaces_are_forbidden(desk, *args, landlock=True):
    """Runs `office --json ARGS`."""
    bwrap = [mechanisms.best().program, "--unshare-user", "--disable-userns", "--dev-bind", "/", "/"]
    seccomp = [] if landlock else [sys.executable, "-c", WITHOUT_CALLS, LANDLOCK_CALLS]
    command = [*bwrap, *seccomp, *OFFICE, "--json", *args]
    return json.loads(subprocess.run(command, cwd=desk.folder, capture_output=True, check=False).stdout)


def row_of(desk):
    [row] = check_sandbox(Context(desk.folder, print))
    return row


def test_an_earlier_office_is_offered_the_sandbox_until_the_person_has_chosen(offline):
    assert offline.cli("sandbox").items() >= {"mode": "none", "reason": "sandbox.mode is off"}.items()
    row = row_of(offline)
    assert (row.state, row.fixable) == ("warn", False)
    row.offer()
    assert offline.cli("sandbox")["mode"] == "bubblewrap"
    assert row_of(offline).detail.startswith("bubblewrap. Still open: the network")
    offline.cli("config", "set", "sandbox.mode", " OFF ")
    assert (row_of(offline).state, row_of(offline).offer) == ("ok", None)


def test_landlock_takes_over_where_namespaces_are_forbidden(offline):
    confine(offline.office, "bubblewrap")
    said = where_namespaces_are_forbidden(offline, "sandbox")
    assert said["mode"] == "landlock"
    assert said["reason"].startswith("bubblewrap cannot work here (bwrap: ")
    assert "the modes and times of your files" in said["open"]


def test_a_sandbox_that_cannot_be_had_is_refused(offline):
    mechanisms.install(print)
    for asking in (["config", "set", "sandbox.mode", "on"], ["--new", "--sandbox", "on"]):
        refusal = json.dumps(where_namespaces_are_forbidden(offline, *asking, landlock=False))
        assert "no-sandbox" in refusal and "Landlock is not available" in refusal
    assert not offline.office.sandbox.on


def test_no_check_runs_once_the_sandbox_has_stopped_working(offline, monkeypatch):
    confine(offline.office, "landlock")
    offline.check("touch ~/ran")
    task = offline.task({"new": "1\n"})
    monkeypatch.setattr(mechanisms.landlock, "OLDEST_ABI", 1000)
    assert "sandbox.mode off" in offline.refused(task, "no-sandbox").fix
    assert row_of(offline).state == "fail"
    assert not (offline.sandbox.home / "ran").exists()


def test_no_check_runs_while_the_record_of_the_sandbox_is_damaged(offline):
    confine(offline.office, "bubblewrap")
    offline.check("touch ~/ran")
    task = offline.task({"new": "1\n"})
    offline.office.store.path(Sandbox, Sandbox.KEY).write_text("{")
    assert "no longer confined" in offline.refused(task, "bad-record").fix
    assert not (offline.sandbox.home / "ran").exists()


def test_more_paths_are_kept_outside_the_repository(offline):
    before = (offline.folder / ".harness/harness.toml").read_text()
    offline.cli("config", "set", "Sandbox.Write", " ~/a b/ ,, ~/c,~/c")
    found = offline.cli("config", "get", "sandbox.write")
    assert found == [f"{offline.sandbox.home}/a b", f"{offline.sandbox.home}/c"]
    assert (offline.folder / ".harness/harness.toml").read_text() == before


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("cache", "not a full path"),
        ("/", "holds your home"),
        ("~", "holds your home"),
        ("{folder}/..", "holds your checkout"),
        ("{folder}/.git/hooks", "git folder"),
        ("{folder}/.harness", ".harness/"),
        ("{store}", "office's own files"),
        ("/proc/1", "the system"),
    ],
)
def test_a_path_that_would_undo_the_sandbox_is_refused(offline, typed, cause):
    office = offline.office
    with pytest.raises(OfficeError, match=cause):
        options.set_value(
            office, "sandbox.write", typed.format(folder=office.folder, store=office.store.root)
        )
    assert office.sandbox.write == ()


def test_adoption_turns_it_on_for_a_person_and_for_a_script_that_asks(company, sandbox):
    person = Prompts(yes=True)
    person.attended = True

    def adopted(name, prompts=None, **choices):
        done = adopt(Request(folder=sandbox.root / "code" / name, new=name, **choices), prompts)
        return done.office.sandbox.mode, done.sandbox

    for name in ("one", "two"):
        sandbox.repo(name)
    on = ("on", "sandbox: on (bubblewrap); see `office sandbox`")
    assert [adopted("one", person), adopted("one")] == [on, ("on", None)]
    assert [adopted("two"), adopted("two", person)] == [(None, None), (None, None)]
    assert [adopted("two", sandbox="on"), adopted("two", sandbox="off")] == [on, ("off", "sandbox: off")]
