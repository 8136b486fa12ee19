"""What a new keeper clears up after one that was killed."""

from office.git.repo import Repo
from office.git.review_copy import scratch_repo


def test_the_copy_that_a_review_read_goes_and_that_of_another_office_stays(offline, sandbox):
    other = Repo(sandbox.repo("other"))

    with (
        scratch_repo(offline.office.repo, offline.base, offline.base) as left,
        scratch_repo(other, other.head(), other.head()) as in_use,
        offline.keeper(),
    ):
        assert (left.path.parent.exists(), in_use.path.exists()) == (False, True)
