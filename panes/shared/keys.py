"""A key is declared once. The footer, `?`, the palette, remapping and the manual all read that."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import key_to_character
from textual.screen import Screen

Pane = TypeVar("Pane")
_NAMES = {"escape": "Esc", "up": "↑", "down": "↓", "left": "←", "right": "→"}
_NAMES |= {"pageup": "PgUp", "pagedown": "PgDn", "space": "Space", "enter": "Enter", "tab": "Tab"}
_NAMES |= {"slash": "/", "backslash": "\\", "minus": "-", "plus": "+", "at": "@", "underscore": "_"}
_NAMES |= {"backspace": "Backspace", "delete": "Delete"}
DECLARED: dict[str, int] = {}  # Every key's name, with its place in the source.
_ORDER = {"text": 1, "move": 2, "pane": 3, "go": 4, "dialog.back": 5}


def key(
    name: str,
    keys: str,
    label: str,
    tooltip: str,
    *,
    footer: bool = True,
    action: str | None = None,
    priority: bool = False,
) -> Binding:
    """`key("board.cancel", "c", …)` runs `action_cancel`, unless `why_not_cancel` returns a reason."""
    DECLARED.setdefault(name, len(DECLARED))
    action = action or name.rpartition(".")[2]
    return Binding(keys, action, label, show=footer, tooltip=tooltip, id=name, priority=priority)


@dataclass(frozen=True)
class Action:
    """Each part is called with the pane."""

    does: Callable[[Any], object]
    why_not: Callable[[Any], str | None]
    offered: Callable[[Any], bool]
    in_footer: Callable[[Any], bool]


ACTIONS: dict[str, Action] = {}  # By name.


def action(
    name: str,
    keys: str,
    label: str,
    tooltip: str,
    does: Callable[[Pane], object],
    *,
    why_not: Callable[[Pane], str | None] = lambda _: None,
    offered: Callable[[Pane], bool] = lambda _: True,
    footer: bool | Callable[[Pane], bool] = True,
) -> Binding:
    """A key for a pane's `BINDINGS`, with all that belongs to it. The pane needs no method for it.

    While it is not `offered`, as on another tab, there is no such key. With a `why_not`, the key says that
    reason and leaves the footer.
    """
    ACTIONS[name] = Action(does, why_not, offered, footer if callable(footer) else lambda _: True)
    return key(name, keys, label, tooltip, footer=bool(footer), action=f"act({name!r})")


def spelled(name: str) -> str:
    """A key as people write it: `?` for question_mark, `Ctrl+S` for ctrl+s."""
    *modifiers, last = name.strip().split("+") if len(name) > 1 else [name]
    shown = _NAMES.get(last) or key_to_character(last) or last.capitalize()
    if modifiers and len(shown) == 1:
        shown = shown.upper()
    return "+".join([*map(str.capitalize, modifiers), shown])


def why_not(node: DOMNode, action: str) -> str | None:
    """The reason that an action cannot run now."""
    if action.startswith("act("):
        return ACTIONS[action[len("act('") : -len("')")]].why_not(node)
    ask = getattr(node, f"why_not_{action.partition('(')[0]}", None)
    reason: str | None = ask() if ask else None
    return reason


@dataclass
class ActiveKey:
    node: DOMNode
    binding: Binding
    keys: list[str]

    @property
    def group(self) -> str:
        return (self.binding.id or "").partition(".")[0]

    @property
    def refusal(self) -> str | None:
        return why_not(self.node, self.binding.action)

    @property
    def matters(self) -> bool:
        """Whether it belongs in the footer now."""
        declared = ACTIONS.get(self.binding.id or "")
        return self.binding.show and not self.refusal and (not declared or declared.in_footer(self.node))


def active_keys(screen: Screen[Any]) -> list[ActiveKey]:
    """The declared keys that reach something now, as the user has mapped them. A pane's own come first."""
    found: dict[str, ActiveKey] = {}
    for pressed, (node, binding, _, _) in screen.active_bindings.items():
        if binding.id:
            found.setdefault(binding.id, ActiveKey(node, binding, [])).keys.append(spelled(pressed))
    return [found[name] for name in sorted(found, key=_rank)]


def _rank(name: str) -> tuple[int, int]:
    return _ORDER.get(name) or _ORDER.get(name.partition(".")[0], 0), DECLARED.get(name, 0)


def _move(name: str, keys: str, label: str, action: str) -> Binding:
    return key(f"move.{name}", keys, label, f"Move {label.lower()}.", footer=False, action=action)


# The action names are those of Textual's scrolling widgets, so any of them can take these as they are.
MOVE_KEYS = [
    _move("down", "j,down", "Down", "scroll_down"),
    _move("up", "k,up", "Up", "scroll_up"),
    _move("page_down", "pagedown,ctrl+d", "A page down", "page_down"),
    _move("page_up", "pageup,ctrl+u", "A page up", "page_up"),
    _move("top", "g,home", "To the top", "scroll_home"),
    _move("bottom", "G,end", "To the end", "scroll_end"),
]
