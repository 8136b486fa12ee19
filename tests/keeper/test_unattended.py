"""A day's work with the office closed, on real Paperclip and Pi."""

import pytest

from tests.support.keeper import killed_at_every_step
from tests.support.model import close, finish, say, shell
from tests.support.repositories import TEN_LINES, edited
from tests.support.reviews import is_review
from tests.support.waiting import DEADLINE, wait_for

# The later of the two rivals keeps both lines.
RESOLVE = (
    "git rebase main; git checkout --ours text && git add text && GIT_EDITOR=true git rebase --continue;"
    " echo second >>text && git commit -qam 'Keep both'"
)


def script_the_agent(model):
    def about(title, sent_back):
        return lambda request: title in request.prompts[0] and ("sent back" in request.prompt) == sent_back

    def still_wrong(request):
        return finish({"hopeless.py": f"broken = {len(request.prompts)}\n"})[0]

    model.script(*finish({"good.py": "good = 1\n"}), when=about("Passes", False))
    model.script(*finish({"mended.py": "broken = 1\n"}), when=about("Is mended", False))
    model.script(*finish({"mended.py": "mended = 1\n"}), when=about("Is mended", True))
    for rival in ("Rival one", "Rival two"):
        # Neither commits before both have a worktree, or the second would start from the first's landing.
        wait = shell(
            'touch "$HOME/started-$$"; until [ $(ls "$HOME"/started-* | wc -l) -ge 2 ]; do sleep .1; done'
        )
        model.script(wait, *finish({"text": edited(TEN_LINES, l2=rival)}), when=about(rival, False))
        model.script(shell(RESOLVE), close(), say("Resolved."), when=about(rival, True))
    model.script(still_wrong, say("Surely now."), when=lambda request: "Hopeless" in request.prompts[0])


def five_tasks_end_as_they_should(desk, model, sandbox):
    script_the_agent(model)
    checked, before = sandbox.root / "passed", desk.base
    desk.check(f"set -e\nif grep -s broken *.py; then exit 1; fi\ngit rev-parse HEAD >>{checked}\n")
    titles = ("Rival one", "Rival two", "Passes", "Is mended", "Hopeless")
    keys = [desk.cli("task", "new", title, "--land", "auto")["key"] for title in titles]

    rested = [desk.cli("task", "wait", key, "--timeout", 2 * DEADLINE) for key in keys]

    log = "\n".join(desk.cli("keeper", "logs", "-n", 1000))
    assert [task["state"] for task in rested] == ["merged"] * 4 + ["check failed"], log
    assert "sent back 2 times" in rested[-1]["reason"]
    assert [task["key"] for task in desk.cli("task", "list", "--needs-you")] == keys[-1:]
    receipts = [desk.cli("merge", key, "--receipt") for key in keys[:4]]
    befores, commits = ([each[name] for each in receipts] for name in ("before", "commit"))
    assert sorted([*befores, desk.base]) == sorted([before, *commits])
    for receipt in receipts:
        assert (receipt["check"]["result"], receipt["by_itself"]) == ("passed", True)
        assert receipt["review"]["verdict"] in ("clean", "nothing-to-review")
        assert receipt["commit"] in checked.read_text()
    assert (desk.folder / "text").read_text().endswith("second\n")
    paid = [
        len({len(r.prompts) for r in model.requests if not is_review(r) and t in r.prompts[0]})
        for t in titles
    ]
    assert (sorted(paid[:2]), paid[2:]) == ([1, 2], [1, 2, 3])
    events = wait_for(
        lambda: (found := desk.cli("events")) and found[-1:] and "needs-you" in str(found) and found
    )
    assert sorted(each["key"] for each in events if each["kind"] == "landed") == sorted(keys[:4])
    assert sum(each["kind"] == "sent-back" for each in events) == 4
    assert [each["key"] for each in events if each["kind"] == "needs-you"] == keys[-1:]
    thread = desk.cli("task", "show", keys[-1])["thread"]
    assert [each["text"].partition("\n")[0] for each in thread if each["kind"] == "office"] == [
        "automatic send-back 1 of 2.",
        "automatic send-back 2 of 2.",
    ]
    assert desk.status == []


def test_five_tasks_land_by_themselves_but_for_the_one_that_never_passes(desk, model, sandbox):
    five_tasks_end_as_they_should(desk, model, sandbox)


@pytest.mark.full
def test_it_ends_the_same_when_the_keeper_is_killed_at_every_step(desk, model, sandbox):
    with killed_at_every_step(desk.office) as killed_at:
        five_tasks_end_as_they_should(desk, model, sandbox)

    for step in ("check", "review", "approve", "prepare", "land", "send-back"):
        assert any(f" {step}:" in each for each in killed_at), killed_at
