import argparse
import re
import shlex
import subprocess
import sys

import pytest

from office import __version__
from office.cli.commands import COMMANDS, build_parser, split_command
from tests.support.ports import free_port
from tests.support.sandbox import OFFICE


def parsers(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for verb in action.choices.values():
                yield from parsers(verb)


@pytest.mark.parametrize("name", [None, *COMMANDS])
def test_every_command_has_examples_that_parse(name):
    for parser in parsers(build_parser(name)):
        assert parser.format_help()
        if parser.get_default("handler"):
            assert parser.epilog, f"{parser.prog} has no example"
            for example in parser.epilog.splitlines()[1:]:
                words = shlex.split(re.split(" [<>|] ", example)[0], comments=True)
                if words[0] == "office":
                    command, rest = split_command(words[1:])
                    assert build_parser(command).parse_args(rest).handler


def test_failures_are_one_json_value_with_the_right_status(sandbox):
    assert sandbox.run("--version").stdout == f"office {__version__}\n"
    assert sandbox.json("task", "list", status=1)["error"] == "not-adopted"
    assert set(sandbox.json("task", "new", status=2)) == {"error", "message", "fix"}
    assert sandbox.json("mrege", status=2)["fix"] == "Did you mean `office merge`?"
    assert sandbox.json("~nobody-here/app", "--new", status=1)["error"] == "not-a-repository"
    folder = sandbox.repo()
    refused = sandbox.run(folder, status=1)
    assert (refused.stdout, "--new" in refused.stderr) == ("", True)
    nobody = f"http://127.0.0.1:{free_port()}"
    assert sandbox.json(folder, "--new", "--url", nobody, status=1)["error"] == "unreachable"
    assert not (folder / ".harness").exists()


def test_a_command_imports_only_what_it_uses():
    heavy = (
        "textual",
        "git",
        "libtmux",
        "tomlkit",
        "sqlite3",
        "psutil",
        "websockets",
        "genai_prices",
        "rattler",
        "httpx",
    )
    code = (
        "import sys, office.cli.task, office.status.feed, office.keeper.asking, office.runtime.server;"
        f"print(*[name for name in {heavy} if name in sys.modules])"
    )
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
        == "\n"
    )


def test_a_list_rings_the_keeper_before_it_loads_and_needs_no_harness():
    def loaded(*modules):
        code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
        return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert "msgspec" not in loaded("office.cli.main", "office.cli.task", "office.keeper.wishes")
    assert loaded("office.status.feed").isdisjoint({"office.harnesses.registry", "office.gate.change"})


@pytest.mark.parametrize("words", [["list"], ["--json", "-C", "new", "list"], ["-C", "list", "new", "list"]])
def test_a_parser_made_for_its_arguments_reads_them_as_the_whole_one_does(words):
    made, whole = (vars(build_parser("task", argv).parse_args(words)) for argv in (words, ()))
    assert made | {"named_verb": None} == whole


def test_a_working_directory_that_is_gone_is_named(sandbox):
    line = f"mkdir gone; cd gone; rmdir ../gone; {shlex.join(OFFICE)} task list"
    done = subprocess.run(["sh", "-c", line], cwd=sandbox.root, capture_output=True, text=True)
    assert (done.returncode, "working directory is gone" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    "words",
    [["config", "set", "notes"], ["config", "set", "gate.setup"], ["merge", "A-1", "--override-review"]],
)
def test_an_argument_that_is_not_utf8_is_bad_input(office, sandbox, words):
    assert sandbox.json("-C", office.folder, *words, "caf\udce9", status=1)["error"] == "bad-input"
