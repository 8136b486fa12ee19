"""A project's options as one list, whichever file or server holds each."""

from typing import Any

from office.adoption.folder import existing_branch
from office.agents.team import find_agent
from office.base.errors import OfficeError
from office.base.progress import Progress, quiet
from office.base.text import did_you_mean
from office.config import check, notes
from office.config import project as project_config
from office.context import Office
from office.paperclip import projects
from office.records.sandbox import Sandbox
from office.tasks.isolation import restore_policy
from office.workspace.sandbox import options as sandbox

_OWN_FILES = ("check", "notes")
_OF_THE_SANDBOX = tuple(sandbox.values(Sandbox()))


def option_name(typed: str) -> str:
    word = typed.strip().casefold()
    word = "sandbox.mode" if word == "sandbox" else word
    if word.startswith("sandbox.") and word not in _OF_THE_SANDBOX:
        fix = did_you_mean(word, _OF_THE_SANDBOX, "`office config get` lists the options.")
        raise OfficeError("bad-config", f"There is no option {typed!r}.", fix)
    return word if word in (*_OWN_FILES, *_OF_THE_SANDBOX) else project_config.known_key(typed)


def read_options(office: Office) -> dict[str, Any]:
    script = check.read_check(office.folder)
    return {
        **project_config.values(office.config),
        "check": "\n".join(check.check_commands(script)) if script else None,
        "notes": notes.read_notes(office.folder),
        **sandbox.values(office.sandbox),
    }


def set_option(office: Office, key: str, text: str, progress: Progress = quiet) -> None:
    match option_name(key):
        case "check":
            check.set_check(office.folder, text)
        case "notes":
            notes.set_notes(office.folder, text)
        case "base":
            base = existing_branch(office.repo, text)
            project = projects.get_project(office.api, office.project_id)
            project_config.set_value(office.folder, "base", base)
            if not office.binding.elsewhere:
                restore_policy(office, project)
        case "project_id" if text.strip() == office.project_id:
            project_config.name_project(office.folder, office.binding.project_name, office.project_id)
        case "default_agent" if text.strip():
            project_config.set_value(office.folder, "default_agent", find_agent(office, text.strip()).name)
        case name if name in _OF_THE_SANDBOX:
            sandbox.set_value(office, name, text, progress)
        case name:
            project_config.set_value(office.folder, name, text)
