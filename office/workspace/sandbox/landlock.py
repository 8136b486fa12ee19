"""`python -I -S landlock.py ACCESS PATH … -- COMMAND`: confines itself, and becomes the command.

Landlock can only allow, and a grant covers all below it. So a folder with something stricter inside gets
what the two have in common, and each of its other entries gets the rest.
"""

import ctypes
import os
import signal
import struct
import sys

OLDEST_ABI = 3  # Before it, any file could be truncated.
SCOPED_ABI = 6  # Signals and abstract sockets.
SOCKETS_ABI = 9  # Sockets that have a path.

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PR_CAPBSET_DROP, _PR_SET_NO_NEW_PRIVS = 24, 38
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR = (1 << bit for bit in range(5))
_MAKE_DIR, _TRUNCATE, _CONNECT = 1 << 7, 1 << 14, 1 << 16
_OF_FILES = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _CONNECT
_READ = _EXECUTE | _READ_FILE | _READ_DIR
_RIGHTS = {
    "write": (1 << 15) - 1 | _CONNECT,
    "settings": _READ | _MAKE_DIR | _REMOVE_DIR,
    "read": _READ,
    # Names stay visible, or no folder above these could be listed.
    "hidden": _READ_DIR,
    "private": _READ_DIR,
}
_libc = ctypes.CDLL(None, use_errno=True)


def abi() -> int:
    """0 where the kernel has no Landlock, or does not let us use it."""
    try:
        return _call(_CREATE_RULESET, None, 0, 1) if sys.platform == "linux" else 0
    except OSError:
        return 0


def confine(rules: dict[str, int]) -> None:
    version = abi()
    handled = _RIGHTS["write"] & ~(0 if version >= SOCKETS_ABI else _CONNECT)
    wanted = struct.pack("QQQ", handled, 0, 0b11 if version >= SCOPED_ABI else 0)
    ruleset = _call(_CREATE_RULESET, wanted, len(wanted), 0)
    for path, rights in rules.items():
        _grant(ruleset, path, rights & handled, rules)
    for capability in range(64):  # Root would keep them.
        _libc.prctl(_PR_CAPBSET_DROP, *map(ctypes.c_ulong, (capability, 0, 0, 0)))
    _libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    _call(_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _grant(ruleset: int, path: str, rights: int, rules: dict[str, int]) -> None:
    common, inside = rights, path.rstrip("/") + "/"
    for other, theirs in rules.items():
        common &= theirs if other.startswith(inside) else rights
    try:
        descriptor = os.open(path, os.O_PATH)
    except OSError:  # It is gone, or not ours to reach.
        return
    try:
        if granted := common if os.path.isdir(descriptor) else common & _OF_FILES:  # noqa: PTH112
            _call(_ADD_RULE, ruleset, 1, struct.pack("=Qi", granted, descriptor), 0)
        entries = list(os.scandir(path)) if common != rights else []
    except OSError:
        return
    finally:
        os.close(descriptor)
    for entry in entries:
        if entry.path not in rules and not entry.is_symlink():
            _grant(ruleset, entry.path, rights, rules)


def _call(number: int, *arguments: int | bytes | None) -> int:
    given = (ctypes.c_long(each) if isinstance(each, int) else each for each in (number, *arguments))
    if (answer := int(_libc.syscall(*given))) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return answer


def main(words: list[str]) -> None:
    pairs, command = words[: words.index("--")], words[words.index("--") + 1 :]
    try:
        rules = zip(pairs[::2], pairs[1::2], strict=True)
        confine({path: _RIGHTS[access] for access, path in rules if os.path.lexists(path)})
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores them, and so would the command.
            signal.signal(number, signal.SIG_DFL)
        os.execv(command[0], command)
    except OSError as error:
        sys.exit(f"landlock: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
