"""Read and write a bundle's JSON files. A signed file can still be malformed, so everything read is validated."""

import json
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

from opensolve.errors import Refusal

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Record = TypeVar("Record", bound="DataclassInstance")

KINDS: dict[Any, str] = {int: "a whole number, from 0", float: "a number", str: "text", bool: "true or false"}


def write_json(value: Any) -> bytes:
    return (json.dumps(value, indent=2) + "\n").encode()


def read_json(name: str, content: bytes) -> Any:
    try:
        return json.loads(content)
    except (ValueError, RecursionError):
        raise Refusal(f"{name} is not valid JSON.") from None


def read_list(name: str, content: bytes) -> list[Any]:
    if not isinstance(values := read_json(name, content), list):
        raise Refusal(f"{name} must hold a list.")
    return values


def as_record(kind: type[Record], value: Any, where: str) -> Record:
    """Build a dataclass of scalar fields from a JSON object, checking their types and ignoring other keys."""
    if not isinstance(value, dict):
        raise Refusal(f"{where}: an object is expected.")
    for field in fields(kind):
        if not _is(field.type, value.get(field.name)):
            raise Refusal(f"{where}: {field.name} must be {KINDS[field.type]}.")
    return kind(**{field.name: value[field.name] for field in fields(kind)})


def _is(kind: Any, value: Any) -> bool:
    if type(value) is int:
        return kind in (int, float) and 0 <= value < 2**63
    return type(value) is kind
