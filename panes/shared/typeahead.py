"""Keys act in the order in which they were typed, however fast.

Textual hands a key to the focused widget and looks for its binding only when it has come back. By then the
next keys have gone to that same widget: into the field before Enter, or past a dialog that is about to open.
"""

import asyncio
from contextlib import suppress
from typing import Any

from textual import events
from textual.app import App
from textual.widget import Widget

_PATIENCE_SECONDS = 2.0


async def handled_in_order(app: App[Any], event: events.Key | events.Paste) -> bool:
    """Let earlier keys take effect, then run this key's binding. False: it is for the focused widget."""
    await _caught_up(app.screen)
    if app.focused:
        await _caught_up(app.focused)
    active = app.screen.active_bindings.get(event.key) if isinstance(event, events.Key) else None
    return active is not None and await app.run_action(active.binding.action, active.node)


async def _caught_up(widget: Widget) -> None:
    done = asyncio.Event()
    if widget.call_later(done.set):
        with suppress(TimeoutError):
            await asyncio.wait_for(done.wait(), _PATIENCE_SECONDS)
