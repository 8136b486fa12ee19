"""Roles, skills and the bundle, on real files."""

import hashlib
import json
import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from office.agents.bundle import role_prompt, role_status, role_statuses
from office.agents.skill_edits import add_skill
from office.agents.skill_files import MAX_BYTES, MAX_DEPTH, MAX_ENTRIES, read_skills
from office.agents.skills import list_skills, set_enabled
from office.base.errors import OfficeError
from tests.support.skills import Project


@pytest.fixture
def project(sandbox):
    return Project(sandbox.root / "project")


def sha256(content):
    return hashlib.sha256(content).hexdigest()


def test_the_prompt_has_its_parts_in_order_and_files_by_path(project):
    project.skill("b", "Second")
    project.skill("a", "First\n")
    project.skill("unlisted", "Never")
    project.put(".harness/skills/a/more/notes.md", "")
    project.put(".harness/NOTES.md", "Standing notes.\n")
    project.put("AGENTS.md", "House rules.\n")
    project.put("CLAUDE.md", "Not read beside AGENTS.md.\n")
    project.role("b", "a")

    bundle = project.bundle()

    assert bundle.prompt == role_prompt(project.folder, "own")
    assert bundle.prompt == (
        "The deal.\n\n## Project notes\n\nStanding notes.\n\n"
        "## The repository's AGENTS.md\n\nHouse rules.\n\n"
        '## Skills\n\n<skill-file skill="a" path="SKILL.md">\nFirst\n</skill-file>\n\n'
        '<skill-file skill="a" path="more/notes.md">\n</skill-file>\n\n'
        '<skill-file skill="b" path="SKILL.md">\nSecond\n</skill-file>\n'
    )
    stored = json.loads(bundle.prompt_file.with_name("manifest.json").read_text())
    assert (stored["version"], stored["prompt_sha256"]) == (1, sha256(bundle.prompt_file.read_bytes()))
    assert sorted(path.name for path in bundle.prompt_file.with_name("skills").iterdir()) == ["a", "b"]


def test_copy_digest_and_prompt_agree_with_the_source_byte_for_byte(project):
    project.skill("a")
    project.role("a")

    @settings(max_examples=25)
    @given(st.text(st.sampled_from("\ufeff\r\n\t\0 aé\u2028{}\\<>😀")))
    def holds_for(text):
        source = project.put(".harness/skills/a/SKILL.md", f"\ufeff{text}\r\n").read_bytes()
        bundle = project.bundle()
        assert bundle.prompt_file.with_name("skills").joinpath("a/SKILL.md").read_bytes() == source
        assert [(file.sha256, file.size) for file in bundle.manifest.files] == [(sha256(source), len(source))]
        assert bundle.prompt_file.read_bytes().endswith(b'path="SKILL.md">\n' + source + b"</skill-file>\n")

    holds_for()


def test_a_role_with_no_list_has_no_skills(project):
    project.skill("a")
    project.put(".harness/roles/own.toml", '\ufeffVersion = "1"\r\nContract = "The deal."\r\n')
    project.put("CLAUDE.md", "House rules.")
    bundle = project.bundle()
    assert bundle.prompt == "The deal.\n\n## The repository's CLAUDE.md\n\nHouse rules.\n"
    assert bundle.manifest.files == [] and not bundle.prompt_file.with_name("skills").exists()


def test_instructions_that_link_out_of_the_repository_are_not_read(project, sandbox):
    project.role()
    (sandbox.home / "private").write_text("Private.")
    (project.folder / "AGENTS.md").symlink_to(sandbox.home / "private")
    assert "Private." not in project.bundle().prompt


def test_shipped_roles_work_at_once_and_a_project_overrides_them(project):
    assert [(role.name, role.error) for role in role_statuses(project.folder)] == [
        ("builder", ""),
        ("planner", ""),
        ("reviewer", ""),
    ]
    project.put(".harness/roles/builder.toml", 'contract = "Ours."')
    assert role_prompt(project.folder, "Builder") == "Ours.\n"
    with pytest.raises(OfficeError, match="no role") as raised:
        role_prompt(project.folder, "../roles/reviewer")
    assert "reviewer" in raised.value.fix


@pytest.mark.parametrize(
    "case", ["never enabled", "disabled", "missing", "overrides a shipped one", "cloned"]
)
def test_a_skill_that_is_not_enabled_is_refused(project, case):
    name = "small-changes" if case == "overrides a shipped one" else "a"
    project.role(name)
    if case != "missing":
        project.skill(name, enabled=case in ("disabled", "cloned"))
    if case == "disabled":
        set_enabled(project.folder, name, False)
    if case == "cloned":
        project = Project(shutil.copytree(project.folder, project.folder.with_name("clone")))
    refusal = project.refusal()
    assert refusal.code == "skill-not-enabled" and f"`office skill enable {name}`" in refusal.fix


def link_in_place_of(path):
    path.rename(elsewhere := Path(tempfile.mkdtemp(dir=Path.home()), path.name))
    path.symlink_to(elsewhere)


