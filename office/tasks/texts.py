"""The limits on what is typed into a task, checked before Paperclip answers with a bare 500."""

import re
import shlex
from itertools import accumulate

from office.base.errors import OfficeError
from office.base.text import RETYPE, unseen_in_command
from office.context import Office
from office.paperclip.models import PRIORITIES
from office.records.tasks import ExactText
from office.records.verbatim import keep_exact
from office.tasks.mirror import publish

MAX_TITLE_CHARACTERS = 500
MAX_TEXT_BYTES = 256 * 1024
MAX_COMMAND_CHARACTERS = 4000
_MOST_SHARED_BYTES = 2**20  # Encoded twice, this stays under the 10 MB that Paperclip takes at once.
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def field_error(field: str, message: str, fix: str, code: str = "bad-input") -> OfficeError:
    """`details["field"]` lets a form show the error at its field."""
    return OfficeError(code, message, fix, field=field)


def checked_title(title: str) -> str:
    text = " ".join(checked_text(title, "title").strip().splitlines())
    if not text:
        raise field_error("title", "A task needs a title.", "Say in one line what is to be done.")
    if len(text) > MAX_TITLE_CHARACTERS:
        message = f"The title has {len(text):,} characters; the limit is {MAX_TITLE_CHARACTERS}."
        raise field_error("title", message, "Move the rest to the description.", "too-large")
    return text


def checked_command(command: str) -> str:
    text = checked_text(command, "verify").strip()
    if len(text) > MAX_COMMAND_CHARACTERS:
        message = f"The verify command is over {MAX_COMMAND_CHARACTERS:,} characters."
        raise field_error("verify", message, "Put it in a script and name that.", "too-large")
    if unseen := unseen_in_command(text):
        raise field_error("verify", f"The verify command holds {unseen}.", RETYPE)
    return text


def checked_priority(typed: str) -> str:
    if (priority := typed.strip().casefold()) not in PRIORITIES:
        raise field_error("priority", f"{typed!r} is not a priority.", f"Use {', '.join(PRIORITIES)}.")
    return priority


def checked_message(message: str) -> str:
    if not message.strip():
        raise field_error("message", "The message is empty.", "Write what you want to say.")
    return checked_text(message, "message")


def checked_text(text: str, field: str) -> str:
    if _UNSTORABLE.search(text):
        cause = f"The {field} holds a NUL or bytes that are not UTF-8, which Paperclip cannot store."
        raise field_error(field, cause, "Remove them.")
    if len(text.encode()) > MAX_TEXT_BYTES:
        cause = f"The {field} is over {MAX_TEXT_BYTES // 1024} KiB."
        raise field_error(field, cause, "Commit the long part as a file and name it.", "too-large")
    return text


def remember_exact(office: Office, task_id: str, typed: str) -> None:
    if record := keep_exact(office.store, task_id, typed):
        sizes = accumulate(len(text.encode()) for text in reversed(record.texts))
        newest = record.texts[-max(1, sum(size <= _MOST_SHARED_BYTES for size in sizes)) :]
        publish(office, task_id, "Texts as they were typed", ExactText(texts=newest))


def joined_commands(pasted: str) -> str:
    """Lines of commands as one line, which fails when any of them does."""
    lines = (line.strip() for line in pasted.replace("\\\n", " ").split("\n"))
    commands = [line for line in lines if line and not line.startswith("#")]
    if len(commands) > 1:  # A comment would swallow what follows, and `;` or `||` an earlier failure.
        commands = [f"eval {shlex.quote(it)}" if re.search(r"[#;]|\|\||&$", it) else it for it in commands]
    return " && ".join(commands)
