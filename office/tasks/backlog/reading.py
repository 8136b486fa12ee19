"""From the text of a list to its entries, each checked as a task would be."""

import re
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from office.base.errors import OfficeError
from office.base.files import read_typed_text
from office.base.text import storable
from office.tasks.backlog import columns
from office.tasks.backlog.entries import MOST_TASKS, NOTHING, Problem, Rows, TaskList, checked_entry, refusal
from office.tasks.backlog.from_csv import find_header, read_csv
from office.tasks.backlog.from_json import read_json
from office.tasks.backlog.from_markdown import ITEM, read_markdown

MOST_BYTES = 4 * 2**20
_BY_SUFFIX = {".md": read_markdown, ".markdown": read_markdown, ".csv": read_csv, ".json": read_json}
_ENOUGH_TO_TELL = 20_000
_HEADING_OR_BLANK = re.compile(r"\s*(#.*)?")
_FENCE = re.compile(r"^```.*$", re.MULTILINE)
_JSON_ARRAY = re.compile(r"\s*\[\s*\{")
_JSON_START = re.compile(r'\s*(\{|\[\s*(\{|"|\]\s*$))')


def read_file(path: Path) -> TaskList:
    try:
        text = read_typed_text(path, MOST_BYTES)
    except OfficeError as error:
        fix = error.fix if path.exists() else "Name a Markdown, CSV or JSON file."
        raise OfficeError("bad-input", error.message, fix) from error
    return read_list(text, storable(path.name))


def read_list(text: str, name: str) -> TaskList:
    """The suffix of `name` says which format it is, or else the text does. `in_order` checks the blockers."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > MOST_BYTES:
        raise OfficeError("too-large", f"{name} is over {MOST_BYTES // 2**20} MiB.", "Split it.")
    text = _unfenced(text)
    found = (_BY_SUFFIX.get(Path(name).suffix.casefold()) or _reader_for(text))(text)
    if len(found.rows) > MOST_TASKS:
        message = f"{name} has {len(found.rows):,} tasks; the limit is {MOST_TASKS:,}."
        raise OfficeError("too-large", message, "Split it.")
    entries, problems = [], list(found.problems)
    for row in found.rows:
        try:
            entries.append(checked_entry(row))
        except OfficeError as error:
            problems.append(Problem(row.line, error.message, error.fix))
    if problems:
        raise refusal(name, problems)
    if not entries and not found.ticked:
        fix = "Write a Markdown list (- a task), CSV with a `title` column, or a JSON array."
        raise OfficeError("bad-input", f"{name} has no tasks.", fix)
    ids = {entry.id.casefold() for entry in entries}
    entries = [replace(entry, blockers=_apart(entry.blockers, ids)) for entry in entries]
    return TaskList(name, entries, found.ticked, found.unread)


def starts_as_list(text: str) -> bool:
    """Whether a paste is plainly meant as several tasks, right or wrong, and not as one with steps."""
    text = _unfenced(text)
    if _JSON_ARRAY.match(text):
        return True
    text = text[:_ENOUGH_TO_TELL]
    if _reader_for(text) is read_csv and (header := find_header(text)):
        return len(columns.positions(header.names)) > 1 or (
            header.line == 1 and header.names[0].lower() == "title"
        )
    above = (item := ITEM.search(text)) and text[: item.start()].split("\n")
    if not above or not all(_HEADING_OR_BLANK.fullmatch(line) for line in above):
        return False
    found = read_markdown(text)
    return len(found.rows) + found.ticked > 1


def _unfenced(text: str) -> str:
    """A list that was copied from a chat comes as one block of code. Its lines keep their numbers."""
    whole = text.strip()
    is_one_block = whole.startswith("```") and whole.endswith("\n```") and len(_FENCE.findall(whole)) == 2
    return _FENCE.sub("", text) if is_one_block else text


def _reader_for(text: str) -> Callable[[str], Rows]:
    if _JSON_START.match(text):
        return read_json
    item = ITEM.search(text)
    header = find_header(text[: item.start()] if item else text)  # A cell may hold a list.
    is_heading = header and item and len(header.names) == 1
    return read_csv if header and not is_heading else read_markdown


def _apart(blockers: tuple[str, ...], ids: set[str]) -> tuple[str, ...]:
    """Spaces part blockers too, unless they are within an id."""
    names: list[str] = []
    for blocker in blockers:
        if blocker.casefold() in ids:
            names.append(blocker)
        elif blocker.casefold() not in NOTHING:
            names += blocker.split()
    return tuple(names)
