"""What a blow does to a cluster. No step of this depends on how finely the cluster is cut.

The blow lasts as long as Hertz's law says for its mass and speed, or longer if the cluster is the softer of the two.
One implicit step of that length gives the stress: inertia keeps it near, and its size follows from the blow's energy.
The stress says where bonds break, and the energy how many. Rubble is paid for by its volume, out of the share that the
cluster takes up at once. A blow too weak for that can still snap a slender thing, and pays by the area of the crack.
"""

import math

from ..geometry.records import NONE
from ..kernel.layout import Record, Table
from ..kernel.primitives import local
from ..kernel.program import entry, formula, kernel
from ..kernel.vectors import (
    HUGE,
    ZERO,
    Vec3,
    cross,
    decay,
    dot,
    length,
    logarithm,
    maximum,
    reciprocal,
    rotate,
    sqrt,
    squared,
    unrotate,
)
from ..records.bonds import Cluster, Load, Node, Piece
from ..records.solver import Island, Solver
from ..records.state import Body, State
from ..tolerances import (
    BLOW_TOLERANCE,
    CHIP,
    CRACK_PASSES,
    CRUSHING_SHARE,
    FIRST_TO_GO,
    HERTZ,
    PRECISION,
    RUNNING_SHARE,
    SUDDEN_STRENGTH,
)
from .breaking import break_bond, loose_share
from .damage import affordable, cost_above, cracking_cost, crush, crushing_cost, plug_cost, run_cracks, weigh_pieces
from .levels import along
from .loads import in_cluster, own_motion
from .stress import about_center, find_displacements, find_overloads, ready_nodes, work


class Blow(Record):
    energy: float  # J
    blast: float  # the part of that which its pieces were given, and no contact
    impulse: float  # N s
    place: Vec3  # of the piece that got most, in the cluster
    size: float  # of that
    least_cost: float  # J: of cracking all round that piece, or of crushing it
    modulus: float
    sound_speed: float
    shatters: bool
    time: float  # s that it would last if the cluster gave only where it is touched
    taken: float  # the share of its energy that is in the cluster's displacement, as last solved


@formula
def root(x: float, degree: float) -> float:
    """For x > 0."""
    return decay(logarithm(maximum(1.0 / x, 1.0)) / degree) / decay(logarithm(maximum(x, 1.0)) / degree)


@kernel
def momentum_of(state: State, whole: Body, piece: Piece, motion: Load) -> Load:
    twist = rotate(whole.rotation, piece.inertia @ unrotate(whole.rotation, motion.angular))
    return Load(motion.linear * state.bodies[piece.body].mass, twist)


@kernel
def gather_blow(state: State, cluster: Cluster, blow: Blow) -> None:
    whole, hardest, most = state.bodies[cluster.body], cluster.pieces[0].body, 0.0
    blow.energy = blow.blast = blow.impulse = blow.least_cost = 0.0
    for piece in cluster.pieces:
        own = own_motion(state, whole, piece)
        momentum = momentum_of(state, whole, piece, own)
        energy, blow.blast = piece.blow_energy + 0.5 * work(own, momentum), blow.blast + 0.5 * work(own, momentum)
        blow.energy, blow.impulse = blow.energy + energy, blow.impulse + length(piece.struck.linear + momentum.linear)
        hardest, most = piece.body if energy > most else hardest, max(most, energy)
    crushing = 0.0
    for listed in state.bodies[hardest].bonds:
        bond = state.glue.bonds[listed]
        if bond.break_time == math.inf:
            blow.least_cost, crushing = (
                blow.least_cost + cracking_cost(bond),
                crushing_cost(state.bodies[hardest], bond),
            )
            blow.sound_speed, blow.shatters = bond.failing.sound_speed, bond.failing.shatters
    # What is no heavier than a piece or two cannot bend the cluster, but only crush.
    is_light = blow.impulse * blow.impulse < 2.0 * blow.energy * 2.0 * state.bodies[hardest].mass
    blow.least_cost = crushing if is_light else min(blow.least_cost, crushing)
    blow.place = cluster.pieces[state.bodies[hardest].piece].seat
    blow.size, blow.modulus = state.bodies[hardest].size, cluster.density * blow.sound_speed * blow.sound_speed


