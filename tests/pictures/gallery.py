"""What bin/pictures runs, outside the suite: a morning in a real office, and a picture of each pane."""

import re
import time
from dataclasses import replace
from datetime import timedelta

from rich.cells import cell_len

from office.agents.team import add_agent, find_agent, set_agent
from office.base.clock import now
from office.base.environment import machine_name
from office.context import open_office
from office.keeper import life
from office.status.absence import note_look
from office.tasks import actions
from office.tasks.chosen import choose
from office.tasks.filing import Draft, file_task
from office.tasks.state import State
from tests.pictures import shelf
from tests.support import reviews
from tests.support.model import ask, call, commit, finish, hang, say, shell, write
from tests.support.model_wire import Reply, Tokens
from tests.support.picture import save_picture
from tests.support.sandbox import ROOT
from tests.support.tasks import shown
from tests.support.waiting import wait_for

SIZE = (160, 34)
FLOW_SIZE = (129, 44)
STILL_SECONDS = 1.5
SUMMARY = "The search now reads authors too, and ignores case and accents. I added a test."
PICTURES = ROOT / "docs" / "pictures"


def saying(words, step):
    return lambda request: replace(step(request), text=words)


def hand_out(office, model, title, steps, until, **draft):
    model.script(*steps, when=title)
    task = file_task(office, Draft(title=title, **draft))
    life.start(office)
    wait_for(lambda: shown(office, task.id).state is until, f"{title} to be {until}", every=1)
    return task


def work_a_morning(office, model, sandbox):
    """Returns the task that the pictures are about."""
    model.tokens = Tokens(input=5200, output=340)
    reviews.finds(model)
    for agent in (add_agent(office, "Writer", "builder"), find_agent(office, "Builder")):
        set_agent(office, agent, max_runs=4)
    steps = finish(shelf.INSTALLING, "Say how to install it")
    landed = hand_out(office, model, "Say how to install it", steps, State.READY, assign="Writer")
    sandbox.run("merge", landed.key, "--yes", cwd=office.folder)
    actions.cancel(office, file_task(office, Draft(title="Move the list to SQLite", assign="no")))

    steps = [
        saying("I will look at how the search works now.", shell("grep -n -A2 'def search' shelf/books.py")),
        Reply(
            text="It compares titles exactly. I will fold case and accents on both sides.",
            calls=[("write", {"path": path, "content": text}) for path, text in shelf.SEARCH.items()],
        ),
        shell("make test"),
        saying("Both tests pass.", shell("git commit -am 'Search authors too'")),
        call("mcp__office__set_status", status="done", comment=SUMMARY),
        say("The change is committed and the tests pass."),
    ]
    details = {"description": shelf.SEARCH_DESCRIPTION, "verify": "make test", "priority": "high"}
    search = hand_out(office, model, "Search by author too", steps, State.READY, **details)

    steps = [
        ask("Is a book with two authors listed under both?", "under both", "under the first"),
        say("Asked."),
    ]
    hand_out(office, model, "List the books by author", steps, State.QUESTION, assign="Writer")
    busy = hang()
    steps = [
        saying("The csv module does the quoting.", commit(shelf.EXPORT, "Write CSV")),
        shell("make test"),
        busy,
    ]
    hand_out(office, model, "Export the shelf as CSV", steps, State.RUNNING)
    assert busy.reached.wait(180)
    steps = finish(shelf.SORTING, "Sort what is found")
    hand_out(office, model, "Sort the results by year", steps, State.READY, assign="Writer")
    hand_out(office, model, "Make the year optional", finish(shelf.BROKEN), State.CHECK_FAILED)
    for title, files, writer in shelf.UNDER_WAY:
        steps = [write(files), shell("make test && sleep 3600") if writer == "Builder" else hang()]
        hand_out(
            office,
            model,
            title,
            steps,
            State.RUNNING,
            assign=writer,
            land="auto" if writer != "Builder" else "ask",
        )
    slow = {"verify": "sleep 3600", "assign": "Writer"}
    queued = hand_out(office, model, "Keep a changelog", finish(shelf.CHANGELOG), State.CHECKING, **slow)
    sandbox.run("merge", queued.key, "--queue", "--yes", cwd=office.folder)
    file_task(office, Draft(title="Choose a licence", assign="me"))
    file_task(office, Draft(title="Highlight what a search matched", blockers=(search.key,)))
    file_task(office, Draft(title="Import from a library catalogue", assign="no", priority="low"))
    return search


def anonymous(line, names):
    """The line with other names for this machine and its paths, and as wide as before."""
    for real, other in names.items():
        while found := re.search(rf"(?<![A-Za-ln-z]){re.escape(real)}(?![A-Za-z])", line):
            before, after, spare = (
                line[: found.start()],
                line[found.end() :],
                cell_len(real) - cell_len(other),
            )
            gap = re.search(" " * (2 + max(0, -spare)) + ("| │" if spare > 0 else ""), after)
            if gap:
                after = after[: gap.start()] + " " * spare + after[gap.start() + max(0, -spare) :]
            line = before + other + after
    return line


