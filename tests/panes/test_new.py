"""New task, against the real Paperclip."""

import threading

import msgspec
import pytest

from office.config import credentials
from office.records.offices import save_binding
from office.tasks.chosen import chosen
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import get_task, list_tasks
from panes.new.draft import SavedDraft
from panes.shared.connection import Link
from tests.support.model import finish
from tests.support.panes import both_sizes, open_pane, unreachable
from tests.support.proxy import Proxy

EXACT = 'printf("a\\n") goes to C:\\new\n\n\t[/b] second line'
LOST_REPLIES = [
    ("POST .*/issues$", "no", "", "Filed."),
    ("PATCH /api/issues/", "me", "w", "An earlier try had already filed"),
]


def newest(office):
    return get_task(office, chosen(office))


async def test_enter_walks_the_fields_and_what_was_pasted_reaches_the_agent_unchanged(model, office):
    model.script(*finish({"a.txt": "a\n"}))
    async with open_pane("new", office) as pane:
        await pane.see("● live")
        await pane.paste(f"Print it\n{EXACT}")
        await pane.press("enter", "enter", "enter")
        await pane.paste("make\nmake test\n")
        await pane.press("enter", "enter")
        await pane.see("Filed.", "is with Builder", "what is to be done")
        await pane.until(lambda: model.requests, "the agent")
    task = newest(office)
    assert (task.title, task.description, task.verify) == ("Print it", EXACT, "make && make test")
    assert EXACT in model.requests[0].prompt


async def test_errors_stand_at_their_field_and_names_are_completed(office, monkeypatch):
    monkeypatch.setenv("EDITOR", "echo from the editor >")
    blocker = file_task(office, Draft(title="Lay the ground", assign="no"))
    async with open_pane("new", office) as pane:
        await pane.see("● live")
        await pane.press("ctrl+s")
        await pane.see("A task needs a title.")
        await pane.type("Build")
        await pane.press("enter", "ctrl+o", "enter")
        await pane.type("NO-1")
        await pane.press("ctrl+s")
        await pane.see("This project has no task 'NO-1'.")
        assert not pane.shows("A task needs a title.")
        await pane.press("ctrl+u", blocker.key[0].lower())
        await pane.see(blocker.key[1:])
        await pane.press("right")
        await pane.see("Lay the ground")
        await pane.press("enter", "enter")
        await pane.type("Bulder")
        await pane.press("enter")
        await pane.see("Did you mean Builder?")
        await pane.press("ctrl+l")
        await pane.type("Buil")
        await pane.press("enter", "enter")
        await pane.see("No run was started", "sign in")
        assert len(list_tasks(office)) == 1
        await pane.press("down", "enter")
        await pane.see(f"starts when {blocker.key} is merged")
    assert newest(office).description == "from the editor"


async def test_the_draft_survives_an_outage_and_a_restart_until_it_is_discarded(office):
    with unreachable():
        async with open_pane("new", office) as pane:
            await pane.see("unreachable")
            await pane.type("Half")
            await pane.press("enter")
            await pane.type("typed")
            await pane.press("ctrl+s")
            await pane.see("The draft is kept.")
    async with open_pane("new", office) as pane:
        await pane.see("Half", "typed")
        await pane.press("escape", "?")
        await pane.see("Go back into the fields.")
        await pane.press("escape", "enter", "!")
        await pane.see("Half!")
        await pane.press("ctrl+n", "y")
        await pane.gone("Half")
    assert not (office.state_dir / "draft.json").exists()


async def test_tab_reaches_landing_by_itself_and_joiners_are_kept(office):
    title, description = "می\u200cخواهم", "👩\u200d💻"
    async with open_pane("new", office) as pane:
        await pane.see("● live")
        await pane.type(title)
        await pane.press("enter")
        await pane.type(description)
        await pane.press("enter", "enter", "enter", "n", "o", "tab", "x", "enter")
        await pane.see("'x' is not a way to land.")
        await pane.press("backspace", "ctrl+l", "down", "enter", "enter")
        await pane.see("Filed.")
    task = newest(office)
    assert (task.title, task.description, task.land) == (title, description, "auto")


