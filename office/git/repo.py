"""Running git so that neither the user's settings nor the caller's environment change the answer."""

import os
import signal
import subprocess
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from office.base.environment import without_paperclip
from office.base.errors import OfficeError
from office.base.files import change_stamp
from office.base.text import end_of
from office.git import fence

OLDEST_GIT = (2, 38)  # The first that can merge without a checkout.
_REF_TABLES = ("packed-refs", "reftable/tables.list")
TIMEOUT_SECONDS = 600.0

# These say who the user is and how to reach a remote. Any other could point git at another repository.
_KEPT_VARIABLES = (
    "GIT_AUTHOR_NAME",
    "GIT_AUTHOR_EMAIL",
    "GIT_COMMITTER_NAME",
    "GIT_COMMITTER_EMAIL",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_EXEC_PATH",
    "GIT_LFS_",
    "GIT_SSH",
    "GIT_SSL_",
    "GIT_PROXY_",
)
_NEVER_ASK = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "false",
    "GIT_EDITOR": "false",
    "GIT_SEQUENCE_EDITOR": "false",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_OPTIONAL_LOCKS": "0",
    "LANGUAGE": "en",
}
_SETTINGS = (
    "color.ui=never",
    "core.bigFileThreshold=512m",
    "core.checkStat=default",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.quotePath=false",
    "core.splitIndex=false",
    "core.trustctime=true",
    "core.untrackedCache=false",
    "core.useReplaceRefs=false",
    "core.warnAmbiguousRefs=false",
    f"diff.orderFile={os.devnull}",
    "diff.renameLimit=5000",
    "diff.suppressBlankEmpty=false",
    "gc.auto=0",
    "i18n.logOutputEncoding=UTF-8",
    "log.showSignature=false",
    "maintenance.auto=false",
    "merge.default=text",
    "merge.directoryRenames=conflict",
    "merge.renameLimit=5000",
    "merge.renames=true",
    "submodule.recurse=false",
    "user.useConfigOnly=true",
)
# For office's own bookkeeping, which must not depend on the user having an identity.
OWN_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "office"), ("EMAIL", "office@localhost"))
}
THROWAWAY_PREFIX = "office-gate-"  # Of the worktrees in which checks run.
NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")


class Output(NamedTuple):
    status: int
    out: bytes
    err: str

    @property
    def text(self) -> str:
        return os.fsdecode(self.out)


def without_git(source: Mapping[str, str] | None = None) -> dict[str, str]:
    """An environment in which git finds the repository from its working directory, and never prompts."""
    return {
        name: value
        for name, value in without_paperclip(source).items()
        if name != "GPG_TTY" and (not name.startswith("GIT_") or name.startswith(_KEPT_VARIABLES))
    } | {"GIT_TERMINAL_PROMPT": "0"}


def git_command(*args: str | Path) -> list[str]:
    settings = (part for setting in _SETTINGS for part in ("-c", setting))
    return ["git", "--no-pager", *settings, *map(str, args)]


def branch_ref(branch: str) -> str:
    """The full name, which no tag or file can be mistaken for."""
    return f"refs/heads/{branch}"


def not_installed() -> OfficeError:
    return OfficeError("git", "git is not installed.", "Install git, then try again.")


