"""The commit that is judged: an arm's code, with the tests and their settings as they landed."""

from pathlib import Path
from typing import NamedTuple

from office.campaigns.file import OwnTask
from office.campaigns.own import inline_tests
from office.campaigns.own.protected import Protected
from office.git import changes, index, objects, overlay, throwaway, trees
from office.git.changes import ABSENT, Entry
from office.git.repo import Repo

_FILE = "100"  # How the mode of a plain file starts.


class Blend(NamedTuple):
    set_aside: list[str]  # The settings that the arm changed in its own way, which do not count.
    lost: list[str]  # Files that the arm removed although they hold tests among their code.


def check_out_blend(repo: Repo, task: OwnTask, protected: Protected, source: Path, commit: str) -> Blend:
    """`repo` is made for it. `commit` is the arm's, in the repository `source`."""
    throwaway.create(repo, task.folder)
    throwaway.fetch(repo, task.folder, task.landed)
    for place, needed in {(task.folder, task.before), (source, commit)}:
        throwaway.fetch(repo, place, needed)
    by_arm = {entry.path for entry in changes.entries(repo, task.before, commit)}
    differing = {entry.path: entry for entry in changes.entries(repo, commit, task.landed)}
    restored, settings, lost = [], set(), []
    for path, entry in differing.items():
        if protected.is_setting(path):
            settings.add(path)
        if path in settings or protected.is_test(path):
            restored.append(entry)
        elif path.endswith(".rs"):
            tests = inline_tests.split(_text(repo, task.landed, path, entry.new_mode))[1]
            if entry.old_mode.startswith(_FILE):
                code, own = inline_tests.split(_text(repo, commit, path, entry.old_mode))
                if own != tests:
                    blob = trees.store_blob(repo, f"{code}\n{tests}".encode(errors="surrogateescape"))
                    restored.append(entry._replace(new_mode=entry.old_mode, new_id=blob))
            elif tests and path in by_arm:
                lost.append(path)
    _check_out(repo, commit, restored)
    # What the project ignores is built or installed. Committed, it would stand in for the real thing.
    added = map(differing.__getitem__, by_arm.intersection(differing, index.tracked_but_ignored(repo)))
    if built := [entry for entry in added if entry.new_mode == ABSENT and not protected.is_code(entry.path)]:
        _check_out(repo, commit, [*restored, *built])
    return Blend(sorted(settings & by_arm | {entry.path for entry in built}), lost)


def inline_tests_changed(repo: Repo, before: str, landed: str, entry: Entry) -> tuple[bool, bool]:
    """Whether a commit changed the code of a Rust file, and whether it changed its tests."""
    old = inline_tests.split(_text(repo, before, entry.path, entry.old_mode))
    new = inline_tests.split(_text(repo, landed, entry.path, entry.new_mode))
    return old[0].strip() != new[0].strip(), bool(new[1]) and old[1] != new[1]


def _text(repo: Repo, commit: str, path: str, mode: str) -> str:
    content = objects.read_file(repo, commit, path) if mode.startswith(_FILE) else None
    return (content or b"").decode(errors="surrogateescape")


def _check_out(repo: Repo, commit: str, restored: list[Entry]) -> None:
    tree = overlay.with_files(repo, commit, restored)
    throwaway.check_out(repo, overlay.scratch_commit(repo, tree, commit, "Put in the tests that landed"))
