"""What people have said of a change: comments on its lines, and its pull request's feedback."""

from office.base.errors import usage_error
from office.base.locks import locked
from office.base.text import start_of, storable
from office.context import Office
from office.gate.change import load_change
from office.git import objects
from office.records.gate import SendBacks
from office.records.landing import Comments, LineComment
from office.records.remotes import Feedback, PullRequest
from office.tasks.model import Task

QUOTED_CHARACTERS = 500  # Of each line.
_QUOTED_LINES = 40


def comments(office: Office, task: Task) -> list[LineComment]:
    """The user's comments on diff lines that have not been sent yet."""
    stored = office.store.get(Comments, task.id)
    return stored.comments if stored else []


def sent_comments(office: Office, task: Task) -> list[LineComment]:
    stored = office.store.get(Comments, task.id)
    return stored.sent if stored else []


def set_comment(
    office: Office, task: Task, path: str, line: int, text: str, old_side: bool = False, first: int = 0
) -> list[LineComment]:
    """Comment on a line, or on those from `first` to it, in place of an earlier comment that ends there.

    Empty text removes it.
    """
    place, first = (storable(path), line, old_side), 0 if first == line else first
    made = []
    if text.strip():
        quote = _quoted_lines(office, task, path, first or line, line, old_side)
        made = [LineComment(place[0], line, storable(text.strip()), old_side, quote, first)]
    with locked(office.store.lock_path("comments"), "saving a comment"):
        kept = [each for each in comments(office, task) if (each.path, each.line, each.old_side) != place]
        kept = sorted(kept + made, key=lambda each: (each.path, each.line))
        office.store.put(task.id, Comments(comments=kept, sent=sent_comments(office, task)))
    return kept


def feedback_on(office: Office, task: Task) -> list[Feedback]:
    """What its open pull request still asks for."""
    pull, sent = office.store.get(PullRequest, task.id), office.store.get(SendBacks, task.id)
    return pull.unmet(sent.made if sent else []) if pull and pull.state == "open" else []


def held_comments(office: Office, task: Task) -> list[str]:
    """The ids of those that reach an agent only when the person names them."""
    return [each.id for each in feedback_on(office, task) if each.kind == "comment" and each.held]


def _quoted_lines(office: Office, task: Task, path: str, first: int, last: int, old_side: bool) -> str:
    change, lines = load_change(office, task), []
    if file := next((file for file in change.files if file.path == path and not file.binary), None):
        commit, name = (change.fork, file.old_path) if old_side else (change.tip, path)
        content = objects.read_file(office.repo, commit, name) or b""
        lines = content.decode(errors="replace").removesuffix("\n").split("\n") if content else []
    if not 1 <= first <= last <= len(lines):
        asked = f"line {last}" if first == last else f"lines {first} to {last}"
        raise usage_error(
            f"The diff of {task.key} has no {asked} of {path}.", f"See it with: office task diff {task.key}"
        )
    quoted = [start_of(line, QUOTED_CHARACTERS) for line in lines[first - 1 : last]]
    half = _QUOTED_LINES // 2
    return "\n".join(quoted if len(quoted) <= _QUOTED_LINES else [*quoted[:half], "…", *quoted[-half:]])
