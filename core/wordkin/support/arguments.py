"""Checks the public API's arguments against its own annotations, so that a wrong type is refused with the fix.

A function gets its arguments tidied: NumPy's scalars as Python's own, and for `Iterable[X]` a list, even where one X
was given alone. A parameter that is `Annotated` is left to the function.
"""

import functools
import inspect
import os
import types
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    ParamSpec,
    TypeGuard,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

from wordkin.errors import InputError, WrongTypeError

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_Class = TypeVar("_Class", bound=type)

_DESCRIPTIONS: dict[object, str] = {
    str: "a string",
    int: "a whole number",
    float: "a number",
    bool: "True or False",
    types.NoneType: "None",
    os.PathLike: "a path",
    Mapping: "a dict",
    Callable: "a function",
}
"""Any other class may say what it is in `_described_as`."""
_CONVERSIONS = {
    (int, "a string"): "str",
    (int, "a string or a list of them"): "str",
    (float, "a whole number"): "int",
    (float, "a string or a whole number"): "int",
    (str, "a whole number"): "int",
    (str, "a number"): "float",
}


def typed(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    @functools.cache
    def checks() -> dict[str, _Check]:
        hints = get_type_hints(function, include_extras=True) | {"self": Any}
        return {name: _Check(hints[name]) for name in inspect.signature(function).parameters}

    @functools.wraps(function)
    def call(*given: Any, **named: Any) -> Any:
        by_name = checks()
        for value, check in zip(given, by_name.values(), strict=False):
            if check.forms and type(value) not in check.plain:
                tidied = (by_name[name](value, name) for value, name in zip(given, by_name, strict=False))
                given = (*tidied, *given[len(by_name) :])
                break
        for name, value in named.items():
            if name in by_name:
                named[name] = by_name[name](value, name)
        return function(*given, **named)

    return call


def typed_methods(cls: _Class) -> _Class:
    """Check the arguments of a class's public methods, and of `in` and `[]`."""
    for name, method in vars(cls).items():
        if inspect.isfunction(method) and (name[0] != "_" or name in ("__contains__", "__getitem__")):
            setattr(cls, name, typed(method))
    return cls


def plain(value: Any) -> Any:
    """Turn one of NumPy's scalars into Python's own."""
    return value.item() if getattr(value, "shape", None) == () else value


def is_list(value: object) -> bool:
    """Whether it holds several items. Bytes, a dict and a table are iterable too, but give what nobody means."""
    if isinstance(value, list | tuple):
        return True
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) and not is_frame(value)


def is_frame(value: object) -> bool:
    """Whether it is a DataFrame, of pandas or Polars."""
    return hasattr(type(value), "columns")


def is_null(value: Any) -> bool:
    """Whether it is None, NaN, or pandas' NA or NaT. Those go by name, so that pandas need not be installed."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def is_url(place: object) -> TypeGuard[str]:
    return isinstance(place, str) and place.lower().startswith(("http://", "https://"))


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def wrong_type(name: str, value: object, wanted: str, param: str | None = None) -> WrongTypeError:
    """Make the error for a wrong type. It never shows the value, which may be a key or a password."""
    value = plain(value)
    if is_null(value):
        fix = "" if value is None and "[" not in name else " Drop or fill missing values first, as with dropna()."
        message = f"{name} must be {wanted}, and is missing ({value!r}).{fix}"
    else:
        message = f"{name} must be {wanted}, not {type(value).__name__}. {_fix(value, wanted)}".strip()
    return WrongTypeError(message, param or name.partition("[")[0])


def _fix(value: object, wanted: str) -> str:
    if isinstance(value, bytes):
        return "Decode it first."
    if is_frame(value):
        return 'Give one of its columns, such as table["text"].'
    if isinstance(value, Mapping):
        return "Give its keys or its values." if "list" in wanted else ""
    if is_list(value):
        return "Give one at a time." if wanted in ("a string", "one row of numbers") else ""
    conversion = _CONVERSIONS.get((type(value), wanted))
    return f"Convert it with {conversion}()." if conversion else ""


class _Form(NamedTuple):
    """One of the types in a union."""

    descriptions: Sequence[str]
    fits: Callable[[Any], bool]
    tidied: Callable[[Any, str], Any] = lambda value, name: value


class _Check:
    def __init__(self, annotation: Any) -> None:
        options = get_args(annotation) if get_origin(annotation) in (Union, types.UnionType) else [annotation]
        self.forms = [] if annotation is Any or get_origin(annotation) is Annotated else list(map(_form, options))
        self.plain = {option for option in options if isinstance(option, type)}
        """A value of just one of these types needs no further look."""
        if Mapping[str, Any] in options:
            self.plain.add(dict)
        self._has_choices = any(get_origin(option) is Literal for option in options)

    def __call__(self, value: Any, name: str) -> Any:
        if type(value) in self.plain or not self.forms:
            return value
        value = plain(value)
        for form in self.forms:
            if form.fits(value):
                return form.tidied(value, name)
        *others, last = dict.fromkeys(text for form in self.forms for text in form.descriptions)
        wanted = f"{', '.join(others)} or {last}" if others else last
        if self._has_choices and isinstance(value, str):
            raise InputError(f"There is no {name} {value!r:.60}. Choose {wanted}.", name)
        raise wrong_type(name, value, wanted)


def _form(annotation: Any) -> _Form:
    kind, parts = get_origin(annotation) or annotation, get_args(annotation)
    if kind in (Iterable, Sequence):
        return _list_form(_Check(parts[0]))
    if kind is Literal:
        return _Form(list(map(repr, parts)), lambda value: isinstance(value, str) and value in parts)
    if kind is tuple:
        each = _list_form(_Check(parts[0])).tidied
        return _Form(["a pair"], _is_pair, lambda pair, name: tuple(each(pair, name)))
    descriptions = [_DESCRIPTIONS.get(kind) or getattr(kind, "_described_as", f"a {kind.__name__}")]
    if kind is bool:
        return _Form(descriptions, lambda value: isinstance(value, int), lambda value, name: bool(value))
    if kind in (int, float):
        return _Form(descriptions, lambda value: is_number(value) and isinstance(value, int | kind))
    if kind is Mapping and parts[1] is not Any:
        return _dict_form(descriptions, _Check(parts[1]))
    return _Form(descriptions, lambda value: isinstance(value, kind))


def _list_form(item: _Check) -> _Form:
    def tidied(value: Any, name: str) -> list[Any]:
        items = list(value) if is_list(value) else [value]
        if item.plain.issuperset(map(type, items)):
            return items
        return [item(one, f"{name}[{place}]") for place, one in enumerate(items)]

    descriptions = [*(text for form in item.forms for text in form.descriptions), "a list of them"]
    return _Form(descriptions, lambda value: is_list(value) or any(form.fits(value) for form in item.forms), tidied)


def _dict_form(descriptions: list[str], entry: _Check) -> _Form:
    def tidied(value: Mapping[Any, Any], name: str) -> dict[Any, Any]:
        return {key: entry(one, f"{name}[{key!r}]") for key, one in value.items()}

    return _Form(descriptions, lambda value: isinstance(value, Mapping), tidied)


def _is_pair(value: Any) -> bool:
    return is_list(value) and hasattr(value, "__len__") and len(value) == 2
