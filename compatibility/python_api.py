"""Describes the package's public names, and finds what breaks an earlier description."""

import inspect
import pkgutil
from collections.abc import Iterator
from importlib import import_module
from typing import Any

Entry = dict[str, Any]

POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
VARIADIC = ("VAR_POSITIONAL", "VAR_KEYWORD")
REQUIRED = "required"


def describe() -> dict[str, Entry]:
    """Returns an entry for each `module:name` and member. PySpark's own names are left out."""
    found = pkgutil.walk_packages(import_module("lockstep").__path__, "lockstep.")
    modules = ["lockstep", *(m.name for m in found if "._" not in m.name)]
    entries = {}
    for module in map(import_module, modules):
        for name in module.__all__:
            value = getattr(module, name)
            if _is_ours(value):
                entries[f"{module.__name__}:{name}"] = _entry(value)
                for member in _members(value):
                    entries[f"{module.__name__}:{name}.{member}"] = _entry(getattr(value, member))
    return dict(sorted(entries.items()))


def breaks(recorded: dict[str, Entry]) -> Iterator[str]:
    """Yields what would break a program that was written against these entries."""
    for name, old in recorded.items():
        try:
            new = _entry(pkgutil.resolve_name(name))
        except (ImportError, AttributeError):
            yield f"{name} is gone"
            continue
        if new["kind"] != old["kind"]:
            yield f"{name} is a {new['kind']}, and was a {old['kind']}"
        elif old["kind"] == "class":
            yield from (f"{name} is no longer a {b}" for b in old["bases"] if b not in new["bases"])
        elif old["kind"] == "function":
            yield from (f"{name} {text}" for text in _changes(old["parameters"], new["parameters"]))


def _changes(old: list[list[str]], new: list[list[str]]) -> Iterator[str]:
    by_name = {name: (kind, default) for name, kind, default in new}
    for place, (name, kind, default) in enumerate(old):
        if kind in VARIADIC:
            if all(kind != other for _, other, _ in new):
                yield f"no longer takes any {name}"
        elif name not in by_name or by_name[name][0] not in (kind, "POSITIONAL_OR_KEYWORD"):
            yield f"no longer takes {name} as {kind}"
        elif kind in POSITIONAL and list(by_name).index(name) != place:
            yield f"takes {name} in another place"
        elif default not in (REQUIRED, by_name[name][1]):
            yield f"no longer has the default {name}={default}"
    known = [name for name, _, _ in old]
    for name, kind, default in new:
        if name not in known and kind not in VARIADIC and default == REQUIRED:
            yield f"now requires {name}"


def _entry(value: Any) -> Entry:
    if inspect.isclass(value):
        bases = [f"{base.__module__}.{base.__name__}" for base in value.__mro__]
        stock = [name for name in bases if name.startswith("pyspark.")]
        return {"kind": "class", "bases": [n for n in stock if n.endswith(f".{value.__name__}")]}
    if inspect.isroutine(value):
        parameters = [
            [p.name, p.kind.name, REQUIRED if p.default is p.empty else repr(p.default)]
            for p in inspect.signature(value).parameters.values()
        ]
        return {"kind": "function", "parameters": parameters}
    return {"kind": type(value).__name__}


def _members(value: Any) -> set[str]:
    owners = filter(_is_ours, value.__mro__) if inspect.isclass(value) else []
    names = {name for owner in owners for name in vars(owner)}
    return {name for name in names if name == "__init__" or not name.startswith("_")}


def _is_ours(value: Any) -> bool:
    return not getattr(value, "__module__", "").startswith(("pyspark", "typing", "abc", "builtins"))
