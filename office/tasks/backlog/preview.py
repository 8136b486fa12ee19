"""What an import would file: a list, set against the project's tasks and against earlier imports."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from itertools import count

from office.base.clock import now
from office.base.text import counted, one_line, start_of
from office.context import Office
from office.paperclip import issues
from office.paperclip.models import Issue
from office.records.imports import Imported
from office.tasks.backlog.entries import Entry, TaskList
from office.tasks.backlog.from_github import linked_issue
from office.tasks.backlog.order import in_order

_TOKENS_KEPT = timedelta(days=6)  # By Paperclip, for a day more.
_CLOCKS_DIFFER = timedelta(minutes=5)


@dataclass
class Item:
    entry: Entry
    token: str = ""  # Of its filing, and the key of its record.
    issue: Issue | None = None  # Its task, if it has one.
    filed: bool = False  # False with an `issue`: a filing broke off.


@dataclass(frozen=True)
class Preview:
    source: TaskList
    items: list[Item]  # Blockers first.

    @property
    def to_file(self) -> list[Item]:
        return [item for item in self.items if not item.filed]

    def notes(self) -> list[str]:
        """What is left out, and why."""
        source, earlier = self.source, [item.issue for item in self.items if item.filed and item.issue]
        gone = [issue.key for issue in earlier if issue.status == "cancelled"]
        notes = []
        if earlier:
            notes.append(f"Already filed ({len(earlier):,}): {_listed(issue.key for issue in earlier)}")
        if gone:
            notes.append(f"Of those, cancelled since: {_listed(gone)}. Taking one brings it back.")
        if source.ticked:
            notes.append(f"Skipped: {counted(source.ticked, 'ticked item')}")
        if source.unread:
            notes.append(f"Not read: {_listed(source.unread)}")
        return notes


def preview(office: Office, source: TaskList) -> Preview:
    """Changes nothing. Refuses a list whose blockers are unknown or form a cycle."""
    tasks = {
        issue.id: issue for issue in issues.list_issues(office.api, office.company_id, office.project_id)
    }
    keys = {issue.key for issue in tasks.values()}
    items = [Item(entry) for entry in in_order(source.entries, source.name, keys.__contains__)]
    records = office.store.all(Imported)
    # The record of a task that was deleted counts for nothing.
    live = {token: it for token, it in records.items() if it.task_id is None or it.task_id in tasks}
    _pair(items, live, fingerprint, lambda record: record.fingerprint)
    # In a list of the same name, a title alone is enough: its description was edited.
    same_list = {token: record for token, record in live.items() if record.source == source.name}
    from_file = [item for item in items if not item.entry.github_issue]
    _pair(from_file, same_list, lambda entry: _plain(entry.title), lambda record: _plain(record.title))
    _find_tasks(items, live, tasks)
    _give_tokens(office, items, set(records))
    return Preview(source, items)


def fingerprint(entry: Entry) -> str:
    words = entry.github_issue or f"{entry.title}\0{entry.description}"
    return hashlib.sha256(_plain(words).encode()).hexdigest()[:32]


def particulars(entry: Entry) -> list[str]:
    """What a person should see of an entry beside its title, before it is filed."""
    facts = {
        "priority": entry.priority if entry.priority != "medium" else "",
        "after": ", ".join(entry.blockers),
        "verify": entry.verify,
    }
    return [f"{name}: {one_line(value)}" for name, value in facts.items() if value]


def _pair(
    items: list[Item],
    records: dict[str, Imported],
    of_entry: Callable[[Entry], str],
    of_record: Callable[[Imported], str],
) -> None:
    """Give items the tokens of records that are like them. A record stands for one item, oldest first."""
    taken = {item.token for item in items}
    free = defaultdict(list)
    for token in sorted(records.keys() - taken, key=lambda token: records[token].at):
        free[of_record(records[token])].append(token)
    for item in items:
        if not item.token and (alike := free[of_entry(item.entry)]):
            item.token = alike.pop(0)


def _find_tasks(items: list[Item], records: dict[str, Imported], tasks: dict[str, Issue]) -> None:
    claimed = {record.task_id for record in records.values()}
    linked = {url: issue for issue in tasks.values() if (url := linked_issue(issue.description or ""))}
    for item in items:
        record = records.get(item.token)
        if record is None:  # A teammate may have imported it.
            item.issue = linked.get(item.entry.github_issue)
            item.filed = item.issue is not None
        elif record.task_id:
            item.issue, item.filed = tasks[record.task_id], True
        else:
            item.issue = _begun(record, (issue for issue in tasks.values() if issue.id not in claimed))
            item.filed = item.issue is not None and item.issue.status == "cancelled"
            claimed.add(item.issue.id if item.issue else None)


def _begun(record: Imported, tasks: Iterable[Issue]) -> Issue | None:
    """The task that a filing made before it broke off, once its token may no longer lead there."""
    if now() - record.at < _TOKENS_KEPT:
        return None
    since = record.at - _CLOCKS_DIFFER
    alike = (issue for issue in tasks if issue.title == record.title and issue.created_at >= since)
    return min(alike, key=lambda issue: issue.created_at, default=None)


def _give_tokens(office: Office, items: list[Item], used: set[str]) -> None:
    """They follow from the entry, so that two teammates who import one list at once file it once."""
    for item in items:
        if not item.token:
            start = f"import-{office.project_id}-{fingerprint(item.entry)}"
            item.token = next(token for at in count() if (token := f"{start}-{at}") not in used)
            used.add(item.token)


def _plain(words: str) -> str:
    return " ".join(words.casefold().split())


def _listed(names: Iterable[str]) -> str:
    return start_of(one_line(", ".join(names)), 200)
