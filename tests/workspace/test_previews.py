import json
import sys
from urllib.request import ProxyHandler, build_opener

import pytest

from office.adoption.run_command import detect_run
from office.base.errors import OfficeError
from office.records.previews import Preview
from office.workspace import previews
from tests.support.landing import FILES, Desk, is_running
from tests.support.waiting import wait_for

SERVE = f'{sys.executable} -m http.server --bind 127.0.0.1 "$PORT"'


def page(address):
    with build_opener(ProxyHandler({})).open(f"{address}/mine") as reply:
        return reply.read().decode()


def start(desk, task):
    previews.start(desk.office, task.id, task.key, task.worktree)
    return wait_for(
        lambda: (
            (found := desk.office.store.get(Preview, task.id)) and (found.address or found.ended) and found
        ),
        "the preview",
    )


@pytest.fixture
def desk_with_previews(offline):
    yield offline
    for task_id in offline.office.store.all(Preview):
        previews.stop(offline.office, task_id)


def test_each_change_runs_on_its_own_port_until_it_lands(desk_with_previews, tmp_path):
    desk = desk_with_previews
    one, other = desk.task({"mine": "one\n"}), desk.task({"mine": "other\n"})
    with pytest.raises(OfficeError, match="no `run` command"):
        start(desk, one)
    desk.set("run", f"(setsid sleep 600 & echo $! >{tmp_path}/$PORT); {SERVE}")
    first, second = start(desk, one), start(desk, other)
    assert (page(first.address), page(second.address)) == ("one\n", "other\n")
    assert start(desk, one).process == first.process

    desk.merge(one)
    assert not first.running and not is_running(tmp_path / str(first.port))
    assert list(desk.office.store.all(Preview)) == [other.id] and page(second.address) == "other\n"
    assert previews.stop(desk.office, other.id) and not previews.stop(desk.office, other.id)
    assert not is_running(tmp_path / str(second.port))


def test_the_address_is_the_one_that_listens_and_an_end_is_told(desk_with_previews):
    desk = desk_with_previews
    task = desk.task({"mine": "one\n"})
    desk.set("run", "echo no such script; exit 3")
    ended = start(desk, task)
    assert (ended.text, ended.address) == ("ended with exit status 3", None)
    desk.set("run", SERVE.replace('"$PORT"', "0"))
    again = start(desk, task)
    assert again.port not in again.listening and page(again.address) == "one\n"


def test_the_commands_start_list_and_a_cancel_ends_it(company, sandbox):
    desk = Desk(sandbox, sandbox.repo(files={**FILES, "Procfile": f"web: {SERVE}\n"}))
    task = desk.task({"mine": "one\n"})
    try:
        assert desk.cli("task", "try", task.key)["command"] == SERVE
        [listed] = wait_for(lambda: [it for it in desk.cli("task", "try") if it["address"]], "its address")
        assert (listed["key"], page(listed["address"])) == (task.key, "one\n")
        preview = desk.office.store.get(Preview, task.id)
        desk.cli("task", "cancel", task.key)
        wait_for(lambda: not preview.running and not desk.office.store.all(Preview), "its end")
    finally:
        previews.stop(desk.office, task.id)
    assert desk.cli("task", "try", "--stop") == {"stopped": []}


def scripts(**named):
    return json.dumps({"scripts": named})


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({}, ""),
        ({"package.json": "[1]"}, ""),
        ({"package.json": scripts(start="node app.js"), "index.html": ""}, "npm run start"),
        ({"package.json": scripts(dev="vite", start="x")}, 'npm run dev -- --port "$PORT"'),
        ({"package.json": scripts(dev="vite"), "pnpm-lock.yaml": ""}, 'pnpm dev --port "$PORT"'),
        ({"Makefile": "run := 1\nserve: build\n", "main.go": ""}, "make serve"),
        ({"manage.py": "", "uv.lock": ""}, 'uv run --frozen python3 manage.py runserver "$PORT"'),
        ({"main.go": ""}, "go run ."),
    ],
)
def test_the_run_command_is_detected(sandbox, tmp_path, files, command):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert detect_run(tmp_path) == command
