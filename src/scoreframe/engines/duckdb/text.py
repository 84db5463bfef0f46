"""Python values as SQL text."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: Any) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value)
        case Integral():
            return str(int(value))
        case Real():
            return f"'{float(value)!r}'::DOUBLE"
        case Mapping():
            pairs = (f"{literal(str(key))}: {literal(item)}" for key, item in value.items())
            return "MAP {" + ", ".join(pairs) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(literal, value)) + "]"
    return "'" + str(value).replace("'", "''").replace("\0", "' || chr(0) || '") + "'"
