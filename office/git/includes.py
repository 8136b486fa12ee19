"""Config files that git reads only under a condition."""

from pathlib import Path

from office.base.paths import typed_path
from office.git.repo import Repo


def includes_in_force(repo: Repo) -> list[tuple[str, Path]]:
    """Each `includeIf` condition whose file this checkout takes settings from, with that file."""
    fields = repo.fields("config", "-z", "--show-origin", "--list")
    origins = [repo.path / origin.removeprefix("file:") for origin in fields[::2]]
    read, found = {origin.resolve() for origin in set(origins)}, []
    for origin, entry in zip(origins, fields[1::2], strict=True):
        key, _, value = entry.partition("\n")
        if key.startswith("includeif.") and (file := (origin.parent / typed_path(value)).resolve()) in read:
            found.append((key.removeprefix("includeif.").removesuffix(".path"), file))
    return found
