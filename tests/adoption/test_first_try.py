"""Adoption says what it chose, and the keeper tries it."""

import os
import shutil

from tests.support.waiting import wait_for


def test_adoption_names_its_choices_and_a_missing_program(sandbox, company):
    folder = sandbox.repo(files={"mix.exs": ""})
    assert not shutil.which("mix", path=os.environ["PATH"])

    said = sandbox.run(folder, "--new").stderr

    assert "base:    main\nset-up:  none\ncheck:   mix test\nharness: pi\nmodel:   none yet\n" in said
    assert "warning: The check needs mix, which is not on PATH." in said
    wait_for(lambda: "mix was not found" in sandbox.run("task", "list", cwd=folder).stderr, "the try")
    assert sandbox.json(folder)["chosen"] is None
