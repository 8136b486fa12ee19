"""Which of the checks that are wanted may run now."""

from collections.abc import Sequence

from office.keeper.steps import Check


def admit(
    asked: Sequence[Check], ahead: Sequence[Check], running: Sequence[Check], parallel: int
) -> list[Check]:
    """Those to keep or to start. Each list is by rank. A check that is being stopped still has its slot."""
    busy = {step.id for step in running}
    if any(step.alone for step in running):
        return [step for step in (asked or ahead) if step.id in busy]
    if waiting := next((step for step in asked if step.alone), None):
        # Those behind it stand on a change that has probably failed, so they are not waited for.
        return [step for step in asked[: asked.index(waiting)] if step.id in busy] if running else [waiting]
    room = max(0, parallel - len(asked))
    kept = [step for step in asked if step.id in busy] + [step for step in ahead if step.id in busy][:room]
    if confirming := next((step for step in ahead if step.alone), None):
        if not asked and not running:
            return [confirming]
        ahead = []
    new = [step for step in (*asked, *ahead) if step.id not in busy]
    return kept + new[: max(0, parallel - len(running))]
