"""Every tolerance of the engine. None is in metres: each is a share of a body's size, or has no unit.

A body's size is 6 V / A: a cube's edge, a ball's diameter, three times a plate's thickness. A pair takes the smaller.
A speed is a share of √(g · size), so a scene scaled by k behaves alike when its time is scaled by √k.
"""

MIN_SIZE = 0.01  # of a body's diameter, so that a sheet of paper does not ask for endless effort
REFERENCE_GRAVITY = 9.81  # m/s², sets the pace where the world's own gravity cannot

# Collision
MARGIN = 0.02  # surfaces this near get a contact, which only acts once they meet
REUSE_DISTANCE = 0.5 * MARGIN  # a pair that has moved less keeps its contacts: nothing new can have come into reach
TOUCH_DISTANCE = 0.002  # surfaces this near count as meeting
PRECISION = 1e-6  # of a distance between two shapes
BOUNDS_PADDING = 0.1  # a shape moves this far before the tree has to hear of it
SLOW_TRAVEL = 0.1  # a pair that moves less in a step is not traced along its path
SAFE_TRAVEL = 0.45  # how far an impact may send a body before it is collided again: its centre passes no wall
SAFE_FALL = 0.12  # likewise for time, in units of √(size / g): a small body rocks and rolls faster
SAFE_BOBBING = 0.25  # the same for a body afloat
SAFE_TURN = 0.5  # radians; likewise for turning, which contacts follow only to first order

# Contacts are springs as stiff as the substep allows. With one pushing and one relaxing sweep in each substep, a
# stack's slowest wave grows once (ω h)² passes 2.
SPRING_ANGLE = 1.1  # ω h
SPRING_DAMPING = 5.0  # ratio to critical
PUSH_OUT_SPEED = 1.0  # overlapping bodies part no faster
SPRUNG_OVERLAP = 2e-5  # what a spring may see of an overlap beyond the part that its load explains
BOUNCE_SPEED = 0.1  # a slower impact would hop by less than half a percent of the size

# Effort
MIN_SUBSTEPS = 7  # in a step, for bodies in contact
SUBSTEPS_PER_PASS = 2.0  # at least, between two collision passes
MAX_SUBSTEPS = 32  # between two collision passes; rounding errors of the warm start build up over a round
MEAN_SQUEEZE = 0.0016  # sinking under load, with each contact weighted by its own
TOWER_LEVELS = 8  # taller towers get more: one buckles once squeeze × levels² reaches 1.3 (Greenhill, 1881)
MAX_SQUEEZE = MARGIN  # the same at the worst contact
JOINT_STRETCH = 0.004  # of a link's length, in a chain or tree
NET_STRETCH = 0.04  # the same where joints form loops, which share out the load
SWING_STEP = 0.01  # the longest substep of a jointed body, in units of √(length / g)
PINNING = 8.0  # a body this many times heavier holds down the one under it
SUBSTEP_TURN = 0.25  # radians

# A piece that is knocked out of glue would jam between rigid neighbours, where a real one loses its corners.
CLEARANCE = 0.2  # so it may be driven this far into them
CRUMBLING_TIME = 1.5  # for this long, in units of √(size / g)
CRUMBLING_SPEED = 0.5  # by a fast motion, though never by its weight

# Sleep
SLEEP_SPEED = 0.003
SLEEP_TIME = 3.0  # in units of √(radius / g), the time that a body needs to begin toppling
