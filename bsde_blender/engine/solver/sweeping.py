"""Takes a group through the substeps of a round by sweeps. In a mixed round its joints are solved directly."""

from ..joints.prepare import prepare_joints
from ..joints.sweeps import push_joints, relax_joints, warm_start_joints
from ..kernel.program import entry, kernel
from ..records.solver import Solver
from ..records.state import State
from ..tolerances import CORRECTION_SWEEPS
from .bodies import accelerate, advance
from .bounce import bounce
from .contacts import push_contacts, relax_contacts, warm_start_contacts
from .direct.mixed import load_joints_directly, push_joints_directly, relax_joints_directly
from .overlap import apply_correction, correct_contacts, hide_excess
from .prepare import prepare_contacts
from .stages import over_batches, over_bodies, over_colors


@kernel
def correct_overlaps(solver: Solver) -> None:
    for _ in range(CORRECTION_SWEEPS):
        over_colors(solver, solver.contacts, correct_contacts)
    over_batches(solver, solver.contacts, hide_excess)
    over_bodies(solver, apply_correction)


@entry
def sweep_group(state: State, solver: Solver, is_mixed: bool) -> None:
    contacts, joints = solver.contacts, solver.joints
    over_batches(solver, contacts, prepare_contacts)
    if solver.has_excess:
        correct_overlaps(solver)
    over_batches(solver, joints, prepare_joints)
    if is_mixed:
        load_joints_directly(state, solver)
    for substep in range(solver.substeps):
        if state.is_interrupted:
            break
        solver.elapsed = substep
        bounce(state, solver)
        over_bodies(solver, accelerate)
        if substep == 0:
            over_colors(solver, joints, warm_start_joints)
            over_colors(solver, contacts, warm_start_contacts)
            if is_mixed:
                push_joints_directly(state, solver)
        over_colors(solver, joints, push_joints)
        over_colors(solver, contacts, push_contacts)
        if is_mixed:
            push_joints_directly(state, solver)
        over_bodies(solver, advance)
        over_colors(solver, joints, relax_joints)
        over_colors(solver, contacts, relax_contacts)
        if is_mixed:
            relax_joints_directly(state, solver)
