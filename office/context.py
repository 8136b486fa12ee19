"""One office: an adopted folder, with the way to its server, its repository and its records."""

import copy
import re
import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from office.base import paths
from office.base.errors import OfficeError
from office.base.files import change_stamp
from office.base.progress import Progress, quiet
from office.config import credentials, kept_copy, settings
from office.config import project as project_config
from office.config.last_good import LastGood
from office.git.repo import Repo, branch_ref
from office.records.branch_prefix import BranchPrefix
from office.records.offices import Binding, all_bindings, find_binding
from office.records.sandbox import Sandbox, sandbox_of
from office.records.store import Store

if TYPE_CHECKING:
    from office.paperclip.client import Paperclip

BRANCH_PREFIX = "office/"
# Git cannot have a branch called office beside office/KEY. A repository with one gets the second.
BRANCH_PREFIXES = (BRANCH_PREFIX, "office-tasks/")


class Office:
    """Safe to share between threads. Nothing is opened before it is used."""

    def __init__(self, binding: Binding, start_server: bool = True, progress: Progress = quiet) -> None:
        self.binding = binding
        self.folder = Path(binding.folder)
        self.project_id = binding.project_id
        self.company_id = binding.company_id
        self.embedded = binding.url is None
        self.repo = Repo(self.folder)
        self.store = Store.of_project(binding.project_id, progress)
        self.state_dir = paths.office_state_dir(self.folder)
        self.worktrees_dir = worktrees_dir(binding.project_id)
        self.start_server = start_server
        self._progress = progress
        self._api: Paperclip | None = None
        self._connecting = threading.Lock()
        self._config: tuple[object, project_config.HarnessConfig] | None = None
        self._borrowed_at: object = None
        self._kept_at: object = None
        self._last_good: LastGood | None = None
        self._unconfined = False
        self._follow_checkout()

    def for_live_work(self, warn: Progress = quiet) -> "Office":
        """This office for a run or a review, which a typo saved in the options meanwhile must not end."""
        steady = copy.copy(self)
        kept = None
        with suppress(OfficeError):
            kept = project_config.load_kept(self.folder)
        steady._last_good = LastGood(self._read_own_config, kept, warn)
        return steady

    def outside_sandbox(self) -> "Office":
        """For trying the base, and nothing else: a change never runs outside."""
        outside = copy.copy(self)
        outside._unconfined = True
        return outside

    @property
    def sandbox(self) -> Sandbox:
        return Sandbox() if self._unconfined else sandbox_of(self.store)

    @property
    def prices(self) -> dict[str, settings.Price]:
        """The user's own."""
        return self._last_good.prices() if self._last_good else settings.load().prices

    @property
    def config(self) -> project_config.HarnessConfig:
        """harness.toml as it is now."""
        return self._last_good.config() if self._last_good else self._read_config()

    def _read_config(self) -> project_config.HarnessConfig:
        self._follow_checkout()
        stamp = change_stamp(project_config.config_path(self.folder))
        if self._config is None or self._config[0] != stamp:
            self._config = (stamp, project_config.load(self.folder))
        return self._config[1]

    def _read_own_config(self) -> project_config.HarnessConfig:
        """So that a run's log says when it goes by office's copy."""
        config = self._read_config()
        if project_config.harness_dir(self.folder) == kept_copy.place(self.folder):
            path = self.folder / project_config.FOLDER / project_config.FILE
            raise OfficeError("bad-config", f"{path} is missing.", "See `office repair`.")
        return config

    def _follow_checkout(self) -> None:
        own = self.folder / project_config.FOLDER
        files = [
            change_stamp(f"{own}/{name}") for name in (project_config.FILE, project_config.CHECK_FILE, "")
        ]
        if files != self._kept_at and (self.folder / ".git").exists():
            project_config.keep_copy(self.folder)
            if None in files[:2]:
                _keep_stashed_edits(self.folder, self.binding.adopted_at.timestamp())
            self._kept_at = files
        if (
            not (self.folder / project_config.FOLDER / project_config.FILE).exists()
            and (self.folder / ".git").exists()
        ):
            stamp = (self.repo.refs_stamp(), change_stamp(self.repo.git_dir / "HEAD"))
            if stamp != self._borrowed_at:
                borrow_harness_of_base(self.folder)
                self._borrowed_at = stamp

    @property
    def base(self) -> str:
        return self.config.base

    @property
    def api(self) -> "Paperclip":
        with self._connecting:
            if self._api is None:
                self._api = connect(self.binding.url, self.start_server, self._progress)
            return self._api

    def disconnect(self) -> None:
        """Look for the server anew next time: it may come back on another port or with another token."""
        self._api = None

    @cached_property
    def user_id(self) -> str:
        from office.paperclip.access import me

        return me(self.api).user_id

    @property
    def branch_prefix(self) -> str:
        try:
            chosen = self.store.get(BranchPrefix, BranchPrefix.KEY)
        except OfficeError as error:
            if error.code != "bad-record":
                raise
            # Every task needs it, and git can tell. It is first stored when the usual prefix is barred.
            usual = any(name.startswith(BRANCH_PREFIX) for name in self.repo.branch_tips())
            chosen = BranchPrefix(prefix=BRANCH_PREFIX if usual else BRANCH_PREFIXES[1])
            self.store.put(BranchPrefix.KEY, chosen)
        return chosen.prefix if chosen else BRANCH_PREFIX

    def branch_name(self, key: str) -> str:
        return f"{self.branch_prefix}{key}"

    def worktree_path(self, key: str) -> Path:
        return self.worktrees_dir / self.branch_name(key)


