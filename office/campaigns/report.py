"""Reports. They come from the stored results alone, so they need no server and no model."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from office.base import formats
from office.base.errors import OfficeError
from office.base.files import change_stamp, write_atomic
from office.campaigns.page import page
from office.campaigns.pooling import Stored, pooled
from office.campaigns.results import Results, known_campaigns
from office.campaigns.summary import Summary, summarise


class Listed(NamedTuple):
    file: Path
    summary: Summary | None
    problem: str = ""


def read_summary(file: Path) -> Summary:
    _, design, runs = _stored(file)
    return summarise(design, runs)


def read_pooled(files: Sequence[Path]) -> Summary:
    return pooled([_stored(file) for file in files])


def _stored(file: Path) -> Stored:
    results = Results(file)
    if (design := results.design()) is None:
        raise OfficeError("no-results", f"{file} has not run yet.", f"Start it: office campaign run {file}")
    return Stored(file, design, results.runs())


def write_report(file: Path) -> Summary:
    results, summary = Results(file), read_summary(file)
    formats.save(results.summary_path, summary)
    write_atomic(results.page_path, "\n".join([*page(summary), ""]))
    return summary


def list_campaigns(office: Path) -> list[Listed]:
    """The campaigns that ran from this office, or from no office at all."""
    listed = []
    for file in sorted(
        Path(known.file) for known in known_campaigns() if known.office in (None, str(office))
    ):
        results = Results(file)
        listed.append(_listed(file, (change_stamp(results.design_path), change_stamp(results.runs_folder))))
    return listed


@lru_cache(maxsize=64)
def _listed(file: Path, _stamp: object) -> Listed:
    try:
        return Listed(file, read_summary(file))
    except OfficeError as error:
        return Listed(file, None, f"{error.message} {error.fix}")
