"""Islands: which bodies must be solved together.

All threads first survey the active bodies, so that the flood, which only one can do, reads little memory.
"""

from ..geometry.records import NONE
from ..joints.rates import survey_joint
from ..kernel.primitives import address, atomic_add, atomic_store, clear, prefetch, push, resize
from ..kernel.program import entry, kernel, task
from ..kernel.team import share
from ..kernel.vectors import HUGE, clamp, length, sqrt
from ..state import DYNAMIC, Body, State, far_end, holds, joined_body, prefetch_edges
from ..tolerances import SAFE_BOBBING, SAFE_TRAVEL
from .records import DRIVEN, FIXED, PART, Bond, Island, Site
from .waking import move_pieces, put_to_sleep, stays_dormant

CUBE_REACH = 0.75**0.5  # for an edge of 1


@kernel
def add_bond(state: State, site: Site, other: Body) -> Bond:
    bond, site.last_bond = state.surveyed[site.last_bond], site.last_bond + 1
    bond.other_body = other.carrier
    if other.motion == DYNAMIC:
        bond.other = (
            (other.site if other.clump == NONE else state.bodies[other.carrier].site)
            if other.time_left > 0.0
            else FIXED
        )
    else:
        bond.other = DRIVEN if other.speed > 0.0 or other.slides else FIXED
    site.supported |= bond.other < 0
    site.driven |= bond.other == DRIVEN
    return bond


@kernel
def hurry(site: Site, safe_time: float, haste: float) -> None:
    site.safe_time, site.haste = min(site.safe_time, safe_time), max(site.haste, haste)


@kernel
def add_bonds(state: State, site: Site, body: Body) -> None:
    for edge in body.edges:
        touch = edge.touch
        if touch.patches > 0:
            bond = add_bond(state, site, state.bodies[edge.other])
            bond.pair, bond.patches = edge.pair, touch.patches * edge.leads
            bond.points, bond.lift, bond.bouncy = touch.points, touch.lift, touch.bouncy
            site.contacts += bond.patches
            hurry(site, touch.safe_time, touch.haste)
    for listed in body.joints:
        if holds(state, listed):
            joint, bond = state.joints[listed >> 1], add_bond(state, site, joined_body(state, far_end(state, listed)))
            bond.pair, bond.lift, bond.patches = listed >> 1, PART + (listed & 1), listed & 1 == 0 or bond.other < 0
            bond.points, bond.bouncy = 1 + joint.axes[3].locked + joint.axes[5].locked + joint.swivel, False
            if bond.patches > 0:
                site.joints += 1
                survey_joint(state, joint, state.joint_needs[bond.pair])
            site.driven |= joint.driven
    if body.is_wet:
        site.driven |= length(body.immersion.flow) > 0.0
        if body.immersion.stiffness > 0.0:
            site.supported = True
            haste = max(body.speed / SAFE_TRAVEL, sqrt(length(state.gravity) * body.size) / SAFE_BOBBING) / body.size
            hurry(site, 1.0 / haste, haste)


@kernel
def most_bonds(state: State, body: Body) -> int:
    count = body.edges.count + body.joints.count
    if body.clump != NONE:
        for piece in state.glue.clumps[body.clump].pieces:
            count += state.bodies[piece.body].edges.count + state.bodies[piece.body].joints.count
    return count


@kernel
def survey(state: State, site: Site, body: Body) -> None:
    site.safe_time, site.haste, site.time_left = body.foresight, 1.0 / body.foresight, body.time_left
    site.rate, site.spin, site.dormant, site.tries = body.rate, length(body.spin), body.dormant, body.tries
    site.is_clump = body.clump != NONE
    if not site.is_clump:
        add_bonds(state, site, body)
        return
    clump = state.glue.clumps[body.clump]
    for piece in clump.pieces:
        add_bonds(state, site, state.bodies[piece.body])
    site.supported |= clump.anchor != NONE
    site.driven |= clump.anchor != NONE and state.bodies[clump.anchor].speed > 0.0


