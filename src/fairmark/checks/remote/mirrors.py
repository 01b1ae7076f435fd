"""Making the class that stands in the judge for one of the student's. `handles` says how it behaves."""

from __future__ import annotations

from typing import Any, NamedTuple

from .handles import SPECIAL_METHODS, Handle, HandleClass, Remote, attribute, library_class

# A property check must fail an answer that lacks one of these, rather than break on it.
_ALWAYS = [
    name
    for name in SPECIAL_METHODS
    if name not in ("hash", "repr", "str", "format", "index", "bytes", "fspath")
]


class Mirror(NamedTuple):
    """The two differ only for an exception."""

    of_class: Any  # stands for the class itself
    of_instances: Any  # the class of its instances' handles


class _Theirs:
    """For an attribute that the mirror has too, so that `__getattr__` would not be asked."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, handle: Any, cls: Any) -> Any:
        return attribute(cls if handle is None else handle, self._name)


def mirror(name: str, remote: Remote, bases: list[Any], methods: list[str]) -> Mirror:
    """`bases` are the mirrors of the class's bases, and `methods` its special methods."""
    if not remote.student.for_test:
        methods = [*methods, *_ALWAYS]
    shared: dict[str, Any] = {
        "_remote_class": remote,
        "__module__": remote.module or "__main__",
        "__doc__": _Theirs("__doc__"),
        "__annotations__": _Theirs("__annotations__"),
    }
    special = {f"__{method}__": SPECIAL_METHODS[method] for method in methods if method in SPECIAL_METHODS}
    members = {
        **shared,
        **special,
        "__slots__": (),
        "__dict__": property(lambda handle: attribute(handle, "__dict__")),
    }
    handle_bases = [base for base in bases if issubclass(base, Handle)]
    cls = HandleClass(name, (*handle_bases, Handle), members)

    exception_bases = _exception_bases(cls, bases)
    if not exception_bases:
        return Mirror(of_class=cls, of_instances=cls)
    # What can be raised or caught must be a real exception, so it cannot be a Handle as well.
    exception_members = {**shared, "__getattr__": _error_attribute, "__str__": _error_text}
    raised = HandleClass(name, exception_bases, exception_members)
    type.__setattr__(cls, "_raised_as", raised)
    return Mirror(of_class=raised, of_instances=cls)


def _exception_bases(cls: Any, bases: list[Any]) -> tuple[Any, ...]:
    """The exceptions that are to catch one of this class. There are none unless it is an exception."""
    local = library_class(cls)
    if local and issubclass(local, Exception):
        return (local,)
    return tuple(base for base in bases if issubclass(base, Exception))


def _error_attribute(error: Any, name: str) -> Any:
    if name.startswith("_") or "_handle" not in vars(error):
        raise AttributeError(name)
    return getattr(vars(error)["_handle"], name)


def _error_text(error: Any) -> str:
    return vars(error).get("_text", "")
