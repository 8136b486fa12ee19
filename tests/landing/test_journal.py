"""Merges whose keeper is killed, from outside, and what the next one makes of them."""

import os
import shutil
import signal
import subprocess
from functools import partial

import pytest
from msgspec.structs import replace

from office.context import Office
from office.keeper import life
from office.landing.catch_up import interrupted
from office.landing.queue import open_requests
from office.landing.receipt import for_others
from office.paperclip import issues
from office.records.keeper import KeeperFiles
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
    *("commit-tree", "write-tree", "worktree list"),  # The first two write objects that nothing refers to.
}
WRAPPER = """
name=$(while [ "${1#-}" != "$1" ]; do [ "$1" = -c ] && shift; shift; done
       [ "$1" = worktree ] && echo "$1 $2" || echo "$1")
case "|$READING|" in *"|$name|"*) exec "$REAL_GIT" "$@";; esac
echo "$name" >>"$TRAP/steps"
step=$(wc -l <"$TRAP/steps")
"$TRAP/killer" "before $step" 0
"$REAL_GIT" "$@"
status=$?
"$TRAP/killer" "after $step" 0
exit $status
"""
# It fires once, for the next keeper has the same environment. Its process group holds the git that called
# it, so that dies too, with its locks in place.
KILLER = """
[ "$(cat {root}/armed 2>/dev/null)" = "$1" ] && rm {root}/armed || exit 0
{git} --git-dir={folder}/.git rev-parse main >{root}/killed-at
kill -9 $(cat {root}/command) $(grep -o '"pid": *[0-9]*' {identity} | tr -dc 0-9) $2
"""


class Trap:
    """Runs office with a git wrapper, a hook, a filter and a check, any of which can kill its keeper."""

    def __init__(self, desk):
        self.desk, self.root, self.round = desk, desk.sandbox.root / "trap", 0
        self.identity = KeeperFiles(desk.office.state_dir).identity
        script(self.root / "git", WRAPPER)
        places = {"root": self.root, "folder": desk.folder, "identity": self.identity}
        self.killer = script(self.root / "killer", KILLER.format(git=shutil.which("git"), **places))
        in_hook = f'{self.killer} "$1 $(cut -d" " -f3 | grep -o -m1 "refs/[a-z]*/[a-z]*")" 0'
        script(desk.folder / ".git/hooks/reference-transaction", f"{in_hook}\nexit 0")
        in_filter = f'{self.killer} "writing $PWD" 0\nexec cat'
        desk.git("config", "filter.trap.smudge", script(self.root / "smudge", in_filter))
        desk.commit({".gitattributes": "*.trap filter=trap\n"})
        desk.set("gate.ahead", "off")  # So that the steps of a merge are the same each time.
        desk.check(
            f"git rev-parse HEAD >>{self.root}/checked\n"
            f"grep -qsx check {self.root}/armed || exit 0\n"
            f"echo $$ >{self.root}/check; {self.killer} check; exec sleep 600\n"
        )
        (desk.folder / "mine").write_text("staged\n")
        desk.git("add", "mine")
        (desk.folder / "mine").write_text("and edited\n")
        (desk.folder / "notes").write_text("untracked\n")

    def start(self, point, *args, command_too=False):
        life.stop(self.desk.office, by_person=False)
        self.identity.unlink(missing_ok=True)
        for name, text in (("steps", ""), ("command", ""), ("armed", point)):
            (self.root / name).write_text(text)
        env = {
            "PATH": f"{self.root}:{os.environ['PATH']}",
            "REAL_GIT": shutil.which("git"),
            "READING": "|".join(READING),
            "TRAP": str(self.root),
        }
        shell = f"echo $$ >{self.root}/command; " * command_too + f'exec "$@" >{self.root}/output 2>&1'
        return subprocess.Popen(
            ["sh", "-c", shell, "sh", *OFFICE, *args], cwd=self.desk.folder, env=os.environ | env
        )

    def kill(self, point, *args, command_too):
        """Returns what the command printed."""
        status = self.start(point, *args, command_too=command_too).wait()
        output = (self.root / "output").read_text()
        assert not (self.root / "armed").exists(), f"{point} was never reached:\n{output}"
        assert status == (-signal.SIGKILL if command_too else 0), (point, output)
        return output

    def points(self, *args):
        """Run undisturbed, and return the moments before and after each git command that writes."""
        assert self.start("never", *args).wait() == 0, (self.root / "output").read_text()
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

    def recover(self, task, before):
        """With the command gone too, the request stands until there is a keeper again."""
        desk, killed_at = self.desk, self.desk.base
        if self.round % 2:  # A command that only reads comes first.
            desk.reconcile()
            self.assert_users_work_is_whole()
            assert (desk.base, desk.fresh(task).merged) == (killed_at, killed_at != before)
        with desk.keeper() as keeper:
            keeper.until(lambda: not open_requests(desk.office))
            keeper.until_idle()

    def assert_landed_once(self, task, before):
        desk = self.desk
        assert (self.root / "killed-at").read_text().strip() in (before, desk.base)
        assert desk.base in (self.root / "checked").read_text()
        self.assert_whole()
        receipt = desk.receipt(task)
        assert (receipt.how, receipt.commit, desk.git("rev-parse", "main^")) == ("gate", desk.base, before)
        assert receipt.commit in desk.git("notes", "--ref=office", "show", "main")
        assert (desk.fresh(task).status, desk.on_task(task, Receipt)) == ("done", [for_others(receipt)])
        assert len(issues.list_comments(desk.office.api, task.id)) == 1
        assert (desk.office.repo.tip(task.branch), list(task.worktree.parent.iterdir())) == (None, [])

    def assert_whole(self):
        self.desk.assert_tidy()
        self.assert_users_work_is_whole()

    def assert_users_work_is_whole(self):
        desk = self.desk
        assert desk.status == ["MM mine", "?? notes"]
        assert (desk.git("show", ":mine"), (desk.folder / "mine").read_text()) == ("staged", "and edited\n")

    def _on_base(self, name):
        (self.desk.folder / name).write_text(name)
        self.desk.git("add", name)
        self.desk.git("commit", "-qm", name, "--", name)


