import pytest

from office.base.errors import OfficeError
from office.records.runs import Failure


@pytest.mark.parametrize("cause", ["uv: not found", "uv: not found."])
def test_a_failures_fix_begins_a_sentence_of_its_own(cause):
    assert Failure.of(OfficeError("setup-failed", cause, "Mend it.")).message == "uv: not found. Mend it."
