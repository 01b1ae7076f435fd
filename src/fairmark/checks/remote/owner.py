"""What a handle needs of the student whose object it stands for. `student.Student` provides it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

from ..observe.outcome import Outcome, Stopped


class Owner(Protocol):
    for_test: bool
    finished: bool
    stopped: Stopped | None
    is_input: Callable[[Any], bool]
    on_copy: Callable[[list[Any], list[Any]], None]

    def apply(self, operation: str, *operands: Any, as_data: bool = False) -> Outcome: ...

    def use(self, action: str, operation: str, *operands: Any) -> Any: ...

    def invoke(self, handle: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any: ...

    def attribute(self, handle: Any, name: str) -> Any: ...

    def as_data(self, value: Any) -> Any: ...

    def may_mix(self, operation: str) -> bool: ...

    def refusal(self, message: str) -> Exception: ...
