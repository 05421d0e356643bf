"""The impulses of one impact, in which several manifolds may strike at once.

All are stopped together, and each is then given its share `elastic` of that impulse again. The result depends on no
order, so a symmetric hit stays symmetric, and it gains no energy.
"""

from ..kernel.program import entry, kernel
from ..kernel.spatial import Vec6, twist_at
from ..kernel.vectors import ZERO, Vec3, across, cross, dot, length, reciprocal, shortened, sqrt, squared, unit
from ..records.impacts import Impact, Side, Strike
from ..tolerances import BOUNCE_PRECISION, BOUNCE_SWEEPS, FRICTION_SWEEPS, RESCALING_SWEEPS


@kernel
def approach_at(impact: Impact, strike: Strike, arm: Vec3) -> Vec3:
    a, b = impact.sides[strike.a], impact.sides[strike.b]
    return twist_at(a.before + a.change, arm).linear - twist_at(b.before + b.change, arm + strike.offset).linear


@kernel
def give_along(side: Side, arm: Vec3, direction: Vec3) -> float:
    lever = cross(arm, direction)
    return side.inverse_mass + dot(lever, side.inverse_inertia @ lever)


@kernel
def mass_along(impact: Impact, strike: Strike, arm: Vec3, direction: Vec3) -> float:
    on_a = give_along(impact.sides[strike.a], arm, direction) * strike.yield_a
    return reciprocal(on_a + give_along(impact.sides[strike.b], arm + strike.offset, direction) * strike.yield_b)


@kernel
def hit(impact: Impact, strike: Strike, arm: Vec3, impulse: Vec3) -> None:
    a, b = impact.sides[strike.a], impact.sides[strike.b]
    if strike.yield_a:
        a.change -= Vec6(impulse * a.inverse_mass, a.inverse_inertia @ cross(arm, impulse))
    if strike.yield_b:
        b.change += Vec6(impulse * b.inverse_mass, b.inverse_inertia @ cross(arm + strike.offset, impulse))


@kernel
def rescale(impact: Impact) -> None:
    """Multiply all impulses by the factor that leaves the least energy.

    Sweeps pass an impulse through a light body only a little at a time. They soon find its pattern, but not its size.
    A body that animated colliders pinch cannot be stopped by any impulse, so there is no such factor for it.
    """
    for side in impact.sides:
        if side.inverse_mass == 0.0 and squared(side.before.linear) + squared(side.before.angular) > 0.0:
            return
    wanted = done = 0.0
    for strike in impact.strikes:
        if not (strike.yield_a and strike.yield_b):
            return
        for index in range(strike.first_point, strike.last_point):
            point = impact.points[index]
            wanted += point.impulse * point.closing
            done += point.impulse * (point.closing - dot(approach_at(impact, strike, point.arm), strike.normal))
    factor = wanted / done if min(wanted, done) > 0.0 else 1.0
    for point in impact.points:
        point.impulse *= factor
    for side in impact.sides:
        side.change = side.change * factor


@kernel
def compress(impact: Impact) -> float:
    """Stop every point. Returns twice the energy that this takes."""
    fastest, energy = 0.0, 0.0
    for strike in impact.strikes:
        for index in range(strike.first_point, strike.last_point):
            point = impact.points[index]
            point.mass, point.impulse = mass_along(impact, strike, point.arm, strike.normal), 0.0
            point.closing = dot(approach_at(impact, strike, point.arm), strike.normal)
            fastest = max(fastest, point.closing)
    for sweep in range(BOUNCE_SWEEPS if impact.points.count > 1 else 1):
        largest = 0.0
        for strike in impact.strikes:
            for index in range(strike.first_point, strike.last_point):
                point = impact.points[index]
                change = max(dot(approach_at(impact, strike, point.arm), strike.normal) * point.mass, -point.impulse)
                hit(impact, strike, point.arm, strike.normal * change)
                point.impulse, largest = point.impulse + change, max(largest, abs(change) * reciprocal(point.mass))
        if largest <= BOUNCE_PRECISION * fastest:
            break
        if (sweep + 1) % RESCALING_SWEEPS == 0:
            rescale(impact)
    for strike in impact.strikes:
        strike.impulse, moment = 0.0, ZERO
        for index in range(strike.first_point, strike.last_point):
            point = impact.points[index]
            strike.impulse, moment = strike.impulse + point.impulse, moment + point.arm * point.impulse
            energy += point.impulse * point.closing
        strike.center = moment * reciprocal(strike.impulse)
    return energy


@kernel
def restitute(impact: Impact, taken: float) -> None:
    """Unlike bounces in a wedge could give back more than the liveliest of them should, so they are cut to that."""
    given, liveliest, dullest = 0.0, 0.0, 1.0
    for strike in impact.strikes:
        hit(impact, strike, strike.center, strike.normal * (strike.impulse * strike.elastic))
        liveliest, dullest = max(liveliest, strike.elastic), min(dullest, strike.elastic)
    for strike in impact.strikes:
        given -= strike.impulse * strike.elastic * dot(approach_at(impact, strike, strike.center), strike.normal)
    is_too_much = dullest < liveliest and given > liveliest * liveliest * taken > 0.0
    kept = liveliest * sqrt(taken / given) if is_too_much else 1.0
    for strike in impact.strikes:
        hit(impact, strike, strike.center, strike.normal * (strike.impulse * strike.elastic * (kept - 1.0)))
        strike.impulse *= 1.0 + strike.elastic * kept


@kernel
def rub(impact: Impact) -> None:
    """All strikes read the same motion before any acts, and those of one body share the stopping of it."""
    for strike in impact.strikes:
        strike.grip, strike.friction = strike.grip * strike.impulse, ZERO
    for _ in range(FRICTION_SWEEPS if impact.strikes.count > 1 else 1):
        for strike in impact.strikes:
            slip = across(approach_at(impact, strike, strike.center), strike.normal)
            sharing = max(impact.sides[strike.a].strikes, impact.sides[strike.b].strikes, 1)
            stopping = slip * (mass_along(impact, strike, strike.center, unit(slip)) / sharing)
            strike.next_friction = shortened(strike.friction + stopping, strike.grip)
        changed, whole = 0.0, 0.0
        for strike in impact.strikes:
            hit(impact, strike, strike.center, strike.next_friction - strike.friction)
            changed, whole = changed + length(strike.next_friction - strike.friction), whole + strike.grip
            strike.friction = strike.next_friction
        if changed <= BOUNCE_PRECISION * whole:
            break


@entry
def rebound(impact: Impact) -> None:
    restitute(impact, compress(impact))
    rub(impact)