@task
def survey_bodies(state: State, worker: int, start: int, stop: int) -> None:
    """A clump takes the site of one of its pieces."""
    room = 0
    for index in range(start, stop):
        site, carrier = state.sites[index], state.bodies[state.active[index]].carrier
        clear(site)
        is_own = state.bodies[carrier].motion == DYNAMIC and state.bodies[carrier].site == index
        site.body, site.member = carrier if is_own else NONE, NONE
        room += most_bonds(state, state.bodies[carrier]) if is_own else 0
    place = atomic_add(state.surveyed_count, room)
    for index in range(start, stop):
        site = state.sites[index]
        prefetch_edges(state.bodies[state.active[min(index + 2, stop - 1)]])
        if site.body != NONE:
            site.first_bond = site.last_bond = place
            survey(state, site, state.bodies[site.body])
            place = site.last_bond


@kernel
def enlist(state: State, index: int) -> None:
    site, member = state.sites[index], push(state.members)
    site.member, member.site, member.body = state.members.count - 1, index, site.body
    member.first_bond, member.last_bond = state.bonds.count, state.bonds.count + site.last_bond - site.first_bond
    resize(state.bonds, member.last_bond)
    if site.last_bond > site.first_bond:
        prefetch(state.surveyed[site.first_bond])
        prefetch(state.surveyed[site.last_bond - 1])


@kernel
def flood(state: State, seed: int) -> Island:
    island = push(state.islands)
    clear(island)
    island.start, island.stop, island.safe_time = state.members.count, state.members.count, HUGE
    enlist(state, seed)
    while island.stop < state.members.count:
        site = state.sites[state.members[island.stop].site]
        for index in range(site.first_bond, site.last_bond):
            other = state.surveyed[index].other
            if other >= 0 and state.sites[other].member == NONE:
                enlist(state, other)
        island.contacts, island.joints = island.contacts + site.contacts, island.joints + site.joints
        island.supported, island.driven = island.supported | site.supported, island.driven | site.driven
        island.dormant, island.clumps = island.dormant + site.dormant, island.clumps + site.is_clump
        island.safe_time, island.haste = min(island.safe_time, site.safe_time), max(island.haste, site.haste)
        island.time_left, island.rate = max(island.time_left, site.time_left), max(island.rate, site.rate)
        island.spin, island.tries = max(island.spin, site.spin), max(island.tries, site.tries)
        island.stop += 1
    return island


@task
def describe_members(state: State, worker: int, start: int, stop: int) -> None:
    for index in range(start, stop):
        member = state.members[index]
        body, site = state.bodies[member.body], state.sites[member.site]
        member.inverse_mass, member.size = body.inverse_mass, body.size
        member.leverage = clamp(body.reach / (CUBE_REACH * body.size), 1.0, 2.5)
        member.load = (length(state.gravity) * body.gravity_scale + length(body.pull)) * body.mass + length(body.force)
        for place in range(member.first_bond, member.last_bond):
            state.bonds[place] = state.surveyed[place - member.first_bond + site.first_bond]
            if state.bonds[place].other >= 0:
                state.bonds[place].other = state.sites[state.bonds[place].other].member


@entry
def find_islands(state: State) -> None:
    state.flood += 1
    state.members.count = state.bonds.count = state.islands.count = 0
    resize(state.sites, state.active.count)
    resize(state.surveyed, 2 * (state.pairs.count + state.joints.count))
    resize(state.joint_needs, state.joints.count)
    atomic_store(state.surveyed_count, 0)
    share(state.team, survey_bodies, address(state), 0, state.active.count, 128)
    for index in range(state.sites.count):
        if state.sites[index].body != NONE and state.sites[index].member == NONE:
            island = flood(state, index)
            if island.dormant > 0 and stays_dormant(state, island):
                put_to_sleep(state, island)
                move_pieces(state, island)
                state.islands.count -= 1
    share(state.team, describe_members, address(state), 0, state.members.count, 128)
