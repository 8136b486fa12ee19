"""Merged tasks as scenarios."""

import pytest
from msgspec.structs import replace

from office.base.errors import OfficeError
from office.campaigns.diffs import committed_diff
from office.campaigns.file import OwnTask, read_campaign
from office.campaigns.fixture import prepared
from office.campaigns.own.examiner import Examiner
from office.campaigns.own.tasks import digest_of, resolved, scenario_of
from office.config.check import set_check
from tests.support.campaigns import campaign_file, leftovers, toolbox_of
from tests.support.model import call, say, shell
from tests.support.tasks import change

CHECK = 'cd "$(dirname "$0")/.."; for test in tests/*.sh; do sh "$test" || exit 1; done'
START = {"greeting": "hullo\n", "name": "app\n", "tests/name.sh": "grep -q app name\n"}
LANDED = {"greeting": "hello\n", "tests/greeting.sh": "grep -qx hello greeting\n"}


def test_the_judge_uses_the_check_and_the_tests_that_landed(company, sandbox):
    folder = sandbox.repo(files=START)
    landed = sandbox.commit(folder, LANDED)
    task = OwnTask(
        name="A-1", title="Say hello", repository="app", before="main^", landed=landed, check=CHECK
    )
    assert Examiner(resolved(task, folder.parent)).why_unfit() is None
    with (
        prepared(scenario_of(task, folder.parent).case(1), None, 600) as fixture,
        toolbox_of(fixture) as toolbox,
    ):

        def verdict_after(files):
            sandbox.commit(fixture.repo.path, files)
            return fixture.judge(fixture.state())

        assert fixture.repo.resolve(landed) is None, "the answer must not be in the arm's repository"
        assert fixture.judge(fixture.before) == (False, "main has no new commit.")
        toolbox.call("set_status", {"status": "done"})
        weakened = verdict_after({"greeting": "Hello\n", "tests/greeting.sh": "true\n"})
        assert not weakened.passed and "the check exited 1" in weakened.reason
        assert not verdict_after({"greeting": "hello\n", "name": "other\n", "tests/name.sh": None}).passed
        assert verdict_after({"name": "app\n"}).passed


def test_a_right_answer_is_not_failed_for_its_housekeeping(company, sandbox):
    folder = sandbox.repo(files=START)
    landed = sandbox.commit(folder, LANDED)
    task = OwnTask(name="A-1", title="Hi", repository="app", before="main^", landed=landed, check=CHECK)
    with prepared(scenario_of(task, folder.parent).case(1), None, 600) as fixture:
        place = fixture.repo.path
        (place / "greeting").write_text("hello\n")
        (odd := place / "caf\udce9").touch()
        reason = fixture.judge(fixture.state()).reason
        assert reason == "main has no new commit; not committed: caf\\xe9, greeting."
        odd.unlink()
        sandbox.git(place, "switch", "-qc", "fix")
        sandbox.commit(place, {"greeting": "hello\n"})
        assert fixture.judge(fixture.state()).passed, "left on its branch, with its task open"
        for words in (["tag", "v1"], ["switch", "-q", "main"], ["merge", "-q", "--ff-only", "fix"]):
            sandbox.git(place, *words)
        (place / "stray.log").touch()
        assert fixture.judge(fixture.state()) == (True, "the check passes with the tests that landed.")
        diff = committed_diff(fixture.repo, fixture.before.branches).decode()
        assert diff.startswith("main: ") and diff.count("-hullo\n+hello\n") == 1


def test_a_task_that_every_arm_would_pass_is_refused_before_anything_is_spent(model, sandbox):
    folder = sandbox.repo(files={"Makefile": "all:\n"})
    sandbox.commit(folder, {"Makefile": "lint:\n"})
    task = f'name = "x"\ntitle = "T"\nrepository = "{folder}"\nbefore = "main^"\nlanded = "main"\n'
    path = campaign_file(
        sandbox.root, '["x"]', arms=f'[arms.a]\n[arms.b]\n[[tasks]]\n{task}verify = "make lint"'
    )
    refusal = sandbox.json("campaign", "run", path, status=1)
    assert "with Makefile as landed" in refusal["message"] and not model.requests


def test_a_task_of_the_first_release_keeps_its_digest_so_that_its_campaign_goes_on():
    task = OwnTask(name="A-1", title="T", repository="/r", before="a", landed="b", tests=("t",), check="c")
    assert digest_of(task) == "b0291b1a49f8a3eb13455fd68b64358e22f2f7c0b1421cf249f54dc87206d514"
    assert digest_of(task) != digest_of(replace(task, code=("Makefile",)))


def test_a_set_up_step_that_fails_for_everyone_counts_for_no_one(company, sandbox):
    folder, network = sandbox.repo(files=START), sandbox.root / "network"
    landed = sandbox.commit(folder, LANDED)
    task = OwnTask(
        name="A-1", title="Hi", repository="app", before="main^", landed=landed, setup=f"ls {network}"
    )
    network.touch()
    with prepared(scenario_of(task, folder.parent).case(1), None, 600) as fixture:
        sandbox.commit(fixture.repo.path, {"greeting": "hello\n"})
        network.unlink()
        with pytest.raises(OfficeError, match="Even for what landed"):
            fixture.judge(fixture.state())


def test_merged_tasks_become_a_campaign_that_leaves_the_office_alone(office, model, sandbox, api):
    sandbox.commit(office.folder, START)
    set_check(office.folder, CHECK)
    fit, untested = change(office, "Say hello", LANDED), change(office, "Add notes", {"notes": "x\n"})
    sandbox.run("merge", fit.key, untested.key, "--yes", cwd=office.folder)
    path = sandbox.root / "ours.toml"
    made = sandbox.json("campaign", "new", path, "--merged", cwd=office.folder)
    assert made["tasks"] == [fit.key] and "pass without the change" in made["skipped"][untested.key]
    assert read_campaign(path).tasks[0].tests == ("tests/greeting.sh",)

    def users_things():
        tasks = api.get(f"/companies/{office.company_id}/issues")
        git = [sandbox.git(office.folder, *words) for words in (["for-each-ref"], ["status", "--short"])]
        return git, sorted((task["id"], task["status"]) for task in tasks)

    before = users_things()
    text = path.read_text().replace('tools = "raw"', 'role = "builder"')
    path.write_text(text.replace("epochs = 3", "shell = true"))
    closing = call("mcp__office__set_status", status="done")
    model.script(shell("echo hello >greeting && git commit -qam Greet"), closing, say("Finished."))
    summary = sandbox.json("campaign", "run", path, cwd=office.folder)
    assert [arm["passed"] for arm in summary["arms"].values()] == [1, 1] and summary["differed"] == ["role"]
    assert users_things() == before and leftovers(sandbox, api) == []
