"""Whether tmux may take keys that arrive together for pasted text, and skip their bindings.

Typed keys arrive together on a slow link or a busy machine. The guess then loses an Alt key, and what was
meant for one pane acts in another. But before 3.4, nothing else keeps pasted text from the user's bindings.
"""

import re

from office.session.tmux import Command

LIST_PREFIXES = [["show-options", "-g", "prefix"], ["show-options", "-g", "prefix2"]]
_OPTION = "assume-paste-time"
_KEY_THAT_TEXT_HOLDS = re.compile(
    r"""^(?:prefix2?|bind-key +(?:-r +)?-T root) +(?:\\?.|["'].["']|Space|Tab|C-[ij])(?: |$)""", re.MULTILINE
)


def guess_command(session_id: str, shown: str) -> Command:
    """Turn the guess off, unless a paste needs it. `shown` has the user's prefixes and `bind -n` keys."""
    if _KEY_THAT_TEXT_HOLDS.search(shown):
        return ["set-option", "-u", "-t", session_id, _OPTION]
    return ["set-option", "-t", session_id, _OPTION, "0"]