def camera(sandbox, terminal, size):
    """Returns `picture(name, *texts)`, which saves the screen once it shows the texts and stands still."""
    names = {
        str(sandbox.office_home / "data"): "~/.local/share/office",
        str(sandbox.home): "~",
        str(sandbox.root): "~",
        str(ROOT / ".cache"): "~/.cache/office",
    } | ({} if machine_name() == "laptop" else {machine_name(): "laptop"})

    def picture(name, *texts):
        def drawn():
            before = terminal.wait_for(*texts)
            time.sleep(STILL_SECONDS)
            full_size = (
                name == "shell" or terminal.lines()[-2].strip()
            )  # tmux resizes a window when it is shown.
            return full_size and terminal.screen() == before

        terminal.wait_until(drawn, f"{name} to stand still")
        lines = terminal._emulator("capture-pane", "-p", "-e", "-N").split("\n")
        screen = "\n".join(anonymous(line, names) for line in lines)
        assert str(sandbox.root)[:7] not in screen and str(ROOT) not in screen, terminal.screen()
        save_picture(screen, *size, PICTURES / f"{name}.svg")

    return picture


def test_flow(model, private_server, sandbox, terminal):
    """The README's picture: one task fails its check, goes back by itself, passes and lands."""
    folder = sandbox.repo("shelf", shelf.FILES | {"Makefile": shelf.BRIEF_MAKEFILE})
    sandbox.run(folder, "--new", "shelf", env={"COLORTERM": "truecolor"})
    office = open_office(folder)
    model.tokens = Tokens(input=5200, output=340)
    reviews.finds(model)

    def attempt(files, message, summary):
        closing = call("mcp__office__set_status", status="done", comment=summary)
        return [commit(files, message), closing, say("Done.")]

    first = attempt(shelf.SEARCH_BUT_FOR_ACCENTS, "Search authors too", "The search now reads authors too.")
    second = attempt(shelf.SEARCH, "Ignore accents", "I had missed the accents. The tests pass now.")
    model.script(*first, when="Search by author too")
    model.script(*second, when="FAIL: test_author")
    search = file_task(office, Draft(title="Search by author too", description=shelf.SEARCH_DESCRIPTION))
    life.start(office)
    wait_for(lambda: shown(office, search.id).state is State.READY, "the change to be mended", every=1)
    sandbox.run("merge", search.key, "--yes", cwd=folder)
    choose(office, search.id)
    terminal.attach("shelf", size=FLOW_SIZE)
    sandbox.run("rebuild", "--yes", cwd=folder, env={"COLORTERM": "truecolor"})
    terminal.wait_for("Description")
    terminal.press("Enter")
    camera(sandbox, terminal, FLOW_SIZE)("flow", "automatic send-back", "the check passed", "review: clean")


def test_pictures(model, private_server, sandbox, terminal):
    (sandbox.home / ".profile").write_text("PS1='$ '\n")
    folder = sandbox.repo("shelf", shelf.FILES)
    sandbox.run(folder, "--new", "shelf", env={"COLORTERM": "truecolor"})
    office = open_office(folder)
    search = work_a_morning(office, model, sandbox)
    choose(office, search.id)
    note_look(office, now() - timedelta(hours=1))
    terminal.attach("shelf", size=SIZE)
    sandbox.run("rebuild", "--yes", cwd=folder, env={"COLORTERM": "truecolor"})
    picture = camera(sandbox, terminal, SIZE)

    def go(number, name):
        terminal.press(f"M-{number}")
        terminal.wait_for_pane(name)

    picture("board", re.compile(f"▌.{search.key}"), "I added a test", "4 need you", "landed")
    go(3, "new")
    terminal.type("Lend a book to a friend\r")
    terminal.paste(
        "Record who has a book, and since when.\n\n`shelf lent` lists them, the oldest loan first."
    )
    terminal.type(f"\r{search.key}\rmake test\r")
    picture("new", "Enter files it")
    go(4, "agents")
    terminal.wait_for("Writer", "Builder")
    terminal.press(")")
    terminal.wait_for("succeeded")
    terminal.press("Enter")
    picture("agents", "the tests pass")
    go(5, "work")
    picture("work", "unicodedata")
    go(6, "costs")
    picture("costs", "Search by author too", "$0.")
    go(7, "project")
    picture("project", "make test")
    go(8, "repair")
    picture("repair", "disk space")
    go(1, "shell")
    terminal.type("git log --oneline --graph --branches\r")
    picture("shell", "Write CSV")
