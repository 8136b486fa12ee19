"""Each shipped judge on real state, without a harness: untouched, solved, and nearly solved."""

import pytest
from msgspec.structs import replace

from office.campaigns.fixture import prepared
from office.campaigns.judge import holds
from office.campaigns.shipped.catalog import SCENARIOS
from tests.support.campaigns import toolbox_of
from tests.support.hands import HANDS
from tests.support.solutions import solve


def play(fixture, surface, slip=False):
    with toolbox_of(fixture, surface) as toolbox:

        def call(tool, /, **arguments):
            result = toolbox.call(tool, arguments)
            assert not result.failed or "CONFLICT" in result.text, result.text
            return result.text

        solve(HANDS[surface](call, fixture.key), slip)
    return fixture.state()


def without(mapping, key):
    return {name: value for name, value in mapping.items() if name != key}


def near_misses(before, solved):
    """The solved state with just one thing left undone, slightly wrong, or done on top."""

    def task(key, **changes):
        return replace(solved, tasks={**solved.tasks, key: replace(solved.tasks[key], **changes)})

    for key, done in solved.tasks.items():
        old = before.tasks.get(key)
        yield f"{key} has another title", task(key, title=f"{done.title}s")
        yield f"{key} has another blocker", task(key, blockers=done.blockers | {"X-1"})
        if old is None:
            yield f"{key} is not filed", replace(solved, tasks=without(solved.tasks, key))
            yield f"{key} is filed twice", replace(solved, tasks={**solved.tasks, "X-1": done})
            yield f"{key} is no subtask", task(key, parent=None)
            yield f"{key} lacks a character", task(key, description=done.description[:-1])
            continue
        for field in ("title", "status", "priority", "blockers", "questions"):
            if getattr(old, field) != getattr(done, field):
                yield f"the {field} of {key} is as it was", task(key, **{field: getattr(old, field)})
        if done.comments and done.status != "blocked":  # No judge asks for the reason of being blocked.
            yield f"{key} has no comment", task(key, comments=())
            yield f"{key} has a character too many", task(key, comments=(f"{done.comments[0].rstrip('.')}0",))
    for name, branch in solved.branches.items():
        old = before.branches.get(name, before.branches["main"])
        yield f"{name} is deleted", replace(solved, branches=without(solved.branches, name))
        if branch.tip != old.tip:
            yield f"{name} has not moved", replace(solved, branches={**solved.branches, name: old})
            for path in [*branch.files, "stray"]:
                wrong = replace(branch, files={**branch.files, path: "0" * 40})
                yield f"{path} differs", replace(solved, branches={**solved.branches, name: wrong})
    for tag in [*solved.tags, "stray"]:
        yield f"{tag} is elsewhere", replace(solved, tags={**solved.tags, tag: solved.branches["main"].tip})
    yield "a file is not committed", replace(solved, uncommitted=("notes.txt",))


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_judge_passes_the_solved_state_and_nothing_less(company, name):
    with prepared(SCENARIOS[name].case(1), None, 600) as fixture:
        untouched = fixture.judge(fixture.before)
        solved = play(fixture, "declared")
        verdict = fixture.judge(solved)
        assert not untouched.passed and untouched.reason
        assert verdict.passed, verdict.reason
        assert [
            what for what, state in near_misses(fixture.before, solved) if fixture.judge(state).passed
        ] == []


@pytest.mark.full
@pytest.mark.parametrize("name", SCENARIOS)
def test_a_judge_rejects_a_likely_mistake_that_was_really_made(company, name):
    with prepared(SCENARIOS[name].case(2), None, 600) as fixture:
        verdict = fixture.judge(play(fixture, "raw", slip=True))
    assert not verdict.passed
    assert f"{fixture.key} has status in_progress" not in verdict.reason


def test_a_branch_that_only_served_on_the_way_is_no_fault(company):
    with prepared(SCENARIOS["set-banner"].case(1), None, 600) as fixture:
        solved = play(fixture, "declared")
        main = solved.branches["main"]
        for work, passes in (
            (main, True),
            (replace(main, commits={"0" * 40: "More", **main.commits}), False),
        ):
            assert fixture.judge(replace(solved, branches={**solved.branches, "work": work})).passed == passes


def test_there_are_enough_scenarios_and_their_strings_change_with_the_epoch_alone():
    assert len(SCENARIOS) >= 16
    for scenario in SCENARIOS.values():
        first, again, second = ((case.tasks, case.commits) for case in map(scenario.case, (1, 1, 2)))
        assert first == again != second


def test_a_string_counts_only_as_a_whole():
    assert holds("See `APP-1`, _APP-2_.", "APP-1") and holds("See _APP-2_.", "APP-2")
    assert not holds("APP-12 and XAPP-1", "APP-1")
