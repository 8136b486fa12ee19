"""The keys that give the terminal to a harness."""

import sys

from office.tasks.filing import Draft, file_task
from tests.support.model import finish, hang, say


def insist(terminal, key, text):
    """Pi draws its screen before it takes every key. Pressed once too often, these do nothing."""

    def shown():
        terminal.press(key)
        return text in terminal.screen()

    terminal.wait_until(shown, text)


def test_a_conversation_is_taken_over_and_handed_back_and_sign_in_opens(model, office, terminal):
    waiting = hang()
    model.script(waiting)
    model.script(say("Blue it is."), when="Make it blue")
    model.script(*finish({"colour.txt": "blue\n"}), when="hands it back")
    task = file_task(office, Draft(title="Choose a colour"))
    terminal.run_in_tmux(sys.executable, "-P", "-m", "office", "pane", "agents", cwd=office.folder)
    terminal.wait_until(waiting.reached.is_set, "the run")
    terminal.wait_for("● running")
    terminal.press("t")
    terminal.wait_for(f"Take over {task.key} from Builder?", "Its run stops.")
    terminal.press("y")
    terminal.wait_gone("? Keys")
    terminal.wait_for("coder")
    terminal.type("Make it blue")
    insist(terminal, "Enter", "Blue it is.")
    insist(terminal, "C-d", f"Hand {task.key} back to Builder?")
    terminal.press("y")
    terminal.wait_for("○ idle")
    handed_back = terminal.wait_until(
        lambda: next((request for request in model.requests if "hands it back" in request.prompt), None),
        "a run",
    )
    assert any("Make it blue" in prompt for prompt in handed_back.prompts)

    terminal.press("l")
    terminal.wait_for("Sign in", "type to narrow")
    terminal.press("Enter")
    terminal.wait_gone("type to narrow")
    terminal.wait_gone("? Keys")
    terminal.wait_for("coder")
    insist(terminal, "C-d", "Pi is signed in.")
