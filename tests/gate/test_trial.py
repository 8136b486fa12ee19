"""The try of the base: what it finds out about the check, and what Board and Repair are given to show."""

from types import SimpleNamespace

import pytest

from office.keeper.asking import ask_check
from office.repair.base_checks import check_base_try
from office.status.judge import judge
from office.workspace.programs import missing_programs, not_found_in

SOURCE = {"app.py": "VALUE = 1\n", "tests/test_app.py": "import app\n"}


def try_base(desk):
    with desk.keeper() as keeper:
        request = ask_check(desk.office, None)
        keeper.until(lambda: desk.outcome(request), "the try")
    return desk.outcome(request)


def shown(desk):
    """On Board, and in Repair."""
    rows = list(check_base_try(SimpleNamespace(office=desk.office)))
    return judge(desk.office, desk.tasks()).snapshot.base_problem, rows[0] if rows else None


def test_only_the_try_of_the_base_runs_the_check_twice(offline, sandbox):
    offline.commit(SOURCE)
    offline.check(f"echo run >>{sandbox.home}/runs\nPYTHONPATH=. python3 tests/test_app.py")
    assert shown(offline) == (None, None)

    assert try_base(offline).run.passed
    offline.merge(offline.task({"other": ""}))

    assert len((sandbox.home / "runs").read_text().split()) == 3
    assert (offline.folder / "app.py").read_text() == SOURCE["app.py"]
    assert shown(offline)[0] is None


def test_a_check_that_passes_on_broken_source_is_shown_until_it_is_changed(offline):
    offline.commit(SOURCE)
    offline.check("python3 -c 'import app' || true")
    assert try_base(offline).run.passed
    offline.commit({"other": ""})

    board, row = shown(offline)
    assert "still passed with all source broken (1 file" in board
    assert (row.state, row.detail) == ("warn", board)

    offline.check("python3 -c 'import app'")
    assert shown(offline) == (None, None)
    try_base(offline)
    assert shown(offline)[1].state == "ok"


def test_a_check_that_loads_the_checkout_is_shown_before_any_task(offline):
    offline.commit(SOURCE)
    offline.check(f"PYTHONPATH={offline.folder} python3 -B tests/test_app.py")

    assert try_base(offline).refusal.code == "check-blind"
    board, row = shown(offline)
    assert f"it names {offline.folder}" in board
    assert "relative path" in row.fix


def test_a_missing_program_is_named_with_what_to_do(offline):
    offline.check("no-such-tool test")
    try_base(offline)

    board, row = shown(offline)
    assert "no-such-tool was not found" in board
    assert row.fix.startswith("Install no-such-tool")


def test_a_base_that_lacks_an_ignored_file_gets_the_command_that_copies_it(offline):
    (offline.folder / "local.env").write_text("")
    offline.check("test -f local.env")
    try_base(offline)
    assert "office config set gate.copy local.env" in shown(offline)[1].fix


@pytest.mark.parametrize(
    ("script", "missing"),
    [
        ("go test ./...", ["go"]),
        ("(cd web && CI=true pnpm test)\n# cargo test\necho go on", ["pnpm"]),
        ("corepack enable && pnpm test", []),
        ('PATH="$PWD/bin:$PATH" go test', []),
    ],
)
def test_a_missing_toolchain_is_known_without_a_run(monkeypatch, tmp_path, script, missing):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert missing_programs(script) == missing


@pytest.mark.parametrize(
    ("log", "program"),
    [
        ("/x/check.sh: 4: go: not found\n", "go"),
        ("check.sh: line 4: go: command not found\n", "go"),
        ("make: pytest: No such file or directory\nmake: *** [Makefile:2: test] Error 127\n", "pytest"),
        ("/usr/bin/python3: No module named pytest\n", "pytest"),
        ("AssertionError: not found\n1 failed\n", None),
        ("E   KeyError: user: not found\n", None),
    ],
)
def test_a_missing_program_is_read_from_the_end_of_the_log(log, program):
    assert not_found_in(log) == program