def nested(skill, name):
    (skill / "deep/er").mkdir(parents=True)
    return skill / "deep/er" / name


# What is done to a sound skill; then the offender and the cause that the refusal must name.
SPOILS = {
    "invalid-utf8": (
        lambda skill: nested(skill, "x.md").write_bytes(b"ok\xff"),
        "er/x.md is not valid UTF-8",
    ),
    "closing-tag": (
        lambda skill: nested(skill, "x.md").write_text("a </skill-file> b"),
        "x.md contains the closing",
    ),
    "file-name": (lambda skill: nested(skill, 'x".md').touch(), 'x".md is badly named'),
    "newline-name": (lambda skill: nested(skill, "x.md\n").touch(), "x.md\n is badly named"),
    "folder-name": (lambda skill: nested(skill, "é").mkdir(), "é is badly named"),
    "pipe": (lambda skill: os.mkfifo(nested(skill, "pipe")), "pipe is a special file"),
    "file-link": (lambda skill: link_in_place_of(skill / "SKILL.md"), "SKILL.md is a link"),
    "deep-link": (lambda skill: nested(skill, "up").symlink_to(".."), "er/up is a link"),
    "dead-link": (lambda skill: nested(skill, "gone").symlink_to("nowhere"), "gone is a link"),
    "skill-link": (link_in_place_of, "skills/a is a link"),
    "skills-link": (lambda skill: link_in_place_of(skill.parent), ".harness/skills is a link"),
    "no-skill-md": (lambda skill: (skill / "SKILL.md").unlink(), "skills/a is not a folder with a SKILL.md"),
    "too-deep": (
        lambda skill: skill.joinpath(*"d" * (MAX_DEPTH + 1)).mkdir(parents=True),
        "skills/a has over",
    ),
    "too-many": (lambda skill: [(skill / str(n)).touch() for n in range(MAX_ENTRIES)], "skills/a has over"),
}


@pytest.mark.parametrize("spoil", SPOILS)
def test_a_spoiled_skill_is_refused_by_name(project, spoil):
    project.role("a")
    change, words = SPOILS[spoil]
    change(project.skill("a"))
    refusal = project.refusal()
    assert refusal.code == "skill-refused" and words in refusal.message


@pytest.mark.parametrize("name", [".", "..", "a/b", "a b", ""])
def test_a_role_cannot_list_a_bad_name(project, name):
    project.role(name)
    refusal = project.refusal()
    assert refusal.code == "skill-refused" and f"{name!r} of the role own is badly named" in refusal.message


def test_a_role_cannot_list_a_skill_twice(project):
    project.skill("a")
    project.role("a", "a")
    assert "a is listed twice" in project.refusal().message


def test_the_cap_is_for_all_of_a_roles_skills_together(project):
    project.skill("a", "é" * 16000)
    project.skill("b", "x" * (MAX_BYTES - 32000 + 1))
    project.role("a", "b")
    refusal = project.refusal()
    assert refusal.code == "skill-refused" and "64 KiB" in refusal.message and "b/SKILL.md" in refusal.message
    assert role_status(project.folder, "own").size == 65537

    project.skill("b", "x" * (MAX_BYTES - 32000))
    assert sum(file.size for file in project.bundle().manifest.files) == 65536


@contextmanager
def without_root():
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


def test_an_unreadable_file_is_refused():
    with without_root(), tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder, "SKILL.md").touch(mode=0)
        with pytest.raises(OfficeError, match=r"SKILL\.md is unreadable") as raised:
            read_skills([Path(folder)])
    assert raised.value.code == "skill-refused"


def test_adding_copies_a_skill_and_leaves_it_to_be_enabled(project, sandbox):
    own = Project(sandbox.home)
    source = own.put("mine/release/SKILL.md", "\ufeffRelease.\r\n").parent
    own.put("mine/release/run.sh", "true\n").chmod(0o755)

    added = add_skill(project.folder, source).skill

    assert not added.enabled and add_skill(project.folder, source).skill == added
    assert read_skills([added.folder]) == read_skills([source]) and os.access(
        added.folder / "run.sh", os.X_OK
    )
    own.put("mine/release/SKILL.md", "Changed.")
    with pytest.raises(OfficeError, match="differs"):
        add_skill(project.folder, source)
    own.put("mine/bad/SKILL.md", b"\xff")
    with pytest.raises(OfficeError, match="UTF-8"):
        add_skill(project.folder, source.with_name("bad"))
    assert "bad" not in list_skills(project.folder)


def test_a_link_that_appears_after_the_listing_is_not_followed(project):
    first, second = project.skill("a"), project.skill("b")

    def listed_and_then_swapped():
        yield from (first, second)
        link_in_place_of(first / "SKILL.md")

    with pytest.raises(OfficeError, match=r"a/SKILL\.md is unreadable"):
        read_skills(listed_and_then_swapped())
