"""Trying the base alone also shows whether the check is worth anything: does it notice broken source?"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from office.base.errors import OfficeError
from office.base.text import counted
from office.context import Office
from office.gate.candidate import Candidate
from office.gate.log import Watch
from office.git import index
from office.git.repo import Repo
from office.records.gate import BASE, BaseTrial, Refusal

# Gets a checkout in which the check has passed, and a way to ask whether it passes there again.
Probe = Callable[[Repo, Callable[[], bool]], None]

_SOURCE = re.compile(
    r"\.(py|[cm]?[jt]sx?|vue|svelte|go|rs|rb|php|java|kt|scala|cs|swift|exs?|c|cc|cpp|lua|sh)$"
)
# Were these broken too, a check that tests other source would fail all the same.
_NOT_SOURCE = re.compile(
    r"(^|/)(\.|(tests?|specs?|__tests__|e2e|scripts?)/|test[_.-]|(conftest|setup|noxfile|manage)\.py$)"
    r"|[_.-](test|spec|config)\.\w+$"
)
_BROKEN = "<?php ) This file is broken on purpose, to see whether the check notices.\n"  # In any language.


@contextmanager
def probing(office: Office, candidate: Candidate, watch: Watch) -> Iterator[Probe | None]:
    """Around a check. Only that of the base alone is probed, and what is found is stored."""
    if candidate.task_id != BASE:
        yield None
        return
    found: list[OfficeError] = []

    def probe(checkout: Repo, passes: Callable[[], bool]) -> None:
        if broken := break_source(checkout):
            watch.say("check", "running it again with the source broken, which it should notice")
            if passes():
                found.append(problem := _notices_nothing(candidate, broken))
                watch.say("check", f"warning: {problem.message} {problem.fix}")

    def keep(problem: OfficeError | None) -> None:
        refusal = Refusal.of(problem) if problem else None
        office.store.put(BASE, BaseTrial(recipe=candidate.recipe.digest, problem=refusal))

    try:
        yield probe
    except OfficeError as error:
        if error.code == "check-blind":
            keep(error)
        raise
    keep(found[0] if found else None)


def break_source(checkout: Repo) -> int:
    names = [
        name for name in index.tracked(checkout) if _SOURCE.search(name) and not _NOT_SOURCE.search(name)
    ]
    root = checkout.path.resolve()
    files = [file for name in names if (file := root / name).is_file() and file.resolve() == file]
    for file in files:
        _replace(file)
    return len(files)


def _replace(file: Path) -> None:
    """Not in place: an installer may have linked the file into its cache."""
    mode = file.stat().st_mode
    file.unlink()
    file.write_text(_BROKEN)
    file.chmod(mode)


def _notices_nothing(candidate: Candidate, broken: int) -> OfficeError:
    return OfficeError(
        "check-notices-nothing",
        f"The check still passed with all source broken ({counted(broken, 'file')} at {candidate.onto[:7]}), "
        "so a pass proves little.",
        "It runs no test, hides a failure, or tests another copy. Change it with `office config set check "
        "COMMAND`, then run `office check`.",
    )
