"""What adoption has settled on."""

from contextlib import suppress
from dataclasses import dataclass

from office.agents.team import model_of, require_membership
from office.base.errors import OfficeError
from office.base.text import one_line
from office.config.check import NO_CHECK, check_commands, read_check
from office.context import Office
from office.paperclip.models import Agent
from office.workspace.programs import how_to_provide, missing_programs


@dataclass(frozen=True)
class Choices:
    base: str
    setup: str
    check: list[str]
    harness: str | None  # None: there is no Builder.
    model: str | None

    @property
    def lines(self) -> list[str]:
        said = {
            "base": self.base,
            "set-up": one_line(self.setup) or "none",
            "check": "; ".join(self.check) or NO_CHECK,
            "harness": self.harness or "none",
            "model": self.model or "none yet",
        }
        return [f"{name + ':':<8} {value}" for name, value in said.items()]

    @property
    def warning(self) -> str | None:
        missing = ", ".join(missing_programs(self.setup, *self.check))
        return (
            f"The check needs {missing}, which is not on PATH. {how_to_provide(missing)}" if missing else None
        )


def choices_of(office: Office, builder: Agent | None) -> Choices:
    commands = []
    with suppress(OfficeError):  # Repair says what is wrong with the file.
        commands = check_commands(read_check(office.folder) or "")
    harness, model = (require_membership(builder)[1].name, model_of(builder)) if builder else (None, None)
    return Choices(office.base, office.config.gate.setup.strip(), commands, harness, model or None)
