"""The half-typed task, on disk."""

import threading
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from office.base import formats
from office.base.progress import Progress
from office.tasks.model import Task

if TYPE_CHECKING:
    from office.context import Office


class SavedDraft(formats.Versioned, kw_only=True):
    """The fields as typed. The token makes every try to file this draft the same task."""

    fields: dict[str, str] = {}
    token: str = msgspec.field(default_factory=lambda: str(uuid.uuid4()))

    def file(self, office: "Office", progress: Progress, as_goal: bool = False) -> Task:
        from office.tasks.filing import Draft, file_task
        from office.tasks.plans.proposal import new_plan
        from office.tasks.races import file_race
        from office.tasks.texts import field_error

        draft = Draft(
            title=self.fields["title"],
            description=self.fields["description"],
            blockers=(self.fields["blocker"],),
            verify=self.fields["command"],
            assign=self.fields["assign"],
            land=self.fields["land"].strip() or "ask",
            token=self.token,
        )
        entrants = self.fields.get("race", "").strip()
        if entrants and as_goal:
            raise field_error("race", "A plan cannot be a race.", "Empty this field, or file it as a task.")
        if entrants:
            return file_race(office, draft, entrants, progress)
        return new_plan(office, draft, progress=progress) if as_goal else file_task(office, draft, progress)

    def is_what(self, task: Task) -> bool:
        """False when the task came from a try whose reply was lost, and the draft was edited since."""
        filed = {"title": task.title, "description": task.description, "command": task.verify or ""}
        if bool(self.fields.get("race", "").strip()) != (task.attempts is not None):
            return False
        typed = set(self.fields["blocker"].upper().replace(",", " ").split())
        known = {name.upper() for blocker in task.blockers for name in (blocker.key, blocker.id)}
        if not typed <= known or len(typed) < len(task.blockers):
            return False
        return all(words.split() == self.fields[name].split() for name, words in filed.items())


class DraftFile:
    def __init__(self, state_dir: Path) -> None:
        self.path = state_dir / "draft.json"
        self._unsaved: SavedDraft | None = None
        self._saved: SavedDraft | None = None
        self._writing = threading.Lock()

    def load(self) -> SavedDraft:
        return formats.load(self.path, SavedDraft) or SavedDraft()

    def put(self, draft: SavedDraft) -> None:
        self._unsaved = draft

    def flush(self) -> None:
        """Write the newest draft that was put. From any thread: an older one never overwrites it."""
        with self._writing:
            draft = self._unsaved
            if draft is None or draft is self._saved:
                return
            if any(draft.fields.values()):
                formats.save(self.path, draft)
            else:
                self.path.unlink(missing_ok=True)
            self._saved = draft
