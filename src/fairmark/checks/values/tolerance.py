"""How closely an answer must agree with the expected value."""

from __future__ import annotations

from dataclasses import dataclass, replace

from .forms import OF_ORDER, Form, Leeway


@dataclass(frozen=True)
class Tolerance:
    """What the author has stated. None leaves it to the value, or to a person."""

    rtol: float | None = None
    atol: float | None = None
    order: bool | None = None  # whether rows, or the outermost list's items, must be in the same order
    exact_type: bool = False
    options: list[str] | None = None  # of a multiple choice

    # These are set on the way down through one comparison, and never stored.
    leeway: Leeway | None = None
    epsilon: float = 0.0  # of numbers that had fewer digits than the dtype that now holds them
    beside: float = 0.0  # the largest number in the other parts of the value
    places: int = 0  # to which all of the answer is rounded, if to any but whole numbers
    is_drawn: bool = False  # the numbers are a plot's, so nobody could have asked for their last place

    @property
    def any_order(self) -> bool:
        return self.order is False

    @property
    def states_a_distance(self) -> bool:
        return self.rtol is not None or self.atol is not None

    @property
    def undecided(self) -> set[Form]:
        """The forms that the author has not refused."""
        forms = set(Form)
        if self.exact_type:
            forms = OF_ORDER | {Form.NEAR}
        if self.order:
            forms = forms - OF_ORDER
        return forms

    def without(self, *forms: Form) -> Tolerance:
        """For a part of the comparison in which these are not excused."""
        if self.leeway is None:
            return self
        return replace(self, leeway=self.leeway.without(set(forms)))

    def may_excuse(self, form: Form) -> bool:
        """Ask this before the work of finding out whether an answer has the form."""
        return self.leeway is not None and form in self.leeway.allowed

    def excuses(self, *forms: Form) -> bool:
        """A handler asks this when it meets such a difference, and goes on comparing if it is excused."""
        if self.leeway is None:
            return not forms
        return all(map(self.leeway.excuses, forms))
