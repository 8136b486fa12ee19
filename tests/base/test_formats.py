import msgspec
import pytest

from office.base import formats
from office.base.errors import OfficeError
from office.records.store import every_kind


def split_name(old):
    first, _, last = old.pop("name").partition(" ")
    return {**old, "first": first, "last": last}


class Thrice(formats.Versioned, kw_only=True):
    MIGRATIONS = (split_name, lambda old: {**old, "tags": [old.pop("tag")]})
    version: int = 3
    first: str
    last: str
    tags: list[str]


@pytest.mark.parametrize(
    "stored",
    [
        '{"version": 1, "name": "a b", "tag": "t"}',
        '{"version": 2, "first": "a", "last": "b", "tag": "t"}',
        '{"version": 3, "first": "a", "last": "b", "tags": ["t"]}',
    ],
)
def test_every_earlier_version_reads_as_the_newest_and_its_file_stays(tmp_path, stored):
    (file := tmp_path / "record.json").write_text(stored)
    assert formats.load(file, Thrice) == Thrice(first="a", last="b", tags=["t"])
    assert file.read_text() == stored


@pytest.mark.parametrize(
    ("stored", "code"), [('{"version": 4}', "newer-format"), ('{"version": 1}', "bad-record")]
)
def test_what_cannot_be_migrated_is_named(tmp_path, stored, code):
    (file := tmp_path / "record.json").write_text(stored)
    with pytest.raises(OfficeError) as refusal:
        formats.load(file, Thrice)
    assert refusal.value.code == code and str(file) in refusal.value.message


def test_each_kind_of_record_is_written_in_its_newest_version():
    for kind in every_kind():
        [version] = (field for field in msgspec.structs.fields(kind) if field.name == "version")
        assert version.default == kind.newest(), kind
