"""The keys of the roles tab."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.widget import Widget

from office.base.errors import OfficeError
from panes.agents.role_choices import role_choices
from panes.shared.dialogs import Choice, Dialog
from panes.shared.keys import MOVE_KEYS, action
from panes.shared.lines import TextRow, TextView, pieces

if TYPE_CHECKING:
    from office.agents.bundle import RoleStatus
    from office.agents.roles import RoleFile
    from panes.agents.app import AgentsPane

_LISTS = {
    "skills": "skills with every file in the prompt",
    "skills_on_disk": "skills with only SKILL.md in the prompt",
    "extensions": "your own extensions of the harness",
    "mcp_servers": "your own MCP servers",
}


class _PromptView(TextView, inherit_bindings=False):
    """Without the search, whose field belongs to the pane behind the dialog."""

    BINDINGS = [*MOVE_KEYS]


class PromptDialog(Dialog[None]):
    def __init__(self, role: str, prompt: str) -> None:
        super().__init__(f"The prompt of {role}")
        self.add_class("-large", "-tall")
        self._prompt = prompt

    def body(self) -> Iterable[Widget]:
        yield _PromptView().remove_class("panel")

    def on_mount(self) -> None:
        self.query_one(TextView).show([TextRow(piece, prose=True) for piece in pieces(self._prompt)])


def _role(pane: "AgentsPane") -> "RoleStatus":
    assert pane.roles.current
    return pane.roles.current


def _why_no_role(pane: "AgentsPane") -> str | None:
    return None if pane.roles.current else "There is no role here."


def _show_prompt(pane: "AgentsPane") -> None:
    from office.agents.bundle import role_prompt

    name = _role(pane).name
    read = partial(role_prompt, pane.folder, name)
    pane.perform("Reading the role", read, lambda prompt: pane.push_screen(PromptDialog(name, prompt)))


def _pick_parent(pane: "AgentsPane", name: str, current: str, then: Callable[[str], object]) -> None:
    from office.agents.roles import shipped_file

    choices = [Choice(name, name, "as office ships it")] if shipped_file(name) else []
    choices += role_choices(role for role in pane.library.roles if role.name != name)
    choices.append(Choice("", "no role", "it has only its own contract and skills"))
    pane.pick(f"Which role does {name} extend?", choices, then, current=current)


def _ask_contract(pane: "AgentsPane", name: str, extends: str, now: str, save: Callable[..., object]) -> None:
    """`save` takes the keys of a role's file. A contract that is refused comes back in its dialog."""
    from office.agents.role_words import parent_words

    def saved(_: object) -> None:
        pane.read_library(role=name)
        pane.say(f"The role {name} is saved.")

    def keep(typed: str) -> None:
        def again(error: OfficeError) -> None:
            _ask_contract(pane, name, extends, typed, save)
            pane.fail(error)

        pane.perform(
            "Saving", partial(save, pane.folder, name, extends=extends, contract=typed), saved, again
        )

    follows = f"It follows the contract of {parent_words(name, extends)}, and may be empty."
    message = follows if extends else "What its agents are told."
    pane.ask(
        f"The contract of {name}", keep, message=message, value=now, multiline=True, allow_empty=bool(extends)
    )


def _new(pane: "AgentsPane") -> None:
    from office.agents.role_edits import new_role, new_role_name
    from office.agents.roles import BUILDER

    def with_parent(name: str, extends: str) -> None:
        _ask_contract(pane, name, extends, "", new_role)

    pane.ask(
        "The new role's name",
        lambda typed: _pick_parent(pane, typed.strip(), BUILDER, partial(with_parent, typed.strip())),
        check=partial(new_role_name, pane.folder),
    )


def _with_file(pane: "AgentsPane", then: Callable[["AgentsPane", str, "RoleFile"], object]) -> None:
    from office.agents.role_edits import own_file

    name = _role(pane).name
    pane.perform("Reading the role", partial(own_file, pane.folder, name), partial(then, pane, name))