@kernel
def nearness(cluster: Cluster, index: int, place: Vec3, radius: float) -> float:
    return cluster.blocks[index + 1].mass * max(radius * radius - squared(cluster.pieces[index].seat - place), 0.0)


@entry
def spread_blow(state: State, cluster: Cluster, nodes: Table[Node], radius: float) -> None:
    """Over the pieces near each that was struck, as Hertz's law has counted what gives there. Into cluster axes."""
    whole = state.bodies[cluster.body]
    for piece in cluster.pieces:
        if squared(piece.struck.linear) > 0.0:
            load, total, center = in_cluster(whole, piece, piece.struck), 0.0, ZERO
            for index in range(cluster.pieces.count):
                weight = nearness(cluster, index, piece.seat, radius)
                total, center = total + weight, center + cluster.pieces[index].seat * weight
            couple = Load(load.linear, load.angular - cross(center / total, load.linear))
            for index in range(cluster.pieces.count):
                node, weight = nodes[index + 1], nearness(cluster, index, piece.seat, radius)
                if weight > 0.0:
                    node.residual = along(
                        node.residual, about_center(couple, cluster.pieces[index].seat), weight / total
                    )
    for index in range(cluster.pieces.count):
        piece = cluster.pieces[index]
        own = in_cluster(whole, piece, momentum_of(state, whole, piece, own_motion(state, whole, piece)))
        piece.struck = along(nodes[index + 1].residual, own, 1.0)


@entry
def strike(state: State, cluster: Cluster, solver: Solver, blow: Blow, time: float) -> float:
    """Find the overloads of a blow that lasts so long, and return the greatest. The nodes hold a first guess."""
    nodes, per_mass = solver.nodes, 1.0 / (blow.modulus * time * time)
    for index in range(cluster.pieces.count):
        piece, node = cluster.pieces[index], nodes[index + 1]
        node.residual, node.spring_place = piece.struck, piece.seat
        node.spring, node.turn_spring = cluster.blocks[index + 1].mass * per_mass, piece.inertia * per_mass
    find_displacements(state, cluster, nodes, BLOW_TOLERANCE)
    inner = 0.0
    for index in range(cluster.pieces.count):
        inner += 0.5 * work(cluster.pieces[index].struck, nodes[index + 1].place) / blow.modulus
    # Both are the energies that a force of the impulse in one second would store, in the cluster and at the contact.
    stored = max(inner, 0.0) + blow.energy * blow.time * blow.time
    blow.taken = max(inner, 0.0) / stored
    # At first the cluster is pushed no faster than the striker moves. In the end it has all the energy.
    scale = (1.0 - blow.taken) / time if time == blow.time else sqrt(blow.energy / stored)
    return find_overloads(state, cluster, nodes, scale / (1.0 if blow.shatters else SUDDEN_STRENGTH))


@kernel
def snap(state: State, cluster: Cluster, solver: Solver, blow: Blow, time: float, budget: float, now: float) -> float:
    """Let a crack run from the worst bonds, which may relieve the others. Returns what that has cost."""
    cost, worst, share = 0.0, 0.0, 1.0
    for local_bond in cluster.local_bonds:
        worst = max(worst, local_bond.overload)
    for number in range(CRACK_PASSES):
        worst, share = (
            min(strike(state, cluster, solver, blow, time) if number > 0 else worst, HUGE),
            share * FIRST_TO_GO,
        )
        low, before = max(worst * share, 1.0), cost
        least = affordable(state, cluster, low, max(worst, low), budget - cost, False)
        for local_bond in cluster.local_bonds:
            if local_bond.overload > least:
                cost += cracking_cost(state.glue.bonds[local_bond.bond]) + 1.0 / HUGE
                break_bond(state, local_bond, now, False)
        if cost == before or least > low or loose_share(cluster, solver.nodes) > CHIP:
            break
    return cost


