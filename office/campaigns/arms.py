"""Starting an arm's harness on a fixture. All that is not the arm's own set-up is the same for every arm."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from msgspec.structs import replace

from office.base.enclosure import Enclosure
from office.base.errors import OfficeError
from office.base.paths import private_dir
from office.campaigns.campaign import Campaign
from office.campaigns.fixture import Fixture
from office.harnesses.harness import Harness, Launch
from office.records.runs import Usage
from office.records.sandbox import Sandbox
from office.runs.once import Outcome, run_once
from office.tools.entry import SERVER_NAME, TOOL_PREFIX, mcp_servers
from office.tools.toolbox import definitions
from office.workspace.sandbox.spawn import in_own_repository
from office.workspace.sandbox.tool_servers import kept_outside


def run_arm(
    campaign: Campaign,
    name: str,
    fixture: Fixture,
    prompt: str,
    log: Path,
    cancel: threading.Event | None = None,
    on_usage: Callable[[Usage], None] = lambda _usage: None,
    timeout: float | None = None,
) -> Outcome:
    arm, shell, folder = campaign.arms[name], campaign.file.shell, fixture.resources.folder
    checkout = None if shell else fixture.repo.path

    @contextmanager
    def enclose(
        harness: Harness, launch: Launch, env: Mapping[str, str]
    ) -> Iterator[tuple[Enclosure, Launch]]:
        own = mcp_servers(
            fixture.project_id,
            records=fixture.records,
            surface=arm.set_up.tools,
            checkout=checkout,
            skills=launch.skills,
            log=log,
        )
        sandbox = (
            campaign.sandbox if shell else Sandbox()
        )  # Without one, it acts only through office's tools.
        with (
            in_own_repository(sandbox, fixture.repo.path, lambda: harness.places(launch, env)) as enclosure,
            kept_outside(enclosure, own, env) as served,
        ):
            yield enclosure, replace(launch, mcp_servers={**launch.mcp_servers, **served})

    return run_once(
        arm.set_up.harness,
        arm.set_up.model,
        arm.system_prompt,
        prompt,
        fixture.repo.path,
        tools="all" if shell else "none",
        mcp_servers=arm.extras.mcp_servers,
        env={
            **fixture.env,
            **fixture.me.environment(),
            **fixture.resources.tree,
            "TMPDIR": str(private_dir(folder / "tmp")),
        },
        timeout=timeout,
        cancel=cancel,
        extensions=arm.extras.extensions,
        thinking=arm.set_up.thinking,
        on_usage=on_usage,
        scratch_in=folder,
        enclose=enclose,
    )


def require_tools(campaign: Campaign, name: str, outcome: Outcome) -> None:
    """Most harnesses run on without a word when a tool server does not start."""
    declared = definitions(campaign.arms[name].set_up.tools, with_git=not campaign.file.shell)
    names = {f"{TOOL_PREFIX}{tool['name']}" for tool in declared}
    if SERVER_NAME in outcome.dead_servers or not names <= set(
        names if outcome.tools is None else outcome.tools
    ):
        cause = "The tool server did not start, so the model was not offered its tools."
        raise OfficeError("harness-failed", cause, "Try `office campaign check`, or a smaller limits.batch.")
