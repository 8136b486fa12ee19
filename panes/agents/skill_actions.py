"""The keys of the skills tab."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from office.base.errors import OfficeError
from office.base.paths import typed_path
from office.base.text import counted
from panes.agents.role_choices import role_choices
from panes.shared.dialogs import Choice, Notice
from panes.shared.keys import action

if TYPE_CHECKING:
    from office.agents.skill_edits import Added
    from office.agents.skill_list import ListedSkill
    from panes.agents.app import AgentsPane


def _skill(pane: "AgentsPane") -> "ListedSkill":
    assert pane.skills.current
    return pane.skills.current


def _why_no_skill(pane: "AgentsPane") -> str | None:
    return None if pane.skills.current else "There is no skill here."


def _why_not_here(pane: "AgentsPane") -> str | None:
    if reason := _why_no_skill(pane):
        return reason
    return f"{_skill(pane).name} is not in the project." if _skill(pane).origin == "user" else None


def _path_of(pane: "AgentsPane", typed: str) -> Path:
    """A folder that is dragged onto a terminal arrives quoted for a shell."""
    path = pane.folder / typed_path(typed.strip())
    with suppress(ValueError, OSError):
        if not path.exists():
            [word] = shlex.split(typed)
            return pane.folder / typed_path(word)
    return path


def _add(pane: "AgentsPane") -> None:
    from office.agents.roles import BUILDER
    from office.agents.skill_edits import find_sources

    def pick_role(sources: list[Path]) -> None:
        what = sources[0].name if len(sources) == 1 else counted(len(sources), "skill")
        choices = [*role_choices(pane.library.roles), Choice("", "no role", "only copy into the project")]
        names = ", ".join(source.name for source in sources[:12]) + ", …" * (len(sources) > 12)
        pane.pick(
            f"Which role gets {what}?",
            choices,
            lambda role: _copy(pane, sources, role or None),
            message=names if len(sources) > 1 else "",
            current=BUILDER,
        )

    def find(typed: str) -> None:
        def again(error: OfficeError) -> None:
            ask(typed)
            pane.fail(error, "No skill was found")

        pane.perform("Looking for skills", partial(find_sources, [_path_of(pane, typed)]), pick_role, again)

    def ask(typed: str) -> None:
        message = "The path of a folder with a SKILL.md, or of a folder of those."
        pane.ask("Add skills", find, message=message, value=typed)

    own = pane.skills.current
    ask(str(own.folder) if own and own.origin == "user" else "")


def _copy(pane: "AgentsPane", sources: Sequence[Path], role: str | None, replace: bool = False) -> None:
    from office.agents.bundle import role_statuses
    from office.agents.role_words import added_lines, effect_lines, refusals
    from office.agents.skill_edits import add_skills

    def work() -> tuple[dict[Path, "Added | OfficeError"], list[Path], str]:
        results, roles = add_skills(pane.folder, sources, role, replace), role_statuses(pane.folder)
        differ = [path for path, it in results.items() if isinstance(it, OfficeError) and it.code == "exists"]
        rest = {path: result for path, result in results.items() if path not in differ}
        status = next((each for each in roles if each.name == role), None)
        # The list may be longer than the screen, so it comes last.
        return rest, differ, "\n".join([*refusals(roles), *effect_lines(status), *added_lines(rest, status)])

    def report(done: tuple[dict[Path, "Added | OfficeError"], list[Path], str]) -> None:
        results, differ, said = done
        added = [each.skill.name for each in results.values() if not isinstance(each, OfficeError)]
        pane.read_library(skill=next(iter(added), None))
        if differ:
            names = ", ".join(path.name for path in differ)
            message = (
                f"The project has another version of {names}. That is then moved to office's data folder."
            )
            then = partial(_copy, pane, differ, role, True)
            pane.confirm(f"Replace {counted(len(differ), 'skill')}?", message, then, danger=True)
        if results:
            title = f"Added {len(added)} of {counted(len(sources), 'skill')}"
            pane.push_screen(Notice(title, said, danger=len(added) < len(results)))

    pane.perform("Adding", work, report)


def give_or_take(pane: "AgentsPane", role: str, skill: "ListedSkill") -> None:
    from office.agents.role_edits import give_skill, take_skill

    if skill.origin == "user":
        _copy(pane, [skill.folder], role)
    elif role in skill.roles:
        work = partial(take_skill, pane.folder, role, skill.name)
        pane.perform("Saving", work, f"{role} no longer has {skill.name}.")
    else:
        give = partial(give_skill, pane.folder, role, skill.name)
        pane.perform("Saving", give, lambda form: pane.say(f"{role} has {skill.name}: {form.words}."))


def _choose_role(pane: "AgentsPane") -> None:
    from panes.agents.render_roles import choice_note

    skill = _skill(pane)
    choices = [Choice(role.name, role.name, choice_note(role, skill)) for role in pane.library.roles]
    pane.pick(
        f"The roles with {skill.name}",
        choices,
        lambda role: give_or_take(pane, role, skill),
        message="Enter gives the skill to a role, or takes it out.",
    )


def _switch(pane: "AgentsPane") -> None:
    from office.agents.skills import set_enabled

    skill = _skill(pane)
    done = f"{skill.name} is {'disabled' if skill.enabled else 'enabled'}."
    then = partial(
        pane.perform, "Saving", partial(set_enabled, pane.folder, skill.name, not skill.enabled), done
    )
    if skill.enabled and skill.roles:
        message = f"Runs of {', '.join(skill.roles)} are then refused, until it is enabled or taken out."
        pane.confirm(f"Disable {skill.name}?", message, then, danger=True)
    else:
        then()


def _why_not_remove(pane: "AgentsPane") -> str | None:
    if reason := _why_not_here(pane):
        return reason
    return f"{_skill(pane).name} comes with office." if _skill(pane).origin == "office" else None


def _remove(pane: "AgentsPane") -> None:
    from office.agents.role_words import removed_words
    from office.agents.skill_edits import remove_skill

    skill = _skill(pane)
    work = partial(remove_skill, pane.folder, skill.name)
    then = partial(
        pane.perform, "Removing", work, lambda removed: pane.say(removed_words(removed), stay=True)
    )
    roles = f" It is listed by {', '.join(skill.roles)}." if skill.roles else ""
    message = f"Its folder is moved to office's data folder.{roles}"
    pane.confirm(f"Remove the skill {skill.name}?", message, then, danger=True)


def _on_tab(pane: "AgentsPane") -> bool:
    return pane.tabs.active == "skills"


_key = partial(action, why_not=_why_no_skill, offered=_on_tab)
KEYS = [
    _key("agents.skill_add", "a", "Add", "Add a skill, or a folder of them.", _add, why_not=lambda _: None),
    _key("agents.skill_roles", "o", "Roles", "Give the skill to a role, or take it out.", _choose_role),
    _key(
        "agents.skill_switch",
        "e",
        "On/off",
        "Enable the skill on this machine, or disable it.",
        _switch,
        why_not=_why_not_here,
    ),
    _key(
        "agents.skill_remove", "d", "Remove", "Remove it from the project.", _remove, why_not=_why_not_remove
    ),
]
