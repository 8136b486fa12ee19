"""TOML as people really save it, read into a typed value and changed without losing their comments."""

import codecs
import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from office.base.errors import OfficeError
from office.base.files import read_typed_text, write_atomic
from office.base.formats import require_known_version
from office.base.text import did_you_mean, start_of

S = TypeVar("S", bound=msgspec.Struct)
Keys = tuple[str, ...]

_LONG_LIST = 90  # Characters.
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_CAPITAL_TRUTH = re.compile(r"(?im)^([^\S\n]*[\w.-]+[^\S\n]*=[^\S\n]*)(true|false)(?=[^\S\n]*(#|$))")


class BadValue(Exception):
    def __init__(self, keys: Keys, cause: str, fix: str) -> None:
        super().__init__(cause)
        self.keys, self.cause, self.fix = keys, cause, fix


def read(path: Path, kind: type[S], newest: int = 1) -> S:
    """Keys match in any letter case, and a quoted number or truth value reads as a bare one."""
    text = read_typed_text(path)
    table = parse(text, path)
    version = next((str(value).strip() for key, value in table.items() if _spelled(key) == "version"), "")
    if version.isdecimal():
        require_known_version(str(path), int(version), newest)
    try:
        return msgspec.convert(tidy(table, inspect.type_info(kind), ()), kind)
    except BadValue as error:
        raise _fault(path, _line_of(text, error.keys), error.cause, error.fix) from None
    except msgspec.ValidationError as error:
        raise _fault(path, None, f"{error}.", "Correct that value.") from None


