"""The list of keys and the palette, both made from the keys that are active now."""

from collections.abc import Sequence

from textual.content import Content

from panes.shared.dialogs import Choice, Notice
from panes.shared.keys import ActiveKey, key
from panes.shared.theme import ACCENT, MUTED, WARN, fitted, heading, line, lines

_GROUPS = {"move": "Moving", "pane": "Every pane", "go": "Going to a pane", "text": "In a text field"}
_KEYS_WIDTH = 12


class Help(Notice[None]):
    BINDINGS = [
        key("dialog.close_help", "question_mark,q", "Close", "Close this.", action="back", footer=False)
    ]

    def __init__(self, title: str, keys: Sequence[ActiveKey], width: int) -> None:
        groups: dict[str, list[Content]] = {}
        for active in keys:
            groups.setdefault(_GROUPS.get(active.group, title), []).append(_explained(active, width))
        sections = [lines([heading(name), *rows]) for name, rows in groups.items()]
        super().__init__("Keys", Content("\n\n").join(sections))
        self.add_class("-large", "-tall")


def _explained(active: ActiveKey, width: int) -> Content:
    keys = line((" ".join(active.keys), f"bold {ACCENT}"))
    keys = fitted(keys, max(_KEYS_WIDTH, keys.cell_length + 1))
    words = line((active.binding.tooltip, MUTED if active.refusal else ""))
    return keys + Content("\n" + " " * _KEYS_WIDTH).join(words.wrap(max(20, width - keys.cell_length)))


def palette(keys: Sequence[ActiveKey]) -> list[Choice[ActiveKey]]:
    """What can act now comes first."""
    return [
        Choice(
            active,
            line(fitted(line((active.keys[0], f"bold {ACCENT}")), 7), active.binding.description),
            line((active.refusal, WARN)) if active.refusal else active.binding.tooltip,
        )
        for active in sorted(keys, key=lambda active: bool(active.refusal))
        if active.group != "move" and active.binding.id != "pane.palette"
    ]
