"""A run's way to Paperclip. Every request passes the guard, and every reply is counted."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from office.base.errors import OfficeError
from office.base.text import start_of
from office.records import verbatim
from office.records.store import Store
from office.tools.endpoints import AGENTS, PEOPLE, TASK, Endpoint, Request
from office.tools.faults import Cause, ToolError, cause_of_status
from office.tools.guard import Guard

if TYPE_CHECKING:
    from office.paperclip.client import Paperclip

_VARIABLES = {
    "url": "PAPERCLIP_API_URL",
    "token": "PAPERCLIP_API_KEY",
    "company_id": "PAPERCLIP_COMPANY_ID",
    "agent_id": "PAPERCLIP_AGENT_ID",
    "run_id": "PAPERCLIP_RUN_ID",
    "task_id": "PAPERCLIP_TASK_ID",
}


class Identity(NamedTuple):
    """Who calls, as Paperclip tells a run in its environment."""

    url: str
    token: str
    company_id: str
    agent_id: str
    run_id: str
    task_id: str

    @classmethod
    def from_environment(cls, env: Mapping[str, str]) -> "Identity":
        if missing := [name for name in _VARIABLES.values() if not env.get(name)]:
            raise OfficeError(
                "usage", f"The tools need {', '.join(missing)}.", "They work only inside an agent's run."
            )
        return cls(**{field: env[name] for field, name in _VARIABLES.items()})

    def environment(self) -> dict[str, str]:
        return {name: getattr(self, field) for field, name in _VARIABLES.items()}


class Answer(NamedTuple):
    status: int
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300


class Link:
    """Exact copies of texts are kept in `records`. The task closes only while its `worktree` is clean."""

    def __init__(
        self,
        me: Identity,
        project_id: str,
        endpoints: Iterable[Endpoint],
        records: Path | None = None,
        worktree: Path | None = None,
    ) -> None:
        self.me = me
        self.worktree = worktree
        self.project_id = project_id
        self.wire_bytes = 0
        self._guard = Guard(endpoints, me.company_id, project_id)
        self._names: dict[Endpoint, dict[str, str | None]] = {}
        self.store = Store(records) if records else None

    @cached_property
    def _api(self) -> "Paperclip":
        from office.paperclip.client import Paperclip

        # Shorter than a harness waits for a tool, so that the model hears the cause.
        return Paperclip(self.me.url.rstrip("/").removesuffix("/api"), self.me.token, timeout=50)

    @cached_property
    def rivals(self) -> set[str]:
        """The ids of the race in which the run's task is an attempt, and of the other attempts."""
        if not self.store:
            return set()
        from office.records.races import Race

        for race_id, race in self.store.all(Race).items():
            if self.me.task_id in race.attempt_ids:
                return {race_id, *race.attempt_ids} - {self.me.task_id}
        return set()

    def send(self, request: Request) -> Answer:
        request = self._guard.admit(request)
        try:
            reply = self._api.send(
                request.method,
                request.path,
                request.body,
                query=request.query,
                headers={"X-Paperclip-Run-Id": self.me.run_id},
                check=False,
            )
        except OfficeError as error:
            raise ToolError(Cause.UNREACHABLE, error.message) from error
        self.wire_bytes += len(reply.content)
        return Answer(reply.status_code, reply.content)

    def call(self, endpoint: Endpoint, task: str | None = None, **fields: Any) -> Any:
        """The reply as JSON. `task` is the run's own unless given. A field that is None is left out."""
        if task and self.rivals and self._call(TASK, task)["id"] in self.rivals:
            raise ToolError(Cause.NOT_FOUND, f"There is no task {task} for you.")
        return self._call(endpoint, task, **fields)

    def _call(self, endpoint: Endpoint, task: str | None, **fields: Any) -> Any:
        path = endpoint.path.format(task=task or self.me.task_id, company=self.me.company_id)
        given = {name: value for name, value in fields.items() if value is not None}
        reading = endpoint.method == "GET"
        answer = self.send(
            Request(endpoint.method, path, given if reading else {}, None if reading else given)
        )
        try:
            reply = json.loads(answer.body)
        except ValueError:
            cause = Cause.SERVER if answer.ok else cause_of_status(answer.status)
            raise ToolError(cause, f"Paperclip answered {answer.status} with no JSON.") from None
        if not answer.ok:
            raise ToolError(
                cause_of_status(answer.status), f"Paperclip: {answer.status}, {_complaint(reply)}"
            )
        return reply

    def name_of(self, user_id: str | None, agent_id: str | None) -> str | None:
        """Of a person or of another agent. None where Paperclip does not tell."""
        endpoint, wanted = (AGENTS, agent_id) if agent_id else (PEOPLE, user_id)
        if not wanted or wanted == self.me.agent_id:
            return None
        known = self._names.setdefault(endpoint, {})
        if wanted not in known:
            with suppress(ToolError):  # A task is still worth reading without the names.
                reply = self.call(endpoint)
                entries = reply if agent_id else (each["user"] for each in reply["users"] if each["user"])
                known |= {each["id"]: each["name"] for each in entries}
        return known.setdefault(wanted, None)

    def keep_exact(self, task_id: str, typed: str | None) -> None:
        if self.store and typed:
            verbatim.keep_exact(self.store, task_id, typed)

    def as_typed(self, task_id: str, stored: str | None) -> str:
        copies = verbatim.exact_copies(self.store, task_id) if self.store else []
        return verbatim.restore(stored, copies) if stored else ""

    def has_only_merged_blockers(self, task: str | None) -> bool:
        if not (store := self.store):
            return False
        from office.records.landing import Receipt

        blockers = self.call(TASK, task).get("blockedBy") or []
        return bool(blockers) and all(store.get(Receipt, blocker["id"]) for blocker in blockers)

    def close(self) -> None:
        if "_api" in vars(self):
            self._api.close()


def _complaint(reply: Any) -> str:
    if not isinstance(reply, dict):
        return start_of(str(reply), 400)
    details = reply.get("details")
    faults = [str(each.get("message")) for each in details] if isinstance(details, list) else []
    return start_of("; ".join([str(reply.get("error")), *faults]), 1000)
