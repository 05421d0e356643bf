"""What a blow does to a cluster. No step of this depends on how finely the cluster is cut.

The blow lasts as long as Hertz's law says for its mass and speed, or longer if the cluster is the softer of the two.
One implicit step of that length gives the stress: inertia keeps it near, and its size follows from the blow's energy.
The stress says where bonds break, and the energy how many. Rubble is paid for by its volume, out of the share that the
cluster takes up at once. A blow too weak for that can still snap a slender thing, and pays by the area of the crack.
"""

import math

from ..kernel.layout import Record, Table
from ..kernel.primitives import local
from ..kernel.program import entry, formula, kernel
from ..kernel.vectors import (
    HUGE,
    ZERO,
    Vec3,
    cross,
    decay,
    length,
    logarithm,
    maximum,
    reciprocal,
    rotate,
    sqrt,
    squared,
    unrotate,
)
from ..records.bonds import Bond, Cluster, Load, Node, Piece
from ..records.solver import Island, Solver
from ..records.state import Body, State
from ..tolerances import (
    BLOW_TOLERANCE,
    CONTACT_SPREAD,
    CRACK_PASSES,
    CRUSHING_SHARE,
    FIRST_TO_GO,
    HERTZ,
    PRECISION,
    SUDDEN_STRENGTH,
    TEARING,
)
from .breaking import break_bond, has_parted
from .forming import volume_of
from .levels import along
from .loads import in_cluster, own_motion
from .stress import about_center, find_displacements, find_overloads, ready_nodes, work


class Blow(Record):
    energy: float  # J
    impulse: float  # N s
    size: float  # of the piece that got most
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
def crushing_cost(body: Body, bond: Bond) -> float:
    return bond.failing.crushing * bond.strength / bond.share * volume_of(body)


@kernel
def cracking_cost(bond: Bond) -> float:
    return bond.failing.cracking * bond.strength * bond.area


@kernel
def momentum_of(state: State, whole: Body, piece: Piece, motion: Load) -> Load:
    twist = rotate(whole.rotation, piece.inertia @ unrotate(whole.rotation, motion.angular))
    return Load(motion.linear * state.bodies[piece.body].mass, twist)


@kernel
def gather_blow(state: State, cluster: Cluster, blow: Blow) -> None:
    whole, hardest, most = state.bodies[cluster.body], cluster.pieces[0].body, 0.0
    blow.energy = blow.impulse = blow.least_cost = 0.0
    for piece in cluster.pieces:
        own = own_motion(state, whole, piece)
        momentum = momentum_of(state, whole, piece, own)
        energy = piece.blow_energy + 0.5 * work(own, momentum)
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
    blow.least_cost = min(blow.least_cost, crushing)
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
def cost_above(state: State, cluster: Cluster, overload: float, is_crushing: bool) -> float:
    """Of crushing the pieces that have more, or of cracking such bonds."""
    cost = 0.0
    for index in range(cluster.pieces.count if is_crushing else 0):
        cost += cluster.pieces[index].crushing if cluster.pieces[index].intensity > overload else 0.0
    for index in range(0 if is_crushing else cluster.local_bonds.count):
        if cluster.local_bonds[index].overload > overload:
            cost += cracking_cost(state.glue.bonds[cluster.local_bonds[index].bond])
    return cost


@kernel
def affordable(state: State, cluster: Cluster, low: float, high: float, budget: float, is_crushing: bool) -> float:
    """The least overload, from `low` up, above which all can be paid for."""
    if cost_above(state, cluster, low, is_crushing) <= budget:
        return low
    for _ in range(14):
        middle = sqrt(low * high)
        low, high = (low, middle) if cost_above(state, cluster, middle, is_crushing) <= budget else (middle, high)
    return high


@kernel
def weigh_pieces(state: State, cluster: Cluster) -> float:
    """A mean of fourth powers, which is near to the stress at the surface for a piece of any depth. Gives the most."""
    for piece in cluster.pieces:
        piece.intensity = piece.bonded_area = piece.crushing = 0.0
    for local_bond in cluster.local_bonds:
        bond, square = state.glue.bonds[local_bond.bond], float(local_bond.intensity) ** 2
        for node in (local_bond.node_a, local_bond.node_b):
            if node > 0 and local_bond.stiffness > 0.0:
                piece = cluster.pieces[node - 1]
                piece.crushing += crushing_cost(state.bodies[piece.body], bond) * bond.area
                piece.intensity += square * square * bond.area
                piece.bonded_area += bond.area
    most = 0.0
    for piece in cluster.pieces:
        piece.crushing *= reciprocal(piece.bonded_area)
        piece.intensity = sqrt(sqrt(piece.intensity * reciprocal(piece.bonded_area)))
        most = max(most, piece.intensity)
    return most


