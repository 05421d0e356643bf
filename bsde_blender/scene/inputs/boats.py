"""A boat keeps the water out of its hollow and carries its weight low, which its mesh alone does not say."""

import numpy as np

from ...engine.geometry import frames
from ...engine.geometry.fit import Fit
from ...engine.geometry.mass import combine
from .meshes import Fitted, Fitter, Part

# Of the way from the keel to the middle of the volume. That is about where the lift acts, so even a narrow hull rights.
BALLAST = 1 / 3


def fit(fitter: Fitter, parts: list[Part], axes: np.ndarray) -> Fitted:
    """Each part as a filled hull, for a boat that stands upright with these `axes` in the world."""
    key, (shapes, _), reach = fitter.fit([part._replace(solid_type="HULL") for part in parts], axes, True, False)
    mass, up = combine([shape.mass_properties for shape in shapes]), axes[2]
    keel = min(float(frames.dot(part.place(part.mesh.vertices), up).min()) for part in parts)
    center = mass.center - up * (1 - BALLAST) * (float(frames.dot(mass.center, up)) - keel)
    return Fitted((key, center.tobytes()), Fit(shapes, mass._replace(center=center)), reach)
