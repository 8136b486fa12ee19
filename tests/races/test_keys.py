"""A race from New task to its landing, by keys in real tmux."""

import re

from office.session import build
from office.tasks.lookup import list_tasks
from tests.support.races import CHECK, RIGHT, script_three_attempts


def test_a_race_is_filed_compared_and_picked_by_keys(desk, model, terminal):
    script_three_attempts(model)
    hold = desk.sandbox.root / "hold"
    desk.check(f"while [ -e {hold} ]; do sleep .1; done\n{CHECK}")
    office = desk.office
    terminal.attach(build.open_session(office.folder, office.binding.session, "windows").session)
    terminal.wait_for("no tasks in this project")
    terminal.press("n")
    terminal.wait_for_pane("new")
    terminal.wait_for("Race", "live")
    terminal.type("Greet")
    terminal.press(*["Enter"] * 4, "Tab")
    terminal.wait_for("it waits for you")
    terminal.press("Tab", "9", "Enter")
    terminal.wait_for("'9' does not make a race")
    terminal.press("BSpace", "3", "Enter")
    terminal.wait_for("is a race of 3 attempts")
    race, broken, sloppy, right = (each.key for each in sorted(list_tasks(office), key=lambda it: it.number))

    terminal.press("Escape", "2")
    terminal.wait_for_pane("board")
    terminal.wait_for(re.compile(rf"{race} .*pick one"), "└ Greet", "Needs you  1", timeout=300)
    terminal.press("w")
    terminal.wait_for(
        f"{right} is recommended",
        re.compile(rf"★ +{right} +Builder +passed +2 of 2 +not read +\+4 -0 +\$0\.009"),
        re.compile(rf"{sloppy} +Builder +passed +1 of 2"),
        re.compile(rf"{broken} +Builder +failed +not run"),
        f"The change of {right}",
    )
    terminal.press("j")
    terminal.wait_for(f"fails the tests of {right}", "FAIL: not Hello, world")
    terminal.press("Enter")
    terminal.wait_for(f"an attempt in the race {race}")
    terminal.press("Escape")
    terminal.wait_for(f"The change of {sloppy}")
    terminal.press("Space", "k", "k")
    terminal.wait_for(f"From {sloppy} (-) to {right} (+)", '- echo "Hello, $1"', "+ name=${1:-world}")
    terminal.press("v")
    terminal.wait_for(re.compile(rf"{right} .*0 findings"), re.compile(rf"{sloppy} .*0 findings"))
    terminal.resize(200, 50)
    terminal.wait_for("STATE", re.compile(rf"{broken} .*check failed"))

    terminal.press("]")
    # Again and again, for the news of a review may come late and take the message's place.
    terminal.wait_until(
        lambda: terminal.press("[") or "There is no hunk above." in terminal.screen(), "the first hunk"
    )
    hold.touch()
    terminal.press("G", "m")
    terminal.wait_for(f"Merge office/{broken} into main?")
    terminal.press("y")
    terminal.wait_for(f"landing  {broken}: 1 of 1 in the queue")
    terminal.press("x")
    terminal.wait_for(f"{broken} is taken out of the queue")
    hold.unlink()
    terminal.wait_for(f"{right} is recommended")
    terminal.press("g", "m")
    terminal.wait_for(f"Merge office/{right} into main?", f"the other attempts of {race}")
    terminal.press("y")
    terminal.wait_for(f"won by {right}", *(re.compile(rf"{key} .*gone") for key in (sloppy, broken)))
    assert (desk.folder / "greet.sh").read_text() == RIGHT["greet.sh"]

    terminal.press("6")
    terminal.wait_for_pane("costs")
    terminal.wait_for(right)
    terminal.press(")")
    terminal.wait_for("RACES WON", re.compile(r"Builder +1 of 1"))
