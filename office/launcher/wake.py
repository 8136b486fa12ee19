"""What Paperclip tells a run through its environment."""

import os
from collections.abc import Mapping
from functools import cached_property

from office.base.environment import picked, without_paperclip
from office.base.paths import LOCATION_VARIABLES
from office.harnesses.environment import TOOL_VARIABLES, users_path
from office.paperclip.agents import own_agent
from office.paperclip.client import Paperclip
from office.paperclip.models import Agent

# The key is the run's own: it acts as the agent, and only in this company.
_FOR_THE_AGENT = tuple(
    f"PAPERCLIP_{name}" for name in ("API_URL", "API_KEY", "RUN_ID", "TASK_ID", "AGENT_ID", "COMPANY_ID")
)


class Wake:
    def __init__(self, inherited: Mapping[str, str]) -> None:
        self._inherited = inherited
        self.run_id = inherited.get("PAPERCLIP_RUN_ID", "")
        self.task_id = inherited.get("PAPERCLIP_TASK_ID", "")
        self.agent_id = inherited.get("PAPERCLIP_AGENT_ID", "")
        self.reason = inherited.get("PAPERCLIP_WAKE_REASON", "")
        # The second takes the place of the first when an agent blocks its task on one that is done.
        self.blockers_are_done = self.reason in ("issue_blockers_resolved", "issue_unblock_requested")
        self.approval = inherited.get("PAPERCLIP_APPROVAL_STATUS", "")

    @cached_property
    def api(self) -> Paperclip:
        """Paperclip, as the agent."""
        url = self._inherited.get("PAPERCLIP_API_URL", "").rstrip("/").removesuffix("/api")
        return Paperclip(url, self._inherited.get("PAPERCLIP_API_KEY"))

    def agent(self) -> Agent:
        return own_agent(self.api)

    def variables(self, agent: Agent) -> dict[str, str]:
        """What the harness gets of all this: the way to its task, and what was set on the agent itself."""
        own = set(agent.adapter_config.get("env") or ()) - set(LOCATION_VARIABLES)
        return without_paperclip(picked(own, self._inherited)) | picked(_FOR_THE_AGENT, self._inherited)


def take_over_environment() -> Wake:
    """Keep only what the shim has set, so that nothing we start inherits the server's secrets."""
    inherited = dict(os.environ)
    os.environ.clear()
    os.environ.update(picked((*LOCATION_VARIABLES, *TOOL_VARIABLES, "PYTHONPATH", "TMPDIR"), inherited))
    os.environ["PATH"] = users_path()
    return Wake(inherited)
