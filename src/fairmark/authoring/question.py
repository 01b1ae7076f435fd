"""Authoring: an exercise whose answer is one or more variables."""

from __future__ import annotations

import ast
import builtins
import inspect
import symtable
import textwrap
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairmark.authoring.cases import Function, seeded, title_of
from fairmark.authoring.graded import F, Graded, named_mistake
from fairmark.checks.exercises.key import Mistake, Part, PublicKey, QuestionKey
from fairmark.checks.exercises.mark_question import FORM_NAMES, as_array
from fairmark.checks.values.choices import chosen
from fairmark.checks.values.families import family_of
from fairmark.checks.values.show import describe
from fairmark.checks.values.tolerance import Tolerance

__all__ = ["Question", "as_array"]

_POINTS_PER_FORMULA = 8


class Question(Graded[QuestionKey]):
    """Variables that a student fills in: values, choices, formulas and properties, each scored by itself.

    Parameters
    ----------
    name
        What the test cell calls it: `selfcheck.judge(name)`.
    uses
        Earlier exercises and questions that an answer may build on, so that a mistake is charged once.

    Example
    -------
    >>> spread = Question("spread", uses=[variance])
    >>> spread.value("sd", 1.5811, points=1, atol=1e-3)
    >>> spread.choice("robust", "b", options="abc", points=1)
    """

    def __init__(self, name: str, *, uses: Sequence[Graded] = ()) -> None:
        super().__init__(name, uses)
        self._parts: list[Part] = []
        self._forms: list[tuple[set[str], str]] = []  # the variables that each reads, and its source
        self._mistakes: list[tuple[Mistake, dict[str, Any]]] = []
        self._alternatives: list[Function] = []

    def value(
        self,
        variable: str,
        expected: Any,
        *,
        points: float,
        rtol: float | None = None,
        atol: float | None = None,
        order: bool | None = None,
        exact_type: bool = False,
        guessable: bool = False,
    ) -> None:
        """Require a variable to equal a fixed value.

        Parameters
        ----------
        variable
            The student's variable.
        expected
            Its right value: a number, text, a container, an array or a table.
        points
            What it is worth.
        rtol, atol, order, exact_type
            How it is compared, as for an `Exercise`.
        guessable
            True for a value such as 0 or False. It then earns its points only if another part is right, or
            is wrong by a named mistake.

        Example
        -------
        >>> spread.value("sd", 1.5811, points=1, atol=1e-3)
        >>> spread.value("is_symmetric", False, points=0.5, guessable=True)
        """
        self._add(
            "value", variable, points, describe(expected), expected, Tolerance(rtol, atol, order, exact_type)
        )
        self._parts[-1].family = family_of(expected)
        self._parts[-1].guessable = guessable

    def choice(
        self, variable: str, right: str | Collection[str], *, options: Sequence[str], points: float
    ) -> None:
        """Require a variable to name the right option of a multiple choice, or exactly the right ones.

        Case and brackets, as in "(B)", are forgiven wherever no other option could be meant.

        Parameters
        ----------
        variable
            The student's variable.
        right
            The right option, or a set of them.
        options
            All of the options: a list, or a string of letters.
        points
            What it is worth.

        Example
        -------
        >>> spread.choice("cost", "O(n)", options=["O(1)", "o(n)", "O(n)"], points=1)
        """
        if not chosen(right, options):
            raise ValueError(f"the right choice for {variable} is not among its options")
        self._add("choice", variable, points, list(options), right, Tolerance())

    def formula(
        self,
        variable: str,
        expected: Function,
        *,
        at: Callable[[np.random.Generator], dict[str, float]],
        points: float,
        rtol: float | None = None,
        atol: float | None = None,
    ) -> None:
        """Require a variable to be a SymPy expression with the right values, however it is written.

        Parameters
        ----------
        variable
            The student's variable.
        expected
            The right formula, as a Python function whose parameters are the symbols.
        at
            Takes a seeded NumPy generator, and draws a value for each symbol that an answer may use.
        points
            What it is worth.
        rtol, atol
            The tolerance at each point.

        Example
        -------
        >>> spread.formula("slope", lambda x: 2 * x, at=lambda rng: {"x": rng.normal()}, points=1)
        """
        self._add("formula", variable, points, at, expected, Tolerance(rtol, atol))

    def holds(self, *, points: float) -> Callable[[F], F]:
        """Require a property, where many answers are right.

        The decorated function is given the variables that its parameters name, and raises `Wrong` to fail
        them. Its docstring is the title that students see.

        Parameters
        ----------
        points
            What it is worth.

        Example
        -------
        >>> @spread.holds(points=2)
        ... def skewed(sample):
        ...     "The sample's mean is above its median"
        ...     if np.mean(sample) <= np.median(sample) + 1e-9:
        ...         raise Wrong("The mean of your sample is not above its median.")
        """

        def register(check: F) -> F:
            names = list(inspect.signature(check).parameters)
            self._parts.append(
                Part("property", names, title_of(check, len(self._parts) + 1), points, check=check)
            )
            return check

        return register

    def form(self, check: F) -> F:
        """Add a public check of an answer's form, which runs before each property that has its variables.

        The self-check runs it too, so its code is released: put nothing secret in it.

        Parameters
        ----------
        check
            Is given the variables that its parameters name, and raises `Wrong` to fail them. It may use
            `np`, `math`, `Wrong`, `as_array` and Python's built-ins.

        Example
        -------
        >>> @spread.form
        ... def some_numbers(sample):
        ...     if as_array(sample, "sample").size < 3:
        ...         raise Wrong("Give at least three numbers.")
        """
        self._forms.append((set(inspect.signature(check).parameters), _public_source(check)))
        return check

    def mistake(self, id: str, message: str = "", /, **answers: Any) -> None:
        """Name some wrong answers.

        Parameters
        ----------
        id
            A short name, which the class report groups by. Repeat it for other answers of the same kind.
        message
            What the student is told. It may be left out when the id is repeated.
        **answers
            By variable: a wrong value, a wrong option, or a wrong formula as a function.

        Example
        -------
        >>> spread.mistake("no-root", "That is the variance. Take its square root.", sd=2.5)
        """
        variables = {part.names[0] for part in self._parts if part.kind != "property"}
        if not answers or not set(answers) <= variables:
            raise ValueError(f"the mistake {id!r} must give a wrong answer for some of {sorted(variables)}")
        self._mistakes.append((named_mistake(id, message, [known for known, _ in self._mistakes]), answers))

    def alternative(self, solution: F) -> F:
        """Add other right answers. The audit requires them to pass, which shows that the checks are fair.

        Parameters
        ----------
        solution
            Returns a dictionary of answers by variable.

        Example
        -------
        >>> @spread.alternative
        ... def rounded():
        ...     return {"sd": 1.581, "robust": "(B)"}
        """
        self._alternatives.append(solution)
        return solution

    @property
    def points(self) -> float:
        """The sum of the parts' points, which the test cell must be worth."""
        return sum(part.points for part in self._parts)

    def _add(
        self, kind: str, variable: str, points: float, form: Any, expected: Any, tolerance: Tolerance
    ) -> None:
        self._parts.append(Part(kind, [variable], f"`{variable}`", points, form, expected, tolerance))

    def _right_values(self) -> dict[str, Any]:
        """What can stand in for the student's variables. A formula or a property has no one right value."""
        return {part.names[0]: part.expected for part in self._parts if part.kind in ("value", "choice")}

    def _key(self, seed: int, stream: str = "scored") -> QuestionKey:
        properties = [set(part.names) for part in self._parts if part.kind == "property"]
        for names, _ in self._forms:
            if not any(names <= each for each in properties):
                raise ValueError(
                    f"a form checks {sorted(names)}, but no property takes all of those variables"
                )
        if self._parts and all(part.guessable for part in self._parts):
            raise ValueError("every part is guessable, so none could earn its points")
        parts = []
        for part in self._parts:
            name = part.names[0]
            mistaken = [(mistake, answers[name]) for mistake, answers in self._mistakes if name in answers]
            if part.kind == "formula":
                rng = seeded(seed, self.name, name, stream)
                at = [part.form(rng) for _ in range(_POINTS_PER_FORMULA)]
                mistaken = [(mistake, _values(wrong, at)) for mistake, wrong in mistaken]
                part = replace(part, form=at, expected=_values(part.expected, at))
            elif part.kind == "property":
                part = replace(
                    part, form=[source for names, source in self._forms if names <= set(part.names)]
                )
            parts.append(replace(part, mistaken=mistaken))
        return QuestionKey(self.name, parts, seed)

    def _public_key(self, seed: int) -> PublicKey:
        parts = [
            part
            if part.kind == "formula"
            else replace(part, expected=None, mistaken=[], check=None, guessable=False)
            for part in self._key(seed, "public").parts
        ]
        titles = {"formula": "{} at other values of its symbols", "property": "{}"}
        hidden = [titles.get(part.kind, "Whether {} is right").format(part.title) for part in parts]
        return PublicKey(QuestionKey(self.name, parts), hidden, [used.name for used in self._uses])


