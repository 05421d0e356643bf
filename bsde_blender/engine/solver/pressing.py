"""Hands the impulses of a round's contacts to the glue of the clusters that they pressed on."""

from ..bonds.loads import closing_speed, press_by_contact
from ..kernel.primitives import lane, local
from ..kernel.program import kernel
from ..kernel.vectors import dot, reciprocal
from ..records.bonds import Pressure
from ..records.solver import Manifold, Solver
from ..records.state import State
from .direct.contacts import friction_of, normal_impulse
from .direct.tallies import give_at


@kernel
def note_speed(state: State, solver: Solver, manifold: Manifold, impulse: float) -> None:
    if manifold.impulse + impulse > 0.0:
        island = state.islands[solver.origins[manifold.row_a].island]
        island.blow_speed = max(island.blow_speed, closing_speed(state, manifold))


@kernel
def press_glue(state: State, solver: Solver) -> None:
    pressure, system = local(Pressure), solver.system
    for batch in solver.batches:
        for each in range(batch.used):
            note_speed(state, solver, batch.manifolds[each], lane(batch.lanes, each).total_impulse)
    for contact in system.contacts:
        note_speed(state, solver, state.pairs[contact.pair].manifolds[contact.patch], contact.impulse)
    for batch in solver.batches:
        for each in range(batch.used):
            manifold, c = batch.manifolds[each], lane(batch.lanes, each)
            pressure.total, pressure.sliding, pressure.twisting = c.total_impulse, c.slide_impulse, c.twist_impulse
            pressure.last, pressure.mass = 0.0, lane(batch.points[0], each).mass
            for index in range(manifold.count):
                pressure.last += lane(batch.points[index], each).impulse
            press_by_contact(state, state.islands[solver.origins[manifold.row_a].island], manifold, pressure)
    for contact in system.contacts:
        manifold, constraint = (
            state.pairs[contact.pair].manifolds[contact.patch],
            system.constraints[contact.constraint],
        )
        friction, arm, normal = friction_of(system, contact), manifold.points[0].arm, manifold.normal
        pressure.total, pressure.last = contact.impulse, normal_impulse(system, contact)
        pressure.sliding, pressure.twisting = friction.linear, dot(friction.angular, normal)
        give = give_at(solver, constraint.a, constraint.moves_a, arm, normal)
        pressure.mass = reciprocal(
            give + give_at(solver, constraint.b, constraint.moves_b, arm + manifold.offset, normal)
        )
        press_by_contact(state, state.islands[solver.origins[manifold.row_a].island], manifold, pressure)
