"""A real bare remote with a teammate's clone, and the stand-in for GitHub's side."""

import json
import sys
from pathlib import Path

from tests.support.repositories import script

NAME = "github.example.invalid/acme/app"


class Remote:
    def __init__(self, sandbox, folder):
        self.sandbox, self.folder = sandbox, folder
        self.path, self.teammate = sandbox.root / "remote.git", sandbox.root / "teammate"
        self._state = sandbox.root / "github.json"
        sandbox.git(sandbox.root, "clone", "-q", "--bare", folder, self.path)
        sandbox.git(sandbox.root, "clone", "-q", self.path, self.teammate)
        # Git rewrites this address to the folder, so nothing leaves the machine.
        url = f"https://me:s3cret@{NAME}.git"
        sandbox.git(folder, "config", f"url.{self.path}.insteadOf", url)
        sandbox.git(folder, "remote", "add", "-f", "origin", url)
        sandbox.git(folder, "branch", "--set-upstream-to=origin/main")
        self._save({"name": NAME, "remote": str(self.path), "signed_in": True, "pulls": [], "issues": []})
        script(
            sandbox.bin / "gh",
            f'exec {sys.executable} -IS {Path(__file__).with_name("gh.py")} {self._state} "$@"',
        )

    def tips(self):
        lines = self.sandbox.git(self.path, "for-each-ref", "--format=%(refname:short) %(objectname)")
        return dict(line.split() for line in lines.splitlines())

    def teammate_pushes(self, files, branch="main"):
        self._as_teammate(branch)
        commit = self.sandbox.commit(self.teammate, files, "A teammate's work")
        self.sandbox.git(self.teammate, "push", "-q", "origin", f"HEAD:{branch}")
        return commit

    def go_offline(self):
        self.path.rename(self.path.with_suffix(".away"))

    @property
    def pulls(self):
        return self._load()["pulls"]

    def set(self, **state):
        self._save(self._load() | state)

    def set_pull(self, number, **fields):
        self.set(pulls=[pull | fields if pull["number"] == number else pull for pull in self.pulls])

    def merge_pull(self, number, how):
        """As GitHub's button does: `how` is merge, squash or rebase. The branch is deleted."""
        branch = self.pulls[number - 1]["head"]
        head = self.tips()[branch]
        self._as_teammate("main")
        steps = {
            "merge": [f"merge -q --no-ff --no-edit {head}"],
            "squash": [f"merge -q --squash {head}", "commit -qm Squashed"],
            "rebase": [f"cherry-pick -x HEAD..{head}"],
        }
        for step in (*steps[how], f"push -q origin HEAD:main :{branch}"):
            self.sandbox.git(self.teammate, *step.split())
        commit = self.tips()["main"]
        self.set_pull(number, state="MERGED", mergeCommit={"oid": commit}, mergedHead=head)
        return commit

    def _as_teammate(self, branch):
        self.sandbox.git(self.teammate, "fetch", "-q")
        self.sandbox.git(self.teammate, "checkout", "-q", "--detach", f"origin/{branch}")

    def _load(self):
        return json.loads(self._state.read_text())

    def _save(self, state):
        self._state.write_text(json.dumps(state))
