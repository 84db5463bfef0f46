"""Flags that travel together. A command takes a dataclass, and users see a flag for each field."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any


def expanded(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer needs it: with a parameter for every flag."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: one.annotation for name, one in own.items() if is_dataclass(one.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flags = {
        flag.name: flag.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, one in own.items()
        for flag in (members[name].values() if name in groups else [one])
    }

    @wraps(command)
    def run(**given: Any) -> None:
        built = {
            name: group(**{flag: given[flag] for flag in members[name]})
            for name, group in groups.items()
        }
        command(**{name: built[name] if name in built else given[name] for name in own})

    run.__signature__ = inspect.Signature(list(flags.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: flag.annotation for name, flag in flags.items()}
    return run