@pytest.mark.parametrize("refused", [False, True])
async def test_what_is_typed_while_a_task_is_filed_goes_into_the_next(office, monkeypatch, refused):
    go, file = threading.Event(), SavedDraft.file
    monkeypatch.setattr(SavedDraft, "file", lambda *args: go.wait() and file(*args))
    async with open_pane("new", office) as pane:
        await pane.see("● live")
        await pane.type("First")
        await pane.press(
            "enter", "enter", "enter", "enter", *("nooone" if refused else "no"), "enter", "enter"
        )
        await pane.type("Secondd")
        await pane.press("backspace", "enter")
        await pane.paste("with\nlines")
        go.set()
        if refused:
            await pane.see("nooone", "What you typed meanwhile is kept")
            await pane.press(*["backspace"] * 4, "enter")
        await pane.see("Second", "lines")
        await pane.press("enter", "enter", "enter", "n", "o", "enter")
        await pane.gone("Second")
    found = {task.title: task.description for task in list_tasks(office)}
    assert found == {"First": "", "Second": "with\nlines"}


@pytest.fixture
def loading(monkeypatch):
    """Panes load their office only while this event is set."""
    allowed, run = threading.Event(), Link.run
    monkeypatch.setattr(Link, "run", lambda link: allowed.wait() and run(link))
    return allowed


async def test_a_task_typed_before_the_office_has_loaded_is_filed_once_it_has(office, loading):
    async with open_pane("new", office) as pane:
        await pane.press(*"First", "enter", "enter", "enter", "enter", *"no", "enter", *"Second")
        await pane.see("loading", "Filing…")
        loading.set()
        await pane.see("Filed.", "Second")
    assert [task.title for task in list_tasks(office)] == ["First"]


async def test_a_draft_that_comes_back_late_is_not_filed_unseen(office, loading):
    loading.set()
    async with open_pane("new", office) as pane:
        await pane.see("● live")
        await pane.press("enter", *"Forgotten")
        await pane.see("Forgotten")
    loading.clear()
    async with open_pane("new", office) as pane:
        await pane.press(*"First", "enter", "enter", "enter", "enter", *"no", "enter")
        await pane.see("loading", "Filing…")
        loading.set()
        await pane.see("An earlier draft has come back")
        await pane.press("escape")
        await pane.see("First", "Forgotten")
        assert not pane.shows("Filing…") and not list_tasks(office)
        await pane.press("ctrl+s")
        await pane.see("Filed.")


async def test_a_retry_after_a_lost_reply_files_no_second_task(office, shared_server):
    with Proxy(shared_server.url) as proxy:
        credentials.save_token(proxy.url, shared_server.token)
        save_binding(msgspec.structs.replace(office.binding, url=proxy.url))
        for count, (lost, assign, edit, outcome) in enumerate(LOST_REPLIES, 1):
            proxy.spoil("drop", lost)
            async with open_pane("new", office) as pane:
                await pane.see("polling")
                await pane.type("Once")
                await pane.press("enter", "enter", "enter", "enter")
                await pane.type(assign)
                await pane.press("enter")
                await pane.see("The draft is kept.")
            proxy.mend()
            async with open_pane("new", office) as pane:
                await pane.see("Once")
                await pane.press(*edit, "ctrl+s")
                await pane.see(outcome)
            assert len(list_tasks(office)) == count


@both_sizes
async def test_snapshots(office, steady, snapshot, size):
    with unreachable():
        async with open_pane("new", office, size) as pane:
            assert await pane.picture() == snapshot(name="unreachable")
    async with open_pane("new", office, size) as pane:
        await pane.see("● live")
        assert await pane.picture() == snapshot(name="empty")
    file_task(office, Draft(title="Add a licence", assign="no"))
    async with open_pane("new", office, size) as pane:
        await pane.see("● live")
        await pane.paste("Publish the package\nBuild a wheel.\nUpload it.")
        await pane.press("enter", "enter", "enter")
        await pane.type("make")
        await pane.press("enter")
        await pane.type("nobody")
        await pane.press("enter")
        await pane.see("nobody")
        assert await pane.picture() == snapshot(name="full")
