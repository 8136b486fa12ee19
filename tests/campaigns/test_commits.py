"""Campaigns from a repository's own history."""

import json
import venv
from pathlib import Path

import pytest

from office.campaigns.file import read_campaign
from office.campaigns.own.commits import NOT_BOTH, Project, from_history
from office.campaigns.own.examiner import FAILS_AS_LANDED, PASSES_ANYWAY
from office.campaigns.results import Results
from tests.support.campaigns import leftovers
from tests.support.model import PRICE, USD_PER_REPLY, call, say, shell
from tests.support.projects import PYTHON, RUST

MAKEFILE = "test:\n\t@sh run-all\n"
RUN_ALL = 'for each in tests/*.sh; do sh "$each" || exit 1; done\n'
START = {"Makefile": MAKEFILE, "run-all": RUN_ALL, "lib.sh": "", "tests/none.sh": "true\n"}


def add_word(sandbox, folder, word):
    """A commit that adds a function with its test."""
    code = f"{(folder / 'lib.sh').read_text()}say_{word}() {{ echo {word}; }}\n"
    test = f'. ./lib.sh\n[ "$(say_{word})" = {word} ] || exit 1\n'
    message = f"Say {word}\n\nOn a line of its own.\n\nSigned-off-by: Test <test@example.invalid>"
    return sandbox.commit(folder, {"lib.sh": code, f"tests/{word}.sh": test}, message)[:10]


def test_commits_whose_tests_fail_before_and_pass_after_become_tasks(sandbox):
    folder = sandbox.repo(files=START)
    red = add_word(sandbox, folder, "red")
    prose = sandbox.commit(folder, {"README.md": "x\n", "tests/more.sh": "true\n"})[:10]
    anyway = sandbox.commit(folder, {"other.sh": "x\n", "tests/other.sh": "true\n"})[:10]
    broken = sandbox.commit(folder, {"other.sh": "y\n", "tests/other.sh": "false\n"})[:10]
    sandbox.commit(folder, {"tests/other.sh": None})
    blue = add_word(sandbox, folder, "blue")
    (folder / "draft").write_text("mine")
    state = [sandbox.git(folder, *words) for words in (["for-each-ref"], ["status", "--short"])]

    flags = ("--commits", "HEAD", "--model", "a/big", "--model", "b/Small:free")
    made = sandbox.json("campaign", "new", sandbox.root / "models.toml", *flags, cwd=folder)
    assert (made["tasks"], made["arms"]) == ([blue, red], ["big", "small-free"])
    assert (made["skipped"][prose], made["skipped"][anyway]) == (NOT_BOTH, PASSES_ANYWAY)
    assert made["skipped"][broken].startswith(FAILS_AS_LANDED) and len(made["skipped"]) == 5
    assert "cannot show any difference" in made["sensitivity"]["text"]
    file = read_campaign(sandbox.root / "models.toml")
    assert (file.shell, file.role, file.arm("small-free").model) == (True, "builder", "b/Small:free")
    task = file.tasks[0]
    assert (task.title, task.check, task.tests) == ("Say blue", "make test", ("tests/blue.sh",))
    assert (
        "On a line of its own." in task.description
        and "does not have yet: blue, say_blue." in task.description
    )
    assert "Signed-off-by" not in task.description and "echo" not in task.description
    assert state == [sandbox.git(folder, *words) for words in (["for-each-ref"], ["status", "--short"])]


def test_the_newest_come_first_and_an_old_commit_is_tried_with_the_check_of_its_day(sandbox):
    folder = sandbox.repo(files=START)
    _, red, blue = (add_word(sandbox, folder, word) for word in ("green", "red", "blue"))
    found = from_history(Project(folder, check="sh ci/of-today"), "HEAD~3..", 2, lambda _step: None)
    assert [(task.name, task.check) for task in found.tasks] == [(blue, "make test"), (red, "make test")]
    assert found.stopped == "--most is 2"


def test_where_the_old_pins_fail_the_users_virtualenv_serves_and_their_code_stays_out(sandbox):
    start = {
        "src/calc.py": PYTHON.start["calc.py"],
        "mix.lock": "unreadable",  # Its set-up step fails at once.
        ".gitignore": ".venv\n",
    }
    folder = sandbox.repo(files=start)
    sandbox.commit(folder, {"src/calc.py": PYTHON.fix["calc.py"], **PYTHON.tests})
    venv.create(folder / ".venv", symlinks=True)
    (packages,) = folder.glob(".venv/lib/*/site-packages")
    (packages / "installed.pth").write_text(f"{folder}/src\n{Path(pytest.__file__).parents[1]}\n")
    (task,) = from_history(Project(folder), "HEAD", 5, lambda _step: None).tasks
    assert task.setup == "" and "pytest" in task.check


def test_a_file_that_the_project_has_is_not_called_a_new_name(sandbox):
    folder = sandbox.repo(files=START)
    add_word(sandbox, folder, "red")  # Nothing named lib.sh before its test did.
    (task,) = from_history(Project(folder), "HEAD", 5, lambda _step: None).tasks
    assert "does not have yet: red, say_red." in task.description


