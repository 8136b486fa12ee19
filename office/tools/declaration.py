"""What a tool is made of, and how its schema and its argument check follow from that."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec

from office.tools.endpoints import Endpoint
from office.tools.faults import Cause, ToolError


class Arguments(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    pass


A = TypeVar("A", bound=Arguments)
Place = TypeVar("Place")


def _whole(_arguments: object, reply: Any, _place: object) -> Any:
    return reply


@dataclass(frozen=True)
class Tool(Generic[A, Place]):
    """`send` assembles the requests and gives the replies; `trim` keeps what the model needs of them."""

    name: str
    description: str
    arguments: type[A]
    send: Callable[[A, Place], Any]
    trim: Callable[[A, Any, Place], Any] = _whole
    endpoints: tuple[Endpoint, ...] = ()
    deferred: bool = False

    def definition(self) -> dict[str, Any]:
        return {"name": self.name, "description": self.description, "inputSchema": schema_of(self.arguments)}

    def checked(self, given: object) -> A:
        if isinstance(given, dict):  # Many models write null for what they leave out.
            given = {name: value for name, value in given.items() if value is not None}
        try:
            arguments = msgspec.convert(given, self.arguments)
            storable = b"\\u0000" not in msgspec.json.encode(arguments).replace(b"\\\\", b"")
        except (msgspec.ValidationError, RecursionError) as error:
            raise ToolError(Cause.ARGUMENTS, f"Bad arguments for {self.name}: {error}.") from None
        except UnicodeEncodeError:
            storable = False
        if not storable:
            raise ToolError(Cause.ARGUMENTS, "An argument holds a NUL or half a character. Remove it.")
        return arguments


def schema_of(arguments: type[Arguments]) -> dict[str, Any]:
    """A JSON Schema without titles, defaults or size limits. A nested type stays a reference."""
    _, types = msgspec.json.schema_components([arguments])
    compact = {name: _compact(schema) for name, schema in types.items()}
    return {**compact.pop(arguments.__name__), **({"$defs": compact} if compact else {})}


def _compact(schema: dict[str, Any]) -> dict[str, Any]:
    dropped = ("title", "default", "maxLength", "minLength", "maxItems", "maximum")
    kept = {name: value for name, value in schema.items() if name not in dropped and value != []}
    if "anyOf" in kept:  # An optional argument is left out, not null.
        kept |= _compact(next(option for option in kept.pop("anyOf") if option != {"type": "null"}))
    if "properties" in kept:
        kept["properties"] = {name: _compact(inner) for name, inner in kept["properties"].items()}
    if "items" in kept:
        kept["items"] = _compact(kept["items"])
    if "enum" in kept:
        kept["type"] = "string"
    return kept