def _values(formula: Function, at: list[dict[str, float]]) -> np.ndarray:
    symbols = inspect.signature(formula).parameters
    return np.array([formula(**{symbol: point[symbol] for symbol in symbols}) for point in at]) + 0.0


def _public_source(check: Function) -> str:
    """The function's source as a student gets it: no decorator, annotations or comments."""
    try:
        definition = ast.parse(textwrap.dedent(inspect.getsource(check))).body[0]
    except (OSError, TypeError, SyntaxError):
        definition = None
    if not isinstance(definition, ast.FunctionDef):
        raise ValueError("a form must be written with `def`, in a file, as its source is released")
    definition.decorator_list, definition.returns = [], None
    for argument in definition.args.args:
        argument.annotation = None
    source = ast.unparse(definition)
    used = set(_globals_in(symtable.symtable(source, "form", "exec").get_children()[0]))
    if outside := sorted(used - set(FORM_NAMES) - set(vars(builtins))):
        raise ValueError(
            f"the form {definition.name} uses {', '.join(outside)}, which students do not have. "
            f"It may use only {', '.join(FORM_NAMES)} and built-ins"
        )
    return source


def _globals_in(scope: symtable.SymbolTable) -> Iterator[str]:
    """As Python's own compiler sees them. A guess either way would break a release."""
    yield from (symbol.get_name() for symbol in scope.get_symbols() if symbol.is_global())
    for inner in scope.get_children():
        yield from _globals_in(inner)
