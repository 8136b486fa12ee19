"""The set-up step, the check and the verify command in the sandbox."""

import os
import sys

import pytest

from office.gate.candidate import runs_of
from office.landing.receipt import receipt_lines
from office.records.gate import BASE
from office.repair.base_checks import check_base_try
from office.repair.context import Context
from office.workspace.sandbox import options
from office.workspace.sandbox.denials import denied_in
from tests.support import runs
from tests.support.confined import confine, inside


@pytest.mark.parametrize("mechanism", ["bubblewrap", "landlock", "none"])
def test_no_step_of_the_gate_writes_the_checkout_or_reads_a_key(offline, mechanism):
    confine(offline.office, mechanism)
    (key := offline.sandbox.home / ".ssh/id").parent.mkdir()
    key.write_text("made-up-secret")
    tries = f'touch "$TMPDIR/x" && cat {key}; touch ~/built/{{}}; git status -s'.format
    os.environ["TMPDIR"] = str(offline.sandbox.root)
    (offline.sandbox.home / "built").symlink_to(offline.folder / "built")
    (offline.folder / "built").mkdir()
    offline.set("gate.setup", tries("set-up"))
    offline.check(tries("check"))
    receipt = offline.merge(offline.task({"new": "1\n"}, verify=tries("verify")))
    written = sorted(path.name for path in (offline.folder / "built").iterdir())
    assert written == ["check", "set-up", "verify"] * (mechanism == "none")
    assert ("made-up-secret" in receipt.check.log) == (mechanism == "none")
    assert receipt.check.sandbox == mechanism
    assert any(line.startswith(f"sandbox: {mechanism}") for line in receipt_lines(receipt))
    offline.assert_tidy()
    assert not list(offline.sandbox.office_home.glob("data/fences/*"))


def test_a_check_that_only_the_sandbox_stops_is_named_and_allowed_with_a_key(boxed):
    place = boxed.sandbox.home / ".my tool"
    boxed.check(f"set -e\nmkdir -p '{place}'\necho 1 >'{place}/state'\ntest -f README.md")
    task = boxed.task({"new": "1\n"})
    refusal = boxed.refused(task, "check-failed")
    assert (
        f"passes its check outside the sandbox and fails inside, which keeps {place} from" in refusal.message
    )
    [row] = check_base_try(Context(boxed.folder, print))
    assert str(place) in row.detail
    options.allow(boxed.office, list(runs_of(boxed.office, BASE)[-1].check.denied))
    assert row.offer and f"sandbox.write '{place}'" in row.fix
    assert boxed.merge(task).check.result == "passed"


def test_a_change_is_never_run_outside_and_what_it_asks_for_is_not_offered(boxed):
    boxed.check("sh step")
    boxed.commit({"step": "true\n"})
    wanted = boxed.sandbox.home / "wanted"
    refusal = boxed.refused(boxed.task({"step": f"mkdir {wanted}\n"}), "check-failed")
    assert "The base passes" in refusal.message and f"It names {wanted}, which the sandbox" in refusal.message
    assert not wanted.exists()
    assert not any(row.offer for row in check_base_try(Context(boxed.folder, print)))


def test_a_base_that_fails_outside_too_is_not_blamed_on_the_sandbox(boxed):
    boxed.check("false")
    message = boxed.refused(boxed.task({"new": "1\n"}), "check-failed").message
    assert "The base fails too" in message and "sandbox" not in message


def test_a_change_cannot_widen_its_sandbox(boxed):
    wide = f'version = 1\n[sandbox]\nmode = "off"\nwrite = ["{boxed.sandbox.home}"]\n'
    boxed.check("! touch ~/written")
    receipt = boxed.merge(boxed.task({"harness.toml": wide, ".harness/sandbox.toml": wide}))
    assert receipt.check.result == "passed"
    assert (boxed.office.sandbox.on, boxed.office.sandbox.write) == (True, ())


@pytest.mark.slow
def test_a_check_that_times_out_may_tidy_up_and_leaves_nothing_running(boxed):
    boxed.set("gate.timeout_seconds", "2")
    boxed.check("trap 'echo tidied; exit 1' TERM\nsetsid env -i sleep 600 &\nsleep 600 & wait")
    task = boxed.task({"new": "1\n"})
    assert "tidied" in boxed.refused(task, "check-failed").details["log"]
    assert not runs.working_in(boxed.office.store.root)


def test_what_ordinary_programs_need_works(boxed):
    python = "import pty, tempfile; pty.openpty(); tempfile.mkdtemp()"
    script = f"""
        echo out >/dev/stdout; head -c1 /dev/urandom >/dev/null; getent hosts localhost >/dev/null
        mkdir a b; touch a/file; mv a/file b; ln b/file a/link; mkfifo pipe
        {sys.executable} -c "{python}"
        yes | head -1
    """
    assert inside(boxed.office, boxed.task().worktree, script) == "out\ny"


def test_offices_programs_in_a_writable_cache_cannot_be_replaced(boxed):
    runtime = boxed.sandbox.home / ".cache/office/runtime"
    runtime.mkdir(parents=True)
    (runtime / "office-bwrap").symlink_to(os.environ["OFFICE_RUNTIME"] + "/office-bwrap")
    os.environ["OFFICE_RUNTIME"] = str(runtime)
    script = f"! touch {runtime}/x && ! mv {runtime} {runtime}2 && ! mv {runtime.parent} ~/.cache/old"
    inside(boxed.office, boxed.task().worktree, f"{script} && touch ~/.cache/pip/x")


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("mkdir: cannot create directory ‘{home}/.tool’: Read-only file system", ".tool"),
        ("PermissionError: [Errno 13] Permission denied: '{home}/.tool/a/b'", ".tool"),
        ("Error: EROFS: read-only file system, open '{home}/there/file'", "there"),
        ("/bin/sh: 1: cannot create {home}/there/file: Read-only file system", "there"),
        ("cat: {home}/.aws/config: No such file or directory", ".aws/config"),
        ("cat: {home}/there/other: No such file or directory", None),
        ("wrote {home}/there/file", None),
        ("GET https://example.invalid/a/b: permission denied", None),
    ],
)
def test_the_path_is_found_in_what_programs_say(offline, line, named):
    home = offline.sandbox.home
    for name in ("there/file", ".aws/config"):
        (home / name).parent.mkdir()
        (home / name).touch()
    assert denied_in(offline.office, f"start\n{line.format(home=home)}\n") == (f"{home}/{named}",) * bool(
        named
    )
