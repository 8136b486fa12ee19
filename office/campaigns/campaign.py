"""A campaign made ready to run: its scenarios found, and each arm's harness, model and prompt settled."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from office.agents.bundle import Contents, read_contents
from office.agents.extras import Granted, granted
from office.agents.roles import load_role, role_name
from office.base.errors import OfficeError
from office.base.progress import Progress, quiet
from office.base.text import did_you_mean, start_of
from office.base.urls import is_loopback
from office.campaigns.file import MAX_RUNS, SHIPPED, CampaignFile, read_campaign, refuse
from office.campaigns.own.tasks import scenario_of
from office.campaigns.results import Design, Results, SetUp
from office.campaigns.scenario import Scenario
from office.campaigns.shipped.catalog import SCENARIOS
from office.config.credentials import url_from_environment
from office.context import binding_around
from office.harnesses import registry
from office.harnesses.harness import Model
from office.harnesses.thinking import require_level
from office.records.sandbox import Sandbox, sandbox_of
from office.records.store import Store
from office.runtime.missing import ensure_programs
from office.tools.toolbox import definitions
from office.tools.trimming import as_text

INSTRUCTIONS = """\
You work on one task from the task tracker Paperclip, in a git repository. Nobody reads your replies: only
what you leave in Paperclip and in git counts.

- Read your task and its whole thread first. A later comment overrides an earlier one.
- Do all that the task asks, and change nothing else. Copy names, codes and other given strings exactly.
- Commit every change to a file, on the current branch unless the task names another.
- When you have finished, set your task's status to done, unless the task asks for another status.
"""
_SCRIPTED_NAME = re.compile(r"(?<![a-z])(script(ed)?|mock|fake|stub|dummy)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True)
class ReadyArm:
    set_up: SetUp
    role: Contents | None
    extras: Granted
    model: Model

    def system_prompt(self, bundle: Path) -> str:
        """The role's skills are put into `bundle` for it."""
        return _with_instructions(self.role.write_skills(bundle)) if self.role else INSTRUCTIONS


@dataclass(frozen=True)
class Campaign:
    file: CampaignFile
    results: Results
    office: Path | None
    url: str | None  # None: the embedded server.
    arms: dict[str, ReadyArm]
    scenarios: dict[str, Scenario]
    sandbox: Sandbox  # The office's.

    @property
    def design(self) -> Design:
        file, arms = self.file, {name: arm.set_up for name, arm in self.arms.items()}
        return Design(
            name=self.results.file.stem,
            arms=arms,
            baseline=file.baseline,
            scenarios={name: scenario.digest for name, scenario in self.scenarios.items()},
            epochs=file.epochs,
            shell=file.shell,
            scripted=file.scripted or any(_SCRIPTED_NAME.search(arm.model) for arm in arms.values()),
            limits=file.limits,
            budget=file.budget,
            commits={name: each.landed for name, each in self.scenarios.items() if each.landed},
        )


def load_campaign(path: Path, here: Path, progress: Progress = quiet) -> Campaign:
    """Roles and the server are those of the office around `here`, if there is one. No token is spent."""
    file = read_campaign(path)
    scenarios = chosen_scenarios(file, path)
    binding = binding_around(here)
    office = Path(binding.folder) if binding else None
    if file.server == "embedded":
        url = None
    elif binding:
        url = binding.url
    else:
        url = url_from_environment()
    if any(file.arm(name).harness in (None, "", registry.BROUGHT_ALONG.name) for name in file.arms):
        ensure_programs(registry.BROUGHT_ALONG.name, progress=progress)
    arms = {name: _ready(file, name, path, office or path.parent) for name in file.arms}
    sandbox = sandbox_of(Store.of_project(binding.project_id)) if binding else Sandbox()
    return Campaign(file, Results(path), office, url, arms, scenarios, sandbox)


def chosen_scenarios(file: CampaignFile, path: Path) -> dict[str, Scenario]:
    own = {task.name: task for task in file.tasks}
    known = {name.casefold(): [name] for name in (*SCENARIOS, *own)}
    if len(known) < len(SCENARIOS) + len(own) or SHIPPED in known:
        refuse(path, "a task has the name of a shipped scenario.", "Rename it.")
    known[SHIPPED] = list(SCENARIOS)
    names = []
    for typed in (list(own) or [SHIPPED]) if file.scenarios is None else file.scenarios:
        if typed.casefold() not in known:
            fix = did_you_mean(typed, known, f"The scenarios are {', '.join(known)}.")
            refuse(path, f"there is no scenario {start_of(typed, 60)!r}.", fix)
        names += known[typed.casefold()]
    if not names:
        refuse(path, "`scenarios` is empty.", f'Name some, or write scenarios = ["{SHIPPED}"].')
    if (runs := len(set(names)) * len(file.arms) * file.epochs) > MAX_RUNS:
        refuse(path, f"that is {runs:,} runs, and the limit is {MAX_RUNS:,}.", "Lower `epochs`.")
    return {name: SCENARIOS.get(name) or scenario_of(own[name], path.parent) for name in names}


def _with_instructions(role_prompt: str) -> str:
    return f"{role_prompt}\n## This run\n\n{INSTRUCTIONS}"


def _ready(file: CampaignFile, name: str, path: Path, folder: Path) -> ReadyArm:
    arm = file.arm(name)
    harness = registry.harness(arm.harness) if arm.harness else registry.preferred_harness(arm.model or None)
    role = role_name(folder, arm.role) if arm.role else ""
    extras = granted(harness, load_role(folder, role)) if role else Granted([], {})
    if file.compares_tools and any(extras):
        cause = f"the role {role} brings tools of its own, so the arms would not compare tool surfaces alone."
        refuse(path, cause, "Use a role without extensions and MCP servers.")
    try:
        model = registry.require_model(harness, arm.model or None, extras.extensions)
    except OfficeError as error:
        fix = f"Correct `model` in {path}, or sign in with `office agent login`."
        raise OfficeError(
            error.code, f"Arm {name}: {error.message}", fix if error.code == "no-model" else error.fix
        ) from error
    try:  # The harness would go on at its usual level, and the arms would not differ.
        thinking = arm.thinking and require_level(harness, model, arm.thinking)
    except OfficeError as error:
        refuse(path, f"arm {name}: {error.message}", error.fix)
    contents = read_contents(folder, role) if role else None
    # A changed script makes another arm, as a changed prompt does.
    given = _with_instructions(contents.prompt()) + contents.beside_prompt() if contents else INSTRUCTIONS
    tools = arm.tools or file.tools
    set_up = SetUp(
        tools=tools,
        model=model.name,
        model_id=model.id,
        extras=(*extras.extensions, *extras.mcp_servers),
        harness=harness.name,
        thinking=thinking,
        role=role,
        prompt_sha256=hashlib.sha256(given.encode()).hexdigest(),
        definition_bytes=len(as_text(definitions(tools, with_git=not file.shell)).encode()),
        on_this_machine=is_loopback(model.url or harness.environment().get("ANTHROPIC_BASE_URL", "")),
    )
    return ReadyArm(set_up, contents, extras, model)
