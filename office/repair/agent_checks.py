"""Checks of what does the work: each agent's command, login and model; roles; harnesses; the reviewer."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from office.agents import readiness, team
from office.agents.bundle import role_statuses
from office.agents.membership import membership
from office.base.errors import OfficeError
from office.base.text import byte_size, counted
from office.gate.reviewers.run import ready_reviewer, reviewer_problem
from office.harnesses import registry
from office.harnesses.harness import Harness
from office.paperclip.models import Agent
from office.repair.context import Context
from office.repair.rows import Row, from_error, not_checked
from office.runs.once import run_once

_TRIAL_SECONDS = 120


def check_agents(context: Context) -> Iterator[Row]:
    yield _default_agent(context)
    for agent in _own_agents(context):
        name = f"agent {agent.name}"
        if problem := readiness.command_problem(context.office, agent):
            rewrite = partial(readiness.repair_command, context.office, agent)
            yield Row(f"{name} command", "fail", problem.message, "Set the launcher up again.", rewrite)
        elif agent.status == "paused":
            detail = f"{agent.name} is paused, so its tasks wait."
            yield Row(f"{name} command", "warn", detail, "Resume it with `office agent resume NAME`.")
        else:
            yield Row(f"{name} command", "ok", "office's launcher")
        if problem := readiness.role_problem(context.office, agent):
            yield from_error(f"{name} role", problem)
            continue
        try:
            yield from _login_and_model(context, agent)
        except OfficeError as error:
            yield from_error(f"{name} login", error)


def check_roles(context: Context) -> Iterator[Row]:
    for role in role_statuses(context.folder):
        if role.problem and (elsewhere := context.office.binding.elsewhere):
            detail = f"Its runs start in {elsewhere}, from the files there. In this clone: {role.problem}"
            yield Row(f"role {role.name}", "warn", detail, "Repair there says whether they can.")
        elif role.problem:
            yield Row(f"role {role.name}", "fail", f"It would be refused. {role.problem}", role.fix)
        else:
            size = f"{byte_size(role.size or 0)} of {byte_size(role.cap)}"
            more = f"; {len(role.skills_on_disk)} more on disk" if role.skills_on_disk else ""
            yield Row(f"role {role.name}", "ok", f"{counted(len(role.skills), 'skill')}, {size}{more}")


def check_harness(harness: Harness, context: Context) -> Iterator[Row]:
    """The user's own install, where an agent runs in it."""
    if any(team.harness_of(agent) is harness for agent in _own_agents(context)):
        yield Row(harness.title, "ok", str(harness.program()))


def check_reviewer(context: Context) -> Iterator[Row]:
    gate = context.office.config.gate
    if problem := reviewer_problem(context.office):
        effect = "Every merge is refused" if gate.require_review else "Reviews read `unavailable`"
        fix = (
            f"{effect} until that is mended. `office config set gate.reviewer ocr|role` chooses the reviewer."
        )
        yield Row("reviewer", "fail" if gate.require_review else "warn", problem, fix)
    else:
        yield Row("reviewer", "ok", ready_reviewer(context.office))


def try_models(context: Context) -> Iterator[Row]:
    """The only check that spends tokens. It alone can tell a revoked key from a good one."""
    for agent in _own_agents(context):
        check = f"agent {agent.name} trial"
        try:
            _, harness, model, extras = readiness.equipment(context.office, agent)
        except OfficeError as error:
            yield from_error(check, error)
            continue
        context.progress(f"asking {model.name} for one word")
        with tempfile.TemporaryDirectory() as empty:
            outcome = run_once(
                *(harness.name, model.name, "Answer in one word.", "Are you there?", Path(empty), "none"),
                timeout=_TRIAL_SECONDS,
                extensions=extras.extensions,
            )
        if outcome.failure:
            fix = "Mend the login, the key or the provider, then try again."
            yield Row(check, "fail", outcome.failure.message, fix)
        else:
            yield Row(check, "ok", f"{model.name} answered, for {counted(outcome.usage.tokens, 'token')}")


def _own_agents(context: Context) -> list[Agent]:
    return [agent for agent in context.snapshot.agents if team.launched_here(context.office, agent)]


def _default_agent(context: Context) -> Row:
    name = context.office.config.default_agent
    try:
        agent = team.find_agent(context.office, name, context.snapshot.agents)
    except OfficeError as error:
        if name != team.BUILDER_NAME:
            return Row(
                "default agent", "fail", error.message, "Name one with `office config set default_agent`."
            )
        return Row(
            "default agent", "fail", error.message, "Add it.", partial(team.ensure_builder, context.office)
        )
    if team.launched_here(context.office, agent):
        return Row("default agent", "ok", agent.name)
    detail = f"{agent.name} is not started by this office, so its command, login and model are not checked."
    fix = "Check it where it runs." if membership(agent) else "`office agent adopt NAME` adds the launcher."
    return Row("default agent", "warn", detail, fix)


def _login_and_model(context: Context, agent: Agent) -> Iterator[Row]:
    office, login, model = context.office, f"agent {agent.name} login", f"agent {agent.name} model"
    member, harness = team.require_membership(agent)
    if not team.model_of(agent) and not member.harness_chosen:
        harness = registry.preferred_harness()
    needs_none = harness.carried and team.model_of(agent) in (
        each.name for each in harness.catalog().on_request
    )
    if needs_none:
        yield Row(login, "ok", f"{team.model_of(agent)} is a free hosted model, which gets your code")
        return
    if not team.model_choices(office, harness, member.role):
        # Not a failure: tasks can be done by hand, and everything else works.
        fix = "Sign in with `office agent login`, or export a key and run `office` again."
        yield Row(login, "warn", f"{harness.title} has no login or key, so no model can run.", fix)
        yield not_checked(model, login)
        return
    yield Row(login, "ok", f"{harness.title} has a login or a key")
    if not team.model_of(agent):
        choose = partial(team.set_agent, office, agent)
        yield Row(model, "warn", f"{agent.name} has no model yet.", "Give it your usual model.", choose)
    elif problem := readiness.model_problem(office, agent):
        yield from_error(model, problem)
    else:
        yield Row(model, "ok", team.model_of(agent))