def borrow_harness_of_base(folder: Path) -> None:
    """A branch from before .harness/ was committed lacks it. The base's then applies, not the defaults."""
    import shutil

    from office.base.locks import locked
    from office.git import export

    repo, link, path = (
        Repo(folder),
        project_config.borrowed_dir(folder),
        f"{project_config.FOLDER}/{project_config.FILE}",
    )
    texts = {} if export.object_at(repo, "HEAD", path) else export.branches_with(repo, path)
    base = next((branch for branch, text in texts.items() if project_config.is_for_base(text, branch)), None)
    if not (tree := base and export.object_at(repo, branch_ref(base), project_config.FOLDER)):
        link.unlink(missing_ok=True)
        return
    with locked(link.with_suffix(".lock"), "reading the base's .harness/"):
        copy, draft = link.with_name(f"harness-{tree}"), link.with_name("harness-draft")
        if not copy.exists():
            shutil.rmtree(draft, ignore_errors=True)
            export.export(repo, tree, draft)
            draft.rename(copy)
        if link.resolve() != copy.resolve():
            draft.symlink_to(copy.name)
            draft.replace(link)


def _keep_stashed_edits(folder: Path, adopted_at: float) -> None:
    """A stash may have taken files that were edited after office last looked."""
    import tempfile

    from office.git import export, stash

    repo = Repo(folder)
    for name in (project_config.FILE, project_config.CHECK_FILE):
        kept = change_stamp(kept_copy.place(folder) / name)
        with suppress(OfficeError, OSError):
            if (folder / project_config.FOLDER / name).exists():
                continue
            found = stash.holding(repo, f"{project_config.FOLDER}/{name}")
            if found and found[1] >= int(kept[1] / 1e9 if kept else adopted_at):
                with tempfile.TemporaryDirectory() as scratch:
                    export.export(repo, f"{found[2]}:{project_config.FOLDER}", Path(scratch))
                    kept_copy.update(folder, Path(scratch), whole=False)


def worktrees_dir(project_id: str) -> Path:
    return paths.data_dir().resolve() / "worktrees" / re.sub(r"\W", "", project_id)[:12]


def connect(url: str | None, start_server: bool = True, progress: Progress = quiet) -> "Paperclip":
    """A client for the server at `url`, or for the embedded one."""
    from office.paperclip.client import Paperclip

    if url:
        return Paperclip(url, credentials.token_for(url))
    from office.runtime import server

    endpoint = server.ensure_server(progress) if start_server else server.running_server()
    if endpoint is None:
        raise OfficeError(
            "unreachable", "The embedded Paperclip is not running.", "Run `office server start`."
        )
    return Paperclip(endpoint.url, endpoint.token)


def open_office(start: Path, start_server: bool = True, progress: Progress = quiet) -> Office:
    """The office whose folder, or one of whose worktrees, holds `start`."""
    binding = binding_around(start)
    if binding is None and (moved := moved_around(start)):
        cause = f"The folder has moved to {moved[0]} from {moved[1].folder}."
        raise OfficeError("not-adopted", cause, "Run `office` there, which follows it.")
    if binding is None:
        raise OfficeError(
            "not-adopted",
            f"{start} is not in an adopted folder.",
            "Adopt one with `office FOLDER --new`, or name one with `-C FOLDER`.",
        )
    return Office(binding, start_server, progress)


def binding_around(start: Path) -> Binding | None:
    here = start.resolve()
    if not here.is_dir():
        raise OfficeError("not-adopted", f"There is no folder {start}.", "Check the path.")
    for folder in (here, *here.parents):
        if binding := find_binding(folder):
            return binding
        if (folder / ".git").is_file():
            if binding := _binding_of_worktree(folder):
                return binding
        elif (folder / ".git").is_dir():
            return None
    return None


def moved_around(start: Path) -> tuple[Path, Binding] | None:
    """The repository that holds `start`, and the binding that it had before it was moved there."""
    here = start.resolve()
    folder = next((each for each in (here, *here.parents) if (each / ".git").exists()), None)
    gone = [binding for binding in all_bindings() if not Path(binding.folder, ".git").exists()]
    if folder is None or not gone or find_binding(folder):
        return None
    named = None
    with suppress(OfficeError):
        named = project_config.load(folder).project_id
    # Git's own list of worktrees tells too, when harness.toml is lost or names the project of another clone.
    links = "".join(path.read_text(errors="replace") for path in folder.glob(".git/worktrees/*/gitdir"))
    for binding in gone:
        if binding.project_id == named or f"{worktrees_dir(binding.project_id)}/" in links:
            return folder, binding
    return None


def _binding_of_worktree(worktree: Path) -> Binding | None:
    bindings = [binding for binding in all_bindings() if Path(binding.folder, ".git").exists()]
    for binding in bindings:
        if worktree.is_relative_to(worktrees_dir(binding.project_id)):
            return binding
    shared = Repo(worktree).common_dir
    return next((binding for binding in bindings if Repo(Path(binding.folder)).common_dir == shared), None)
