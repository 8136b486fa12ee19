from hypothesis import given
from hypothesis import strategies as st

from office.keeper.slots import admit
from office.keeper.steps import Check


def check(name, alone=False):
    return Check(
        id=name,
        task_id=name,
        key=name,
        why="",
        task=None,
        tip="",
        onto="",
        recipe="",
        squash=False,
        alone=alone,
    )


@given(
    st.integers(1, 4),
    st.lists(st.tuples(st.sampled_from(["asked", "ahead", "end"]), st.booleans()), max_size=30),
)
def test_no_more_run_than_allowed_a_confirmation_runs_alone_and_none_starves(parallel, moves):
    wanted, running = {"asked": [], "ahead": []}, []
    for at, (move, alone) in enumerate([*moves, *[("end", False)] * 2 * len(moves)]):
        if move != "end":
            wanted[move].append(check(str(at), alone))
        elif running:
            ended = running.pop(0)
            wanted = {kind: [each for each in checks if each != ended] for kind, checks in wanted.items()}
        admitted = admit(wanted["asked"], wanted["ahead"], running, parallel)
        beside = {*(each.id for each in running), *(each.id for each in admitted)}
        assert len(beside) <= parallel
        assert len(beside) == 1 or not any(each.alone for each in (*running, *admitted))
        if any(each not in admitted for each in wanted["asked"]):
            assert all(each in running for each in admitted if each in wanted["ahead"])
        running = admitted if admitted else admit(wanted["asked"], wanted["ahead"], [], parallel)

    assert wanted == {"asked": [], "ahead": []}
