import pytest

from office.tools.faults import Cause
from office.tools.link import Identity
from office.tools.toolbox import Toolbox


@pytest.fixture
def folder(sandbox):
    return sandbox.repo(files={"a.txt": "one\ntwo\ntwo\n"})


@pytest.fixture
def call(folder):
    toolbox = Toolbox(Identity(*"123456"), "p1", checkout=folder)
    return lambda tool, /, **arguments: toolbox.call(tool, arguments)


def test_files_are_written_exactly_and_committed(call, folder, sandbox):
    text = "tab\there\r\n\\n ✓  "
    call("write_file", path="deep/b.txt", content=text)
    call("delete_file", path="a.txt")
    assert "?? deep/" in call("git_status").text
    assert call("git_commit", message="#1 is no comment").text.endswith(" #1 is no comment")
    assert call("read_file", path="deep/b.txt", revision="HEAD").text == text
    assert call("list_files").text == "deep/b.txt\n"
    assert "-one" in call("git_show", revision="HEAD").text
    assert call("git_log", count=1).text.endswith("(there are older commits)")
    assert call("read_file", path="a.txt", revision="HEAD^", first_line=3).text == "two\n"


def test_a_mistake_comes_back_with_its_cause(call):
    for tool, arguments, said in (
        ("edit_file", {"path": "a.txt", "old": "two", "new": "2"}, "occurs 2 times"),
        ("read_file", {"path": "none.txt"}, "No such file"),
        ("git_switch", {"branch": "none"}, "none"),
        ("git_commit", {"message": "Nothing"}, "nothing to commit"),
    ):
        result = call(tool, **arguments)
        assert result.call.cause == Cause.GIT and said in result.text


def test_nothing_outside_the_checkouts_files_is_reached(call, folder):
    outside = folder.parent / "outside.txt"
    outside.write_text("kept")
    (folder / "link").symlink_to(outside)
    for path in ("../outside.txt", str(outside), "link", ".git/config", "x/../.git/hooks/pre-commit"):
        assert call("read_file", path=path).call.cause == Cause.GUARD
        assert call("write_file", path=path, content="x").call.cause == Cause.GUARD
        assert call("delete_file", path=path).call.cause == Cause.GUARD
    assert call("git_show", revision=f"--output={outside}").call.cause == Cause.ARGUMENTS
    assert outside.read_text() == "kept"
