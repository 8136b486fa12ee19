"""A project's options as one list, whichever file or server holds each."""

from typing import Any

from office.adoption.folder import existing_branch
from office.agents.team import find_agent
from office.config import check, harness, notes
from office.context import Office
from office.paperclip import projects
from office.tasks.isolation import restore_policy

_OWN_FILES = ("check", "notes")


def option_name(typed: str) -> str:
    word = typed.strip().casefold()
    return word if word in _OWN_FILES else harness.known_key(typed)


def read_options(office: Office) -> dict[str, Any]:
    script = check.read_check(office.folder)
    return {
        **harness.values(office.config),
        "check": "\n".join(check.check_commands(script)) if script else None,
        "notes": notes.read_notes(office.folder),
    }


def set_option(office: Office, key: str, text: str) -> None:
    match option_name(key):
        case "check":
            check.set_check(office.folder, text)
        case "notes":
            notes.set_notes(office.folder, text)
        case "base":
            base = existing_branch(office.repo, text)
            project = projects.get_project(office.api, office.project_id)
            harness.set_value(office.folder, "base", base)
            if not office.binding.elsewhere:
                restore_policy(office, project)
        case "project_id" if text.strip() == office.project_id:
            harness.name_project(office.folder, office.binding.project_name, office.project_id)
        case "default_agent" if text.strip():
            harness.set_value(office.folder, "default_agent", find_agent(office, text.strip()).name)
        case name:
            harness.set_value(office.folder, name, text)
