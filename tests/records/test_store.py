import stat

import pytest

from office.base.errors import OfficeError
from office.records.store import Store
from office.records.tasks import Verify


def test_records_are_private_versioned_and_follow_changes(tmp_path):
    store = Store(tmp_path / "records")
    store.put("../a", Verify(command="one"))
    assert store.all(Verify) == {"../a": Verify(command="one")}
    [file] = (tmp_path / "records" / "verify").iterdir()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert '"version": 1' in file.read_text()
    store.put("../a", Verify(command="two"))
    assert store.all(Verify)["../a"].command == "two"
    store.delete(Verify, "../a")
    assert store.all(Verify) == {}


@pytest.mark.parametrize(
    ("content", "code"),
    [('{"version": 2, "steps": []}', "newer-format"), ('{"version": 1, "comm', "bad-record")],
)
def test_a_record_that_cannot_be_read_is_never_taken_for_none(tmp_path, content, code):
    (tmp_path / "verify").mkdir()
    (tmp_path / "verify" / "a.json").write_text(content)
    with pytest.raises(OfficeError) as refusal:
        Store(tmp_path).get(Verify, "a")
    assert refusal.value.code == code
