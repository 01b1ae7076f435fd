"""The experiments of this assignment, run on your own functions. There is nothing to edit here."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import live
import numpy as np
import points
from line_plots import Curve, Line, Plane

STEPS = 240
ANGLE = live.Slider(range(-180, 181), start=-45)
OFFSET = live.Slider([hundredths / 100 for hundredths in range(-200, 201)], start=1.0)
SPREAD = live.Slider([tenths / 10 for tenths in range(2, 17)], start=1.0)
SCALE = live.Slider([tenths / 10 for tenths in range(1, 61)], start=1.0)
BY_HAND, FITTED = "by hand", "fit it from data"


class Yours(NamedTuple):
    """The functions that you wrote."""

    sigmoid: Callable
    accuracy: Callable
    log_loss: Callable | None = None
    update: Callable | None = None

    def p(self, line: Line, X: np.ndarray) -> np.ndarray:
        w, b = line
        return np.asarray(self.sigmoid(w.T @ X + b), dtype=float).reshape(1, -1)

    def accuracy_of(self, line: Line, X: np.ndarray, Y: np.ndarray) -> float:
        return np.asarray(self.accuracy(self.p(line, X), Y)).item()

    def loss_of(self, line: Line, X: np.ndarray, Y: np.ndarray) -> float:
        # Your log_loss need not cope with a probability of exactly 0 or 1.
        return np.asarray(self.log_loss(self.p(line, X).clip(1e-12, 1 - 1e-12), Y)).item()


def line_at(angle: float, offset: float) -> Line:
    """The line whose w points `angle` degrees from the x₁ axis, `offset` from the origin along w."""
    return np.array([[np.cos(np.radians(angle))], [np.sin(np.radians(angle))]]), -offset


def descend(yours: Yours, X: np.ndarray, Y: np.ndarray, eta: float, steps: int) -> list[Line]:
    """Every (w, b) on the way down from zeros."""
    path = [(np.zeros((len(X), 1)), 0.0)]
    for _ in range(steps):
        w, b = yours.update(*path[-1], X, Y, eta)
        path.append((np.asarray(w).reshape(-1, 1), np.asarray(b).item()))
    return path


@cache
def training(yours: Yours) -> list[Line]:
    """The way down for the two clusters."""
    return descend(yours, *points.two_clusters(), eta=0.1, steps=STEPS)


@cache
def best_line(spread: float) -> Line:
    return points.best_line(*points.two_clusters(spread=spread))


def first_guess() -> None:
    picture = live.Picture(4.6, 3.6)
    guess = line_at(ANGLE.start, OFFSET.start)
    Plane(picture).draw(*points.two_clusters(), "a guess: the score is positive on the orange side", guess)
    picture.show()


def sigmoid_curve(sigmoid: Callable) -> None:
    picture, z = live.Picture(4.4, 2.6), np.linspace(-8, 8, 161)
    ticks = {"xticks": [-8, -4, 0, 4, 8], "yticks": [0, 0.5, 1]}
    ax = picture.panel(0.7, 0.55, 3.5, 1.9, xlabel="score z", ylabel="probability p", **ticks)
    ax.plot(z, np.ravel(sigmoid(z.copy())))
    picture.show()


def two_knobs(yours: Yours) -> None:
    picture = live.Picture(4.6, 3.6)
    plane = Plane(picture)

    def move(angle: float, offset: float, spread: float) -> None:
        X, Y = points.two_clusters(spread=spread)
        line = line_at(angle, offset)
        mine, best = (yours.accuracy_of(each, X, Y) for each in (line, best_line(spread)))
        plane.draw(X, Y, f"accuracy {mine:.1%}, best possible {best:.1%}", line)

    live.show(picture, move, {"angle": ANGLE, "offset": OFFSET, "spread": SPREAD})


def fit(yours: Yours) -> None:
    X, Y = points.two_clusters()
    path = training(yours)
    losses = np.array([yours.loss_of(line, X, Y) for line in path])
    accuracies = np.array([yours.accuracy_of(line, X, Y) for line in path])
    best = yours.accuracy_of(best_line(1.0), X, Y)
    setbacks = np.flatnonzero(np.diff(accuracies) < 0) + 1

    picture, steps = live.Picture(8.6, 3.6), np.arange(STEPS + 1)
    plane = Plane(picture)
    loss_curve = Curve(picture, (2.15, 1.1), steps, losses, yticks=[0.3, 0.6, 0.9], ylim=(0.28, 1.0))
    along = {"xticks": [0, 120, 240], "xlabel": "step"}
    accuracy_curve = Curve(picture, (0.55, 1.1), steps, accuracies, yticks=[0.5, 0.7, 0.9], **along)
    accuracy_curve.ax.set_ylim(0.45, 0.95)
    accuracy_curve.ax.axhline(best, color="grey", linestyle="--", linewidth=1)
    marks = picture.changing(accuracy_curve.ax.plot([], [], "^", color="crimson", markersize=4)[0])

    def move(mode: str, angle: float, offset: float, step: int) -> None:
        line = path[step] if mode == FITTED else line_at(angle, offset)
        (w1, w2), b = line[0].ravel(), line[1]
        plane.draw(X, Y, f"w = ({w1:.2f}, {w2:.2f}), b = {b:.2f}", line, lambda grid: yours.p(line, grid))
        reached = step if mode == FITTED else None
        passed = setbacks[setbacks <= (reached or 0)]
        marks.set_data(passed, accuracies[passed] - 0.02)
        loss, accuracy = yours.loss_of(line, X, Y), yours.accuracy_of(line, X, Y)
        loss_curve.draw(f"loss {loss:.4f}", reached)
        accuracy_curve.draw(f"accuracy {accuracy:.1%}, best possible {best:.1%}", reached)
        if mode == BY_HAND:
            loss_curve.draw_level(loss)
            accuracy_curve.draw_level(accuracy)

    mode, step = live.Switch([BY_HAND, FITTED], BY_HAND), live.Player(range(STEPS + 1), 0, milliseconds=80)
    live.show(
        picture,
        move,
        {"mode": mode, "angle": ANGLE, "offset": OFFSET, "step": step},
        still={"mode": FITTED, "step": STEPS},
        only_with={"angle": BY_HAND, "offset": BY_HAND, "step": FITTED},
    )


def multiply(yours: Yours) -> None:
    X, Y = points.two_clusters()
    w, b = training(yours)[-1]
    losses = [yours.loss_of((scale * w, scale * b), X, Y) for scale in SCALE.values]
    picture = live.Picture(8.6, 3.6)
    plane = Plane(picture)
    ticks = {"xticks": [0, 1, 2, 4, 6], "yticks": [0.4, 0.6, 0.8]}
    curve = Curve(picture, (0.55, 2.7), SCALE.values, losses, xlabel="scale", whole=True, **ticks)

    def move(scale: float) -> None:
        line, place = (scale * w, scale * b), SCALE.values.index(scale)
        plane.draw(X, Y, f"accuracy {yours.accuracy_of(line, X, Y):.1%}", line, lambda G: yours.p(line, G))
        curve.draw(f"loss {losses[place]:.4f} at scale {scale:g}", place)

    live.show(picture, move, {"scale": SCALE}, still={"scale": 3.0})


def one_more_feature(yours: Yours, add_radius: Callable) -> None:
    X, Y = points.enclosed()
    straight = points.best_line(X, Y)
    lifted = np.asarray(add_radius(X))
    curved = descend(yours, lifted, Y, eta=1.0, steps=40)[-1]
    flat, raised = yours.accuracy_of(straight, X, Y), yours.accuracy_of(curved, lifted, Y)
    print(f"Any line: at most {flat:.1%}. With the radius: {raised:.1%}.")

    picture, frame = live.Picture(9.3, 3.6), (-4, 4, -2.85, 2.85)
    Plane(picture, frame=frame).draw(X, Y, "the best line", straight)
    right = Plane(picture, left=4.8, frame=frame)
    right.draw(X, Y, "with the radius", None, lambda grid: yours.p(curved, np.asarray(add_radius(grid))))
    picture.show()
