"""How many lines a checkout has changed, while someone works in it. Nothing is locked or written."""

from contextlib import suppress

from office.git.repo import Repo

_MOST_NEW_FILES = 500
_MOST_BYTES = 2_000_000


def lines_changed(checkout: Repo, since: str) -> tuple[int, int]:
    """Added and removed, with what is uncommitted. Binary and very large new files count as nothing."""
    options = ("--numstat", "-M", "--no-ext-diff", "--no-textconv", "--ignore-submodules")
    counts = (row.split("\t") for row in checkout.run("diff-index", *options, since, "--").split("\n"))
    pairs = [(int(each[0]), int(each[1])) for each in counts if each[0].isdecimal()]
    added = sum(pair[0] for pair in pairs)
    for name in checkout.fields("ls-files", "-z", "--others", "--exclude-standard")[:_MOST_NEW_FILES]:
        with suppress(OSError):
            path = checkout.path / name
            if path.is_file() and not path.is_symlink() and path.stat().st_size <= _MOST_BYTES:
                added += 0 if b"\0" in (content := path.read_bytes()) else len(content.splitlines())
    return added, sum(pair[1] for pair in pairs)
