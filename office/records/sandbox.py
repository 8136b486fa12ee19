"""How an office's agents and checks are confined. It is here, where neither a change nor a clone reaches."""

from typing import ClassVar, Literal

from office.records.store import Record, Store


class Sandbox(Record, kw_only=True):
    KIND: ClassVar[str] = "sandbox"
    KEY: ClassVar[str] = "options"

    mode: Literal["on", "off"] | None = None  # None: off, and the person has not been asked.
    write: tuple[str, ...] = ()
    using: Literal["auto", "landlock"] = "auto"

    @property
    def on(self) -> bool:
        return self.mode == "on"


def sandbox_of(store: Store) -> Sandbox:
    return store.get(Sandbox, Sandbox.KEY) or Sandbox()
