"""Merges that are killed, from outside, and what the next run makes of them."""

import os
import shutil
import signal
import subprocess
from functools import partial

import pytest
from msgspec.structs import replace

from office.context import Office
from office.landing.reconcile import interrupted
from office.landing.undo import undo
from office.paperclip import issues
from office.records.landing import Receipt
from office.records.offices import save_binding
from tests.support.landing import is_running
from tests.support.proxy import Proxy
from tests.support.repositories import script
from tests.support.sandbox import OFFICE

# Any other git command is a step at which to kill, so a new one joins the matrix by itself.
READING = {
    *("cat-file", "config", "diff-files", "diff-tree", "for-each-ref", "hash-object", "log", "ls-files"),
    *("merge-base", "merge-tree", "rev-list", "rev-parse", "status", "symbolic-ref", "version"),
    *("commit-tree", "worktree list"),  # The first writes only an object that nothing refers to.
}
WRAPPER = """
name=$(while [ "${1#-}" != "$1" ]; do [ "$1" = -c ] && shift; shift; done
       [ "$1" = worktree ] && echo "$1 $2" || echo "$1")
case "|$READING|" in *"|$name|"*) exec "$REAL_GIT" "$@";; esac
echo "$name" >>"$STEPS"
step=$(wc -l <"$STEPS")
[ "$KILL" = "before $step" ] && exec "$KILLER"
"$REAL_GIT" "$@"
status=$?
[ "$KILL" = "after $step" ] && exec "$KILLER"
exit $status
"""


class Trap:
    """Runs office with a git wrapper, a hook, a filter and a check, any of which can kill it."""

    def __init__(self, desk):
        self.desk, self.root, self.round = desk, desk.sandbox.root / "trap", 0
        script(self.root / "git", WRAPPER)
        # The process group holds the git that called it, so that dies too, with its locks in place.
        self.killer = script(self.root / "killer", f"kill -9 $(cat {self.root}/office) 0")
        in_hook = (
            f'[ "$KILL" = "$1 $(cut -d" " -f3 | grep -o -m1 "refs/[a-z]*/[a-z]*")" ] && exec {self.killer}'
        )
        script(desk.folder / ".git/hooks/reference-transaction", f"{in_hook}\nexit 0")
        in_filter = f'[ "$KILL" = "writing $PWD" ] && exec {self.killer}\nexec cat'
        desk.git("config", "filter.trap.smudge", script(self.root / "smudge", in_filter))
        desk.commit({".gitattributes": "*.trap filter=trap\n"})
        desk.check(
            f"echo $$ >{self.root}/check; git rev-parse HEAD >>{self.root}/checked\n"
            f'[ "$KILL" != check ] || {{ kill -9 $(cat {self.root}/office); exec sleep 600; }}\n'
        )
        (desk.folder / "mine").write_text("staged\n")
        desk.git("add", "mine")
        (desk.folder / "mine").write_text("and edited\n")
        (desk.folder / "notes").write_text("untracked\n")

    def start(self, kill, *args):
        (self.root / "steps").write_text("")
        env = {
            "PATH": f"{self.root}:{os.environ['PATH']}",
            "REAL_GIT": shutil.which("git"),
            "READING": "|".join(READING),
            "STEPS": str(self.root / "steps"),
            "KILLER": str(self.killer),
            "KILL": kill,
        }
        command = ["sh", "-c", f'echo $$ >{self.root}/office; exec "$@" >{self.root}/output 2>&1', "sh"]
        return subprocess.Popen([*command, *OFFICE, *args], cwd=self.desk.folder, env=os.environ | env)

    def kill(self, kill, *args):
        assert self.start(kill, *args).wait() == -signal.SIGKILL, (kill, (self.root / "output").read_text())

    def points(self, *args):
        """Run undisturbed, and return the moments before and after each git command that writes."""
        assert self.start("", *args).wait() == 0, (self.root / "output").read_text()
        steps = len((self.root / "steps").read_text().splitlines())
        return [f"{when} {step}" for step in range(1, steps + 1) for when in ("before", "after")]

    def task(self):
        """A change that adds, edits and deletes, and is behind the base."""
        self.round += 1
        desk, name = self.desk, f"round-{self.round}"
        self._on_base(f"{name}.old")
        task = desk.task({"README.md": name, f"{name}.old": None, f"{name}.trap": name, f"z/{name}": name})
        self._on_base(f"{name}.later")
        return task

    def assert_recovers(self, task, before):
        desk = self.desk
        killed_at = desk.base
        assert killed_at == before or killed_at in (self.root / "checked").read_text()
        if self.round % 2 or not interrupted(desk.office):
            desk.reconcile()
            self.assert_whole()
            assert (desk.base, desk.fresh(task).merged) == (killed_at, killed_at != before)
        if interrupted(desk.office) or killed_at == before:
            desk.merge(task)
        self.assert_whole()
        receipt = desk.receipt(task)
        assert (receipt.how, receipt.commit, desk.git("rev-parse", "main^")) == ("gate", desk.base, before)
        assert receipt.commit in desk.git("notes", "--ref=office", "show", "main")
        assert (desk.fresh(task).status, desk.on_task(task, Receipt)) == ("done", [receipt])
        assert len(issues.list_comments(desk.office.api, task.id)) == 1
        assert (desk.office.repo.tip(task.branch), list(task.worktree.parent.iterdir())) == (None, [])

    def assert_whole(self):
        desk = self.desk
        desk.assert_tidy()
        assert desk.status == ["MM mine", "?? notes"]
        assert (desk.git("show", ":mine"), (desk.folder / "mine").read_text()) == ("staged", "and edited\n")

    def _on_base(self, name):
        (self.desk.folder / name).write_text(name)
        self.desk.git("add", name)
        self.desk.git("commit", "-qm", name, "--", name)


