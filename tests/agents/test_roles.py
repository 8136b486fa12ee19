"""Roles that extend others, and changing a role without opening its file."""

import tomllib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from office.agents.bundle import role_prompt, role_status
from office.agents.role_edits import give_skill, new_role, set_role, take_skill
from office.agents.roles import load_role, role_files
from office.base.errors import OfficeError
from tests.support.skills import Project


@pytest.fixture
def project(sandbox):
    return Project(sandbox.root / "project")


def test_a_role_adds_to_what_it_extends(project):
    shipped, prompt = load_role(project.folder, "builder"), role_prompt(project.folder, "builder")
    project.put(".harness/roles/builder.toml", 'extends = "builder"')
    assert role_prompt(project.folder, "builder") == prompt

    project.put(".harness/roles/builder.toml", 'extends = "builder"\ncontract = "Ours."\nmcp_servers = ["m"]')
    own = 'Extends = " Builder"\r\ncontract = "Mine."\r\n'
    own += 'skills = ["finding-faults"]\r\nmcp_servers = ["m", "n"]\r\n'
    own += 'skills-on-disk = "small-changes"\r\nwithout_skills = ["commit-messages"]'
    project.put(".harness/roles/own.toml", f"\ufeff{own}")
    role = load_role(project.folder, "own")
    assert role.contract == f"{shipped.contract}\nOurs.\n\nMine."
    assert (role.skills, role.skills_on_disk) == (("proving-it-works", "finding-faults"), ("small-changes",))
    assert role.mcp_servers == ("m", "n")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('extends = "own"', "own extends own, which is a circle"),
        ('extends = "other"', "own extends other extends own, which is a circle"),
        ('extends = "bilder"', "Did you mean builder?"),
        ('extends = ["builder", "planner"]', "line 1: extends cannot be"),
        ("skills = []", "contract is missing"),
    ],
)
def test_a_faulty_role_names_its_file_and_the_cause(project, text, words):
    project.put(".harness/roles/other.toml", 'extends = "own"')
    project.put(".harness/roles/own.toml", text)
    error = project.refusal()
    assert (
        error.code == "bad-config" and "own.toml" in error.message and words in f"{error.message} {error.fix}"
    )


def test_a_change_keeps_comments_spelling_and_line_endings(project):
    project.skill("a", enabled=False)
    text = '\ufeff# Ours\r\nContract = "x"\r\n'
    text += 'Skills = [\r\n    "small-changes", # Keep\r\n    "finding-faults",\r\n]\r\n'
    path = project.put(".harness/roles/own.toml", text)
    give_skill(project.folder, "own", "a")
    take_skill(project.folder, "own", "finding-faults")
    assert path.read_bytes().decode() == text.replace("finding-faults", "a")


def test_any_contract_is_read_back_as_it_was_given(project):
    path = new_role(project.folder, "own", extends="planner").path

    @settings(max_examples=60)
    @given(st.text(st.sampled_from("\"'\\\n\t\0\x1b\x7f #aé\u2028😀")))
    def holds_for(text):
        set_role(project.folder, "own", contract=f"a{text}z")
        assert tomllib.loads(path.read_text())["contract"].removesuffix("\n") == f"a{text}z"

    holds_for()


def test_a_change_that_would_break_a_role_is_refused_and_writes_nothing(project):
    project.skill("a", "x" * 40_000)
    project.skill("b", "x" * 40_000)
    path = new_role(project.folder, "own", contract="Ours.").path
    new_role(project.folder, "heir", extends="own", skills=("a",))
    before = path.read_text()
    for keys, words in (
        ({"skills": ("b",)}, "The role heir would be refused"),
        ({"extends": "heir"}, "circle"),
        ({"extends": "nobody"}, "no role 'nobody'"),
        ({"skills_on_disk": ("c",)}, "no skill 'c'"),
        ({"contract": " "}, "needs a contract"),
        ({"contract": "x" * 200_000}, "over 128 KiB"),
    ):
        with pytest.raises(OfficeError, match=words):
            set_role(project.folder, "own", **keys)
    for name in ("../up", "", ".hidden", "OWN", "x" * 65):
        with pytest.raises(OfficeError, match=r"cannot name a role|already"):
            new_role(project.folder, name, contract="x")
    assert path.read_text() == before and len(role_files(project.folder)) == 5


def test_an_inherited_skill_is_left_out_and_given_back(project):
    take_skill(project.folder, "builder", "small-changes")
    assert "small-changes" not in role_status(project.folder, "builder").skills
    give_skill(project.folder, "builder", "small-changes")
    assert "without_skills" not in role_status(project.folder, "builder").path.read_text()
    assert "small-changes" in role_status(project.folder, "builder").skills


def test_roles_are_made_changed_and_removed_by_command(office, sandbox):
    def role(*words, **options):
        return sandbox.json("role", *words, cwd=office.folder, **options)

    assert role("new", "db")["skills"] == role("show", "builder")["skills"]
    changed = role(
        "set", "DB", "--contract", "-", "--add-skill", "finding-faults", stdin="Roll back.\r\nAlways."
    )
    assert (
        changed["contract"].endswith("left.\n\nRoll back.\nAlways.\n")
        and "finding-faults" in changed["skills"]
    )
    alone = role("set", "db", "--extends", "", "--skills-on-disk", "finding-faults, small-changes")
    assert (alone["skills"], alone["skills_on_disk"]) == ([], ["finding-faults", "small-changes"])
    assert role("set", "db", status=2)["error"] == "usage"

    sandbox.run("agent", "set", "Builder", "--role", "db", cwd=office.folder)
    assert "needed by Builder" in role("remove", "db", status=1)["message"]
    sandbox.run("agent", "set", "Builder", "--role", "builder", cwd=office.folder)
    assert "Roll back." in Path(role("remove", "db")["kept_at"]).read_text()
    assert role("remove", "builder", status=1)["error"] == "shipped"