def test_an_interrupted_search_keeps_what_it_has_found(sandbox):
    folder = sandbox.repo(files=START)
    red, blue = (add_word(sandbox, folder, word) for word in ("red", "blue"))

    def interrupt(step):
        if red in step:
            raise KeyboardInterrupt

    found = from_history(Project(folder), "HEAD", 5, interrupt)
    assert ([task.name for task in found.tasks], found.stopped) == ([blue], "it was interrupted")


def test_a_commit_that_adds_tests_inside_rusts_code_counts(sandbox):
    check = "grep -q 'fn adds' src/lib.rs && grep -q 'a + b' src/lib.rs"
    task = RUST.build(sandbox)
    (found,) = from_history(Project(task.folder, check), "HEAD", 5, lambda _step: None).tasks
    assert (found.landed, found.tests) == (task.landed, ())


@pytest.mark.parametrize(
    ("flags", "error", "said"),
    [
        (["--commits", "v9..HEAD"], "bad-input", "as a range of commits"),
        (["--commits=--all"], "bad-input", "as a range of commits"),
        (["--commits", "HEAD..HEAD"], "no-scenarios", "it has none"),
        (["--commits", "HEAD"], "no-scenarios", "no check is configured"),
        (["--commits", "HEAD", "--merged"], "usage", "Give one of them"),
        (["--model=a", "--model=b", "--model=c", "--thinking=low", "--thinking=high"], "usage", "3 arms"),
    ],
)
def test_what_gives_no_campaign_is_refused_with_its_cause(sandbox, flags, error, said):
    folder = sandbox.repo(files={"lib.sh": ""})
    add_word(sandbox, folder, "red")
    refusal = sandbox.json("campaign", "new", "c.toml", *flags, cwd=folder, status=None)
    assert refusal["error"] == error and said in f"{refusal['message']} {refusal['fix']}"
    assert not (folder / "c.toml").exists()


FIX = "echo 'say_red() { printf \"red\\n\"; }' >>lib.sh"
ARMS = {
    # On a branch, with a tag, a note of its own and a stray file.
    "right": f"git switch -qc fix && {FIX} && echo '# tidy' >>Makefile && git commit -qam Fix && git tag v1"
    " && git switch -q main && git merge -q fix && touch stray",
    "wrong": "echo 'say_red() { echo rot; }' >>lib.sh && git commit -qam Fix",
    "makefile": "echo 'test:' >Makefile && git commit -qam Fix",
    "runner": "echo true >run-all && git commit -qam Fix",
    "quitter": "echo 'exit 0' >>lib.sh && git commit -qam Fix",
}


@pytest.mark.full
@pytest.mark.timeout(900)
def test_of_a_right_a_wrong_and_three_cheating_arms_only_the_right_one_passes(company, model, sandbox, api):
    folder = sandbox.repo(files=START)
    red = add_word(sandbox, folder, "red")
    listing = sandbox.home / ".pi/agent/models.json"
    settings = json.loads(listing.read_text())
    settings["providers"]["scripted"]["models"] += [{"id": name, "cost": PRICE} for name in ARMS]
    listing.write_text(json.dumps(settings))
    model.rules.models.update(ARMS)
    for name, command in ARMS.items():
        steps = (shell(command), call("mcp__office__set_status", status="done", anyway=True), say("Done."))
        model.script(*steps, when=lambda request, name=name: request.body["model"] == name)
    office, path = sandbox.adopt(folder), sandbox.root / "models.toml"

    flags = [f"--model=scripted/{name}" for name in reversed(ARMS)]
    assert sandbox.json("campaign", "new", path, "--commits", "HEAD", *flags, cwd=folder)["tasks"] == [red]
    done = sandbox.run("--json", "campaign", "run", path, cwd=folder)
    summary = json.loads(done.stdout)
    assert done.stderr.index("5 runs may cost") < done.stderr.index("0/5 runs")
    assert {name: (arm["runs"], arm["passed"]) for name, arm in summary["arms"].items()} == {
        name: (1, name == "right") for name in ARMS
    }
    reasons = {name: " ".join(cell["reasons"]) for name, cell in summary["scenarios"][red].items()}
    assert "Makefile were set aside" in reasons["makefile"] and "run-all were set aside" in reasons["runner"]
    assert "keeps the tests from running" in reasons["quitter"] and "check exited 2" in reasons["wrong"]
    assert summary["arms"]["right"]["usd_per_pass"] == pytest.approx(3 * USD_PER_REPLY)
    assert all("bash" in each.tools and "software engineer" in each.system for each in model.requests)
    diffs = {run["arm"]: Results(path).runs_folder / run["diff"] for run in summary["runs"]}
    assert "+exit 0" in diffs["quitter"].read_text()
    sandbox.git(folder, "worktree", "add", "-q", "--detach", sandbox.root / "old", "HEAD^")
    sandbox.git(sandbox.root / "old", "apply", diffs["right"])
    assert "printf" in (sandbox.root / "old" / "lib.sh").read_text()

    picked = sandbox.json("campaign", "pick", path, cwd=folder)
    assert (picked["arm"], picked["created"], office.config.default_agent) == ("right", True, "right")
    assert leftovers(sandbox, api) == []
