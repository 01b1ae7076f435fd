"""Answers the judge's requests from inside a student's process. It holds no expected value."""

from __future__ import annotations

import builtins
import dis
import inspect
import json
import numbers
import operator
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from dataclasses import is_dataclass
from io import StringIO
from typing import Any

from . import wire
from .watch import Watch

Message = dict[str, Any]
AskJudge = Callable[[Message], Message]


def refuse_input(*_: object, **__: object) -> str:
    raise RuntimeError("input() cannot be used: nobody is there to type when a notebook is graded")


class Answers:
    """`rerun` runs the cell of the answer under judgement once more."""

    def __init__(self, namespace: dict[str, Any], rerun: Callable[[], object] = lambda: None) -> None:
        self._namespace = namespace
        self._rerun = rerun
        self._objects: list[Any] = []
        self._saved: dict[str, Any] | None = None
        self._ask_judge: AskJudge | None = None

    def __call__(self, request: Message, ask_judge: AskJudge) -> Message:
        self._ask_judge = ask_judge
        try:
            with _unattended():
                return getattr(self, f"_{request['op']}")(request)
        except (Exception, SystemExit) as error:
            return describe_error(error)
        finally:
            self._ask_judge = None

    def _read(self, request: Message) -> Message:
        owner = self._decode(request["owner"])
        value = self._find(request["name"]) if owner is None else getattr(owner, request["name"])
        return {"value": self._encode(None if value is ... else value, request["as_data"])}

    def _call(self, request: Message) -> Message:
        try:
            return self._call_once(request)
        except FloatingPointError:
            numpy = sys.modules.get("numpy")
            if not (request.get("as_data") and numpy and "raise" in numpy.geterr().values()):
                raise
        # np.seterr made an error of a warning. It is silenced only now, as an answer may rely on catching it.
        with numpy.errstate(all="ignore"):
            return self._call_once(request)

    def _call_once(self, request: Message) -> Message:
        target = self._decode(request["target"])
        function = self._find(target) if isinstance(target, str) else target
        args, kwargs = self._decode(request["arguments"])
        if request.get("as_data") and _is_empty(function):
            raise NotImplementedError
        passed = _fitted(function, args, kwargs) if request.get("as_data") else (args, kwargs)
        reply: Message = {}
        if "watch" in request:
            watch = Watch(request["watch"])
            value = watch.run(function, *passed)
            reply = {"steps": watch.steps, "library": watch.library}
        else:
            value = function(*passed[0], **passed[1])
        # Sent back so that the judge sees whether they changed.
        reply["arguments"] = self._encode([args, kwargs], False)
        return {**reply, "value": self._encode(value, request.get("as_data", False))}

    def _apply(self, request: Message) -> Message:
        name = request["operation"]
        operation = getattr(operator, name, None) or getattr(builtins, name)
        return {"value": self._encode(operation(*self._decode(request["operands"])), False)}

    def _evaluate(self, request: Message) -> Message:
        formula = self._find(request["name"])
        values = [complex(_value_at(formula, point)) for point in self._decode(request["points"])]
        return {"value": wire.encode([value if value.imag else value.real for value in values])}

    def _stand_in(self, request: Message) -> Message:
        self._saved = saved = dict(self._namespace)
        stand_ins = {name: self._make_stand_in(name, saved) for name in request["names"]}
        self._namespace.update(stand_ins)
        if request["rerun"]:
            self._rerun()
        return {}

    def _finish(self, _: Message) -> Message:
        self._objects.clear()
        if self._saved is not None:
            for name in self._namespace.keys() - self._saved.keys():
                del self._namespace[name]
            self._namespace.update(self._saved)
            self._saved = None
        return {}

    def _make_stand_in(self, name: str, check: object) -> Callable[..., Any]:
        try:
            own_names = list(inspect.signature(self._namespace[name]).parameters)
        except (KeyError, TypeError, ValueError):
            own_names = []

        def stand_in(*args: Any, **kwargs: Any) -> Any:
            if self._saved is not check or self._ask_judge is None:
                raise NameError(f"the stand-in for {name} ended with its check")
            # The student may have renamed the parameters, so keywords go by position where they can.
            while len(args) < len(own_names) and own_names[len(args)] in kwargs:
                args = (*args, kwargs.pop(own_names[len(args)]))
            reply = self._ask_judge({"stand_in": name, "arguments": wire.encode([args, kwargs])})
            if "raised" in reply:
                raise ValueError(f"a correct {name} raises {reply['raised']} on the arguments it was given")
            return wire.decode(reply["value"])

        return stand_in

    def _find(self, name: str) -> Any:
        if name not in self._namespace:
            raise NameError(f"name {name!r} is not defined", name=name)
        return self._namespace[name]

    def _encode(self, value: Any, as_data: bool) -> Any:
        return wire.encode(value, self._keep, convert=as_data, keep=None if as_data else is_dataclass)

    def _keep(self, value: Any) -> list[Any]:
        self._objects.append(value)
        return [len(self._objects) - 1, type(value).__name__]

    def _decode(self, tree: Any) -> Any:
        return wire.decode(tree, self._objects.__getitem__)


