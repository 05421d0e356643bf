"""Joints that are solved directly among contacts that are swept, where those are too many or too restless to factor.

The joints come after each sweep, so that they hold whatever the contacts have done. All the forces of a substep act
before the bodies move, as the sweeps have it.
"""

from ...kernel.program import entry, kernel
from ...kernel.spatial import ZERO6
from ...kernel.vectors import (
    squared,
)
from ...records.solver import Solver
from ...records.state import State
from .equations import aim_relax, end_substep
from .inertia import weigh_bodies
from .loading import accept_poses, load_system, measure, read_row, restand
from .newton import guess_laws
from .stepping import push_until_placed, solve


@entry
def load_joints_directly(state: State, solver: Solver) -> None:
    load_system(state, solver, 1.0)
    for index in solver.system.order:
        body = solver.system.bodies[index]
        solver.rows[body.row].shift, solver.rows[body.row].turn = body.now.shift, body.now.turn
        solver.solver_bodies[body.row].rotation, body.now.shift = body.now.rotation, solver.rows[body.row].shift


@entry
def push_joints_directly(state: State, solver: Solver) -> None:
    """In a mixed round. The rows have repeated what the joints last gave them, which is taken back."""
    system, has_bounced = solver.system, False
    for index in range(1, system.bodies.count):
        body = system.bodies[index]
        read_row(solver, body)
        has_bounced |= squared(body.ahead.shift - body.now.shift) > 0.0
        body.free, body.given = body.motion - body.given, ZERO6
    if has_bounced:
        restand(state, system, True)
    push_until_placed(state, solver)
    give_to_rows(solver)


@kernel
def give_to_rows(solver: Solver) -> None:
    for index in solver.system.order:
        body = solver.system.bodies[index]
        solver.rows[body.row].velocity, solver.rows[body.row].spin = body.motion
        body.given += body.change


@entry
def relax_joints_directly(state: State, solver: Solver) -> None:
    system = solver.system
    for index in range(1, system.bodies.count):
        read_row(solver, system.bodies[index])
        system.bodies[index].free = system.bodies[index].motion
    measure(state, system)
    accept_poses(system)
    aim_relax(system)
    weigh_bodies(state, solver)
    guess_laws(system, 1.0)
    solve(state, system)
    end_substep(system)
    give_to_rows(solver)