def parse(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(_parseable(text))
    except RecursionError:
        raise _fault(path, None, "it is nested too deeply.", "Flatten it.") from None
    except ValueError as error:
        cause, _, place = str(error).partition(" (at ")
        found = re.match(r"line (\d+)", place)
        line = int(found[1]) if found else text.rstrip("\n").count("\n") + 1
        fix = 'Correct that line. Text needs straight quotes, as in base = "main".'
        if re.search(r"[“”‘’\u00a0\u200b]", text.split("\n")[line - 1]):
            cause += ", and it holds a curly quote or an invisible space"
        elif text.split("\n")[line - 1].lstrip().startswith("```"):
            cause, fix = "a Markdown fence is not TOML", "Remove the lines with backticks."
        raise _fault(path, line, f"{cause}.", fix) from None


def write_value(path: Path, keys: Keys, value: object) -> None:
    """Set one key, or remove it with None. Comments, spelling and line endings stay as they were."""
    write_values(path, {keys: value})


def write_values(path: Path, values: Mapping[Keys, object]) -> None:
    """Several keys in one step. A file that is not there is made."""
    import tomlkit

    exists = path.exists()
    raw, mode = (path.read_bytes(), path.stat().st_mode & 0o777) if exists else (b"", 0o644)
    document = tomlkit.parse(_parseable(read_typed_text(path)) if exists else "")
    for keys, value in values.items():
        table: Any = document
        for key in keys[:-1]:
            table = table.setdefault(_as_written(table, key), tomlkit.table())
        _put(table, _as_written(table, keys[-1]), value)
    text = tomlkit.dumps(document).replace("\n", "\r\n" if b"\r\n" in raw else "\n")
    mark = codecs.BOM_UTF8 if raw.startswith(codecs.BOM_UTF8) else b""
    write_atomic(path.resolve(), mark + text.encode(), mode)


def _put(table: Any, key: str, value: object) -> None:
    import tomlkit

    if value is None:
        table.pop(key, None)
    elif isinstance(value, list) and isinstance(written := table.get(key), list):
        # In place, for the comments between its items.
        for place in reversed(range(len(written))):
            if written[place] not in value:
                del written[place]
        written.extend(item for item in value if item not in written)
        if written != value:
            table[key] = value
        if len(table[key].as_string()) > _LONG_LIST and "\n" not in table[key].as_string():
            table[key].multiline(True)
    elif isinstance(value, str) and ("\n" in value or "\x1b" in value):
        # Line by line as it reads. tomlkit would write ESC in a way that only TOML 1.1 knows.
        lines = (json.dumps(line, ensure_ascii=False)[1:-1] for line in value.split("\n"))
        table[key] = tomlkit.value('"""\n' + "\n".join(lines).replace("\x7f", "\\u007f") + '"""')
    else:
        table[key] = value


def has_key(table: dict[str, Any], keys: Keys) -> bool:
    found = table.get(_as_written(table, keys[0]))
    return found is not None and (len(keys) == 1 or has_key(found, keys[1:]))


def tidy(value: Any, kind: inspect.Type, keys: Keys) -> Any:
    """`value` in the spelling that `kind` expects."""
    match kind:
        case inspect.Metadata():
            return tidy(value, kind.type, keys)
        case inspect.UnionType():
            options = [option for option in kind.types if not isinstance(option, inspect.NoneType)]
            return tidy(value, options[0], keys) if len(options) == 1 else value
        case inspect.StructType():
            return _tidy_table(_expect(value, dict, keys, "a table"), kind, keys)
        case inspect.DictType():
            entries = _expect(value, dict, keys, "a table").items()
            return {key.strip(): tidy(entry, kind.value_type, (*keys, key)) for key, entry in entries}
        case inspect.ListType() | inspect.VarTupleType():
            return [
                tidy(item, kind.item_type, keys) for item in (value if isinstance(value, list) else [value])
            ]
        case inspect.BoolType():
            return _one_of(value, _TRUTH, keys, "true or false")
        case inspect.LiteralType():
            choices = {str(choice).casefold(): choice for choice in kind.values}
            return _one_of(value, choices, keys, " or ".join(choices))
        case inspect.IntType() | inspect.FloatType():
            return _number(value, kind, keys)
        case inspect.StrType():
            text = str(value) if type(value) is int else _expect(value, str, keys, "text in quotes")
            return text if "\n" in text else text.strip()
    return value


def _tidy_table(table: dict[str, Any], kind: inspect.StructType, keys: Keys) -> dict[str, Any]:
    fields = {_spelled(field.encode_name): field for field in kind.fields}
    tidied = {}
    for key, value in table.items():
        field = fields.get(_spelled(key))
        if field is None:
            known = dotted_keys(kind)
            fix = did_you_mean(key, known, f"The keys here are {', '.join(known)}.")
            raise BadValue((*keys, key), f"{'.'.join((*keys, key))} is not a known key.", fix)
        if field.encode_name in tidied:
            raise BadValue((*keys, key), f"{field.encode_name} is given twice.", "Remove one of them.")
        tidied[field.encode_name] = tidy(value, field.type, (*keys, key))
    for field in kind.fields:
        if field.required and field.encode_name not in tidied:
            raise BadValue(keys, f"{'.'.join((*keys, field.encode_name))} is missing.", "Add it.")
    return tidied


def dotted_keys(kind: inspect.StructType) -> dict[str, inspect.Type]:
    """Every plain key of a table and of the tables inside it, such as `gate.setup`."""
    found: dict[str, inspect.Type] = {}
    for field in kind.fields:
        if isinstance(field.type, inspect.StructType):
            found |= {f"{field.encode_name}.{key}": inner for key, inner in dotted_keys(field.type).items()}
        else:
            found[field.encode_name] = field.type
    return found


def _number(value: Any, kind: inspect.IntType | inspect.FloatType, keys: Keys) -> int | float:
    whole = isinstance(kind, inspect.IntType)
    try:
        number = float(str(value).strip().removeprefix("$"))
    except ValueError:
        number = float("nan")
    if not abs(number) < 1e15 or (whole and number % 1):
        raise _wrong(value, keys, "a whole number" if whole else "a number such as 2.5")
    if kind.ge is not None and number < kind.ge:
        raise _wrong(value, keys, f"at least {kind.ge:g}")
    if kind.gt is not None and number <= kind.gt:
        raise _wrong(value, keys, f"more than {kind.gt:g}")
    return int(number) if whole else number


def _one_of(value: Any, choices: dict[str, Any], keys: Keys, wanted: str) -> Any:
    try:
        return choices[str(value).strip().casefold()]
    except KeyError:
        raise _wrong(value, keys, wanted) from None


def _expect(value: Any, kind: type, keys: Keys, wanted: str) -> Any:
    if not isinstance(value, kind):
        raise _wrong(value, keys, wanted)
    return value


def _wrong(value: Any, keys: Keys, wanted: str) -> BadValue:
    return BadValue(keys, f"{'.'.join(keys)} cannot be {start_of(str(value), 60)!r}.", f"Make it {wanted}.")


def _parseable(text: str) -> str:
    """Forgive `True` and `FALSE`, but only in a file that needs it, so that no quoted text changes."""
    if _CAPITAL_TRUTH.search(text):
        try:
            tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            return _CAPITAL_TRUTH.sub(lambda found: found[1] + found[2].lower(), text)
    return text


def _spelled(key: str) -> str:
    return key.strip().casefold().replace("-", "_")


def _as_written(table: Any, key: str) -> str:
    return next((str(written) for written in table if _spelled(written) == _spelled(key)), key)


def _line_of(text: str, keys: Keys) -> int | None:
    at = None
    for key in keys:
        pattern = re.compile(rf"^[^\S\n]*\[*[^\S\n]*([\w-]+\.)*[\"']?{re.escape(key)}[\"']?\s*[=\].]", re.M)
        if found := pattern.search(text, at or 0):
            at = found.start()
    return None if at is None else text.count("\n", 0, at) + 1


def _fault(path: Path, line: int | None, cause: str, fix: str) -> OfficeError:
    return OfficeError("bad-config", f"{path}{f', line {line}' if line else ''}: {cause}", fix)
