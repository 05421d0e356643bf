"""Few Bézier keys that follow a series of samples.

Only the samples at even places can become keys. Those between them keep a curve from swinging out: there it may be no
further off than a straight line from one neighbour to the other, plus the tolerance. Each segment is made as long as a
cubic with free handles allows, by least squares.
"""

from ..kernel.layout import F32, Record, Table
from ..kernel.primitives import local
from ..kernel.program import entry, kernel

# Times the tolerance, between whole frames, where only motion blur looks. A falling body leaves a straight line from
# frame to frame by 2 mm, so this is still far closer than keys on each frame would be.
BETWEEN_FRAMES = 4.0
S_BEND = 3**0.5 / 18  # the most that a twist of 1 swings out between three samples, none of which shows it


class Series(Record):
    """One column of a table with so many."""

    column: int
    width: int
    tolerance: float
    most_slack: float  # that a straight line may add to it
    keys: int  # how many it has been given


class Cubic(Record):
    """It leaves its chord by s (1 − s) (bulge + twist (2 s − 1)), at the share s of its way."""

    bulge: float
    twist: float


@kernel
def value_at(series: Series, values: Table[float], place: int) -> float:
    return values[place * series.width + series.column]


@kernel
def allowed_at(series: Series, times: Table[float], values: Table[float], place: int) -> float:
    if place % 2 == 0:
        return series.tolerance if times[place] == int(times[place]) else BETWEEN_FRAMES * series.tolerance
    straight = 0.5 * (value_at(series, values, place - 1) + value_at(series, values, place + 1))
    return BETWEEN_FRAMES * series.tolerance + min(abs(value_at(series, values, place) - straight), series.most_slack)


@kernel
def fit_cubic(series: Series, times: Table[float], values: Table[float], start: int, end: int, cubic: Cubic) -> bool:
    """Whether it is good enough."""
    first, per_time = value_at(series, values, start), 1.0 / (times[end] - times[start])
    rise, bb, bt, tt, by, ty = value_at(series, values, end) - first, 0.0, 0.0, 0.0, 0.0, 0.0
    for place in range(start + 1, end):
        s = (times[place] - times[start]) * per_time
        weight = series.tolerance / allowed_at(series, times, values, place)
        b, y = s * (1.0 - s) * weight, (value_at(series, values, place) - first - rise * s) * weight
        t = b * (2.0 * s - 1.0)
        bb, bt, tt, by, ty = bb + b * b, bt + b * t, tt + t * t, by + b * y, ty + t * y
    tt += 1e-12 * bb  # One sample says nothing of the twist.
    determinant = max(bb * tt - bt * bt, 1e-300)
    cubic.bulge, cubic.twist = (by * tt - ty * bt) / determinant, (ty * bb - by * bt) / determinant
    for place in range(start + 1, end):
        s = (times[place] - times[start]) * per_time
        fitted = first + rise * s + s * (1.0 - s) * (cubic.bulge + cubic.twist * (2.0 * s - 1.0))
        share = (times[place + 1] - times[place - 1]) * per_time * (place % 2)
        unseen = S_BEND * abs(cubic.twist) * share * share * share
        if max(abs(fitted - value_at(series, values, place)), unseen) > allowed_at(series, times, values, place):
            return False
    return True


@kernel
def end_of_rest(series: Series, times: Table[float], values: Table[float], start: int) -> int:
    """The last key that has the value of this one, with all before it."""
    end = start
    while end + 1 < times.count and value_at(series, values, end + 1) == value_at(series, values, start):
        end += 1
    return end - end % 2


@kernel
def longest_segment(
    series: Series, times: Table[float], values: Table[float], start: int, last: int, cubic: Cubic
) -> int:
    """Its end, by doubling and then halving."""
    trial, good, bad = local(Cubic), start + 2, last + 2
    fit_cubic(series, times, values, start, good, cubic)
    while bad > good + 2:
        end = min(2 * good - start, last) if bad > last else good + (bad - good) // 4 * 2
        end = good + 2 if good - start < 8 else end
        if fit_cubic(series, times, values, start, end, trial):
            good, cubic.bulge, cubic.twist = end, trial.bulge, trial.twist
        else:
            bad = end
    return good


@kernel
def put_point(points: Table[F32], key: int, time: float, value: float, toward: float, slope: float) -> None:
    """A handle stays on its tangent although its time is rounded."""
    points[2 * key] = time + toward
    points[2 * key + 1] = value + slope * (points[2 * key] - time)


@kernel
def fit_series(series: Series, times: Table[float], values: Table[float], points: Table[F32], keys: int) -> int:
    """Returns how many keys there are."""
    cubic, start, count, rest, rest_end = local(Cubic), 0, 0, -1, 0
    lefts, rights = keys + (times.count + 1) // 2, keys + times.count + 1
    put_point(points, lefts, times[0], value_at(series, values, 0), -1.0 / 3.0, 0.0)
    while True:
        first = value_at(series, values, start)
        put_point(points, keys + count, times[start], first, 0.0, 0.0)
        put_point(points, rights + count, times[start], first, 1.0 / 3.0, 0.0)
        if start == times.count - 1:
            return count + 1
        # What holds exactly still for more than a frame stays so, with a key at each end.
        while rest < start or (rest < times.count - 1 and times[rest_end] - times[rest] <= 1.0):
            rest = start if rest < start else max(rest_end, rest + 2)
            rest_end = end_of_rest(series, times, values, rest)
        end, cubic.bulge, cubic.twist = rest_end, 0.0, 0.0
        if rest > start:
            end = longest_segment(series, times, values, start, rest, cubic)
        last, span = value_at(series, values, end), times[end] - times[start]
        slope, bulge = (last - first - cubic.twist) / span, cubic.bulge / span
        put_point(points, rights + count, times[start], first, span / 3.0, slope + bulge)
        put_point(points, lefts + count + 1, times[end], last, span / -3.0, slope - bulge)
        start, count = end, count + 1


@entry
def fit_keys(wanted: Table[Series], times: Table[float], values: Table[float], points: Table[F32]) -> None:
    """Each series has room in `points` for a time and a value at each even place: keys, left handles, right handles."""
    for place in range(wanted.count):
        wanted[place].keys = fit_series(wanted[place], times, values, points, place * 3 * (times.count + 1) // 2)
