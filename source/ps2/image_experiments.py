"""The experiments of this assignment, run on your own functions. There is nothing to edit here."""

import timeit
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import live
import numpy as np
import pictures
from image_plots import Bars, Column, Gallery, gallery
from sklearn.linear_model import LogisticRegression

BLOB, RING = "top or bottom", "ring or disc"
# How each task's images are made, its learning rate and its number of steps.
TASKS = {BLOB: (pictures.blobs, 0.2, 200), RING: (pictures.rings_and_discs, 0.25, 1200)}
STEPS = [1, 2, 3, 5, 8, 12, 20, 30, 50, 80, 120, 200, 300, 500, 800, 1200]
LOGITS = np.array([2.0, 1.0, 0.5, -1.0])

Model = tuple[np.ndarray, float]
Data = tuple[np.ndarray, np.ndarray]


class Yours(NamedTuple):
    """The functions that you wrote."""

    flatten_images: Callable
    scale_pixels: Callable
    sigmoid: Callable
    gradient: Callable
    train: Callable | None = None
    predict: Callable | None = None
    weights_to_image: Callable | None = None

    def data(self, labelled: pictures.Labelled) -> Data:
        """(X, Y) from (images, labels)."""
        columns = np.asarray(self.flatten_images(labelled[0]))
        return np.asarray(self.scale_pixels(columns), dtype=float), labelled[1]

    def affordable(self, data: Data, steps: int) -> int:
        """Fewer steps if a one-step trial shows that so many would hang the notebook."""
        seconds = steps * _seconds(partial(self.train, *data, 0.1, 1))
        if seconds <= 10 * max(1, data[0].size / 200_000):
            return steps
        print(f"This would take {seconds:.0f} s, so it stops after 5 steps. Is there a loop over pixels?")
        return 5

    def learn(self, data: Data, learning_rate: float, steps: int) -> Model:
        w, b = self.train(*data, learning_rate, steps)
        return np.asarray(w).reshape(-1, 1), np.asarray(b).item()

    def labels(self, model: Model, X: np.ndarray) -> np.ndarray:
        return np.ravel(self.predict(*model, X))

    def accuracy(self, model: Model, data: Data) -> float:
        return np.mean(self.labels(model, data[0]) == data[1][0])

    def template(self, w: np.ndarray) -> np.ndarray:
        return np.asarray(self.weights_to_image(w, pictures.SHAPE))


class Study:
    """One task's images, and your models of them. Each model is trained only once."""

    def __init__(self, yours: Yours, task: str) -> None:
        make, self.learning_rate, steps = TASKS[task]
        labelled = make(200, seed=0)
        self.images = labelled[0]
        self.training, self.held_out = yours.data(labelled), yours.data(make(200, seed=1))
        self.steps = yours.affordable(self.training, steps)
        self.model = cache(partial(yours.learn, self.training, self.learning_rate))


MODEL = Yours._fields  # the exercises that training and testing a model needs
study = cache(Study)  # made afresh once you have changed any of them


def point_at_a_pixel(flatten_images: Callable, pixel_index: Callable) -> None:
    image = pictures.sunset()
    rows, columns, _ = image.shape
    picture = live.Picture(8.6, 2.9)
    plot = Column(picture, image, np.ravel(flatten_images(image[None].copy())))

    def move(row: int, column: int) -> None:
        pixel = row, column
        places = [int(np.asarray(pixel_index(*pixel, channel, image.shape)).item()) for channel in range(3)]
        plot.draw(pixel, places)

    live.show(picture, move, {"row": live.Slider(range(rows), 1), "column": live.Slider(range(columns), 2)})