def in_process(namespace: dict[str, Any]) -> Callable[[Message, AskJudge], Message]:
    """A link to names in this very process, for the self-check and the audit."""
    answers = Answers(namespace)
    return lambda request, ask_judge: json.loads(json.dumps(answers(request, ask_judge)))


def describe_error(error: BaseException) -> Message:
    reply = {"raised": type(error).__name__, "text": ""}
    with suppress(Exception):
        reply["text"] = str(error)[:1000]
    reply["bases"] = " ".join(kind.__name__ for kind in type(error).__mro__)
    if isinstance(error, NameError) and isinstance(error.name, str):
        reply["unknown_name"] = error.name
    return reply


def _fitted(function: Any, args: Any, kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The same arguments for a function whose parameters were renamed, or made keyword-only."""
    if not inspect.isfunction(function):
        return args, kwargs
    code = function.__code__
    if code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS):
        return args, kwargs
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    positional = args[: code.co_argcount]
    homeless = [*args[code.co_argcount :], *(value for name, value in kwargs.items() if name not in names)]
    free = [name for name in names[len(positional) :] if name not in kwargs]
    if len(homeless) > len(free):
        return args, kwargs
    return positional, {
        **{n: v for n, v in kwargs.items() if n in names},
        **dict(zip(free, homeless, strict=False)),
    }


def _is_empty(function: Any) -> bool:
    """Whether its body is `pass`, `...` or `return None`."""
    if not inspect.isfunction(function):
        return False
    idle = ("RESUME", "NOP", "RETURN_VALUE", "LOAD_CONST", "RETURN_CONST")
    return all(
        step.opname in idle and not (step.opname.endswith("CONST") and step.argval is not None)
        for step in dis.get_instructions(function)
    )


def _value_at(formula: Any, point: dict[str, Any]) -> Any:
    if hasattr(formula, "free_symbols"):
        if others := sorted(s.name for s in formula.free_symbols if s.name not in point):
            raise ValueError(
                f"it holds {', '.join(others)}, and should be written in {', '.join(point)} alone"
            )
        return formula.doit().subs({symbol: point[symbol.name] for symbol in formula.free_symbols})
    if inspect.isfunction(formula):
        return formula(**{name: point[name] for name in inspect.signature(formula).parameters})
    if isinstance(formula, numbers.Number):
        return formula
    raise TypeError(f"it is of type {type(formula).__name__}, and should be a SymPy expression")


class _Discard(StringIO):
    def write(self, text: str) -> int:
        return len(text)


@contextmanager
def _unattended() -> Iterator[None]:
    """Prints could reveal scored inputs, and warnings cost nothing."""
    real_input, builtins.input = builtins.input, refuse_input
    try:
        with redirect_stdout(_Discard()), redirect_stderr(_Discard()), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        builtins.input = real_input
