"""Each guard and each flag is taken out in turn, and a test must notice."""

import pytest

from tests.support.mutation import Mutant, assert_current, lab  # noqa: F401

BUNDLE = "tests/agents/test_bundle.py::test_"
ISOLATION = "tests/harnesses/test_contract.py::test_"
LAUNCHER = "tests/launcher/test_guards.py::test_"
ON_DISK = "tests/agents/test_skills_on_disk.py::test_"
IN_RUNS = "tests/agents/test_skills_in_runs.py::test_"
EXACTLY = f"{ISOLATION}the_model_gets_exactly_the_roles_skills"
SLASH = f"{ISOLATION}a_prompt_cannot_call_up_a_skill_or_a_template"
BYTES = f"{BUNDLE}copy_digest_and_prompt_agree_with_the_source_byte_for_byte"
ORDER = f"{BUNDLE}the_prompt_has_its_parts_in_order_and_files_by_path"
CAP = f"{BUNDLE}the_cap_is_for_all_of_a_roles_skills_together"
COVERED = f"{ON_DISK}only_skill_md_is_in_the_prompt_and_the_manifest_covers_every_file"


def spoiled(how):
    return f"{BUNDLE}a_spoiled_skill_is_refused_by_name[{how}]"


def not_enabled(case):
    return f"{BUNDLE}a_skill_that_is_not_enabled_is_refused[{case}]"


def in_file(file, *rows):
    return [Mutant(f"office/{file}.py", *row) for row in rows]


