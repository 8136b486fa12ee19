"""What a model needs of Paperclip's replies. Fields are dropped; a text is never shortened."""

import json
from collections.abc import Mapping
from typing import Any

from office.base.marks import FROM_OFFICE
from office.tools.link import Link

Json = dict[str, Any]

PAGE_ROWS = 50
# Under what either harness passes on whole, so that a long thread comes in pages and loses no middle.
_PAGE_BYTES = 16_000


def as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def row(issue: Json, link: Link) -> Json:
    mine = issue.get("assigneeAgentId") == link.me.agent_id
    if mine:
        holder = "you"
    elif issue.get("assigneeAgentId"):
        holder = "an agent"
    else:
        holder = None
    return _filled(
        key=issue["identifier"],
        title=issue["title"],
        status=issue["status"],
        priority=issue["priority"],
        assignee="a person" if issue.get("assigneeUserId") else holder,
        assignee_name=link.name_of(issue.get("assigneeUserId"), issue.get("assigneeAgentId")),
        blockers=_related(issue.get("blockedBy"), link),
    )


def rows(issues: list[Json], offset: int, link: Link, hits: Mapping[str, Json] | None = None) -> Json:
    """`issues` holds one more than a page when there are more. `hits` is by the id of a task."""
    every = [row(issue, link) | _filled(hit=(hits or {}).get(issue["id"])) for issue in issues]
    shown = _fitting(every[:PAGE_ROWS], _PAGE_BYTES)
    # Only now, since the offset counts the rivals too.
    visible = [each for each, issue in zip(shown, issues, strict=False) if issue["id"] not in link.rivals]
    return {"tasks": visible, **_filled(next_offset=offset + len(shown) if len(shown) < len(every) else None)}


def task_with_thread(
    issue: Json, comments: list[Json], asked: list[Json], children: list[Json], offset: int, link: Link
) -> Json:
    subtasks = [
        {"key": each["identifier"], "title": each["title"], "status": each["status"]}
        for each in sorted(children, key=lambda each: each["createdAt"])
        if each["id"] not in link.rivals
    ]
    listed = _fitting(subtasks[:PAGE_ROWS], _PAGE_BYTES // 2)
    ancestors = (each for each in issue.get("ancestors") or [] if each["id"] not in link.rivals)
    task = row(issue, link) | _filled(
        parent=next((parent["identifier"] for parent in ancestors), None),
        blocks=_related(issue.get("blocks"), link),
        subtasks=listed,
        more_subtasks=len(listed) < len(subtasks),
        description=link.as_typed(issue["id"], issue.get("description")),
    )
    head = {"key": task["key"]} if offset else task
    dated = [(each["createdAt"], _comment(each, link)) for each in comments if not each.get("deletedAt")]
    dated += [(each["createdAt"], entry) for each in asked for entry in _questions(each, link)]
    thread = [entry for _, entry in sorted(dated, key=lambda pair: pair[0])][offset:]
    shown = _fitting(thread, _PAGE_BYTES - len(as_text(head).encode()))
    more = offset + len(shown) if len(shown) < len(thread) else None
    return head | _filled(thread=shown, next_offset=more)


def _comment(comment: Json, link: Link) -> Json:
    author = {"user": "person"}.get(comment.get("authorType", ""), comment.get("authorType"))
    by = "you" if comment.get("authorAgentId") == link.me.agent_id else author
    person = comment.get("authorUserId")
    if by == "person" and comment["body"].startswith(FROM_OFFICE):
        by, person = "office", None
    return {
        "by": by,
        **_filled(name=link.name_of(person, comment.get("authorAgentId"))),
        "at": comment["createdAt"][:16],
        "text": link.as_typed(comment["issueId"], comment["body"]),
    }


def _questions(interaction: Json, link: Link) -> list[Json]:
    payload, result = interaction.get("payload") or {}, interaction.get("result") or {}
    if "questions" not in payload:
        asked = payload.get("prompt") or interaction.get("title") or interaction["kind"]
        return [_filled(asked=asked, state=interaction["status"], answer=result.get("reason"))]
    answers = {answer["questionId"]: answer for answer in result.get("answers") or []}
    entries = []
    for question in payload["questions"]:
        given = answers.get(question["id"], {})
        listed = [option for option in question["options"] if not option.get("freeText")]
        chosen = [option["label"] for option in listed if option["id"] in given.get("optionIds", [])]
        own_words = link.as_typed(interaction["issueId"], given.get("otherText"))
        answer = "; ".join(filter(None, [*chosen, own_words]))
        options = [option["label"] for option in listed]
        entries.append(
            _filled(asked=question["prompt"], options=options, state=interaction["status"], answer=answer)
        )
    return entries


def _related(issues: list[Json] | None, link: Link) -> dict[str, str]:
    return {issue["identifier"]: issue["status"] for issue in issues or [] if issue["id"] not in link.rivals}


def _fitting(entries: list[Json], room: int) -> list[Json]:
    """The first entries that fit, and always one."""
    for count, entry in enumerate(entries):
        room -= len(as_text(entry).encode()) + 1
        if room < 0:
            return entries[: max(count, 1)]
    return entries


def _filled(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value}
