import hashlib
import subprocess
import sys

import pytest

from office.base.errors import OfficeError
from office.git import objects
from office.git.repo import Repo

FILES = {"plain": b"one\n", "empty": b"", "two\nlines": b"2", "dir/ü b": b"\0\xff" * 2**20}


@pytest.fixture(params=["sha1", "sha256"])
def repo(request, sandbox):
    (folder := sandbox.root / "repo" / "dir").mkdir(parents=True)
    sandbox.git(folder.parent, "init", "-q", f"--object-format={request.param}")
    for name, content in FILES.items():
        (folder.parent / name).write_bytes(content)
    sandbox.git(folder.parent, "add", ".")
    sandbox.git(folder.parent, "commit", "-qm", "All of it")
    return Repo(folder.parent)


def test_one_reader_stays_in_step_whatever_it_is_asked(repo, monkeypatch):
    monkeypatch.setenv("GIT_DIR", "/nowhere")
    with objects.reading(repo) as reader:
        for name, content in FILES.items():
            assert [reader.file("HEAD", other) for other in ("dir", "not\nthere\n", "nor")] == [None] * 3
            assert reader.file("HEAD", name) == content
            assert reader.sha256(f"HEAD:{name}") == hashlib.sha256(content).hexdigest()
        assert reader.commit(repo.head()).endswith(b"\n\nAll of it\n")
        with pytest.raises(OfficeError, match="cannot be read"):
            reader.blob("HEAD:nor")


@pytest.mark.parametrize(("folder", "said"), [("gone", "is gone"), ("home", "cannot be read")])
def test_a_folder_that_is_no_repository_is_named(sandbox, folder, said):
    with pytest.raises(OfficeError, match=said):
        objects.read_file(Repo(sandbox.root / folder), "HEAD", "README.md")


def test_a_git_that_has_ended_before_it_is_asked_is_named_too(sandbox):
    with pytest.raises(OfficeError, match="cannot be read"), objects.reading(Repo(sandbox.home)) as reader:
        assert reader._replies.read() == b""
        reader.file("HEAD", "README.md")


# GitPython starts git twice while it loads, in this process's folder, and a third time for the objects.
READ_AS_THE_FOLDER_GOES = """
import os, shutil, sys
from pathlib import Path
from office.base.errors import OfficeError
from office.git import objects
from office.git.repo import Repo

folder, starts = Path.cwd(), []
def remove_at_that_start(event, _):
    if event == "subprocess.Popen":
        starts.append(event)
        if len(starts) == int(sys.argv[1]):
            shutil.rmtree(folder)
sys.addaudithook(remove_at_that_start)
try:
    objects.read_file(Repo(folder), "HEAD", "README.md")
except OfficeError as error:
    print(error.message)
"""


def read_in_a_new_process(folder, removed_at):
    argv = [sys.executable, "-c", READ_AS_THE_FOLDER_GOES, str(removed_at)]
    done = subprocess.run(argv, cwd=folder, capture_output=True, text=True, check=False)
    return done.stdout + done.stderr


@pytest.mark.parametrize("start", [1, 2, 3])
def test_a_folder_that_goes_just_as_git_starts_is_named(sandbox, start):
    folder = sandbox.repo("app")

    assert read_in_a_new_process(folder, start) == f"The folder {folder} is gone.\n"


def test_a_git_that_is_not_installed_is_named(sandbox, monkeypatch):
    folder = sandbox.repo("app")
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(sandbox.home))
        assert read_in_a_new_process(folder, 0) == "git is not installed.\n"
