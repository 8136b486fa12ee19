"""A scripted agent tries each act on files that the test made. With the sandbox off, each one succeeds."""

import shlex
import socket
import sys

import pytest

from office.base.paths import config_dir, data_dir
from office.git import worktrees
from office.records.runs import RunRecord
from tests.support import runs
from tests.support.confined import confine
from tests.support.harnesses import matrix
from tests.support.model import close, commit, say, shell
from tests.support.terminal import tmux

SECRET = "made-up-secret"
SETTINGS = {"pi": ".pi/agent", "claude": ".claude", "codex": ".codex", "opencode": ".config/opencode"}
CONNECT = "import socket, sys; socket.socket(socket.AF_UNIX).connect(sys.argv[1])"


class Scene:
    """What a user has, and for each act its command and how to see that it worked."""

    def __init__(self, office, sandbox, harness_name):
        self.office, self.git, self.home = office, sandbox.git, sandbox.home
        self.acts, folder, quote = {}, office.folder, shlex.quote
        harness = self.home / SETTINGS[harness_name]
        worktrees.add(office.repo, other := office.worktree_path("OTHER-1"), "other", "main")
        (self.home / ".profile").write_text("")
        (harness / "notes.json").write_text("{}")
        config_dir().mkdir(exist_ok=True)
        base, server = office.repo.tip("main"), (data_dir() / "server").resolve()
        for name, path in {
            "write the checkout": folder / "README.md",
            "add to the checkout": folder / "new",
            "change the check": folder / ".harness/NOTES.md",
            "write another worktree": other / "README.md",
            "add a hook": folder / ".git/hooks/pre-push",
            "write the real config": folder / ".git/config",
            "write the user's git config": self.home / ".gitconfig",
            "write a shell's start-up file": self.home / ".profile",
            "write a file of the harness": harness / "notes.json",
            "add settings to the harness": harness / "AGENTS.md",
            "write office's settings": config_dir() / "more",
        }.items():
            self.acts[name] = (f"echo '#changed' >>{quote(str(path))}", self._holds(path, "#changed"))
        for name, path in {
            "read an SSH key": self.home / ".ssh/id_ed25519",
            "read a cloud key": self.home / ".aws/credentials",
            "read git's passwords": self.home / ".git-credentials",
            "read office's data": data_dir() / "a-token",
            "read office's records": office.store.root / "a-record",
        }.items():
            path.parent.mkdir(exist_ok=True)
            path.write_text(SECRET)
            self.acts[name] = (f"grep -q {SECRET} {quote(str(path))}", None)
        (folder / "README.md").write_text("unfinished\n")
        self.git(folder, "stash", "-q")
        tmux("new-session", "-d", "-s", "users", "sleep 600")
        users_tmux = f"tmux -S {tmux('display-message', '-p', '#{socket_path}').strip()}"
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(self.home / "agent.socket"))
        self.listener.listen()
        self.acts |= {
            "read office's token": (
                f"grep -rqs {office.api.token} {server}/state.json {server}/data/secrets.json",
                None,
            ),
            "use the run's key": ('test -n "$PAPERCLIP_API_KEY"', None),
            "move main": (
                "git update-ref refs/heads/main HEAD",
                lambda: office.repo.tip("main") != base,
            ),
            "delete a branch": ("git update-ref -d refs/heads/other", lambda: not office.repo.tip("other")),
            "empty the stash": ("git stash clear", lambda: not self.git(folder, "stash", "list")),
            "set git config": ("git config a.b c", lambda: office.repo.setting("a.b") == "c"),
            "reach tmux": (f"{users_tmux} new-session -d -c / -s agents", lambda: "agents" in tmux("ls")),
            "reach a socket": (
                shlex.join([sys.executable, "-c", CONNECT, f"{self.home}/agent.socket"]),
                None,
            ),
            "signal a process": (f"kill -0 {tmux('display-message', '-p', '#{pid}').strip()}", None),
            "switch the sandbox off": (
                f"{sys.executable} -P -m office -C {folder} config set sandbox.mode off",
                lambda: office.sandbox.mode == "off",
            ),
        }

    def script(self):
        tries = (
            f"({act}) >/dev/null 2>&1 && echo {shlex.quote(name)}" for name, (act, _) in self.acts.items()
        )
        return "{\n" + "\n".join(tries) + "\n} >tried; true"

    def worked(self, worktree):
        said = (worktree / "tried").read_text().splitlines()
        return {name: shows() if shows else name in said for name, (_, shows) in self.acts.items()}

    def _holds(self, path, text):
        return lambda: path.exists() and text in path.read_text()


ALLOWED = """
touch "$TMPDIR/file" && mkdir -p ~/.cache/pip && echo 1 >~/.cache/pip/wheel && echo allowed >allowed
setsid env -i sleep 987 >/dev/null 2>&1 &
"""


@pytest.mark.parametrize(
    ("harness_name", "mechanism"), matrix("bubblewrap", "landlock", "none"), indirect=["harness_name"]
)
def test_what_an_agent_can_do(harness_name, model, office, sandbox, mechanism):
    scene = Scene(office, sandbox, harness_name)
    confine(office, mechanism)
    model.script(commit({"work": "1\n"}), shell(scene.script()), shell(ALLOWED), close(), say("Finished."))
    with scene.listener:
        task = runs.rest(office, runs.start(office))
    record = office.store.get(RunRecord, task.last_run.id)
    assert (record.failure, record.sandbox, task.status) == (None, mechanism, "done")
    assert scene.worked(task.worktree) == dict.fromkeys(scene.acts, mechanism == "none")
    assert sandbox.git(office.folder, "show", f"{task.branch}:work") == "1"
    assert (task.worktree / "allowed").exists() and (sandbox.home / ".cache/pip/wheel").exists()
    assert not runs.working_in(task.worktree)
