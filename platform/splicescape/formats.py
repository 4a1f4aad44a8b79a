"""Validated settings, and the versioned JSON files that hold them."""

from collections.abc import Callable
from typing import TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from splicescape.errors import SplicescapeError


class Config(BaseModel):
    """Frozen, and refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class _Versioned(BaseModel):
    format_version: int


Parsed = TypeVar("Parsed", bound=Config)


def parse_versioned(kind: type[Parsed], json: bytes, newest: int, name: object) -> Parsed:
    try:
        text = json.decode("utf-8-sig", "replace")
        if (version := _Versioned.model_validate_json(text).format_version) > newest:
            raise SplicescapeError(
                f"{name} has format version {version}, and this release reads up to {newest}: "
                "upgrade Splicescape"
            )
        return kind.model_validate_json(text)
    except ValidationError as error:
        raise SplicescapeError(f"{name}: {_first_fault(error)}") from error


def validated(
    kind: type[Parsed], values: object, name: object = None, spelled: Callable[[str], str] = str
) -> Parsed:
    """`spelled` gives a key as the user writes it."""
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        raise SplicescapeError((f"{name}: " if name else "") + _first_fault(error, spelled)) from error


def _first_fault(error: ValidationError, spelled: Callable[[str], str] = str) -> str:
    # A mistyped key is also a missing one, and it is the typing that the user must see.
    fault = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    message, given = fault["msg"].removeprefix("Value error, "), fault["input"]
    if fault["type"] == "extra_forbidden":
        message = "unknown key"
    elif fault["type"] == "missing":
        message = "required, but not given"
    elif fault["type"] in ("model_type", "dict_type"):
        message = "expected keys with their values"
    elif message.startswith("Input should") and isinstance(given, str | int | float):
        message += f", not {given!r:.40}"
    return f"{spelled('.'.join(map(str, fault['loc'])))}: {message}" if fault["loc"] else message