class Repo:
    """One checkout. `env` is added to the environment of every git that it runs."""

    def __init__(self, path: Path, env: Mapping[str, str] | None = None, fenced: bool = True) -> None:
        """`fenced` may be False only for a command that reads nothing that a confined one could write."""
        self.path, self.fenced = path, fenced
        self.env = dict(env or {})

    def with_env(self, env: Mapping[str, str]) -> "Repo":
        return Repo(self.path, {**self.env, **env}, self.fenced)

    def invocation(self, *args: str | Path) -> tuple[list[str], dict[str, str]]:
        """The command line and the whole environment with which git runs here."""
        command, env = git_command(*args), without_git() | _NEVER_ASK | self.env
        if self.fenced and (found := fence.around(self.path)):
            command[:1] = [str(found.script)] if found.confines_all else ["git", *NO_HOOKS]
            env |= found.variables(env, None if found.confines_all else self.git_dir)
        return command, env

    def call(
        self,
        *args: str | Path,
        stdin: bytes = b"",
        ok: Collection[int] | None = (0,),
        timeout: float = TIMEOUT_SECONDS,
    ) -> Output:
        """Run git with no terminal. A status outside `ok` raises; `ok=None` accepts any."""
        command, env = self.invocation(*args)
        try:
            child = subprocess.Popen(
                command,
                cwd=self.path,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        except (FileNotFoundError, NotADirectoryError) as error:
            raise (not_installed() if self.path.is_dir() else self.gone()) from error
        with child:
            try:
                out, err = child.communicate(stdin, timeout)
            except BaseException as error:
                _stop(child)
                if isinstance(error, subprocess.TimeoutExpired):
                    raise self.failure(args, f"no answer within {timeout:.0f} s") from error
                raise
        output = Output(child.returncode, out, err.decode(errors="replace").strip())
        if ok is not None and output.status not in ok:
            raise self.failure(args, output.err or output.text.strip() or f"exit status {output.status}")
        return output

    def run(
        self,
        *args: str | Path,
        stdin: bytes = b"",
        ok: Collection[int] = (0,),
        timeout: float = TIMEOUT_SECONDS,
    ) -> str:
        """What git printed, without the last line feed."""
        return self.call(*args, stdin=stdin, ok=ok, timeout=timeout).text.removesuffix("\n")

    def fields(self, *args: str | Path, stdin: bytes = b"") -> list[str]:
        """The NUL-terminated fields that a command with `-z` prints."""
        return self.call(*args, stdin=stdin).text.split("\0")[:-1]

    def failure(self, args: tuple[str | Path, ...], cause: str) -> OfficeError:
        words = (word for word in map(str, args) if not word.startswith("-") and "=" not in word)
        return OfficeError(
            "git",
            f"git {next(words, '')} failed in {self.path}: {end_of(cause, 2000)}",
            "Mend what git names, then try again.",
        )

    def gone(self) -> OfficeError:
        return OfficeError("git", f"The folder {self.path} is gone.", "Run: office repair")

    def create(self, settings: Mapping[str, str], *options: str) -> None:
        """Make a repository here, with nothing of the user's template."""
        self.run("init", "-q", "--template=", *options)
        for name, value in settings.items():
            self.run("config", name, value)

    def resolve(self, ref: str) -> str | None:
        """The commit that a name stands for, or None when there is no such name."""
        found = self.call("rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}", ok=(0, 1))
        if found.status and found.err:
            raise self.failure(("rev-parse",), found.err)
        return found.text.strip() or None

    def head(self) -> str:
        return self.run("rev-parse", "HEAD")

    def tip(self, branch: str) -> str | None:
        return self.resolve(branch_ref(branch))

    def tree(self, commit: str) -> str:
        return self.run("rev-parse", "--verify", "--end-of-options", f"{commit}^{{tree}}")

    def is_ancestor(self, older: str, newer: str) -> bool:
        return self.call("merge-base", "--is-ancestor", older, newer, ok=(0, 1)).status == 0

    def fork_point(self, base: str, tip: str, *other_bases: str) -> str:
        """The newest commit of `tip` that a base has too."""
        if found := self.run("merge-base", "--end-of-options", tip, base, *other_bases, ok=(0, 1)):
            return found
        raise OfficeError(
            "git",
            f"{tip[:12]} and {base[:12]} share no history.",
            "Start the branch from the base. In a shallow clone, run: git fetch --unshallow",
        )

    def current_branch(self) -> str | None:
        """None when HEAD is detached."""
        return self.run("symbolic-ref", "-q", "HEAD", ok=(0, 1)).removeprefix("refs/heads/") or None

    def setting(self, name: str, kind: str | None = None) -> str | None:
        typed = [f"--type={kind}"] if kind else []
        return self.run("config", *typed, "--get", name, ok=(0, 1)) or None

    @cached_property
    def git_dir(self) -> Path:
        """Where this checkout's HEAD and index are. Found without starting git, when it can be."""
        marker = self.path / ".git"
        if (found := fence.around(self.path)) and (real := found.git_dir):
            return real
        if marker.is_dir():
            return marker.resolve()
        with suppress(OSError):
            named = os.fsdecode(marker.read_bytes()).removeprefix("gitdir: ").rstrip("\r\n")
            if (self.path / named / "HEAD").exists():
                return (self.path / named).resolve()
        return Path(Repo(self.path, self.env, fenced=False).run("rev-parse", "--absolute-git-dir"))

    @cached_property
    def common_dir(self) -> Path:
        """Where the objects and branches are, which linked worktrees share."""
        try:
            return (self.git_dir / os.fsdecode((self.git_dir / "commondir").read_bytes()).strip()).resolve()
        except FileNotFoundError:
            return self.git_dir

    def branch_tips(self) -> dict[str, str]:
        lines = self.run("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
        return dict(line.split(" ") for line in lines.split("\n") if line)

    def remote_branches(self) -> list[str]:
        """Those of all remotes as last fetched, without the remote's name."""
        return self.run("for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes").split()

    def unmerged_branches(self, revision: str) -> set[str]:
        """The branches with a commit that `revision` lacks."""
        without = f"--no-merged={revision}"
        lines = self.run("for-each-ref", "--format=%(refname:lstrip=2)", without, "refs/heads")
        return set(filter(None, lines.split("\n")))

    def refs_stamp(self) -> object:
        """A cheap value that differs once a branch has moved. Git replaces a ref's file to change it."""
        paths = [self.common_dir / name for name in _REF_TABLES]
        for folder, _, names in os.walk(self.common_dir / "refs" / "heads"):
            paths += (Path(folder, name) for name in names if not name.endswith(".lock"))
        return tuple((path, change_stamp(path)) for path in sorted(paths))

    def remote_stamp(self, name: str) -> object:
        """The same for one branch of a remote, such as origin/main, which a push or a fetch moves."""
        return tuple(change_stamp(self.common_dir / file) for file in (*_REF_TABLES, f"refs/remotes/{name}"))

    def identity_problem(self) -> str | None:
        """Why git cannot make a commit here, or None when it can."""
        for role in ("GIT_COMMITTER_IDENT", "GIT_AUTHOR_IDENT"):
            if self.call("var", role, ok=None).status:
                return "git has no identity here: user.name or user.email is not set."
        return None

    def require_identity(self) -> None:
        if problem := self.identity_problem():
            raise OfficeError(
                "no-identity",
                problem,
                'Run: git config --global user.name "Your Name" and git config --global user.email ADDRESS',
            )

    def version_problem(self) -> str | None:
        found = self.run("version").split()[2]
        if tuple(int(part) for part in found.split(".")[:2]) < OLDEST_GIT:
            return f"git {found} is too old: office needs {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or newer."
        return None


def find_root(path: Path) -> Path:
    """The top folder of the checkout that holds `path`."""
    if not path.is_dir():
        raise OfficeError("not-a-repository", f"{path} is not a folder.", "Name a folder that exists.")
    found = Repo(path, {"LC_ALL": "C"}).call("rev-parse", "--show-toplevel", ok=None)
    if found.status == 0:
        return Path(found.text.removesuffix("\n")).resolve()
    if "not a git repository" in found.err:
        raise OfficeError(
            "not-a-repository",
            f"{path} is not in a git repository.",
            "Run git init there and make a first commit.",
        )
    raise OfficeError(
        "not-a-repository", f"git cannot work in {path}: {found.err}", "Name a folder with checked-out files."
    )


def _stop(child: subprocess.Popen[bytes]) -> None:
    """End git and its hooks. Asked politely, git removes its lock files."""
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(child.pid, signal.SIGTERM)
        child.wait(5)
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
