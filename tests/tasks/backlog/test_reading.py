"""Lists of tasks in each format, as people save them, and what is wrong with one."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from office.base.errors import OfficeError
from office.tasks.backlog.entries import MOST_TASKS, Entry
from office.tasks.backlog.order import in_order
from office.tasks.backlog.reading import read_file, read_list, starts_as_list

TABLE = """\
id,title,description,blockers,verify,priority
api,Add the API,"Two lines,
- and a list",db,make test,high
db,Add the table,,,,
"""
MARKDOWN = """\
# Backlog
Some words.
- [ ] First
  More, with `code`.

  - a nested item
      deeper
- [X] Done
  - and its part
-
* Second
* * *
```
- in code
```
<!--
- in a comment
-->
Later:
7. Third
• Fourth
"""


def fields(text, name="list"):
    entries = read_list(text, name).entries
    return [(it.id, it.title, it.description, it.blockers, it.verify, it.priority) for it in entries]


def problems(text, name="list"):
    with pytest.raises(OfficeError) as refused:
        in_order(read_list(text, name).entries, name, lambda key: key == "DEV-1")
    assert refused.value.fix
    return {problem["line"]: problem["message"] for problem in refused.value.details["problems"]}


def test_each_open_top_level_item_is_a_task():
    found = read_list(MARKDOWN, "list")
    assert [(it.line, it.title, it.description) for it in found.entries] == [
        (3, "First", "More, with `code`.\n\n- a nested item\n    deeper"),
        (11, "Second", ""),
        (20, "Third", ""),
        (21, "Fourth", ""),
    ]
    assert found.ticked == 1


@pytest.mark.parametrize(
    "text",
    [
        "    - a\n    - b",
        "---\ntags:\n- x\n---\n- a\n- b",
        "Task\n1) a\n2) b",
        "-a\n-[ ] b",
        "\x1b[32m- a\x1b[0m\n- b",
        "```md\n- a\n- b\n```",
        "-\u00a0a\r\n-\tb  \r\n",
    ],
)
def test_other_ways_to_write_a_list(text):
    assert [entry.title for entry in read_list(text, "list").entries] == ["a", "b"]


@pytest.mark.parametrize(
    "saved",
    [
        TABLE,
        "\ufeff" + TABLE.replace("\n", "\r\n"),
        "sep=;\n" + TABLE.replace(",", ";").replace("lines;", "lines,"),
        TABLE.replace(",", "\t").replace("lines\t", "lines,"),
        f"```csv\n{TABLE}```\n",
        TABLE.replace("table,,,,", "table,,none,N/A,-").replace("Add the", "Add\u00a0the"),
        "Tasks for May,,,,,\n\n" + TABLE + ",,,,,\n\n",
        TABLE.replace("id,title", "ID, Title ").replace("blockers", "Blocked by").replace("high", " HIGH"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(saved):
    assert fields(saved) == [
        ("api", "Add the API", "Two lines,\n- and a list", ("db",), "make test", "high"),
        ("db", "Add the table", "", (), "", "medium"),
    ]


def test_columns_that_are_not_read_are_named():
    assert read_list("title,blokers\na,b", "list").unread == ("blokers",)
    assert read_list('[{"Title": "a", "owner": "b"}]', "list").unread == ("owner",)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('title,priority\n"a\nb",soon\n,low\nc,low,d', {2: "not a priority", 4: "a title", 5: "3 cells"}),
        ('title\na\n"b\nc', {3: "quote"}),
        ("title,Title\na,b", {1: "Two columns"}),
        ("id,title,blockers\na,A,dev-1 x\nA,B,", {2: "'x' is no id", 3: "already"}),
        (
            "id,title,blockers\na,A,b\nb,B,c\nc,C,a",
            {2: "a waits for b (line 3) waits for c (line 4) waits for a"},
        ),
        ("id,title,blockers\na,A,a", {2: "a waits for a"}),
        ('[\n{"title": "a"},\n\n{"title": ["b"]},\n3\n]', {4: "not text", 5: "not an object"}),
        ('[\n{"title": "a"}\n{"title": "b"}]', {3: "not JSON"}),
        ('[{"title": "a\\u0000"}]', {1: "NUL"}),
        ("- a\n- " + "b" * 501, {2: "the limit is 500"}),
    ],
)
def test_what_is_wrong_is_named_with_its_line(text, expected):
    found = problems(text)
    assert list(found) == list(expected)
    assert all(words in found[line] for line, words in expected.items())


def test_no_list_and_too_long_a_list_are_refused(tmp_path):
    with pytest.raises(OfficeError, match="no tasks"):
        read_list("Only words.", "list")
    with pytest.raises(OfficeError, match="the limit is"):
        read_list("- a\n" * (MOST_TASKS + 1), "list")
    with pytest.raises(OfficeError, match="Cannot read"):
        read_file(tmp_path / "missing.csv")


def test_blockers_are_spelled_as_their_ids_and_come_first():
    text = '[{"title": "a", "blockers": ["step b", 3, "dev-1"]}, {"id": "Step B", "title": "b"},'
    text += '{"id": 3.0, "title": "c"}, {"title": "d", "blockers": "3 DEV-1; 3"}]'
    ordered = in_order(read_list(text, "list").entries, "list", lambda key: key == "DEV-1")
    assert [(entry.title, entry.blockers) for entry in ordered] == [
        ("b", ()),
        ("c", ()),
        ("a", ("Step B", "3", "DEV-1")),
        ("d", ("3", "DEV-1")),
    ]


@given(st.data(), st.permutations(range(8)))
def test_any_list_without_a_cycle_is_put_in_order(data, shuffled):
    earlier = {at: data.draw(st.sets(st.integers(0, at - 1))) if at else () for at in shuffled}
    entries = [Entry(title="t", id=str(at), blockers=tuple(map(str, earlier[at]))) for at in shuffled]
    seen = set()
    for entry in in_order(entries, "list"):
        assert set(entry.blockers) <= seen
        seen.add(entry.id)
    assert len(seen) == len(entries)


@given(
    st.lists(st.text('ab ,;|"\n-é', min_size=1).map(lambda it: f"x{it}x"), min_size=1),
    st.sampled_from(",;\t"),
)
def test_what_a_program_writes_is_read_back(descriptions, separator):
    tasks = [{"title": f"Task {at}", "description": words} for at, words in enumerate(descriptions)]
    writer = csv.DictWriter(table := io.StringIO(), ["title", "description"], delimiter=separator)
    writer.writeheader()
    writer.writerows(tasks)
    for text in (table.getvalue(), json.dumps(tasks, indent=2)):
        assert [entry.description for entry in read_list(text, "list").entries] == descriptions


@given(st.lists(st.sampled_from([*'-,;"[]{}:\n \t\0\r', "title", "id", "[x]", "1.", "```"])).map("".join))
def test_any_text_is_read_or_refused(text):
    for name in ("a.md", "a.csv", "a.json", "a"):
        try:
            assert all(entry.title for entry in read_list(text, name).entries)
        except OfficeError as error:
            assert error.message.startswith(name)


@pytest.mark.parametrize(
    ("pasted", "several"),
    [
        ("- a\n- b", True),
        ("## May\n\n1. a\n2. b", True),
        ("Title\tPriority\na\tlow", True),
        ('[{"title": "a"}', True),
        ("- a\n  - its step\n  - another", False),
        ("Fix the login\n- step\n- step", False),
        ("It crashes\nSummary\nat the start", False),
        ('{"level": "error"}\n{"level": "info"}', False),
    ],
)
def test_a_paste_is_told_from_one_task_with_steps(pasted, several):
    assert starts_as_list(pasted) is several
