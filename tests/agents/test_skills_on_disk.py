"""Skills with scripts, references and binary files: adding them, and what a run gets."""

import hashlib
import json
import os
import subprocess
from pathlib import Path

import msgspec
import pytest

from office.agents import skill_edits, skill_files
from office.agents.bundle import ManifestFile, build_bundle, role_prompt, role_status, role_statuses
from office.agents.role_edits import give_skill, new_role, set_role
from office.agents.roles import load_role
from office.agents.skill_edits import add_skill, find_sources
from office.agents.skills import list_skills
from office.base import formats
from office.base.errors import OfficeError
from office.landing.receipt import for_others
from office.records.runs import Manifest, SkillFile
from tests.support.skills import CHART, GUIDE, SCRIPT_SAYS, Project, folder_in, tides


@pytest.fixture
def project(sandbox):
    return Project(sandbox.root / "project")


@pytest.fixture
def mine(sandbox):
    return Project(sandbox.home / "mine")


@pytest.fixture
def run(offline, sandbox):
    return lambda *words, **options: sandbox.run(*words, cwd=offline.office.folder, **options).stdout


def test_only_skill_md_is_in_the_prompt_and_the_manifest_covers_every_file(project, mine, sandbox):
    added = add_skill(project.folder, tides(mine.folder), "builder")
    bundle = build_bundle(project.folder, "builder", sandbox.root / "a bundle")

    assert added.left_out == [".DS_Store", ".env", ".git", "scripts/__pycache__"]
    assert f'<skill-file skill="tides" path="SKILL.md">\n{GUIDE}</skill-file>\n' in bundle.prompt
    assert "Saltmouth" not in bundle.prompt and 'skill="small-changes"' in bundle.prompt
    folder = Path(folder_in(bundle.prompt))
    assert (folder / "Sea chart.bin").read_bytes() == CHART
    assert subprocess.check_output([folder / "scripts/table.sh"], text=True).strip() == SCRIPT_SAYS
    stored = formats.load(sandbox.root / "a bundle/manifest.json", ManifestFile)
    assert stored.prompt_sha256 == hashlib.sha256(bundle.prompt_file.read_bytes()).hexdigest()
    assert {it.path: (it.sha256, it.mode, it.in_prompt) for it in stored.files if it.skill == "tides"} == {
        str(path.relative_to(folder)): (
            hashlib.sha256(path.read_bytes()).hexdigest(),
            f"{path.stat().st_mode & 0o777:o}",
            path.name == "SKILL.md",
        )
        for path in folder.rglob("*")
        if path.is_file()
    }
    assert role_prompt(project.folder, "builder") == bundle.prompt.replace(
        f"{sandbox.root}/a bundle", "BUNDLE"
    )


def test_a_released_role_keeps_its_hash_and_its_script_can_be_found_and_run(project):
    project.put(".harness/skills/a/x.sh", "#!/bin/sh\necho ran\n").chmod(0o755)
    project.skill("a", "Run x.sh")
    project.skill("b")
    project.role("a", "b")
    bundle = project.bundle()
    assert bundle.manifest.prompt_sha256 == "e84de26764fabe3601cd41286fd2d7464dae8a3378322ad1189c6ca82f523e20"
    assert subprocess.check_output([f"{folder_in(bundle.note, 'a')}/x.sh"]) == b"ran\n"
    project.role("b")
    assert project.bundle().note == ""


def test_a_released_manifest_opens(project):
    file = {"skill": "a", "path": "SKILL.md", "sha256": "ab", "size": 3}
    path = project.put(
        "m.json", json.dumps({"version": 1, "role": "r", "prompt_sha256": "c", "files": [file]})
    )
    [read] = formats.load(path, ManifestFile).files
    assert read.in_prompt and msgspec.to_builtins(read) == file


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"more/notes.md": "Notes."}, ""),
        ({"x.py": "print()"}, "it has x.py"),
        ({"LICENSE.txt": "Terms."}, "it has LICENSE.txt"),
        ({"SKILL.md": "word " * 15_000}, "its 73.2 KiB would pass the cap"),
        ({"old.md": b"caf\xe9"}, "old.md is not valid UTF-8 (byte 3)"),
        ({"Read me.md": ""}, "Read me.md is badly named"),
    ],
)
def test_the_form_that_fits_is_picked(project, mine, files, why):
    for name, content in ({"SKILL.md": "Do it."} | files).items():
        mine.put(f"one/{name}", content)
    form = add_skill(project.folder, mine.folder / "one", "builder").form
    assert form == ("skills_on_disk" if why else "skills", why)
    assert "one" in getattr(load_role(project.folder, "builder"), form.key)
    assert role_status(project.folder, "builder").error == ""


