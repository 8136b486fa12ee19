"""A real bare remote with a teammate's clone. `Hosted` adds the real gh, and GitHub's stand-in for it."""

from office.landing.sync import keep_up
from office.records.remotes import Fetched, PullRequest
from tests.support.conda import conda_program
from tests.support.github import HOST, LOGIN, NAME, REPOSITORY, TOKEN, GitHub, serve
from tests.support.repositories import script
from tests.support.waiting import wait_for

_QUIET = "GH_TELEMETRY=false DO_NOT_TRACK=1 GH_NO_UPDATE_NOTIFIER=1 GH_NO_EXTENSION_UPDATE_NOTIFIER=1"


def look(desk, task):
    """As the keeper does every two minutes. A running keeper may be at it, with what it read earlier."""
    wait_for(lambda: desk.office.store.delete(Fetched, "main") or keep_up(desk.office), "a look at GitHub")
    return desk.office.store.get(PullRequest, task.id)


class Remote:
    def __init__(self, sandbox, folder):
        self.sandbox, self.folder = sandbox, folder
        self.path, self.teammate = sandbox.root / "remote.git", sandbox.root / "teammate"
        sandbox.git(sandbox.root, "clone", "-q", "--bare", folder, self.path)
        sandbox.git(sandbox.root, "clone", "-q", self.path, self.teammate)
        self.connect(folder)

    def connect(self, folder):
        self._add_remote(folder, "origin", f"https://me:s3cret@{NAME}.git", self.path)
        self.sandbox.git(folder, "branch", "--set-upstream-to=origin/main")

    def tips(self, bare=None):
        lines = self.sandbox.git(bare or self.path, "for-each-ref", "--format=%(refname:short) %(objectname)")
        return dict(line.split() for line in lines.splitlines())

    def teammate_pushes(self, files, branch="main"):
        self._as_teammate(branch)
        commit = self.sandbox.commit(self.teammate, files, "A teammate's work")
        self.sandbox.git(self.teammate, "push", "-q", "origin", f"HEAD:{branch}")
        return commit

    def go_offline(self):
        self.path.rename(self.path.with_suffix(".away"))

    def _add_remote(self, folder, name, url, bare):
        # Git rewrites this address to the folder, so nothing leaves the machine.
        self.sandbox.git(folder, "config", f"url.{bare}.insteadOf", url)
        self.sandbox.git(folder, "remote", "add", "-f", name, url)

    def _as_teammate(self, branch):
        self.sandbox.git(self.teammate, "fetch", "-q")
        self.sandbox.git(self.teammate, "checkout", "-q", "--detach", f"origin/{branch}")


class Hosted(Remote):
    def __init__(self, sandbox, folder, gh=None):
        super().__init__(sandbox, folder)
        self.github, self._home = GitHub(self.path), sandbox.root / "gh"
        self._home.mkdir()
        sandbox.at_close.append(serve(self.github, self._home / "socket"))
        (self._home / "config.yml").write_text(f'version: "1"\nhttp_unix_socket: {self._home / "socket"}\n')
        self.sign_in()
        own = f"HOME={self._home} GH_CONFIG_DIR={self._home} TMPDIR={self._home} {_QUIET}"
        script(sandbox.bin / "gh", f'{own} exec {gh or conda_program("gh")} "$@"')

    @property
    def pulls(self):
        return self.github.pulls

    def sign_in(self):
        (self._home / "hosts.yml").write_text(f"{HOST}:\n  user: {LOGIN}\n  oauth_token: {TOKEN}\n")

    def sign_out(self):
        (self._home / "hosts.yml").unlink()

    def add_fork(self, name="fork", owner=LOGIN):
        bare = self.github.repositories[owner] = self.sandbox.root / f"{owner}.git"
        self.sandbox.git(self.sandbox.root, "clone", "-q", "--bare", self.path, bare)
        self._add_remote(self.folder, name, f"https://{HOST}/{owner}/{REPOSITORY}.git", bare)
        return bare

    def merge_pull(self, number, how):
        """As GitHub's button does: `how` is merge, squash or rebase. The branch is deleted."""
        pull = self.pulls[number - 1]
        head, bare = self.github.head_of(pull), self.github.repositories[pull["owner"]]
        self._as_teammate("main")
        steps = {
            "merge": [f"merge -q --no-ff --no-edit {head}"],
            "squash": [f"merge -q --squash {head}", "commit -qm Squashed"],
            "rebase": [f"cherry-pick -x HEAD..{head}"],
        }
        fetch, delete = f"fetch -q {bare} {pull['head']}", f"push -q {bare} :{pull['head']}"
        for step in (fetch, *steps[how], "push -q origin HEAD:main", delete):
            self.sandbox.git(self.teammate, *step.split())
        commit = self.tips()["main"]
        pull.update(state="MERGED", mergeCommit={"oid": commit}, lastHead=head)
        return commit
