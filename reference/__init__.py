"""The course's solutions, in NumPy alone.

One column per example: X is (d, m), Y is (1, m) of 0 and 1, w is (d, 1) and b is a number.
"""

from reference.activations import sigmoid, softmax
from reference.features import add_radius, flatten_images, pixel_index, scale_pixels, weights_to_image
from reference.metrics import accuracy, log_loss
from reference.model import gradient, parameter_counts, predict, train, update
from reference.newton import fit

__all__ = [
    "accuracy",
    "add_radius",
    "fit",
    "flatten_images",
    "gradient",
    "log_loss",
    "parameter_counts",
    "pixel_index",
    "predict",
    "scale_pixels",
    "sigmoid",
    "softmax",
    "train",
    "update",
    "weights_to_image",
]
