from office.tasks.state import State
from panes.shared.states import LOOKS


def test_every_state_has_a_sign_of_its_own():
    assert len({LOOKS[state][0] for state in State}) == len(State)
