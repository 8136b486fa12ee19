"""The Agents pane: its keys, and where each applies."""

from panes.agents.staffing import Staffing
from panes.agents.steering import Steering
from panes.shared.keys import key

_ON_AGENTS = ("pause", "cap", "model", "role", "add", "sign_in", "adopt")
_IN_LOG = ("raw", "step")


class AgentsPane(Staffing, Steering):
    HEADING = "Agents"
    CSS_PATH = "agents.tcss"
    BINDINGS = [
        key("agents.log", "enter", "Log", "Show the run's log."),
        key("agents.raw", "w", "Raw", "Switch between the transcript and the raw log."),
        key(
            "agents.next_step",
            "right_square_bracket",
            "Step",
            "Go to the next step of the run.",
            action="step(1)",
        ),
        key(
            "agents.previous_step",
            "left_square_bracket",
            "Previous step",
            "Go to the step before.",
            action="step(-1)",
            footer=False,
        ),
        key("agents.pause", "p", "Pause", "Pause the agent, or resume it."),
        key("agents.model", "m", "Model", "Choose its model from those that the harnesses have."),
        key("agents.add", "a", "Add", "Add an agent."),
        key("agents.stop", "x", "Stop", "Stop the run. The task stays open."),
        key("agents.interrupt", "i", "Interrupt", "Stop the run, and go on with new instructions."),
        key("agents.take_over", "t", "Take over", "Go on with its conversation yourself, then hand it back."),
        key("agents.retry", "T", "Retry", "Continue a task whose run failed or was stopped."),
        key("agents.retry_all", "ctrl+r", "Retry all", "Continue every task whose run failed.", footer=False),
        key("agents.cap", "c", "Cap", "Set how many runs it may have at once."),
        key("agents.role", "o", "Role", "Give it another role.", footer=False),
        key(
            "agents.adopt",
            "A",
            "Adopt",
            "Put an unmanaged agent under the launcher, or undo that.",
            footer=False,
        ),
        key("agents.sign_in", "l", "Sign in", "Open the harness's own sign-in."),
    ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action in _ON_AGENTS:
            return self.tabs.active == "agents"
        if action in _IN_LOG:
            return self.log_run is not None
        return self.log_run is None if action == "log" else super().check_action(action, parameters)

    def action_raw(self) -> None:
        self.log_view.toggle_raw()
        self.refresh_footer()

    def why_not_step(self) -> str | None:
        return "The raw log has no steps." if self.log_view.raw else None

    def action_step(self, direction: int) -> None:
        self.log_view.step(direction)
