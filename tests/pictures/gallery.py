"""What bin/pictures runs, outside the suite: a morning in a real office, and a picture of each pane."""

import re
from dataclasses import replace

from rich.cells import cell_len

from office.agents.team import add_agent
from office.base.environment import machine_name
from office.context import open_office
from office.tasks import actions
from office.tasks.chosen import choose
from office.tasks.filing import Draft, file_task
from office.tasks.lookup import get_task
from office.tasks.state import State
from tests.pictures import shelf
from tests.support import reviews
from tests.support.model import ask, close, commit, finish, hang, say, shell
from tests.support.model_wire import Tokens
from tests.support.picture import save_picture
from tests.support.sandbox import ROOT
from tests.support.waiting import wait_for

SIZE = (150, 34)
PICTURES = ROOT / "docs" / "pictures"


def saying(words, step):
    return lambda request: replace(step(request), text=words)


def hand_out(office, model, title, steps, until, **draft):
    model.script(*steps, when=title)
    task = file_task(office, Draft(title=title, **draft))
    wait_for(lambda: get_task(office, task.id).state is until, f"{title} to be {until}", every=1)
    return task


def work_a_morning(office, model, sandbox):
    """Returns the task that the pictures are about."""
    model.tokens = Tokens(input=5200, output=340)
    reviews.finds(model)
    add_agent(office, "Writer", "builder")
    steps = finish(shelf.INSTALLING, "Say how to install it")
    landed = hand_out(office, model, "Say how to install it", steps, State.READY, assign="Writer")
    sandbox.run("merge", landed.key, "--yes", cwd=office.folder)
    actions.cancel(office, file_task(office, Draft(title="Move the list to SQLite", assign="no")))

    steps = [
        saying("I will look at how the search works now.", shell("grep -n -A2 'def search' shelf/books.py")),
        saying(
            "It compares titles exactly. I will fold both sides.", commit(shelf.SEARCH, "Search authors too")
        ),
        shell("make test"),
        close("The search now reads authors too, and ignores case and accents. I added a test."),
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
    file_task(office, Draft(title="Choose a licence", assign="me"))
    file_task(office, Draft(title="Highlight what a search matched", blockers=(search.key,)))
    file_task(office, Draft(title="Import from a library catalogue", assign="no", priority="low"))
    return search


def anonymous(line, names):
    """The line with other names for this machine and its paths, and as wide as before."""
    for real, shown in names.items():
        while found := re.search(rf"(?<![A-Za-ln-z]){re.escape(real)}(?![A-Za-z])", line):
            before, after, spare = (
                line[: found.start()],
                line[found.end() :],
                cell_len(real) - cell_len(shown),
            )
            gap = re.search(" " * (2 + max(0, -spare)) + ("| │" if spare > 0 else ""), after)
            if gap:
                after = after[: gap.start()] + " " * spare + after[gap.start() + max(0, -spare) :]
            line = before + shown + after
    return line


def test_pictures(model, private_server, sandbox, terminal):
    folder = sandbox.repo("shelf", shelf.FILES)
    sandbox.run(folder, "--new", "shelf", env={"COLORTERM": "truecolor", "PS1": "$ "})
    office = open_office(folder)
    search = work_a_morning(office, model, sandbox)
    choose(office, search.id)
    terminal.attach("shelf", size=SIZE)
    names = {
        str(sandbox.office_home / "data"): "~/.local/share/office",
        str(sandbox.home): "~",
        str(sandbox.root): "~",
        str(ROOT / ".cache"): "~/.cache/office",
    } | ({} if machine_name() == "laptop" else {machine_name(): "laptop"})

    def picture(name, *texts):
        terminal.wait_for(*texts)
        lines = terminal._emulator("capture-pane", "-p", "-e", "-N").split("\n")
        screen = "\n".join(anonymous(line, names) for line in lines)
        assert str(sandbox.root)[:7] not in screen and str(ROOT) not in screen, terminal.screen()
        save_picture(screen, *SIZE, PICTURES / f"{name}.svg")

    def go(number, name):
        terminal.press(f"M-{number}")
        terminal.wait_for_pane(name)

    picture("board", f"▌{search.key}", "I added a test", "2 need you")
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
    terminal.type("git log --oneline --graph --all\r")
    picture("shell", "Write CSV")
