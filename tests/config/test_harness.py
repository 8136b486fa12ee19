import codecs
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from office.base.errors import OfficeError
from office.config import project as project_config
from office.config.check import check_path, read_check, set_check

CLEAN = """# ours
version = 1
project = "app"
project_id = "1"
base = "main"  # where work lands
layout = "desk"

[gate]
copy = [".env"]
timeout_seconds = 60
squash = true

[budget]
task_usd = 2.5
"""


def saved(folder, content):
    project_config.config_path(folder).parent.mkdir(exist_ok=True)
    project_config.config_path(folder).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@pytest.mark.parametrize(
    "content",
    [
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "  \n  "),
        CLEAN.replace("base", "Base").replace("[gate]", "[GATE]").replace("desk", "Desk"),
        CLEAN.replace("timeout_seconds = 60", 'timeout-seconds = " 60"').replace("= 1\n", '= "1"\n'),
        CLEAN.replace("true", "True"),
        CLEAN.replace("true", '"yes"').replace("2.5", '"$2.50"'),
        CLEAN.replace('[".env"]', '".env"').replace('"main"', '" main "'),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    clean = project_config.load(saved(tmp_path, CLEAN))
    assert (clean.base, clean.gate.copy, clean.gate.squash, clean.budget.task_usd) == (
        "main",
        (".env",),
        True,
        2.5,
    )
    assert project_config.load(saved(tmp_path, content)) == clean


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.replace("squash", "sqash"), ["line 11", "gate.sqash", "Did you mean squash"]),
        ("squash = true\n" + CLEAN, ["line 1", "gate.squash"]),
        (CLEAN.replace("60", '"soon"'), ["line 10", "soon", "whole number"]),
        (CLEAN.replace("60", "0"), ["line 10", "at least 1"]),
        (CLEAN.replace("2.5", "nan"), ["line 14", "number"]),
        (CLEAN.replace("2.5", '"2,5"'), ["line 14", "2.5"]),
        (CLEAN.replace('"main"', "main"), ["line 5", "quotes"]),
        (CLEAN.replace('"main"', "“main”"), ["line 5", "curly quote"]),
        (CLEAN.replace("desk", "wide"), ["line 6", "desk or windows"]),
        (CLEAN.replace("layout", "BASE"), ["line 6", "twice"]),
        (CLEAN.replace('base = "main"', ""), ["base is missing"]),
        (CLEAN.replace("ours", "café").encode("latin-1"), ["line 1", "UTF-8"]),
        (CLEAN.replace("version = 1", "version = 2\nnew_key = 1"), ["version 2", "Upgrade"]),
        pytest.param(CLEAN + "#" * 2**20, ["larger than"], id="large"),
    ],
)
def test_a_fault_names_its_line_and_cause(tmp_path, content, words):
    with pytest.raises(OfficeError) as refusal:
        project_config.load(saved(tmp_path, content))
    said = f"{refusal.value.message} {refusal.value.fix}"
    assert all(word in said for word in words), said


@given(at=st.integers(0, len(CLEAN)), cut=st.integers(0, 12), typed=st.text(max_size=6))
def test_any_edit_loads_or_is_explained(tmp_path, at, cut, typed):
    try:
        config = project_config.load(saved(tmp_path, CLEAN[:at] + typed + CLEAN[at + cut :]))
    except OfficeError as error:
        assert error.code in ("bad-config", "newer-format")
        assert "harness.toml" in error.message
    else:
        assert config.base
        assert config.gate.timeout_seconds >= 1


def test_a_change_keeps_comments_spelling_and_line_endings(tmp_path):
    before = codecs.BOM_UTF8 + CLEAN.replace("base", "Base").replace("\n", "\r\n").encode()
    project_config.set_value(saved(tmp_path, before), "BASE", "trunk")
    assert project_config.config_path(tmp_path).read_bytes() == before.replace(b'"main"', b'"trunk"')


@given(command=st.text(st.characters(codec="utf-8", exclude_characters="\n"), min_size=1).map(str.strip))
def test_what_is_set_is_what_is_read(tmp_path, command):
    project_config.set_value(saved(tmp_path, CLEAN), "setup", command)
    assert project_config.load(tmp_path).gate.setup == command


def test_a_bad_value_changes_nothing(tmp_path):
    with pytest.raises(OfficeError, match="task_usd"):
        project_config.set_value(saved(tmp_path, CLEAN), "budget.task_usd", "-1")
    assert project_config.config_path(tmp_path).read_text() == CLEAN


def test_a_script_with_no_command_is_no_check(tmp_path):
    saved(tmp_path, CLEAN)
    assert read_check(tmp_path) is None
    check_path(tmp_path).write_bytes(codecs.BOM_UTF8 + b"#!/bin/sh\r\n# mine\r\nset -euo pipefail\r\n")
    assert read_check(tmp_path) is None
    set_check(tmp_path, "make test")
    assert read_check(tmp_path) == "#!/bin/sh\n# mine\nset -euo pipefail\nmake test\n"


@pytest.mark.parametrize("before", ["#!/bin/sh\npytest\n", "set -e\npytest\nset +e\ncleanup\n"])
def test_after_a_change_any_failing_command_fails_the_check(tmp_path, before):
    check_path(saved(tmp_path, CLEAN)).write_text(before)
    set_check(tmp_path, "false\ntrue")
    assert subprocess.run(["sh", check_path(tmp_path)], check=False).returncode == 1
