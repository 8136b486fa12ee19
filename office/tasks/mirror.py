"""Copies of office's records on the task in Paperclip, for others to see. None of this wakes an agent."""

from collections.abc import Iterable
from typing import Generic, NamedTuple, TypeVar

import msgspec

from office.base import formats
from office.base.environment import machine_name
from office.base.errors import OfficeError
from office.base.paths import data_dir, folder_key
from office.base.text import start_of
from office.context import Office
from office.paperclip import issues
from office.paperclip.models import Issue, WorkProduct
from office.records.costs import ReviewUsages
from office.records.landing import Receipt, Undone
from office.records.remotes import PullRequest
from office.records.store import Record

R = TypeVar("R", bound=Record)
_PROVIDER = "office"
# These speak of one clone, so on a shared server each office has its own, and leaves those of others alone.
_OF_A_CLONE = (Receipt, Undone, PullRequest, ReviewUsages)


class Copy(NamedTuple, Generic[R]):
    record: R
    machine: str
    own: bool  # Published from this user's data folder on this machine.


def publish(
    office: Office, task_id: str, title: str, record: Record, slot: str = "", just_read: Issue | None = None
) -> None:
    """Attach `record` to the task, in place of an earlier one of its kind and `slot`. Repeatable."""
    name = f"{record.KIND}:{_origin() if _is_by_clone(office, type(record)) else slot}"
    # As JSON text, because Postgres refuses a NUL in a JSON value and a check's log may hold one.
    metadata = {
        "record": msgspec.json.encode(record).decode(),
        "machine": machine_name(),
        "origin": _origin(),
    }
    title = start_of(title.replace("\0", ""), 300)
    products = just_read.work_products if just_read else issues.list_work_products(office.api, task_id)
    if earlier := _to_replace(office, products, type(record), slot):
        issues.update_work_product(office.api, earlier[0].id, title, metadata)
    else:
        issues.add_work_product(office.api, task_id, _PROVIDER, name, title, metadata)
    _tell_teammates(office, task_id)


def withdraw(office: Office, task_id: str, kind: type[Record]) -> None:
    for product in _to_replace(office, issues.list_work_products(office.api, task_id), kind, ""):
        issues.delete_work_product(office.api, product.id)
        _tell_teammates(office, task_id)


def published(products: Iterable[WorkProduct], kind: type[R]) -> list[Copy[R]]:
    """The copies of a kind. Anyone on the server may have written them, so the gate never believes one."""
    found = []
    for product in _ours(products, f"{kind.KIND}:", any_slot=True):
        metadata = product.metadata or {}
        try:
            record = formats.decode(str(metadata.get("record")), kind, kind.KIND)
        except (msgspec.DecodeError, OfficeError):  # Damaged, or from a newer office.
            continue
        found.append(Copy(record, str(metadata.get("machine", "")), metadata.get("origin") == _origin()))
    return found


def _is_by_clone(office: Office, kind: type[Record]) -> bool:
    return kind in _OF_A_CLONE and not office.embedded


def _to_replace(
    office: Office, products: Iterable[WorkProduct], kind: type[Record], slot: str
) -> list[WorkProduct]:
    if not _is_by_clone(office, kind):
        return _ours(products, f"{kind.KIND}:{slot}")
    of_kind = _ours(products, f"{kind.KIND}:", any_slot=True)
    return [each for each in of_kind if (each.metadata or {}).get("origin") == _origin()]


def _ours(products: Iterable[WorkProduct], name: str, any_slot: bool = False) -> list[WorkProduct]:
    """office's own, without what an agent attached during a run."""
    return [
        product
        for product in products
        if product.provider == _PROVIDER
        and product.created_by_run_id is None
        and (product.external_id == name or (any_slot and (product.external_id or "").startswith(name)))
    ]


def _origin() -> str:
    return folder_key(data_dir().resolve() / machine_name())


def _tell_teammates(office: Office, task_id: str) -> None:
    """An attachment does not count as a change of its task, so nobody who polls would see it."""
    if not office.embedded:
        issues.touch(office.api, task_id)