@pytest.fixture
def trap(desk):
    return Trap(desk)


def killed_merge(trap, point):
    task, before = trap.task(), trap.desk.base
    trap.kill(point, "merge", task.key)
    trap.assert_recovers(task, before)


def test_a_kill_during_the_check_leaves_nothing_running_after_the_next_run(trap):
    task, before = trap.task(), trap.desk.base
    trap.kill("check", "merge", task.key)
    assert is_running(trap.root / "check")
    assert len(interrupted(trap.desk.office)) == 1

    trap.desk.reconcile()

    assert not is_running(trap.root / "check")
    trap.assert_recovers(task, before)


def test_a_kill_while_the_users_files_are_written_is_finished_by_the_next_merge(trap):
    trap.round = 1

    killed_merge(trap, f"writing {trap.desk.folder}")


def test_a_kill_of_git_with_the_base_locked_is_cleared_up(trap):
    killed_merge(trap, "prepared refs/heads/main")


@pytest.fixture
def proxy(desk, shared_server):
    """The desk's office reaches its server through this."""
    with Proxy(shared_server.url) as made:
        os.environ.update(PAPERCLIP_API_URL=made.url, PAPERCLIP_API_KEY=shared_server.token)
        save_binding(binding := replace(desk.office.binding, url=made.url))
        desk.office = Office(binding)
        yield made


def test_a_landing_stands_when_the_server_goes_and_the_task_is_told_later(desk, proxy):
    task = desk.task({"a": "a"})
    proxy.spoil("refuse", "POST .*/work-products")

    receipt = desk.merge(task)
    assert (receipt.commit, "finished later" in receipt.notes[0]) == (desk.base, True)
    proxy.mend()

    assert desk.reconcile() == [f"finished the interrupted merge of {task.key}"]
    assert (desk.fresh(task).status, len(desk.on_task(task, Receipt))) == ("done", 1)


@pytest.mark.full
@pytest.mark.parametrize("part", range(3))
def test_a_merge_killed_at_every_step(trap, part):
    points = trap.points("merge", trap.task().key)
    in_hooks = ["committed refs/heads/main", "prepared refs/office/landed", "prepared refs/heads/office"]
    assert len(points) >= 20

    for point in [*points, *in_hooks, "prepared refs/notes/office"][part::3]:
        killed_merge(trap, point)


@pytest.mark.full
def test_a_merge_killed_while_it_tells_paperclip(trap, proxy):
    def kill_on(sign, reply):
        """The server has done what was asked, and office never hears of it."""
        if sign in reply:
            proxy.mend()
            os.kill(int((trap.root / "office").read_text()), signal.SIGKILL)
        return reply

    for request, sign in (
        ("POST .*/work-products", b"merged into"),
        ("PATCH .*/issues/", b'"status":"done"'),
    ):
        task, before = trap.task(), trap.desk.base
        proxy.spoil(partial(kill_on, sign), request)
        trap.kill("", "merge", task.key)
        trap.assert_recovers(task, before)


@pytest.mark.full
def test_an_undo_killed_at_every_step(trap):
    desk, task = trap.desk, trap.task()
    before = desk.base
    desk.merge(task)

    for point in trap.points("undo", task.key)[1::2]:
        landed = desk.merge(task).commit
        trap.kill(point, "undo", task.key)
        assert desk.base in (before, landed)
        undo(desk.office, task.key) if interrupted(desk.office) else desk.reconcile()
        trap.assert_whole()
        assert (desk.base, desk.fresh(task).merged) == (before, False)
        assert (task.worktree / "z").is_dir()