def _set(pane: "AgentsPane", name: str, **keys: Any) -> None:
    from office.agents.role_edits import set_role

    pane.perform("Saving", partial(set_role, pane.folder, name, **keys), f"The role {name} is saved.")


def _edit_contract(pane: "AgentsPane", name: str, file: "RoleFile") -> None:
    from office.agents.role_edits import set_role

    _ask_contract(pane, name, file.extends, (file.contract or "").rstrip(), set_role)


def _edit_parent(pane: "AgentsPane", name: str, file: "RoleFile") -> None:
    from office.agents.role_edits import set_role

    def keep(extends: str) -> None:
        if extends or file.contract is not None:
            _set(pane, name, extends=extends)
        else:  # It needs a contract of its own, and starts from the one that it inherited.
            inherited = pane.library.loaded.get(name)
            _ask_contract(pane, name, "", inherited.contract.rstrip() if inherited else "", set_role)

    _pick_parent(pane, name, file.extends, keep)


def _edit_lists(pane: "AgentsPane", name: str, file: "RoleFile") -> None:
    from office.agents.role_edits import names_in

    def edit(key: str) -> None:
        inherited = f" They are added to those of {file.extends}." if file.extends else ""
        pane.ask(
            f"The {key} of {name}",
            lambda typed: _set(pane, name, **{key: names_in(typed)}),
            message=f"Names, with commas between them.{inherited}",
            value=", ".join(getattr(file, key)),
            allow_empty=True,
        )

    pane.pick(f"Which list of {name}?", [Choice(key, key, note) for key, note in _LISTS.items()], edit)


def _edit_skills(pane: "AgentsPane") -> None:
    from panes.agents.render_roles import choice_note
    from panes.agents.skill_actions import give_or_take

    role = _role(pane)
    choices = [Choice(skill, skill.name, choice_note(role, skill)) for skill in pane.library.skills]
    choices.sort(key=lambda choice: role.name not in choice.value.roles)
    message = "Enter adds a skill to the role, or takes it out."
    pane.pick(f"The skills of {role.name}", choices, partial(give_or_take, pane, role.name), message=message)


def _why_not_remove(pane: "AgentsPane") -> str | None:
    from office.agents.roles import shipped_file

    if reason := _why_no_role(pane):
        return reason
    role = _role(pane)
    return f"{role.name} is as office ships it." if role.path == shipped_file(role.name) else None


def _remove(pane: "AgentsPane") -> None:
    from office.agents.role_edits import remove_role
    from office.agents.role_words import role_removed_words
    from office.agents.roles import shipped_file

    name = _role(pane).name
    work = partial(remove_role, pane.office, name)
    then = partial(pane.perform, "Removing", work, lambda kept: pane.say(role_removed_words(kept), stay=True))
    after = " The role is then as office ships it." if shipped_file(name) else ""
    pane.confirm(
        f"Remove the role {name}?", f"Its file is moved to office's data folder.{after}", then, danger=True
    )


def _on_tab(pane: "AgentsPane") -> bool:
    return pane.tabs.active == "roles"


_key = partial(action, why_not=_why_no_role, offered=_on_tab)
KEYS = [
    _key("agents.role_prompt", "enter", "Prompt", "Show the prompt that a run would get.", _show_prompt),
    _key("agents.role_new", "a", "Add", "Add a role.", _new, why_not=lambda _: None),
    _key("agents.role_skills", "s", "Skills", "Add a skill to the role, or take one out.", _edit_skills),
    _key(
        "agents.role_contract",
        "e",
        "Contract",
        "Edit its contract.",
        partial(_with_file, then=_edit_contract),
    ),
    _key(
        "agents.role_extends",
        "o",
        "Extends",
        "Choose the role that it extends.",
        partial(_with_file, then=_edit_parent),
    ),
    _key(
        "agents.role_lists",
        "L",
        "Lists",
        "Edit its lists of skills, extensions and MCP servers.",
        partial(_with_file, then=_edit_lists),
        footer=False,
    ),
    _key("agents.role_remove", "d", "Remove", "Remove the role's file.", _remove, why_not=_why_not_remove),
]
