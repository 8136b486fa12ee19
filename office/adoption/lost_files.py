"""Files of `.harness/` that are gone, while office's copy of them applies."""

from pathlib import Path

from office.config import kept_copy
from office.config import project as project_config
from office.git import stash
from office.git.repo import Repo


def stash_with(folder: Path, name: str | Path) -> str | None:
    """`git stash pop` fails on a file that exists, so one that is in a stash must not be written again."""
    found = stash.holding(Repo(folder), f"{project_config.FOLDER}/{name}")
    return found[0] if found else None


def restore(folder: Path) -> list[Path]:
    """Write what is lost and in no stash. Returns the paths."""
    own = folder / project_config.FOLDER
    is_whole = all((own / name).exists() for name in (project_config.FILE, project_config.CHECK_FILE))
    if is_whole or (project_config.borrowed_dir(folder).is_dir() and project_config.is_borrowed(folder)):
        return []
    names = [name for name in kept_copy.missing(folder, own) if not stash_with(folder, name)]
    kept_copy.restore(folder, own, names)
    return [own / name for name in names]
