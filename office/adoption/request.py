"""What adoption is asked to do, and how it asks back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from office.base.errors import OfficeError


@dataclass(frozen=True, kw_only=True)
class Request:
    folder: Path
    new: str | None = None  # The name of a project to create. Empty: the folder's name.
    project: str | None = None
    session: str | None = None
    url: str | None = None
    company: str | None = None
    harness: str | None = None
    model: str | None = None
    layout: str | None = None
    base: str | None = None
    sandbox: str | None = None


class Prompts:
    """Adoption's questions when nobody is there to answer. `yes` agrees to all of them."""

    attended = False

    def __init__(self, yes: bool = False) -> None:
        self.yes = yes

    def offer(self, question: str) -> bool:
        """Something that adoption can do without."""
        return self.yes

    def confirm(self, question: str) -> bool:
        """Something that needs a clear yes or no."""
        if not self.yes:
            raise OfficeError("needs-confirmation", f"This needs a yes: {question}", "Add --yes to confirm.")
        return True

    def choose(self, question: str, options: Sequence[str], fix: str) -> int:
        raise OfficeError("ambiguous", f"{question} {'; '.join(options)}.", fix)
