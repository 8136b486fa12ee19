"""What the plan key does: ask for a plan, or open the one that is proposed and act on the decision."""

from functools import partial

from office.base.errors import OfficeError
from office.base.text import counted
from office.context import Office
from office.costs.limits import own_limits
from office.keeper import life
from office.tasks.model import Task
from office.tasks.plans import proposal
from office.tasks.plans.proposal import PlanView
from office.tasks.plans.starting import start_plan
from panes.shared.app import PaneApp
from panes.shared.no_model import offer_a_way
from panes.shared.plans.dialog import Decision, PlanDialog, Terms
from panes.shared.plans.edits import Edits, finish_saving
from panes.shared.sending import named, send_text
from panes.shared.theme import MUTED, text


def plan(app: PaneApp, task: Task) -> None:
    if task.proposed and task.parent:
        app.perform("Loading", partial(_load, app.office, task.parent), partial(_open, app))
    elif task.plan:
        app.perform("Loading", partial(_load, app.office, task.id), partial(_open, app))
    else:
        _split(app, task)


def _split(app: PaneApp, task: Task) -> None:
    work = partial(proposal.split, app.office, task, progress=app.progress)
    words = [
        "An agent reads the repository and proposes steps, which costs a run. None starts before you say so."
    ]
    if task.live_run:
        words.append("Its present run is stopped.")
    words += ["Once the steps start, its commits so far stay on its branch, unmerged."] * task.has_commits
    then = partial(app.perform, "Asking", work, f"{task.key} is being planned.")
    app.confirm(f"Split {task.key} into a plan?", named(task, "", " ".join(words)), then)


def _load(office: Office, key: str) -> tuple[PlanView, Terms]:
    finish_saving()
    view = proposal.load_plan(office, key)
    proposal.require_as_shown(office, view)
    return view, Terms(office.config.default_agent, view.task.land, own_limits(office).get(view.task.id))


def _open(app: PaneApp, loaded: tuple[PlanView, Terms]) -> None:
    view, terms = loaded
    edits = Edits(app.office, view, lambda key: bool(app.snapshot and app.snapshot.find(key)))
    app.open_dialog(PlanDialog(edits, terms), partial(_decide, app, edits, terms))


def _decide(app: PaneApp, edits: Edits, terms: Terms, decision: Decision) -> None:
    office, task = app.office, edits.task
    if decision == "start":
        _start(app, edits, terms.land, terms.assign)
    elif decision == "discard":
        app.perform(
            "Discarding", lambda: proposal.discard(office, edits.save()), f"{task.key} has no plan now."
        )
    else:
        send_text(
            app,
            "Send the plan back",
            named(task, text("Say what should change. This costs a run.", MUTED)),
            lambda remark: proposal.send_back(office, edits.save(), remark),
            f"Sent the plan of {task.key} back.",
        )


def _start(app: PaneApp, edits: Edits, land: str, assign: str) -> None:
    def work() -> None:
        life.start(app.office)  # It finishes the filing, should this pane end.
        start_plan(app.office, edits.save(), assign, land, app.progress)

    def failed(error: OfficeError) -> None:
        if error.code == "no-model":
            offer_a_way(app, error, partial(_start, app, edits, land), assign)
        else:
            app.fail(error, "The plan did not start")

    app.perform("Starting", work, f"Filed {counted(len(edits.steps), 'step')} for {edits.task.key}.", failed)