@kernel
def crush_at_once(state: State, cluster: Cluster, blow: Blow, radius: float, budget: float, now: float) -> float:
    """Where a fine cut would lose a corner, a coarse one must lose a piece, or all of it would take the blow."""
    first = cost_above(state, cluster, weigh_pieces(state, cluster) * 0.99, True)
    plug = HUGE if blow.shatters else plug_cost(state, cluster, blow.place, radius, blow.size) + blow.blast
    return crush(state, cluster, 1.0, min(max(min(blow.energy * 2.0 * (1.0 - blow.taken), plug), first), budget), now)


@kernel
def energy_of(state: State, island: Island) -> float:
    """Of its motion, with what falling can add in this round."""
    energy, gain = 0.0, length(state.gravity) * island.substep * island.substeps
    for position in range(island.start, island.stop):
        body = state.bodies[state.members[position].body]
        speed, spin = length(body.velocity) + gain, unrotate(body.rotation, body.spin)
        energy += 0.5 * (body.mass * speed * speed + dot(spin, body.inertia @ spin))
    return energy


@kernel
def cannot_hold(state: State, cluster: Cluster, energy: float) -> bool:
    """It would crush all of it. Such a thing breaks however evenly it lands, since no real one is even."""
    weigh_pieces(state, cluster)
    return not state.bodies[cluster.body].is_cracked and cost_above(state, cluster, -1.0, True) < energy


@entry
def parts_by_blow(state: State, cluster: Cluster, solver: Solver, island: Island, now: float) -> bool:
    """The tries at one round all draw on the same energy."""
    blow, spent = local(Blow), 0.0
    gather_blow(state, cluster, blow)
    for piece in cluster.pieces:
        spent = max(spent, state.bodies[piece.body].spent * (island.tries > 0))
    budget = blow.energy - spent
    if not (budget > blow.least_cost and blow.impulse > 0.0):
        return False
    if not island.driven:  # A jam has great impulses, but no more energy than there is.
        blow.energy = min(blow.energy, blow.blast + energy_of(state, island))
        budget = blow.energy - spent
    if not budget > blow.least_cost:
        return False
    ready_nodes(state, cluster, solver)
    # The striker counts as a ball of the cluster's own material. A wave needs at least the time to cross a piece.
    speed = 2.0 * blow.energy / blow.impulse
    radius = root(0.75 / math.pi * blow.impulse / (speed * cluster.density), 3.0)
    time = blow.time = max(HERTZ * radius * root(blow.sound_speed / speed, 5.0), blow.size) / blow.sound_speed
    spread_blow(state, cluster, solver.nodes, radius)
    worst, cost = strike(state, cluster, solver, blow, time), 0.0
    softness = blow.taken * reciprocal(1.0 - blow.taken)
    if worst > 1.0 and not (blow.shatters and softness > 1.0):
        cost = crush_at_once(state, cluster, blow, radius, CRUSHING_SHARE * blow.energy - spent, now)
    # What grazes the edge of a hole only chips it, by less than a piece.
    is_graze = worst > 1.0 and cluster.anchor != NONE and state.bodies[cluster.body].is_cracked and not blow.shatters
    if cost == 0.0 and softness > 1.0 and not is_graze:
        time *= sqrt(softness * sqrt(softness))  # It grows as the root for a spring, and in step for a plate.
        if strike(state, cluster, solver, blow, time) > 1.0:
            cost = crush(state, cluster, 1.0, budget, now) if blow.shatters else 0.0
            cost = cost or snap(state, cluster, solver, blow, time, budget, now)
    if cost == 0.0 and cannot_hold(state, cluster, budget):
        cost = crush(state, cluster, PRECISION, 0.5 * cost_above(state, cluster, -1.0, True), now)
    if cost > 0.0 and blow.shatters:
        run_cracks(state, cluster, blow.place, RUNNING_SHARE * budget, now)
    for piece in cluster.pieces:
        state.bodies[piece.body].spent = spent + cost
    return cost > 0.0 and loose_share(cluster, solver.nodes) > 0.0