MUTANTS = [
    *in_file(
        "agents/skill_files",
        ("_NAME.fullmatch(name)", "_NAME.match(name)", spoiled("newline-name")),
        (' or name in (".", "..")', "", f"{BUNDLE}a_role_cannot_list_a_bad_name[..]"),
        ("require_name(path.name, path)", "pass", spoiled("file-name")),
        ("if total > MAX_BYTES:", "if False:", CAP),
        ("total > MAX_BYTES", "total >= MAX_BYTES", CAP),
        ("total = sum(", "total = max(", CAP),
        ("path.lstat()", "path.stat()", spoiled("skill-link")),
        ("if stat.S_ISLNK(found.st_mode):", "if False:", spoiled("deep-link")),
        ("elif stat.S_ISREG(found.st_mode):", "elif True:", spoiled("pipe")),
        ("seen > MAX_ENTRIES", "False", spoiled("too-many")),
        ("len(path.relative_to(skill).parts) > MAX_DEPTH", "False", spoiled("too-deep")),
        ("if MAIN_FILE not in sizes:", "if False:", spoiled("no-skill-md")),
        ("content.decode()", 'content.decode(errors="ignore")', spoiled("invalid-utf8")),
        ("if CLOSING_TAG in text:", "if False:", spoiled("closing-tag")),
        ("except OSError as error:", "except () as error:", f"{BUNDLE}an_unreadable_file_is_refused"),
        (" | os.O_NOFOLLOW", "", f"{BUNDLE}a_link_that_appears_after_the_listing_is_not_followed"),
        ("return sorted(", "return list(", ORDER),
        ("path != skill and is_litter(path.name)", "False", COVERED),
        ("& 0o755", "& 0o644", COVERED),
    ),
    *in_file(
        "agents/skills",
        (
            'require_name(name, f"The skill {name!r} of',
            'print(name, f"The skill {name!r} of',
            f"{BUNDLE}a_role_cannot_list_a_bad_name[..]",
        ),
        ("if names.count(name) > 1:", "if False:", f"{BUNDLE}a_role_cannot_list_a_skill_twice"),
        ("if name not in skills:\n            hint", "if False:\n            hint", not_enabled("missing")),
        ("if not skills[name].enabled:", "if False:", not_enabled("disabled")),
        ('origin == "office")', "True)", not_enabled("cloned")),
        ("if place.is_symlink():", "if False:", spoiled("skills-link")),
        ("folder for name in loaded.skills]", "folder for name in skills]", ORDER),
    ),
    *in_file(
        "agents/bundle",
        ("file.content.decode()", "file.content.decode('utf-8-sig')", BYTES),
        ("_sha256(it.content)", "_sha256(it.content.strip())", BYTES),
        ("    if files:", "    if True:", f"{BUNDLE}a_role_with_no_list_has_no_skills"),
        (
            " and path.resolve().is_relative_to(folder.resolve())",
            "",
            f"{BUNDLE}instructions_that_link_out_of_the_repository_are_not_read",
        ),
    ),
    *in_file(
        "agents/readiness",
        (
            "role_prompt(office.folder, require_membership(agent)[0].role)\n    agent = agent",
            "agent = agent",
            "tests/agents/test_team.py::test_refusals_come_before_any_run_exists[claude]",
        ),
    ),
    *in_file(
        "harnesses/pi",
        ('"--no-skills",', "", f"{EXACTLY}[pi]"),
        ('"--no-context-files",', "", f"{EXACTLY}[pi]"),
        ('"--no-extensions",', "", f"{EXACTLY}[pi]"),
        ('"--no-approve",', "", f"{EXACTLY}[pi]"),
        ('"--no-prompt-templates",', "", f"{SLASH}[pi]"),
        ('*("--append-system-prompt", ""),', "", f"{EXACTLY}[pi]"),
        ('*("--system-prompt", str(launch.system_prompt)),', "", f"{EXACTLY}[pi]"),
        ('("--tools", ",".join(tools))', "()", f"{ISOLATION}a_reviewer_can_only_read[pi]"),
        (
            '"--no-session", *_isolation(extensions)',
            '"--no-session"',
            f"{EXACTLY}[pi]",
        ),
    ),
    *in_file(
        "harnesses/claude",
        ('"--disable-slash-commands",', "", f"{SLASH}[claude]"),
        (
            "if launch and launch.skills:",
            "if False:",
            f"{IN_RUNS}the_planner_and_the_reviewer_read_a_reference_without_a_shell[claude]",
        ),
        ('"--restricted",', "", f"{EXACTLY}[claude]"),
        ('"--strict-mcp-config",', "", f"{ISOLATION}claude_is_told_to_start_only_our_mcp_servers"),
        ('*("--tools", ",".join(tools)),', "", f"{EXACTLY}[claude]"),
        ('*("--allowedTools", ",".join(allowed)),', "", f"{EXACTLY}[claude]"),
        ('*("--system-prompt-file", str(launch.system_prompt)),', "", f"{EXACTLY}[claude]"),
        (', "--include-partial-messages"', "", f"{EXACTLY}[claude]"),
        (
            "*_FRESH_PROMPT,",
            "",
            f"{ISOLATION}a_continued_conversation_gets_the_current_prompt[claude]",
        ),
        (
            ', "--settings", str(scratch / "settings.json")',
            "",
            f"{ISOLATION}claude_keeps_a_login_that_is_in_the_users_settings",
        ),
    ),
    *in_file(
        "launcher/run",
        (
            "require_own_worktree(office, issue, self.worktree)",
            "pass",
            f"{LAUNCHER}the_launcher_refuses_the_users_own_checkout",
        ),
    ),
    *in_file(
        "launcher/guards",
        *(
            (guard, "True", f"{LAUNCHER}only_a_linked_worktree_off_the_base_is_a_tasks_own")
            for guard in (
                "checkout.common_dir == office.repo.common_dir",
                "checkout.current_branch() != office.base",
            )
        ),
    ),
]


def test_mutants_are_current():
    assert_current(MUTANTS)


@pytest.mark.full
@pytest.mark.parametrize("mutant", MUTANTS, ids=str)
def test_mutant_is_caught(lab, mutant):  # noqa: F811
    lab.assert_caught(mutant)
