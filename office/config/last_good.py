"""The options of work that is under way. It follows each good edit, and outlasts a bad one."""

from collections.abc import Callable
from contextlib import suppress

from office.base.errors import OfficeError, from_os_error
from office.base.progress import Progress
from office.config import settings
from office.config.project import HarnessConfig


class LastGood:
    """`kept` is for a file that is faulty from the start. Without one, that raises as ever."""

    def __init__(
        self, read_config: Callable[[], HarnessConfig], kept: HarnessConfig | None, warn: Progress
    ) -> None:
        self._read_config, self._warn = read_config, warn
        self._config = kept
        self._prices: dict[str, settings.Price] | None = None
        self._warned: set[str] = set()
        for read in (self.config, self.prices):
            with suppress(OfficeError, OSError):
                read()

    def config(self) -> HarnessConfig:
        try:
            self._config = self._read_config()
        except (OfficeError, OSError) as error:
            if self._config is None:
                raise
            self._warn_once(error)
        return self._config

    def prices(self) -> dict[str, settings.Price]:
        try:
            # None is forgotten: a file that is missing or empty while an editor saves it reads as valid.
            self._prices = (self._prices or {}) | settings.load().prices
        except (OfficeError, OSError) as error:
            if self._prices is None:
                raise
            self._warn_once(error)
        return self._prices

    def _warn_once(self, error: OfficeError | OSError) -> None:
        cause = (from_os_error(error) if isinstance(error, OSError) else error).message
        if cause not in self._warned:
            self._warned.add(cause)
            self._warn(f"{cause} The last good options still hold.")
