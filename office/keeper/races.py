"""What the keeper's policy needs to know about races. Pure."""

from office.gate.cross_check import Pairing
from office.keeper.scene import Scene
from office.keeper.steps import CrossCheck
from office.tasks.model import Task


def cross_checks(scene: Scene) -> list[CrossCheck]:
    """One for each race. Failures are common here, and one beside another check has to run again."""
    running = {step.id for step in scene.running} - scene.stopping
    first: dict[str, CrossCheck] = {}
    for step in sorted(map(_step_for, scene.cross_checks), key=lambda step: step.id not in running):
        first.setdefault(step.task_id, step)
    return list(first.values())


def picked_rival(scene: Scene, task: Task) -> Task | None:
    """The attempt that lands in place of this one."""
    race = scene.tasks.get(task.race_id or "")
    if race is None or not task.racing:
        return None
    for rival in filter(None, map(scene.tasks.get, race.attempts or ())):
        if rival.id != task.id and (rival.is_delivered or 0 < rival.place < task.place):
            return rival
    return None


def _step_for(pairing: Pairing) -> CrossCheck:
    attempt, author = pairing.attempt, pairing.author
    cause = f"{attempt.id} {attempt.tip} {author.id} {author.tip}"
    return CrossCheck(
        id=f"cross-check {cause} {pairing.recipe} {pairing.alone}",
        task_id=pairing.race.id,
        key=pairing.race.key,
        why=pairing.words + (", alone" if pairing.alone else ""),
        task=None,
        tip=attempt.tip or "",
        onto="",
        recipe=pairing.recipe,
        squash=False,
        alone=pairing.alone,
        pairing=pairing,
    )