@pytest.fixture
def trap(desk):
    return Trap(desk)


def killed_merge(trap, point, command_too):
    task, before = trap.task(), trap.desk.base
    output = trap.kill(point, "merge", task.key, command_too=command_too)
    if command_too:
        trap.recover(task, before)
    else:
        assert output.count(f"merged into main at {trap.desk.base[:12]}") == 1, (point, output)
    trap.assert_landed_once(task, before)


WHO = pytest.mark.parametrize("command_too", [False, True], ids=["keeper", "keeper-and-command"])


@WHO
def test_a_kill_during_the_check_leaves_nothing_running(trap, command_too):
    killed_merge(trap, "check", command_too)

    assert not is_running(trap.root / "check")


@WHO
def test_a_kill_while_the_users_files_are_written_is_finished_by_the_next_keeper(trap, command_too):
    trap.round = 1

    killed_merge(trap, f"writing {trap.desk.folder}", command_too)


@WHO
def test_a_kill_of_git_with_the_base_locked_is_cleared_up(trap, command_too):
    killed_merge(trap, "prepared refs/heads/main", command_too)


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
@WHO
@pytest.mark.parametrize("part", range(3))
def test_a_merge_killed_at_every_step(trap, part, command_too):
    points = trap.points("merge", trap.task().key)
    in_hooks = ["committed refs/heads/main", "prepared refs/office/landed", "prepared refs/heads/office"]
    assert len(points) >= 20

    for point in [*points, *in_hooks, "prepared refs/notes/office"][part::3]:
        killed_merge(trap, point, command_too)


@pytest.mark.full
@WHO
def test_a_merge_killed_while_it_tells_paperclip(trap, proxy, command_too):
    def kill_on(sign, reply):
        """The server has done what was asked, and office never hears of it."""
        if sign in reply:
            proxy.mend()
            subprocess.run([trap.killer, "telling"], check=True)
        return reply

    for request, sign in (
        ("POST .*/work-products", b"merged into"),
        ("PATCH .*/issues/", b'"status":"done"'),
    ):
        proxy.spoil(partial(kill_on, sign), request)
        killed_merge(trap, "telling", command_too)


@pytest.mark.full
def test_an_undo_killed_at_every_step(trap):
    desk, task = trap.desk, trap.task()
    before = desk.base
    desk.merge(task)

    for point in trap.points("undo", task.key)[1::2]:
        landed = desk.merge(task).commit
        trap.kill(point, "undo", task.key, command_too=True)
        assert desk.base in (before, landed)
        desk.undo(task) if interrupted(desk.office) else desk.reconcile()
        trap.assert_whole()
        assert (desk.base, desk.fresh(task).merged) == (before, False)
        assert (task.worktree / "z").is_dir()
