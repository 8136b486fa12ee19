"""`office agent`."""

import argparse
from typing import TYPE_CHECKING

from office.base.errors import OfficeError
from office.cli.report import (
    Args,
    Report,
    Subcommands,
    ask,
    confirm,
    folder_of,
    keep_keys,
    office_of,
    on_terminal,
    progress,
    table,
)
from office.harnesses.names import HARNESS_NAMES

if TYPE_CHECKING:
    from office.agents.overview import Profile
    from office.context import Office
    from office.paperclip.models import Agent


def add_agent(parser: argparse.ArgumentParser) -> None:
    verbs = Subcommands(parser)
    verbs.add("list", "list this project's agents, and what each lacks", _list, "office agent list")
    add = verbs.add(
        "add", "add an agent", _add, f"office agent add Tester --role builder --harness {HARNESS_NAMES[1]}"
    )
    change = verbs.add(
        "set", "change an agent", _set, "office agent set Builder --model openai/gpt-5 --max-runs 2"
    )
    change.add_argument("--max-runs", type=int, metavar="N", help="how many runs it may have at once")
    pause = verbs.add("pause", "stop an agent's runs and start no more", _pause, "office agent pause Builder")
    resume = verbs.add("resume", "let a paused agent go on", _resume, "office agent resume Builder")
    models = verbs.add("models", "list the models that a harness has", _models, "office agent models")
    login = verbs.add(
        "login",
        "open the harness's own sign-in",
        _login,
        f"office agent login --harness {HARNESS_NAMES[1]}",
    )
    login.add_argument("--forget", action="store_true", help="instead, drop kept keys that this shell lacks")
    adopt = verbs.add("adopt", "put an existing agent under the launcher", _adopt, "office agent adopt Coder")
    adopt.add_argument("--undo", action="store_true", help="put it back as it was")
    takeover = verbs.add(
        "takeover", "continue a task's conversation yourself", _takeover, "office agent takeover DEV-1"
    )
    takeover.add_argument("key", metavar="KEY")
    for verb in (add, change, pause, resume, adopt):
        verb.add_argument("name", metavar="NAME")
    for verb in (models, login):
        verb.add_argument("name", metavar="NAME", nargs="?", help="an agent; else the default one")
    for verb, default in ((add, "builder"), (change, None), (adopt, "builder")):
        verb.add_argument("--role", default=default, help="one of `office role list`")
    for verb in (add, change, models, login):
        verb.add_argument("--harness", choices=HARNESS_NAMES, type=str.casefold)
    for verb in (add, change):
        verb.add_argument("--model", help="one of `office agent models`")
        verb.add_argument("--thinking", metavar="LEVEL", help="such as low or high, or default")


def _list(args: Args) -> Report:
    from office.agents.membership import team
    from office.agents.overview import profile

    office = office_of(args)
    profiles = [profile(office, agent) for agent in team(office)]
    return Report(profiles, _lines(profiles) if profiles else ["no agents in this project"])


def _add(args: Args) -> Report:
    from office.agents.team import add_agent

    office = office_of(args)
    return _shown(office, add_agent(office, args.name, args.role, args.harness, args.model, args.thinking))


def _set(args: Args) -> Report:
    from office.agents.team import set_agent

    office, agent = _named(args)
    keep_keys()
    changes = {"role": args.role, "harness": args.harness, "model": args.model, "max_runs": args.max_runs}
    return _shown(office, set_agent(office, agent, thinking=args.thinking, **changes))


def _pause(args: Args) -> Report:
    from office.agents.pausing import pause

    office, agent = _named(args)
    return _shown(office, pause(office, agent))


def _resume(args: Args) -> Report:
    from office.agents.pausing import resume

    office, agent = _named(args)
    return _shown(office, resume(office, agent))


def _models(args: Args) -> Report:
    from office.agents.team import model_choices, require_membership
    from office.harnesses.registry import harness

    office, agent = _named(args)
    member, own = require_membership(agent)
    keep_keys()
    names = model_choices(office, harness(args.harness) if args.harness else own, member.role, refresh=True)
    return Report(names, names or ["no models: sign in with `office agent login`"])


