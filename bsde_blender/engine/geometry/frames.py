"""Rotations and rigid frames on numpy arrays, with any leading axes. Quaternions are x, y, z, w.

Everything here is plain arithmetic and square roots, because matmul and trigonometry differ between processors.
"""

import numpy as np

from .trigonometry import acute_angle


def _total(rows: np.ndarray) -> np.ndarray:
    """Adding whole columns is several times faster than numpy's sum along short rows, and gives the same bits."""
    total = rows[..., 0]
    for column in range(1, rows.shape[-1]):
        total = total + rows[..., column]
    return total


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _total(a * b)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.stack([a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))], axis=-1)


def length(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(_total(vectors * vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    """The vectors at length one; a zero vector stays zero."""
    return vectors / np.maximum(length(vectors), 1e-300)[..., None]


def transform(matrix: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """`matrix` (3, 3) times each of `vectors`."""
    return dot(matrix, vectors[..., None, :])


def in_axes(axes: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """The transpose of `axes` times `matrices`, both (..., 3, 3)."""
    return dot(axes.swapaxes(-1, -2)[..., :, None, :], matrices.swapaxes(-1, -2)[..., None, :, :])


def axes_of(matrices: np.ndarray) -> np.ndarray:
    """The rotation in each matrix, less its scale and shear. Z keeps its direction, so a mirror lands on X."""
    z = unit(matrices[..., :3, 2])
    x = unit(cross(matrices[..., :3, 1], z))
    axes = np.stack([x, cross(z, x), z], axis=-1)
    return np.where(x.any(axis=-1)[..., None, None], axes, np.eye(3))


def axes_around(z: np.ndarray) -> np.ndarray:
    """A rotation whose Z axis is the direction `z`."""
    y = np.eye(3)[1 if abs(z[1]) < 0.9 * length(z) else 0]
    return axes_of(np.stack([y, y, z], axis=-1))


def to_quaternions(axes: np.ndarray) -> np.ndarray:
    """Shepperd's method: every row of 4qqᵀ is a multiple of q, and the one with the largest diagonal is best."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(axes, (-2, -1), (0, 1))
    rows = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    rows = np.moveaxis(rows, (0, 1), (-2, -1))
    best = rows.diagonal(axis1=-2, axis2=-1).argmax(axis=-1)
    return unit(np.take_along_axis(rows, np.asarray(best)[..., None, None], axis=-2)[..., 0, :])


def to_axes(quaternions: np.ndarray) -> np.ndarray:
    x, y, z, w = np.moveaxis(unit(quaternions.astype(np.float64)), -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def rotate(quaternions: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each vector by its unit quaternion."""
    swing = 2 * cross(quaternions, vectors)
    return vectors + quaternions[..., 3:] * swing + cross(quaternions, swing)


def compose(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The quaternion product: turn by `second`, then by `first`."""
    a, b, a_w, b_w = first[..., :3], second[..., :3], first[..., 3:], second[..., 3:]
    return np.concatenate([a_w * b + b_w * a + cross(a, b), a_w * b_w - dot(a, b)[..., None]], axis=-1)


def blend(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The rotation `share` of the way from `first` to `second`, by the shorter way round."""
    side = np.where(_total(first * second)[..., None] < 0, -1.0, 1.0)
    return unit(first + share * (side * second - first))


def to_matrices(axes: np.ndarray, origins: np.ndarray) -> np.ndarray:
    matrices = np.zeros((*axes.shape[:-2], 4, 4))
    matrices[..., :3, :3], matrices[..., :3, 3], matrices[..., 3, 3] = axes, origins, 1.0
    return matrices


def rigid_part(matrices: np.ndarray) -> np.ndarray:
    return to_matrices(axes_of(matrices), matrices[..., :3, 3])


def rigid_inverse(matrices: np.ndarray) -> np.ndarray:
    back = matrices[..., :3, :3].swapaxes(-1, -2)
    return to_matrices(back, -transform(back, matrices[..., :3, 3]))


def product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Of matrices. It is written out, because matmul differs between processors."""
    result: np.ndarray = (a[..., :, :, None] * b[..., None, :, :]).sum(axis=-2)
    return result


def inverse(matrix: np.ndarray) -> np.ndarray:
    """Of a 3 × 3 matrix. That of a flat one is not finite."""
    x, y, z = matrix.T
    with np.errstate(all="ignore"):
        result: np.ndarray = np.array([cross(y, z), cross(z, x), cross(x, y)]) / dot(x, cross(y, z))
    return result


def affine_inverse(matrix: np.ndarray) -> np.ndarray:
    back = inverse(matrix[:3, :3])
    with np.errstate(all="ignore"):
        return to_matrices(back, -transform(back, matrix[:3, 3]))


def matrices_at(series: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Matrices between the frames of a series. The rotation is blended by itself, or a turning parent would shrink."""
    if len(series) == 1:
        return series
    whole = np.minimum(times.astype(np.int64), len(series) - 2)
    share = (times - whole)[:, None]
    axes = axes_of(series)
    rotations, stretches = to_quaternions(axes), in_axes(axes, series[:, :3, :3])
    turned = to_axes(blend(rotations[whole], rotations[whole + 1], share))
    stretch = stretches[whole] + share[..., None] * (stretches[whole + 1] - stretches[whole])
    origins = series[:, :3, 3]
    return to_matrices(turned @ stretch, origins[whole] + share * (origins[whole + 1] - origins[whole]))


def turn_between(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """The shortest turn from each matrix to the other, as a world axis times an angle."""
    turn = to_quaternions(in_axes(*(axes_of(each).swapaxes(-1, -2) for each in (after, before))))
    angle = 2 * acute_angle(length(turn[..., :3]), np.abs(turn[..., 3])) * np.copysign(1, turn[..., 3])
    return unit(turn[..., :3]) * angle[..., None]
