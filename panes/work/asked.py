"""What this pane has asked of the keeper, so that it can say what came of it."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from office.records.landing import Review
    from office.records.requests import Outcome, Request
    from office.tasks.model import Task
    from panes.shared.app import PaneApp

_LOOK_SECONDS = 0.2


class Asked:
    def __init__(self, app: "PaneApp") -> None:
        self._app = app
        self._open: dict[str, Request] = {}
        self._batches: dict[str, list[Outcome]] = {}
        self.approving: set[str] = set()  # The keys of tasks whose requests are still being stored.
        self._timer = app.set_interval(_LOOK_SECONDS, self._look, pause=True)

    def just_approved(self, task: "Task") -> bool:
        landing = (request for request in self._open.values() if request.kind == "land")
        return task.key in self.approving or any(request.task_id == task.id for request in landing)

    def waits_for(self, task: "Task") -> bool:
        return any(request.task_id == task.id for request in self._open.values())

    def add(self, asked: Sequence["Request | Outcome"]) -> None:
        from office.records.requests import Outcome, Request

        self._open |= {each.id: each for each in asked if isinstance(each, Request)}
        self._timer.resume()
        refused = [each for each in asked if isinstance(each, Outcome)]
        self._say([(each, None) for each in refused])
        if len(asked) == 1 and refused and refused[0].refusal:  # The person may be reading on by now.
            self._app.fail(refused[0].refusal.error())

    def forget(self, requests: Iterable["Request"]) -> None:
        for request in requests:
            self._open.pop(request.id, None)

    def _look(self) -> None:
        from office.records.landing import Review
        from office.records.requests import Outcome

        store, names = self._app.office.store, list(self._open)

        def read() -> list[tuple[Outcome, Review | None]]:
            found = filter(None, (store.get(Outcome, name) for name in names))
            return [(each, store.get(Review, each.request.task_id)) for each in found]

        def arrived(ended: list[tuple[Outcome, Review | None]]) -> None:
            self._say([pair for pair in ended if self._open.pop(pair[0].request.id, None)])

        if names:
            self._app.fetch("outcomes", read, arrived)
        else:
            self._timer.pause()

    def _say(self, ended: Sequence[tuple["Outcome", "Review | None"]]) -> None:
        from panes.work.render_gate import batch_said, outcome_said

        for outcome, review in sorted(ended, key=lambda pair: pair[0].at):
            self._batches.setdefault(outcome.request.batch, []).append(outcome)
            self._app.say(*outcome_said(outcome, review))
        for batch in self._batches.keys() - {request.batch for request in self._open.values()}:
            if len(outcomes := self._batches.pop(batch)) > 1:
                self._app.say(*batch_said(outcomes))
        if ended:
            self._app.performed()
