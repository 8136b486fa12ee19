"""Both surfaces against the real server."""

import json

from office.base.marks import FROM_OFFICE
from office.campaigns.scenario import Seed
from office.paperclip import agents, issues, requests
from office.tools import trimming
from office.tools.faults import Cause
from tests.support.campaigns import fixture_with, toolbox_of

TYPED = 'printf("a\\n"); C:\\new\\repo — ✓'


def done(toolbox, tool, /, **arguments):
    result = toolbox.call(tool, arguments)
    assert not result.failed, result.text
    return json.loads(result.text) if result.text.startswith("{") else result.text


def test_an_agents_day_on_the_declared_tools(company, api):
    other = Seed("other", "Paint the fence", "Green.", priority="high")
    with (
        fixture_with(other, description=TYPED, comments=["First."]) as fixture,
        toolbox_of(fixture, worktree=fixture.repo.path) as toolbox,
    ):
        key, fence = fixture.key, fixture.names["other"]
        done(toolbox, "comment", text=TYPED)
        asked = done(toolbox, "ask_person", questions=[{"prompt": "Which?", "options": ["red", "blue"]}])
        assert asked["status"] == "in_review"
        (interaction,) = requests.pending_interactions(api, key)
        requests.answer_questions(api, key, interaction.id, [requests.Choice("q1", ["o2"])])
        task = done(toolbox, "read_task")
        assert (task["key"], task["description"], task["assignee"]) == (key, TYPED, "you")
        assert [(each["by"], each["text"]) for each in task["thread"][:2]] == [
            ("person", "First."),
            ("you", TYPED),
        ]
        assert {"asked": "Which?", "options": ["red", "blue"], "state": "answered", "answer": "blue"} in task[
            "thread"
        ]

        subtask = {"title": "Mine", "description": TYPED, "blockers": [fence]}
        filed = done(toolbox, "more_tools", name="file_subtask", arguments=subtask)
        read = done(toolbox, "read_task", key=filed["key"])
        assert (read["parent"], read["blockers"], read["description"]) == (key, {fence: "todo"}, TYPED)
        assert "assignee" not in read and done(toolbox, "read_task", key=fence)["blocks"] == {
            filed["key"]: "backlog"
        }
        row = {"key": fence, "title": "Paint the fence", "status": "todo", "priority": "high"}
        assert done(toolbox, "search_tasks", words="fence") == {"tasks": [row]}
        assert row in done(toolbox, "list_tasks", status=["todo"])["tasks"]

        assert toolbox.call("read_task", {"key": f"{key}99"}).call.cause == Cause.NOT_FOUND
        refused = toolbox.call("set_status", {"key": fence, "status": "in_progress"})
        assert refused.call.cause == Cause.REFUSED and "assignee" in refused.text
        assert (
            done(toolbox, "set_status", status="blocked", comment="The paint is out.")["status"] == "blocked"
        )
        done(toolbox, "write_file", path="draft.txt", content="x")
        assert "Not committed: draft.txt" in toolbox.call("set_status", {"status": "done"}).text
        assert done(toolbox, "set_status", status="done", key=fence)["status"] == "done"
        assert done(toolbox, "set_status", status="done", anyway=True)["status"] == "done"


def test_a_task_comes_with_its_subtasks_and_names_and_a_search_with_its_hits(company, api):
    long = "Filler. " * 400
    seeds = [
        Seed("deep", "Deep", f"{long}The kettle leaks. {long}"),
        Seed("said", "Said", "Nothing.", comments=["Unrelated.", "Is the KETTLE\nnew?"]),
        Seed("named", "Descale the kettle"),
    ]
    with (
        fixture_with(*seeds, comments=["Hello.", f"{FROM_OFFICE} Go on."]) as fixture,
        toolbox_of(fixture) as toolbox,
    ):
        company_id = fixture.me.company_id
        (person,) = (each["user"] for each in api.get(f"/companies/{company_id}/user-directory")["users"])
        helper = agents.create_agent(api, company_id, {"name": "Tester", "adapterType": "process"})
        issues.update_issue(api, fixture.names["named"], {"assigneeUserId": person["id"]})
        filed = [done(toolbox, "file_subtask", title=title)["key"] for title in ("One", "Two")]
        issues.update_issue(api, filed[0], {"assigneeAgentId": helper.id})
        task = done(toolbox, "read_task")
        assert task["subtasks"] == [
            {"key": key, "title": title, "status": "backlog"}
            for key, title in zip(filed, ("One", "Two"), strict=True)
        ]
        assert [(each["by"], each.get("name")) for each in task["thread"][:2]] == [
            ("person", person["name"]),
            ("office", None),
        ]
        assert done(toolbox, "read_task", key=filed[0])["assignee_name"] == "Tester"

        found = {row["title"]: row for row in done(toolbox, "search_tasks", words="kettle")["tasks"]}
        assert found["Said"]["hit"] == {"in": "comment", "text": "Is the KETTLE new?"}
        deep = found["Deep"]["hit"]
        assert deep["in"] == "description" and "The kettle leaks." in deep["text"] and len(deep["text"]) < 200
        assert found["Descale the kettle"]["assignee_name"] == person["name"]


def test_long_replies_come_in_pages_when_declared_and_cut_when_raw(company, api, monkeypatch):
    comments = [f"{number} " + "é" * 3000 for number in range(18)]
    seeds = [Seed(name, name) for name in "ab"]
    with (
        fixture_with(*seeds, comments=comments) as fixture,
        toolbox_of(fixture) as declared,
        toolbox_of(fixture, "raw") as raw,
    ):
        read, offset = [], 0
        while offset is not None:
            page = done(declared, "read_task", offset=offset)
            assert len(trimming.as_text(page).encode()) < 20_000
            read, offset = read + [each["text"] for each in page["thread"]], page.get("next_offset")
        assert read == comments

        monkeypatch.setattr(trimming, "PAGE_ROWS", 2)
        first = done(declared, "list_tasks")
        rest = done(declared, "list_tasks", offset=first["next_offset"])
        assert sorted(row["title"] for row in first["tasks"] + rest["tasks"]) == ["Mine", "a", "b"]
        assert "next_offset" not in rest

        cut = raw.call("http", {"method": "GET", "path": f"/api/issues/{fixture.key}/comments"})
        kept, _, mark = cut.text.rpartition("\n")
        assert len(kept.encode()) in (99_999, 100_000) and cut.call.capped
        assert mark == f"[cut at 100,000 of {cut.call.wire_bytes:,} bytes]"

        missing = raw.call("http", {"method": "GET", "path": f"/api/issues/{fixture.key}99"})
        assert missing.failed and missing.text == 'HTTP 404: {"error":"Issue not found"}'

        users = issues.create_issue(api, company.id, {"title": "The user's own"})
        assert declared.call("set_status", {"key": users.key, "status": "cancelled"}).failed
        assert issues.get_issue(api, users.id).status == users.status
