import shlex

import pytest

from office.tasks.filing import Draft, file_task
from tests.support.conda import conda_program
from tests.support.sandbox import OFFICE


def offered(sandbox, line, cwd=None):
    answer = sandbox.root / "answer"
    asking = {"_ARGCOMPLETE": "1", "_ARGCOMPLETE_IFS": "\n", "_ARGCOMPLETE_STDOUT_FILENAME": str(answer)}
    done = sandbox.run(cwd=cwd, env={**asking, "COMP_LINE": line, "COMP_POINT": str(len(line))})
    assert (done.stdout, done.stderr) == ("", "")
    return answer.read_text().split()


def test_commands_verbs_flags_and_folders_are_completed(sandbox):
    sandbox.repo()
    assert {"task", "merge", "completion"} < set(offered(sandbox, "office "))
    assert offered(sandbox, "office --json ta") == ["task"]
    assert offered(sandbox, "office task li") == ["list"]
    assert offered(sandbox, "office task list --ne") == ["--needs-you"]
    assert offered(sandbox, "office pane bo") == ["board"]
    assert offered(sandbox, "office code/") == offered(sandbox, "office -C code/a") == ["code/app/"]
    assert offered(sandbox, "office merge ") == []


def test_task_keys_are_completed_and_no_server_is_started_for_them(office, sandbox):
    keys = sorted(file_task(office, Draft(title=title, assign="no")).key for title in ("One", "Two"))
    assert sorted(offered(sandbox, "office merge ", office.folder)) == keys
    assert offered(sandbox, f"office -C {office.folder} task show {keys[1].lower()}") == keys[1:]
    assert sorted(offered(sandbox, f"office task new x -C {office.folder} --blocker ")) == keys
    assert offered(sandbox, "office config get ", office.folder) == []
    assert offered(sandbox, "office attach ") == ["app"]

    (server := sandbox.office_home / "data" / "server").unlink()
    assert offered(sandbox, "office merge ", office.folder) == []
    assert not list(server.glob("*.log"))


@pytest.mark.parametrize(
    "name", ["bash", *(pytest.param(name, marks=pytest.mark.full) for name in ("zsh", "fish"))]
)
def test_tab_completes_a_key_in_a_real_shell(name, office, sandbox, terminal):
    key = file_task(office, Draft(title="It's: $(touch ran) `touch ran`", assign="no")).key
    (sandbox.bin / "office").write_text(f'#!/bin/sh\nexec {shlex.join(OFFICE)} "$@"\n')
    (sandbox.bin / "office").chmod(0o755)
    start, text = {
        "bash": (".bashrc", 'eval "$(office completion bash)"; PS1="ready "'),
        "zsh": (".zshrc", 'autoload compinit; compinit -u; eval "$(office completion zsh)"; PS1="ready "'),
        "fish": (
            ".config/fish/config.fish",
            "office completion fish | source; function fish_prompt; echo 'ready '; end",
        ),
    }[name]
    (sandbox.home / start).parent.mkdir(parents=True, exist_ok=True)
    (sandbox.home / start).write_text(text + "\n")
    terminal.run(name if name == "bash" else conda_program(name), cwd=office.folder)
    terminal.wait_for("ready")
    terminal.type("office task show \t")
    terminal.wait_for(f"office task show {key}")
    assert not (office.folder / "ran").exists()