def _login(args: Args) -> Report:
    from office.agents.signing_in import give_models, sign_in
    from office.agents.team import model_of, require_membership
    from office.context import binding_around
    from office.harnesses.logins import remember_environment, remembered_names
    from office.harnesses.registry import BROUGHT_ALONG, harness

    remember_environment(forget=args.forget)
    if args.forget:
        return Report({"kept": remembered_names()}, [f"kept: {', '.join(remembered_names()) or 'nothing'}"])
    in_office = binding_around(folder_of(args)) is not None
    chosen = harness(args.harness) if args.harness else BROUGHT_ALONG
    if not args.harness and (args.name or in_office):
        chosen = require_membership(_named(args)[1])[1]
    _require_terminal(f"Signing in to {chosen.title}")
    progress(chosen.login_hint)
    sign_in(chosen)
    if not chosen.signed_in():
        raise OfficeError("no-model", f"{chosen.title} still has no login or key.", "Try again.")
    given = {agent.name: model_of(agent) for agent in give_models(office_of(args))} if in_office else {}
    lines = [
        f"{chosen.title} is signed in",
        *(f"{name} runs on {model}" for name, model in given.items() if model),
    ]
    return Report({"harness": chosen.name, "models": chosen.models(), "agents": given}, lines)


def _adopt(args: Args) -> Report:
    from office.agents.manage import carry_out, plan_adoption, plan_release

    office, agent = _named(args)
    plan = plan_release(office, agent) if args.undo else plan_adoption(office, agent, args.role)
    for line in plan.lines():
        progress(line)
    way_back = "" if args.undo else " (--undo takes it back)"
    confirm(args, f"Change {agent.name} in this way{way_back}?")
    return _shown(office, carry_out(office, plan))


def _takeover(args: Args) -> Report:
    from office.agents.takeover import HAND_BACK, converse, require_conversation
    from office.agents.team import find_agent
    from office.tasks.actions import stop_run, tell
    from office.tasks.lookup import get_task
    from office.workspace.environment import worktree_environment

    office = office_of(args)
    task = get_task(office, args.key)
    if not task.agent_id:
        raise OfficeError("no-agent", f"{task.key} has no agent.", f"Use `office task open {task.key}`.")
    agent = find_agent(office, task.agent_id)
    worktree = require_conversation(office, agent, task.id, task.worktree)
    _require_terminal("Taking over a conversation")
    if task.live_run:
        progress(f"stopping the run of {task.key}")
        stop_run(office, task)
    converse(office, agent, task.id, worktree, worktree_environment(office.folder, worktree))
    back = args.yes or ask(f"Hand {task.key} back to {agent.name}? That starts a run. [y/N]").casefold() in (
        "y",
        "yes",
    )
    task = tell(office, task, HAND_BACK) if back else get_task(office, task.id)
    said = (
        f"is back with {agent.name}"
        if back
        else f"is left as it is; `office task tell {task.key}` hands it back"
    )
    return Report(task.to_json(), [f"{task.key} {said}"])


def _named(args: Args) -> tuple["Office", "Agent"]:
    from office.agents.team import default_agent, find_agent

    office = office_of(args)
    return office, find_agent(office, args.name) if args.name else default_agent(office)


def _require_terminal(doing: str) -> None:
    if not on_terminal():
        raise OfficeError("no-terminal", f"{doing} needs a terminal.", "Run this command in one.")


def _shown(office: "Office", agent: "Agent") -> Report:
    from office.agents.overview import profile

    described = profile(office, agent)
    return Report(described, _lines([described]))


def _lines(profiles: "list[Profile]") -> list[str]:
    rows = [
        (
            each.name,
            each.status,
            each.role or "unmanaged",
            each.harness,
            each.runs_at_once or "",
            (each.model or "no model") + (f", thinking {each.thinking}" if each.thinking else ""),
        )
        for each in profiles
    ]
    lines = table([("NAME", "STATUS", "ROLE", "HARNESS", "AT ONCE", "MODEL"), *rows])
    lines += [f"{each.name} cannot run: {each.problem}" for each in profiles if each.problem]
    return lines + [f"{each.name} lacks {'; '.join(each.lacks)}" for each in profiles if each.lacks]