def test_the_form_leaves_room_in_a_role_that_inherits_and_mends_one_that_is_over_the_cap(project, mine):
    project.skill("large", "x" * 50_000)
    new_role(project.folder, "heir", extends="builder", skills=("large",))
    assert add_skill(project.folder, mine.put("one/SKILL.md", "x" * 20_000).parent, "builder").form.on_disk

    project.skill("large", "x" * 70_000)
    assert "--add-skill" in role_status(project.folder, "heir").fix
    assert give_skill(project.folder, "heir", "large").on_disk
    assert [role.name for role in role_statuses(project.folder) if role.error] == []


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda skill: (skill / "key").symlink_to(Path.home() / ".gitconfig"), "key is a link"),
        (lambda skill: os.mkfifo(skill / "pipe"), "pipe is a special file"),
        (lambda skill: (skill / "a\nb").touch(), "is badly named"),
        (lambda skill: (skill / os.fsdecode(b"\xff")).touch(), "\\xff is badly named"),
        (lambda skill: (skill / "SKILL.md").write_text("</skill-file>"), "contains the closing tag"),
        (lambda skill: (skill / "SKILL.md").write_text("x", "utf-16"), "SKILL.md is not valid UTF-8"),
        (lambda skill: (skill / "SKILL.md").rename(skill / "skill.md"), "Rename its skill.md"),
        (lambda skill: os.truncate(skill / "SKILL.md", skill_files.MAX_MAIN_BYTES + 1), "limit of 512.0 KiB"),
        (lambda skill: os.truncate(skill / "Sea chart.bin", 2**40), "limit of 100.0 MiB"),
    ],
)
def test_a_spoiled_skill_is_neither_added_nor_run(project, mine, spoil, words):
    spoil(tides(project.skills))
    project.put(".harness/roles/own.toml", 'contract = "x"\nskills_on_disk = ["tides"]')
    assert project.refusal().code == "skill-not-enabled"
    skill_edits.set_enabled(project.folder, "tides", True)
    with pytest.raises(OfficeError) as raised:
        add_skill(mine.folder, project.skills / "tides", "builder")
    for error in (project.refusal(), raised.value):
        assert error.code == "skill-refused" and words in f"{error.message} {error.fix}"
    assert not mine.folder.exists()


def test_litter_in_the_projects_own_copy_reaches_no_run(project, mine):
    project.skill("one", "Do it.", enabled=False)
    project.put(".harness/skills/one/.env", "KEY=private")
    project.role()
    add_skill(project.folder, mine.put("one/SKILL.md", "Do it.").parent, "own")
    assert [file.path for file in project.bundle().manifest.files] == ["SKILL.md"]


def test_a_skill_is_listed_in_one_form_only(project):
    project.skill("a")
    project.put(".harness/roles/own.toml", 'contract = "x"\nskills = ["a"]\nskills_on_disk = ["a"]')
    assert "listed twice" in project.refusal().message
    assert set_role(project.folder, "own", skills_on_disk=("a",)).error == ""


def test_skills_are_found_in_folders_and_through_links(mine, monkeypatch):
    for name in ("repo/skills/a", "repo/skills/group/b", "repo/skills/a/sample", "repo/template", "far/c"):
        mine.put(f"{name}/SKILL.md", "x")
    mine.put("far/node_modules/d/SKILL.md", "x")
    (mine.folder / "repo/skills/linked").symlink_to(mine.folder / "far/c")
    (mine.folder / "repo/skills/up").symlink_to(mine.folder)

    def names(*paths):
        return [path.name for path in find_sources([mine.folder / path for path in paths])]

    assert names("repo") == ["a", "b", "linked"]
    assert names("far", "far/c/SKILL.md", "repo/template/") == ["c", "template"]
    monkeypatch.setattr(skill_edits, "_SEARCH_FOLDERS", 3)
    mine.put("empty/README.md", "")
    for path, words in {
        "gone": "not exist",
        "empty": "no such folder",
        "empty/README.md": "not a folder",
        ".": "over 3",
    }.items():
        with pytest.raises(OfficeError, match=words):
            names(path)


