"""Which of a role's two lists suits a skill."""

from pathlib import Path
from typing import Literal, NamedTuple

from office.agents.skill_files import MAX_BYTES, is_prose, list_on_disk, read_skills
from office.base.errors import OfficeError
from office.base.text import byte_size

_LEGAL = ("licen", "copying", "notice")


class Form(NamedTuple):
    key: Literal["skills", "skills_on_disk"]
    why: str = ""  # It is not all in the prompt.

    @property
    def on_disk(self) -> bool:
        return self.key == "skills_on_disk"

    @property
    def words(self) -> str:
        return f"skills_on_disk, because {self.why}" if self.on_disk else "skills, all in the prompt"


def form_of(skill: Path, room: int = MAX_BYTES) -> Form:
    """All in the prompt, if it is nothing but instructions and fits into `room`. Raises `skill-refused`."""
    [found] = list_on_disk([skill])
    size = len(found.main.content) + sum(found.others.values())
    unread = [path for path in found.others if not is_prose(path, (skill / path).lstat().st_mode)]
    unread += (path for path in found.others if path.casefold().startswith(_LEGAL))
    unread += found.left_out  # `skills` would take these in.
    if unread:
        return Form("skills_on_disk", f"it has {unread[0]}")
    if size > room:
        return Form("skills_on_disk", f"its {byte_size(size)} would pass the cap")
    try:
        read_skills([skill])
    except OfficeError as error:
        return Form("skills_on_disk", error.message.removeprefix(f"{skill}/").removesuffix("."))
    return Form("skills")


def prompt_bytes(skill: Path) -> int:
    """What it counts against the cap. One that is refused counts nothing, for no run gets it."""
    try:
        return sum(len(file.content) for file in read_skills([skill]))
    except OfficeError:
        return 0
