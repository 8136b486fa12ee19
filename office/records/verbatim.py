"""Texts as they were typed, where Paperclip holds them otherwise.

It turns a typed backslash-n or backslash-r into a line break, and it is not sent what would make it pause.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from office.base.bounded import bounded
from office.base.locks import locked
from office.records.store import Store
from office.records.tasks import ExactText

_REWRITTEN = re.compile(r"\\r\\n|\\n|\\r")


@lru_cache(maxsize=256)
def as_paperclip_stores(typed: str) -> str:
    return _REWRITTEN.sub("\n", bounded(typed))


def keep_exact(store: Store, task_id: str, typed: str) -> ExactText | None:
    """Remember `typed` if Paperclip will alter it. Returns the record when it changed."""
    stored = as_paperclip_stores(typed)
    with locked(store.lock_path("exact-text"), "saving a text"):
        before = exact_copies(store, task_id)
        texts = [text for text in before if as_paperclip_stores(text).strip() != stored.strip()]
        texts += [typed] if stored != typed else []
        if texts == before:
            return None
        store.put(task_id, record := ExactText(texts=texts))
        return record


def exact_copies(store: Store, task_id: str) -> list[str]:
    """Each description and comment of the task that Paperclip holds in an altered form, as typed."""
    record = store.get(ExactText, task_id)
    return record.texts if record else []


def restore(stored: str, copies: Sequence[str], cut: bool = False) -> str:
    """What was typed for a text that came from Paperclip. `cut`: only its start came."""
    for typed in reversed(copies):
        # Earlier versions sent every text whole.
        for altered in {as_paperclip_stores(typed).strip(), _REWRITTEN.sub("\n", typed).strip()}:
            if altered == stored.strip() or (cut and altered.startswith(stored.strip())):
                return typed
    return stored