def test_a_folder_is_added_by_one_command_and_one_bad_skill_holds_up_no_other(run, offline, mine):
    folder = offline.office.folder
    mine.put("bad/SKILL.md", b"\xff")
    mine.put("House style/SKILL.md", "Be brief.")
    (mine.folder / "tides").symlink_to(tides(mine.folder.with_name("elsewhere")))

    said = run("skill", "add", mine.folder, "--role", "Builder", status=1)

    assert "bad is refused" in said and "added House-style to builder: skills, all in the prompt" in said
    assert "added tides to builder: skills_on_disk, because" in said and "left out: .DS_Store" in said
    written = 'version = 1\nextends = "builder"\nskills = ["House-style"]\nskills_on_disk = ["tides"]\n'
    assert (folder / ".harness/roles/builder.toml").read_text() == written
    assert role_status(folder, "builder").error == ""
    again = json.loads(run("--json", "skill", "add", mine.folder, "--role", "builder", status=1))
    assert [each.get("form") or each["error"] for each in again] == [
        "skills",
        "skill-refused",
        "skills_on_disk",
    ]
    assert (folder / ".harness/roles/builder.toml").read_text() == written


def test_what_is_replaced_or_removed_is_kept_and_roles_go_on_working(run, offline, mine):
    folder, source = offline.office.folder, mine.put("one/SKILL.md", "First.").parent
    assert (
        json.loads(run("--json", "skill", "add", source, "--role", "bilder", status=1))["error"]
        == "no-such-role"
    )
    assert "one" not in list_skills(folder)
    added = json.loads(run("--json", "skill", "add", source, "--role", "builder"))
    assert (added["name"], added["origin"], added["enabled"], added["form"]) == (
        "one",
        "project",
        True,
        "skills",
    )

    mine.put("one/SKILL.md", "Second.")
    mine.put("one/run.py", "")
    assert json.loads(run("--json", "skill", "add", source, status=1))["error"] == "exists"
    said = run("skill", "add", source, "--replace", "--role", "builder")
    assert Path(said.partition("is kept in ")[2].split("\n")[0], "SKILL.md").read_text() == "First."
    assert load_role(folder, "builder").skills_on_disk == ("one",)

    removed = json.loads(run("--json", "skill", "remove", "one"))
    assert removed["roles"] == ["builder"] and Path(removed["kept_at"], "SKILL.md").read_text() == "Second."
    assert role_status(folder, "builder").error == ""
    Project(folder).skill("one", "From a pull.", enabled=False)
    assert not list_skills(folder)["one"].enabled

    assert "--role" in json.loads(run("--json", "skill", "remove", "small-changes", status=1))["fix"]
    run("skill", "remove", "small-changes", "--role", "builder")
    assert load_role(folder, "builder").all_skills == ("proving-it-works", "commit-messages")


def test_added_skills_outlast_the_loss_of_the_projects_folder(offline, mine, sandbox):
    folder = offline.office.folder
    add_skill(folder, tides(mine.folder), "builder")
    before = build_bundle(folder, "builder", sandbox.root / "bundle").manifest
    sandbox.git(folder, "stash", "-u")
    assert build_bundle(folder, "builder", sandbox.root / "bundle").manifest == before


def test_the_receipt_on_the_task_stays_small(offline):
    files = [SkillFile("a", str(number), "0" * 64, 1, "644", number == 0) for number in range(600)]
    receipt = offline.merge(offline.task({"new": "1\n"}))
    one = msgspec.structs.replace(receipt, skills={"1": Manifest("r", "", files)})
    two = msgspec.structs.replace(receipt, skills=dict.fromkeys("12", Manifest("r", "", files)))
    assert for_others(one).skills == one.skills
    assert [given.files for given in for_others(two).skills.values()] == [files[:1]] * 2
    assert "in a prompt" in for_others(two).notes[-1]