def loop_and_matrix(yours: Yours) -> None:
    blobs = cache(lambda m: yours.data(pictures.blobs(m, seed=0)))
    w = np.random.RandomState(0).normal(0, 0.05, (784, 1))

    def matrix(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        return np.ravel(yours.gradient(w, 0.1, X, Y)[0])

    def loop(X: np.ndarray, Y: np.ndarray) -> np.ndarray:
        return sum(matrix(X[:, [i]], Y[:, [i]]) for i in range(X.shape[1])) / X.shape[1]

    gap = np.abs(loop(*blobs(200)) - matrix(*blobs(200))).max()
    print(f"The largest difference between the two is {gap:.0e}.")
    picture = live.Picture(6.4, 1.9)
    ticks = {"xticks": [-2, -1, 0, 1, 2], "xticklabels": ["0.01", "0.1", "1", "10", "100"], "yticks": [1, 0]}
    ax = picture.panel(0.8, 0.55, 5.3, 1, **ticks, xlabel="milliseconds", yticklabels=["loop", "matrix"])
    ax.set(xlim=(-2.5, 2.8), ylim=(-0.6, 1.6))
    bars = [picture.changing(bar) for bar in ax.barh([1, 0], 0, left=-2.5, color=["#d9650b", "#1f6fb4"])]
    caption = picture.caption(ax)

    def move(m: int) -> None:
        slow, fast = times = [1000 * _seconds(partial(method, *blobs(m))) for method in (loop, matrix)]
        for bar, milliseconds in zip(bars, times, strict=True):
            bar.set_width(np.log10(milliseconds) + 2.5)
        caption.set_text(f"m = {m}: loop {slow:.2f} ms, matrix {fast:.2f} ms, a ratio of {slow / fast:.0f}")

    live.show(picture, move, {"m": live.Slider([1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000], 200)})


def watch_training(yours: Yours, *tasks: str) -> None:
    """The first task is shown first. With two, there is a switch."""
    first = study(yours, tasks[0])
    frames = [steps for steps in STEPS if steps <= first.steps]
    picture = live.Picture(8.6, 2.2)
    row = Gallery(picture, [f"y = {i % 2}" for i in range(4)] + ["weights"])
    caption = picture.changing(picture.figure.text(0.5, 0.04, "", ha="center"))

    def move(steps: int, task: str = tasks[0]) -> None:
        chosen = study(yours, task)
        strongest = np.abs(chosen.model(frames[-1])[0]).max()  # one colour scale for every frame
        row.draw([*chosen.images[:4], yours.template(chosen.model(steps)[0])], strongest)
        caption.set_text(f"after step {steps}: {_accuracies(yours, chosen, steps)}")

    knobs = {"task": live.Switch(tasks, tasks[0])} if tasks[1:] else {}
    live.show(
        picture,
        move,
        knobs | {"steps": live.Player(frames, 1, milliseconds=400)},
        still={"steps": first.steps},
        prepare=lambda: [study(yours, task).model(steps) for task in tasks for steps in frames],
    )
    print(f"In the end, {tasks[0]} gives {_accuracies(yours, first, first.steps)}.")


def shuffle_the_pixels(yours: Yours) -> None:
    blobs = study(yours, BLOB)
    (X, Y), order = blobs.training, np.random.RandomState(0).permutation(784)
    old, new = blobs.model(blobs.steps), yours.learn((X[order], Y), blobs.learning_rate, blobs.steps)
    gap = np.abs(new[0] - old[0][order]).max()
    print(f"The largest difference from the shuffled old weights is {gap:.0e}.")
    print(f"Predictions that changed: {np.sum(yours.labels(new, X[order]) != yours.labels(old, X))}.")
    images = {"an image": blobs.images[1], "shuffled": blobs.images[1].ravel()[order].reshape(pictures.SHAPE)}
    weights = {"new weights": yours.template(new[0]), "unshuffled": yours.template(new[0][np.argsort(order)])}
    gallery(images | weights)


def beside_scikit_learn(yours: Yours) -> None:
    rings = study(yours, RING)
    mine, (X, Y), (new_X, new_Y) = rings.model(rings.steps), rings.training, rings.held_out
    theirs = LogisticRegression(C=3, max_iter=1000).fit(X.T, Y[0])
    labels = theirs.predict(new_X.T)
    print(f"Held out: yours {yours.accuracy(mine, rings.held_out):.1%},", end=" ")
    print(f"scikit-learn's {np.mean(labels == new_Y[0]):.1%}.")
    print(f"The two agree on {np.mean(labels == yours.labels(mine, new_X)):.1%} of those images.")
    gallery({"yours": yours.template(mine[0]), "scikit-learn's": yours.template(theirs.coef_.T)})


def overflow_and_temperature(softmax: Callable) -> None:
    picture = live.Picture(7.4, 2.7)
    naive, stable = Bars(picture, 0.6, "the bare formula", 4), Bars(picture, 4.2, "yours", 4)

    def move(logits: str, temperature: float) -> None:
        z = LOGITS + (1000 if logits == "logits near 1000" else 0)
        with np.errstate(over="ignore", invalid="ignore"):
            naive.draw(z, np.exp(z / temperature) / np.exp(z / temperature).sum())
        stable.draw(z, np.ravel(softmax(z.copy(), temperature)))

    switch = live.Switch(["logits near 0", "logits near 1000"], "logits near 0")
    knobs = {"logits": switch, "temperature": live.Slider([tenths / 10 for tenths in range(1, 51)], 1.0)}
    live.show(picture, move, knobs, still={"logits": "logits near 1000"})


def cats(yours: Yours, photographs: tuple[pictures.Labelled, pictures.Labelled]) -> None:
    training, held_out = map(yours.data, photographs)
    for rate, steps in [(0.005, 2000), (0.01, 1500), (0.0001, 1500)]:
        model = yours.learn(training, rate, yours.affordable(training, steps))
        print(f"Rate {rate}, {steps} steps: training {yours.accuracy(model, training):.2%},", end=" ")
        print(f"held out {yours.accuracy(model, held_out):.0%}.")


def _accuracies(yours: Yours, task: Study, steps: int) -> str:
    seen, unseen = (yours.accuracy(task.model(steps), data) for data in (task.training, task.held_out))
    return f"training {seen:.1%}, held out {unseen:.1%}"


def _seconds(call: Callable[[], object]) -> float:
    return min(timeit.repeat(call, number=1, repeat=3))
