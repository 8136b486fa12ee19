"""The keys that change an agent: pause, cap, model, role, sign-in, and adding one."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from office.agents.membership import membership
from office.base.errors import OfficeError, usage_error
from office.base.text import counted
from panes.agents.showing import Showing
from panes.shared.dialogs import Choice
from panes.shared.look import BAD, WARN, line
from panes.shared.table import Heading

if TYPE_CHECKING:
    from office.harnesses.harness import Harness
    from office.paperclip.models import Agent

ModelChoice = tuple[
    str, str | None
]  # The harness, and its model. None: the user's usual one, once signed in.


class Staffing(Showing):
    @property
    def agent(self) -> "Agent":
        assert self.agents.current
        return self.agents.current

    def why_not_pause(self) -> str | None:
        return self.why_offline() or (None if self.agents.current else "There is no agent.")

    why_not_cap = why_not_pause

    def why_not_model(self) -> str | None:
        if reason := self.why_not_pause():
            return reason
        return None if membership(self.agent) else f"{self.agent.name} is unmanaged."

    why_not_role = why_not_model

    def why_not_add(self) -> str | None:
        return self.why_offline()

    def action_pause(self) -> None:
        from office.agents.pausing import pause, resume

        agent = self.agent
        if agent.status == "paused":
            self.perform("Resuming", partial(resume, self.office, agent), f"{agent.name} is resumed.")
            return
        then = partial(
            self.perform, "Pausing", partial(pause, self.office, agent), f"{agent.name} is paused."
        )
        if agent.status == "running" or (self.run_in_hand and self.run_in_hand.live):
            self.confirm(f"Pause {agent.name}?", "Its live runs stop. Resuming it continues them.", then)
        else:
            then()

    def action_cap(self) -> None:
        from office.agents.team import MAX_RUNS_AT_ONCE, runs_at_once

        agent = self.agent

        def number(typed: str) -> int:
            digits = typed.strip()
            if not (digits.isdecimal() and len(digits) < 9 and 1 <= int(digits) <= MAX_RUNS_AT_ONCE):
                raise usage_error("That is no cap.", f"Give a number from 1 to {MAX_RUNS_AT_ONCE}.")
            return int(digits)

        def keep(typed: str) -> None:
            self._set(
                agent, f"{agent.name} takes {counted(number(typed), 'run')} at once.", max_runs=number(typed)
            )

        now = f"Now: {runs_at_once(agent) or 'not set'}. Further runs wait for their turn."
        self.ask(f"How many runs may {agent.name} have at once?", keep, message=now, check=number)

    def _set(self, agent: "Agent", done: str, **changes: Any) -> None:
        from office.agents.team import set_agent

        self.perform("Saving", partial(set_agent, self.office, agent, **changes), done)

    def action_model(self) -> None:
        from office.agents.team import model_of, require_membership

        agent = self.agent
        member, harness = require_membership(agent)

        def keep(choice: ModelChoice) -> None:
            self._set(
                agent, f"{agent.name} now uses {choice[1] or choice[0]}.", harness=choice[0], model=choice[1]
            )

        self._pick_model(f"The model of {agent.name}", member.role, keep, (harness.name, model_of(agent)))

    def _pick_model(
        self, title: str, role: str, then: Callable[[ModelChoice], object], current: ModelChoice | None = None
    ) -> None:
        def offer(choices: list[Choice[ModelChoice] | Heading]) -> None:
            self.pick(title, choices, then, current=current)

        self.perform("Asking each harness for its models", partial(self._models, role), offer)

    def _models(self, role: str) -> list[Choice[ModelChoice] | Heading]:
        from office.agents.team import model_choices
        from office.harnesses.registry import HARNESSES

        choices: list[Choice[ModelChoice] | Heading] = []
        for harness in (each for each in HARNESSES.values() if each.installed()):
            models = model_choices(self.office, harness, role, refresh=True)
            choices += (
                Choice((harness.name, model), line(model, (f"  {harness.title}", "dim"))) for model in models
            )
            if not models:
                choices.append(Choice((harness.name, None), line(harness.title, ("  no login yet", WARN))))
        return choices

    def action_role(self) -> None:
        agent = self.agent
        member = membership(agent)
        self._pick_role(
            f"The role of {agent.name}",
            lambda role: self._set(agent, f"{agent.name} now has the role {role}.", role=role),
            member.role if member else None,
        )

    def _pick_role(self, title: str, then: Callable[[str], object], current: str | None) -> None:
        from office.agents.bundle import RoleStatus, role_statuses
        from panes.agents.wording import skills_words

        def offer(roles: list[RoleStatus]) -> None:
            notes = (line((f"refused: {it.problem}", BAD)) if it.error else skills_words(it) for it in roles)
            choices = [Choice(role.name, role.name, note) for role, note in zip(roles, notes, strict=True)]
            self.pick(title, choices, then, current=current)

        self.perform("Reading the roles", partial(role_statuses, self.folder), offer)

    def action_add(self) -> None:
        from office.agents.roles import BUILDER
        from office.agents.team import add_agent

        def add(name: str, role: str, choice: ModelChoice) -> None:
            work = partial(add_agent, self.office, name, role, *choice)
            self.perform("Adding", work, lambda agent: self.say(f"{agent.name} is added."))

        def with_role(name: str, role: str) -> None:
            self._pick_model(f"The model of {name}", role, partial(add, name, role))

        self.ask(
            "The new agent's name",
            lambda name: self._pick_role(f"The role of {name}", partial(with_role, name), BUILDER),
        )

    def why_not_adopt(self) -> str | None:
        if reason := self.why_not_pause():
            return reason
        member = membership(self.agent)
        return f"{self.agent.name} is office's own." if member and member.before_adoption is None else None

    def action_adopt(self) -> None:
        from office.agents.adopting import Plan, carry_out, plan_adoption, plan_release

        agent, adopted = self.agent, membership(self.agent) is not None

        def offer(plan: Plan) -> None:
            done = f"{agent.name} is {'unmanaged again' if adopted else 'adopted'}."
            then = partial(self.perform, "Saving", partial(carry_out, self.office, plan), done)
            self.confirm(f"{'Release' if adopted else 'Adopt'} {agent.name}?", "\n".join(plan.lines()), then)

        self.perform(
            "Looking", partial(plan_release if adopted else plan_adoption, self.office, agent), offer
        )

    def action_sign_in(self) -> None:
        from office.harnesses.registry import HARNESSES

        choices = [
            Choice(each, each.title, each.login_hint) for each in HARNESSES.values() if each.installed()
        ]
        self.pick("Sign in", choices, self._sign_in, message="The harness's own screen opens here.")

    def _sign_in(self, harness: "Harness") -> None:
        from office.agents.signing_in import give_models, sign_in
        from panes.shared.outside import terminal_lent

        def finish() -> None:
            if not harness.signed_in():
                raise OfficeError("no-model", f"{harness.title} still has no login or key.", "Try again.")
            give_models(self.office)

        with terminal_lent(self):
            print(harness.login_hint, flush=True)
            sign_in(harness)
        self.perform("Looking for its models", finish, f"{harness.title} is signed in.")

    def performed(self) -> None:
        super().performed()
        self.read_team()
