"""A review in a clone that has fetched only some of its files."""

import pytest

from office.config.project import set_value
from office.gate.reviewers.run import read_change
from tests.support import reviews
from tests.support.repositories import on_branch

BUG = reviews.finding("far/app.py", "divide(1, 0)", "This divides by zero.")


@pytest.mark.parametrize(
    ("reviewer", "left_out"), [("role", "blob:none"), ("role", "tree:0"), ("ocr", "blob:none")]
)
def test_a_sparse_partial_clone_is_reviewed(sandbox, company, model, reviewer, left_out):
    files = {
        "near/a": "a\n",
        "far/app.py": "import maths\n",
        "far/huge": "h\n",
        ".opencodereview/rule.json": "{}",
    }
    origin, folder = sandbox.repo("origin", files), sandbox.root / "code" / "app"
    tip = on_branch(sandbox, origin, "work", {"far/app.py": "import maths\nmaths.divide(1, 0)\n"})
    sandbox.git(origin, "config", "uploadpack.allowFilter", "true")
    sandbox.git(sandbox.root, "clone", "-q", "--sparse", f"--filter={left_out}", f"file://{origin}", folder)
    sandbox.git(folder, "sparse-checkout", "set", "near", ".harness")
    office = sandbox.adopt(folder)
    set_value(folder, "gate.reviewer", reviewer)
    reviews.finds(model, BUG)

    reading = read_change(office, "task", office.repo.tip("main"), tip)

    assert [finding.path for finding in reading.findings] == ["far/app.py"], reading.reason
    absent = sandbox.git(folder, "rev-list", "--objects", "--missing=print", "main")
    assert f"?{sandbox.git(origin, 'rev-parse', 'main:far/huge')}" in absent
