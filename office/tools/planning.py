"""The tools of a run that plans. None changes a task's text or status, or files one."""

from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from office.base.text import counted, one_line, unseen_in_command
from office.records.plans import MOST_STEPS, PlanStep, held_plan
from office.tools import declared
from office.tools.declaration import Arguments, Tool
from office.tools.declared import Title
from office.tools.endpoints import ADD_COMMENT
from office.tools.faults import Cause, ToolError
from office.tools.link import Link

Id = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=40)]


class Step(Arguments, frozen=True):
    id: Id
    title: Title
    description: Annotated[str, Meta(max_length=50_000)] = ""
    blockers: Annotated[list[Id], Meta(max_length=MOST_STEPS)] = []
    verify: Annotated[str, Meta(max_length=4000)] = ""


class ProposePlan(Arguments, frozen=True):
    steps: Annotated[list[Step], Meta(min_length=1, max_length=MOST_STEPS)]


def _propose(given: ProposePlan, link: Link) -> str:
    _require_sound(given.steps)
    steps = [
        PlanStep(
            id=step.id,
            title=one_line(step.title).strip(),
            description=step.description.strip(),
            blockers=tuple(dict.fromkeys(step.blockers)),
            verify=step.verify.strip(),
        )
        for step in given.steps
    ]
    if link.store is None:
        raise ToolError(Cause.INTERNAL, "This run has no records in which to keep a plan.")
    with held_plan(link.store, link.me.task_id) as plan:
        if plan.approved:
            raise ToolError(Cause.GUARD, "This plan has started, and its steps are tasks now.")
        link.store.put(link.me.task_id, replace(plan, proposed=steps))
    titles = "\n".join(f"- {step.title}" for step in steps)
    link.call(ADD_COMMENT, body=(said := f"I propose {counted(len(steps), 'step')}:\n\n{titles}"))
    link.keep_exact(link.me.task_id, said)
    return "Proposed. End your turn: the person decides now."


def _require_sound(steps: list[Step]) -> None:
    """So that the planner mends it in this run, and not the person later."""
    ids = [step.id for step in steps]
    if len({name.casefold() for name in ids}) < len(ids):
        raise ToolError(Cause.ARGUMENTS, "Two steps have the same id.")
    for step in steps:
        if not step.title.strip():
            raise ToolError(Cause.ARGUMENTS, f"The step {step.id} has no title.")
        if unknown := [name for name in step.blockers if name not in ids]:
            raise ToolError(
                Cause.ARGUMENTS, f"The step {step.id} waits for {unknown[0]}, which is no step's id."
            )
        if unseen := unseen_in_command(step.verify):
            raise ToolError(Cause.ARGUMENTS, f"The verify command of {step.id} holds {unseen}.")
    try:
        TopologicalSorter({step.id: step.blockers for step in steps}).prepare()
    except CycleError as error:
        ring = " waits for ".join(reversed(error.args[1]))
        raise ToolError(Cause.ARGUMENTS, f"The blockers form a cycle: {ring}.") from None


PROPOSE_PLAN: Tool[ProposePlan, Link] = Tool(
    "propose_plan",
    "Propose all steps of the plan, in place of any before, then end your turn. blockers: ids of the steps "
    "that must land first. verify: a shell command that passes once the step is done.",
    ProposePlan,
    endpoints=(ADD_COMMENT,),
    send=_propose,
)
_SHARED = ("read_task", "list_tasks", "search_tasks", "ask_person")
TOOLS: tuple[Tool[Any, Link], ...] = (
    *(tool for tool in declared.TOOLS if tool.name in _SHARED),
    PROPOSE_PLAN,
)
