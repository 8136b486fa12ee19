"""A proposed plan: its steps with their verify commands, and the keys that change and start it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, cast

from msgspec.structs import replace
from textual.widget import Widget
from textual.widgets import Static

from office.base.errors import OfficeError
from office.base.text import counted, start_of
from office.costs.limits import set_task_limit
from office.costs.money import dollars
from office.costs.parse import parse_limit, plain
from office.records.plans import PlanStep
from office.tasks import texts
from office.tasks.plans.steps import free_id, without
from panes.shared.app import PaneApp
from panes.shared.containers import Page
from panes.shared.dialogs import Choice, Dialog
from panes.shared.keys import active_keys, key
from panes.shared.plans.edits import Edits
from panes.shared.table import Column, Heading, Table
from panes.shared.theme import ACCENT, BAD, INFO, MUTED, SPECIAL, STRONG, WARN, Cell, line, lines, text

Decision = Literal["start", "send back", "discard"]

_HINTS = {
    "title": "",
    "description": "What its agent should know, beyond the goal.",
    "blockers": "Ids of steps, or keys of tasks, with spaces between.",
    "verify": "The gate runs this command.",
}
_WHO = {"me": "you do the steps", "no": "nobody gets the steps"}


@dataclass
class Terms:
    assign: str
    land: str
    budget: float | None


class PlanDialog(Dialog[Decision]):
    CSS = """
    PlanDialog.-tall .dialog { width: 130; padding: 0 1; }
    PlanDialog.-tall .dialog > Table { height: auto; min-height: 2; max-height: 55%; margin: 0; }
    PlanDialog.-tall .dialog > Page { border-top: solid $border-blurred; }
    PlanDialog.-tall .dialog > Footer { margin: 0; }
    """
    BINDINGS = [
        key("plan.start", "y", "Start", "File the steps and start them."),
        key(
            "plan.edit", "e,enter", "Edit", "Edit the step's title, description, blockers or verify command."
        ),
        key("plan.add", "a", "Add", "Add a step below this one."),
        key("plan.drop", "x", "Drop", "Drop the step. What waited for it waits for its blockers."),
        key("plan.later", "J", "Down", "Move the step down.", action="shift(1)"),
        key("plan.earlier", "K", "Up", "Move the step up.", action="shift(-1)"),
        key("plan.send_back", "t", "Send back", "Send the plan back with a remark. This costs a run."),
        key("plan.undo", "u", "Undo", "Take the last edit back."),
        key("plan.assign", "A", "Who", "Choose who does the steps.", footer=False),
        key("plan.land", "L", "By itself", "Let each step land by itself, or wait for you.", footer=False),
        key("plan.budget", "dollar_sign", "Budget", "Set one budget for the whole plan.", footer=False),
        key("plan.discard", "D", "Discard", "Give up all the steps, and keep the task.", footer=False),
        key("plan.close", "escape", "Later", "Decide later. Your edits are kept.", action="back"),
    ]

    def __init__(self, edits: Edits, terms: Terms) -> None:
        super().__init__(f"The plan for {edits.task.key}: {edits.task.title}")
        self.add_class("-tall")
        self._edits, self._terms = edits, terms
        self._list = Table[PlanStep]([], key=lambda step: step.id, cells=self._cells, empty="no steps")
        self._detail, self._summary = Page(), Static()
        self._trouble: OfficeError | None = None

    @property
    def _pane(self) -> PaneApp:
        return cast(PaneApp, self.app)

    def body(self) -> Iterable[Widget]:
        yield self._list
        yield self._detail
        yield self._summary

    def on_mount(self) -> None:
        self._show()
        self.call_after_refresh(self._show_summary)

    # Showing

    def _show(self) -> None:
        steps = self._edits.steps
        ids = max((line(step.id).cell_length for step in steps), default=0)
        after = max((line(_after(step)).cell_length for step in steps), default=0)
        self._list.columns = [Column(width=min(ids, 16)), Column(), Column(width=min(after, 28))]
        self._list.show(row for step in steps for row in (step, Heading(self._command(step))))
        self._show_step()
        self._show_summary()
        self.refresh_bindings()

    def _cells(self, step: PlanStep) -> tuple[Cell, ...]:
        return line((step.id, INFO)), line((step.title, STRONG)), line((_after(step), SPECIAL))

    def _command(self, step: PlanStep) -> Cell:
        indent = " " * ((self._list.columns[0].width or 0) + 2)
        return line(indent, (f"$ {step.verify}", WARN) if step.verify else ("no verify command", MUTED))

    def _show_step(self) -> None:
        if step := self._list.current:
            facts = [line((_after(step), SPECIAL))] if step.blockers else []
            if step.verify:
                facts.append(text(f"$ {step.verify}", WARN))
            about = text(step.description) if step.description else text("no description", MUTED)
            self._detail.show(lines([text(step.title, STRONG), *facts, about]), step.id)
        else:
            self._detail.show("")

    def _show_summary(self) -> None:
        keys = {active.binding.id: active.keys[0] for active in active_keys(self)}
        terms = self._terms
        parts = {
            "plan.assign": _WHO.get(terms.assign, f"by {terms.assign}"),
            "plan.land": "each lands by itself" if terms.land == "auto" else "you merge each",
            "plan.budget": "no budget" if terms.budget is None else f"at most {dollars(terms.budget)}",
            "plan.discard": "discard",
        }
        said = (
            line(" ", (keys.get(name, ""), f"bold {ACCENT}"), f" {words} ") for name, words in parts.items()
        )
        trouble = [text(f" Not saved: {self._trouble.message}", BAD)] if self._trouble else []
        self._summary.update(lines([*trouble, line(*said)]))

    def on_table_moved(self, event: Table.Moved) -> None:
        event.stop()
        self._show_step()

    # Editing

    def _change(self, steps: Sequence[PlanStep], cursor: str = "") -> None:
        self._edits.change(steps)
        self._changed()
        self._list.move_to(cursor)

    def _changed(self) -> None:
        self._show()
        self._pane.jobs.start(self._edits.save, lambda _: self._saved(None), self._saved)

    def _saved(self, trouble: OfficeError | None) -> None:
        self._trouble = trouble
        self._pane.performed()
        if self.is_attached:
            self._show_summary()
        elif trouble:
            self._pane.fail(trouble, "The plan was not saved")

    def why_not_edit(self) -> str | None:
        return None if self._list.current else "There is no step."

    why_not_drop = why_not_shift = why_not_start = why_not_edit

    def action_edit(self) -> None:
        if step := self._list.current:
            values = {name: getattr(step, name) for name in _HINTS} | {"blockers": " ".join(step.blockers)}
            choices = [Choice(name, name, start_of(value, 200)) for name, value in values.items()]
            self._pane.pick(
                f"Edit the step {step.id}", choices, lambda name: self._ask(step, name, values[name])
            )

    def _ask(self, step: PlanStep, field: str, value: str) -> None:
        def edited(typed: str) -> list[PlanStep]:
            if field == "blockers":
                new = replace(step, blockers=tuple(typed.replace(",", " ").split()))
            elif field == "verify" and "\n" not in value:
                new = replace(step, verify=texts.joined_commands(typed))
            else:
                new = replace(step, **{field: typed})
            return [new if each.id == step.id else each for each in self._edits.steps]

        self._pane.ask(
            f"Edit the {field} of the step {step.id}",
            lambda typed: self._change(edited(typed)),
            message=text(_HINTS[field], MUTED),
            value=value,
            multiline=field in ("description", "verify"),
            allow_empty=field != "title",
            check=lambda typed: self._edits.checked(edited(typed)),
        )

    def action_add(self) -> None:
        steps, current = self._edits.steps, self._list.current
        at, name = steps.index(current) + 1 if current else 0, free_id([step.id for step in steps])

        def added(title: str) -> list[PlanStep]:
            return [*steps[:at], PlanStep(id=name, title=title), *steps[at:]]

        self._pane.ask(
            "Add a step",
            lambda title: self._change(added(title), name),
            message=text("Its title. Edit it afterwards to give it blockers and a verify command.", MUTED),
            check=lambda title: self._edits.checked(added(title)),
        )

    def action_drop(self) -> None:
        if step := self._list.current:
            self._change(without(self._edits.steps, step))

    def action_shift(self, distance: int) -> None:
        if step := self._list.current:
            steps = list(self._edits.steps)
            at = steps.index(step)
            steps.insert(max(0, at + distance), steps.pop(at))
            self._change(steps, step.id)

    def why_not_undo(self) -> str | None:
        return None if self._edits.earlier else "There is no edit to take back."

    def action_undo(self) -> None:
        self._edits.undo()
        self._changed()

    # The terms

    def _set(self, name: str, value: object) -> None:
        setattr(self._terms, name, value)
        self._show_summary()

    def action_assign(self) -> None:
        agents = self._pane.snapshot.agents if self._pane.snapshot else []
        choices = [
            *(Choice(agent.name, agent.name, f"agent, {agent.status}") for agent in agents),
            Choice("me", "me", "by hand, each in its own worktree"),
            Choice("no", "nobody", "file them, and start none"),
        ]
        self._pane.pick(
            "Who does the steps?", choices, partial(self._set, "assign"), current=self._terms.assign
        )

    def action_land(self) -> None:
        self._set("land", "ask" if self._terms.land == "auto" else "auto")

    def action_budget(self) -> None:
        def save(typed: str) -> None:
            usd = parse_limit(typed)
            work = partial(set_task_limit, self._pane.office, self._edits.task.id, usd)
            self._pane.jobs.start(work, lambda _: self._set("budget", usd), self._pane.fail)

        message = text("Dollars for the planning and all steps together. Empty: no budget.", MUTED)
        value = plain(self._terms.budget)
        self._pane.ask(
            "Budget for the plan", save, message=message, value=value, allow_empty=True, check=parse_limit
        )

    # Deciding

    def action_start(self) -> None:
        steps, room = self._edits.steps, self._list.scrollable_content_region
        cut = (
            step
            for step in steps
            if "\n" in step.verify or line(self._command(step)).cell_length >= room.width
        )
        checked = [step for step in steps if step.verify]
        if checked and (2 * len(steps) > room.height or any(cut)):  # The list has not shown them all.
            commands = (line((f"{step.id}  ", INFO), text(f"$ {step.verify}", WARN)) for step in checked)
            message = lines(["The gate will run these commands:", "", *commands])
            self._pane.confirm(f"Start {counted(len(steps), 'step')}?", message, self._later("start"))
        else:
            self.answer("start")

    def action_send_back(self) -> None:
        self.answer("send back")

    def action_discard(self) -> None:
        message = f"{self._edits.task.key} stays, as a task that is done in one piece."
        self._pane.confirm("Discard all the steps?", message, self._later("discard"), danger=True)

    def _later(self, decision: Decision) -> Callable[[], object]:
        """For the answer of a dialog on top, which has to go first."""
        return partial(self.call_later, self.answer, decision)


def _after(step: PlanStep) -> str:
    return f"after {', '.join(step.blockers)}" if step.blockers else ""