@entry
def crush(state: State, cluster: Cluster, lowest: float, budget: float, now: float) -> float:
    """Free a zone of pieces, and return what that has cost. Near its rim, the stronger bonds keep chunks together."""
    least, cost = affordable(state, cluster, lowest, max(weigh_pieces(state, cluster), lowest), budget, True), 0.0
    for piece in cluster.pieces:
        if piece.intensity > least:
            cost, state.bodies[piece.body].knocked = cost + piece.crushing + 1.0 / HUGE, now
    for local_bond in cluster.local_bonds:
        a = cluster.pieces[local_bond.node_a - 1].intensity if local_bond.node_a > 0 else 0.0
        b = cluster.pieces[local_bond.node_b - 1].intensity if local_bond.node_b > 0 else 0.0
        share = state.glue.bonds[local_bond.bond].share
        if max(a, b) > least and not least < min(a, b) < least * share:
            break_bond(state, local_bond, now, min(a, b) > TEARING * least)
    return cost


@kernel
def snap(state: State, cluster: Cluster, solver: Solver, blow: Blow, time: float, budget: float, now: float) -> float:
    """Let a crack run from the worst bonds, which may relieve the others. Returns what that has cost."""
    cost, worst = 0.0, 0.0
    for local_bond in cluster.local_bonds:
        worst = max(worst, local_bond.overload)
    for number in range(CRACK_PASSES):
        worst = min(strike(state, cluster, solver, blow, time) if number > 0 else worst, HUGE)
        low, before = max(worst * FIRST_TO_GO / (1 + number), 1.0), cost
        least = affordable(state, cluster, low, max(worst, low), budget - cost, False)
        for local_bond in cluster.local_bonds:
            if local_bond.overload > least:
                cost += cracking_cost(state.glue.bonds[local_bond.bond]) + 1.0 / HUGE
                break_bond(state, local_bond, now, False)
        if cost == before or least > low or has_parted(cluster, solver.nodes):
            break
    return cost


@kernel
def cannot_hold(state: State, cluster: Cluster, energy: float) -> bool:
    """Even with the same stress all through. Such a thing breaks however flat it lands, since no real one is flat."""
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
    ready_nodes(state, cluster, solver)
    # The striker counts as a ball of the cluster's own material. A wave needs at least the time to cross a piece.
    speed = 2.0 * blow.energy / blow.impulse
    radius = root(0.75 / math.pi * blow.impulse / (speed * cluster.density), 3.0)
    time = blow.time = max(HERTZ * radius * root(blow.sound_speed / speed, 5.0), blow.size) / blow.sound_speed
    spread_blow(state, cluster, solver.nodes, CONTACT_SPREAD * radius)
    worst, cost = strike(state, cluster, solver, blow, time), 0.0
    softness = blow.taken * reciprocal(1.0 - blow.taken)
    if worst > 1.0 and not (blow.shatters and softness > 1.0):
        # A fine cut would lose a corner there. A coarse one must lose a piece, or all of it would take the blow.
        first = cost_above(state, cluster, weigh_pieces(state, cluster) * 0.99, True)
        at_once = max(blow.energy * 2.0 * (1.0 - blow.taken), first)
        cost = crush(state, cluster, 1.0, min(at_once, CRUSHING_SHARE * blow.energy - spent), now)
    if cost == 0.0 and softness > 1.0:
        time *= sqrt(softness * sqrt(softness))  # It grows as the root for a spring, and in step for a plate.
        worst = strike(state, cluster, solver, blow, time)
        cost = crush(state, cluster, 1.0, budget, now) if worst > 1.0 and blow.shatters else 0.0
    if cost == 0.0 and worst > 1.0 and softness > 1.0:
        cost = snap(state, cluster, solver, blow, time, budget, now)
    if cost == 0.0 and blow.shatters and cannot_hold(state, cluster, budget):
        cost = crush(state, cluster, PRECISION, 0.5 * cost_above(state, cluster, -1.0, True), now)
    for piece in cluster.pieces:
        state.bodies[piece.body].spent = spent + cost
    return cost > 0.0 and has_parted(cluster, solver.nodes)
