"""The optimum itself, which gradient descent only approaches. No exercise asks for it."""

import numpy as np

from reference.activations import sigmoid
from reference.model import gradient

MAX_STEPS = 50
TOLERANCE = 1e-10


def fit(X: np.ndarray, Y: np.ndarray, l2: float = 0.0) -> tuple[np.ndarray, float]:
    """Minimise the mean loss plus l2·‖w‖²/2 by Newton's method. The bias is not penalised.

    It stops where the course's own `gradient` vanishes, so agreeing with another solver tests that too.
    """
    d, m = X.shape
    extended = np.vstack([X, np.ones((1, m))])
    penalty = np.diag([l2] * d + [0.0])
    theta = np.zeros((d + 1, 1))
    for _ in range(MAX_STEPS):
        dw, db = gradient(theta[:d], theta[d, 0], X, Y)
        z = theta.T @ extended
        hessian = (extended * sigmoid(z) * sigmoid(-z)) @ extended.T / m + penalty
        step = np.linalg.solve(hessian, np.vstack([dw, [[db]]]) + penalty @ theta)
        theta -= step
        if np.abs(step).max() < TOLERANCE:
            return theta[:d], float(theta[d, 0])
    raise ArithmeticError("No finite optimum was found. Separable data needs l2 > 0.")
