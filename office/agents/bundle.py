"""What one run reads: a copy of its role's skills, one prompt, and a manifest."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from office.agents.roles import Drafts, Role, load_role, role_at, role_files, role_name
from office.agents.skill_files import CLOSING_TAG, MAX_BYTES, Source, is_prose
from office.agents.skills import skills_of_role, write_skills
from office.base import formats
from office.base.errors import OfficeError
from office.base.files import read_typed_text, write_atomic
from office.config.notes import read_notes
from office.records.runs import Manifest, SkillFile

_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
_FOLDERS = """\
## Skill folders

These skills have a folder with all their files. A path that such a skill names is relative to its folder.
Read a file or run a script there by its full path when the skill calls for it, and write nothing there.
The folders move from run to run, so use these and none that you were given earlier.

"""
ANY_BUNDLE = Path("BUNDLE")


class Bundle(msgspec.Struct, frozen=True):
    role: Role
    prompt: str
    prompt_file: Path
    manifest: Manifest
    # Where those of `skills` are that have scripts. It goes with the task, for their prompt names no path.
    note: str


class ManifestFile(formats.Versioned, kw_only=True):
    role: str
    prompt_sha256: str
    files: list[SkillFile]


class RoleStatus(msgspec.Struct, frozen=True, kw_only=True):
    name: str
    path: Path
    extends: str = ""
    skills: tuple[str, ...] = ()
    skills_on_disk: tuple[str, ...] = ()
    size: int | None = None  # Of its `skills` together. None when a refusal came before they were counted.
    cap: int = MAX_BYTES
    prompt_size: int | None = None  # Of all its skills' files that are in the prompt.
    disk_size: int | None = None  # Of the others.
    error: str = ""  # The code of the refusal that a run would meet.
    problem: str = ""
    fix: str = ""


class Contents(msgspec.Struct, frozen=True):
    """All that goes into a bundle, read at one moment."""

    name: str
    role: Role
    opening: str  # The prompt before the skills.
    files: list[Source]

    def prompt(self, bundle: Path = ANY_BUNDLE) -> str:
        parts, files = [self.opening], [file for file in self.files if file.in_prompt]
        if files:
            parts.append("## Skills\n")
        for file in files:
            opening = f'<skill-file skill="{file.skill}" path="{file.path}">'
            parts.append(f"{opening}\n{_whole_lines(file.content.decode())}{CLOSING_TAG}\n")
        if self.role.skills_on_disk:  # Last, so that a provider can cache all that is the same in every run.
            parts.append(_where(self.role.skills_on_disk, bundle))
        return "\n".join(parts)

    def write_skills(self, bundle: Path) -> str:
        """Put the skills into `bundle`, and give the prompt that goes with them there."""
        shutil.rmtree(bundle / "skills", ignore_errors=True)
        write_skills(self.files, bundle / "skills")
        return self.prompt(bundle.resolve())

    def beside_prompt(self) -> str:
        """A line for each file that is only on disk, which differs once the file does."""
        return "".join(f"{it.sha256} {it.skill}/{it.path}\n" for it in self.listed() if not it.in_prompt)

    def listed(self) -> list[SkillFile]:
        return [
            SkillFile(it.skill, it.path, _sha256(it.content), len(it.content), f"{it.mode:o}", it.in_prompt)
            for it in self.files
        ]


def read_contents(folder: Path, role: str, *, prompt_only: bool = False) -> Contents:
    """Raises `skill-not-enabled`, `skill-refused` or `bad-config`."""
    name = role_name(folder, role)
    loaded = load_role(folder, name)
    files, on_disk = skills_of_role(folder, name, loaded)
    for skill in on_disk:
        files += [skill.main] if prompt_only else skill.read()
    return Contents(name, loaded, _opening(folder, loaded), files)


def build_bundle(folder: Path, role: str, into: Path) -> Bundle:
    """Write skills/, prompt.md and manifest.json into `into`. Raises what `read_contents` raises."""
    contents = read_contents(folder, role)
    prompt = contents.write_skills(into)
    manifest = Manifest(contents.name, _sha256(prompt.encode()), contents.listed())
    write_atomic(into / "prompt.md", prompt)
    formats.save(into / "manifest.json", ManifestFile(**msgspec.structs.asdict(manifest)))
    scripted = {file.skill for file in contents.files if not is_prose(file.path, file.mode)}
    unplaced = [name for name in contents.role.skills if name in scripted]
    note = f"\n\n{_where(unplaced, into.resolve()).rstrip()}" if unplaced else ""
    return Bundle(contents.role, prompt, into / "prompt.md", manifest, note)


def role_prompt(folder: Path, role: str) -> str:
    """The prompt that a run would get now, but for its bundle's path. Raises what `read_contents` raises."""
    return read_contents(folder, role, prompt_only=True).prompt()


def role_status(folder: Path, name: str) -> RoleStatus:
    return status_at(folder, role_files(folder)[name])


def role_statuses(folder: Path) -> list[RoleStatus]:
    return [status_at(folder, path) for path in role_files(folder).values()]


def status_at(folder: Path, path: Path, drafts: Drafts | None = None) -> RoleStatus:
    status = RoleStatus(name=path.stem, path=path)
    try:
        role = role_at(folder, path, drafts)
        status = replace(status, extends=role.extends, skills=role.skills, skills_on_disk=role.skills_on_disk)
        whole, on_disk = skills_of_role(folder, path.stem, role)
    except OfficeError as error:
        counted = error.details.get("size")
        return replace(status, size=counted, error=error.code, problem=error.message, fix=error.fix)
    size = sum(len(file.content) for file in whole)
    return replace(
        status,
        size=size,
        prompt_size=size + sum(len(skill.main.content) for skill in on_disk),
        disk_size=sum(sum(skill.others.values()) for skill in on_disk),
    )


def _opening(folder: Path, role: Role) -> str:
    parts = [_whole_lines(role.contract)]
    for title, text in (("Project notes", read_notes(folder)), _repository_instructions(folder)):
        if text.strip():
            parts.append(f"## {title}\n\n{_whole_lines(text)}")
    return "\n".join(parts)


def _where(skills: Sequence[str], bundle: Path) -> str:
    return _FOLDERS + "".join(f"- {name}: {bundle / 'skills' / name}\n" for name in sorted(skills))


def _repository_instructions(folder: Path) -> tuple[str, str]:
    for name in _INSTRUCTION_FILES:
        path = folder / name
        # A cloned link must not carry a file from elsewhere on this machine to the model.
        if path.is_file() and path.resolve().is_relative_to(folder.resolve()):
            return f"The repository's {name}", read_typed_text(path)
    return "", ""


def _whole_lines(text: str) -> str:
    return text if not text or text.endswith("\n") else f"{text}\n"


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
