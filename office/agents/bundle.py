"""What one run reads: a copy of its role's skills, one prompt rendered from that copy, and a manifest."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec

from office.agents.roles import Role, load_role, role_files, role_name
from office.agents.skill_files import CLOSING_TAG, MAX_BYTES, Source
from office.agents.skills import skills_of_role, write_skills
from office.base import formats
from office.base.errors import OfficeError
from office.base.files import read_typed_text, write_atomic
from office.config.notes import read_notes
from office.records.runs import Manifest, SkillFile

_INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")


class Bundle(msgspec.Struct, frozen=True):
    role: Role
    prompt: str
    prompt_file: Path
    manifest: Manifest


class ManifestFile(formats.Versioned, kw_only=True):
    role: str
    prompt_sha256: str
    files: list[SkillFile]


class RoleStatus(msgspec.Struct, frozen=True):
    name: str
    path: Path
    skills: tuple[str, ...]
    size: int | None  # Of its skills together. None when a refusal came before they were counted.
    cap: int = MAX_BYTES
    error: str = ""  # The code of the refusal that a run would meet.
    problem: str = ""
    fix: str = ""


def build_bundle(folder: Path, role: str, into: Path) -> Bundle:
    """Write skills/, prompt.md and manifest.json into `into`. Raises what `role_prompt` raises."""
    name = role_name(folder, role)
    loaded = load_role(folder, name)
    sources = skills_of_role(folder, name, loaded.skills)
    shutil.rmtree(into / "skills", ignore_errors=True)
    write_skills(sources, into / "skills")
    copies = [
        file._replace(content=(into / "skills" / file.skill / file.path).read_bytes()) for file in sources
    ]
    prompt = _render(folder, loaded, copies)
    files = [SkillFile(file.skill, file.path, _sha256(file.content), len(file.content)) for file in copies]
    manifest = Manifest(name, _sha256(prompt.encode()), files)
    write_atomic(into / "prompt.md", prompt)
    formats.save(into / "manifest.json", ManifestFile(**msgspec.structs.asdict(manifest)))
    return Bundle(loaded, prompt, into / "prompt.md", manifest)


def role_prompt(folder: Path, role: str) -> str:
    """The prompt that a run would get now. Raises `skill-not-enabled`, `skill-refused` or `bad-config`."""
    loaded = load_role(folder, role)
    return _render(folder, loaded, skills_of_role(folder, role, loaded.skills))


def role_status(folder: Path, name: str) -> RoleStatus:
    path = role_files(folder)[name]
    skills: tuple[str, ...] = ()
    try:
        skills = load_role(folder, name).skills
        size = sum(len(file.content) for file in skills_of_role(folder, name, skills))
    except OfficeError as error:
        counted = error.details.get("size")
        return RoleStatus(name, path, skills, counted, error=error.code, problem=error.message, fix=error.fix)
    return RoleStatus(name, path, skills, size)


def role_statuses(folder: Path) -> list[RoleStatus]:
    return [role_status(folder, name) for name in role_files(folder)]


def _render(folder: Path, role: Role, files: Sequence[Source]) -> str:
    parts = [_whole_lines(role.contract)]
    for title, text in (("Project notes", read_notes(folder)), _repository_instructions(folder)):
        if text.strip():
            parts.append(f"## {title}\n\n{_whole_lines(text)}")
    if files:
        parts.append("## Skills\n")
    for file in files:
        opening = f'<skill-file skill="{file.skill}" path="{file.path}">'
        parts.append(f"{opening}\n{_whole_lines(file.content.decode())}{CLOSING_TAG}\n")
    return "\n".join(parts)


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
