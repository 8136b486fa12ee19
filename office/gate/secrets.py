"""Taking what a check was given in secret out of its output, before that is quoted to an agent."""

import re
from collections.abc import Iterator
from contextlib import suppress

from office.base.environment import shell_environment
from office.base.errors import OfficeError
from office.base.files import read_typed_text
from office.base.text import without_colours
from office.context import Office
from office.harnesses.logins import secrets_in
from office.workspace.copying import named_for_copying

_SHORTEST = 6  # Below this, values such as `true` and `8080` would blank out half of a log.
_VALUE = re.compile(r"""[=:]\s*(?:"([^"\n]*)"|'([^'\n]*)'|([^\n]*?)(?:\s+#.*)?\s*$)""", re.MULTILINE)
_PASSWORD_IN_URL = re.compile(r"://[^/\s:]*:([^/\s@]+)@")


def without_secrets(office: Office, output: str) -> str:
    shell, output = shell_environment(), without_colours(output)  # A colour inside a secret would hide it.
    values = {
        *secrets_in(shell),
        *_PASSWORD_IN_URL.findall("\n".join(shell.values())),
        *_copied_values(office),
    }
    for value in sorted((value for value in values if len(value) >= _SHORTEST), key=len, reverse=True):
        output = output.replace(value, "[hidden]")
    return output


def _copied_values(office: Office) -> Iterator[str]:
    for pattern in office.config.gate.copy:
        for path in named_for_copying(office.folder, pattern):
            with suppress(OfficeError):  # A folder, or no text.
                text = read_typed_text(path)
                yield from ("".join(found) for found in _VALUE.findall(text))
                yield from _PASSWORD_IN_URL.findall(text)
                yield from map(str.strip, text.split("\n"))
