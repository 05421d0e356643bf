"""Every tolerance and tuned constant of the step. No length is in metres: each is a share of a body's size.

A body's size is 6 V / A: a cube's edge, a ball's diameter, three times a plate's thickness. A pair takes the smaller.
A concave mesh has at least 0.4 of its hull's size, or a thin cup would ask for the steps of a grain.
A speed is a share of √(g · size), so a scene scaled by k behaves alike when its time is scaled by √k.

What stays beside a kernel changes no result, as a batch size does, or is part of a layout or a formula.
"""

MIN_SIZE = 0.01  # of a body's diameter, so that a sheet of paper does not ask for endless substeps
REFERENCE_GRAVITY = 9.81  # m/s², sets the pace where the world's own gravity cannot

# Collision
MARGIN = 0.02  # surfaces this near get a contact, which only acts once they meet
REUSE_DISTANCE = 0.5 * MARGIN  # a pair that has moved less keeps its contacts: nothing new can have come into reach
TOUCH_DISTANCE = 0.002  # surfaces this near count as meeting
PRECISION = 1e-6  # of a distance between two shapes
BOUNDS_PADDING = 0.1  # a shape moves this far before the tree has to hear of it
SLOW_TRAVEL = 0.1  # a pair that moves less in a step is not traced along its path
SAFE_TRAVEL = 0.45  # how far an impact may send a body before it is collided again: its centre passes no wall
UNSEEN_OVERLAP = 0.04  # how far an impact may drive a body into one with which it has no contact yet
PASSED_ON = 0.7  # the share of an impact's speed that is expected at the next body, as after a glancing blow
SAFE_FALL = 0.12  # likewise for time, in units of √(size / g): a small body rocks and rolls faster
SAFE_BOBBING = 0.25  # the same for a body afloat
LURCH = 0.05  # how far a motor that has just changed its speed may move a body before it is collided again
SAFE_TURN = 0.5  # radians; likewise for turning, which contacts follow only to first order

# Contacts are springs as stiff as the substep allows. With one pushing and one relaxing sweep in each substep, a
# stack's slowest wave grows once (ω h)² passes 2.
SPRING_ANGLE = 1.1  # ω h
SPRING_DAMPING = 5.0  # ratio to critical
PUSH_OUT_SPEED = 1.0  # overlapping bodies part no faster
SPRUNG_OVERLAP = 2e-5  # what a spring may see of an overlap beyond the part that its load explains
BOUNCE_SPEED = 0.1  # a slower impact would hop by less than half a percent of the size

# Substeps
MIN_SUBSTEPS = 7  # in a step, for contacts that are swept
MIN_DIRECT_SUBSTEPS = 2  # and for those that are solved directly
SUBSTEPS_PER_PASS = 2.0  # at least, between two collision passes
MAX_SUBSTEPS = 32  # between two collision passes; rounding errors of the warm start build up over a round
SUBSTEP_TURN = 0.25  # radians
MAX_TURN = 1.0  # radians in a substep; reached only where MINSTEP forbids the rate that the spin asks for
TUMBLE_PRECISION = 1e-13  # the square of what is left of the error of a spin, which is stored in float32
UNSWAYED_TURN = 1e-3  # radians in a substep; a body that is held and turns less has no gyroscopic torque to speak of
BLOWN_UP = 1e9  # m/s, three times the speed of light
PINNING = 8.0  # a body this many times heavier holds down the one under it

# The bounds on the errors of a round
MEAN_SQUEEZE = 0.0016  # overlap under load, with each contact weighted by its own
MAX_SQUEEZE = 0.002  # the same at the worst contact; a body has two sides, and may give half a percent
TUMBLING_SQUEEZE = 0.005  # the mean in an island that is tumbling, whose loads are mostly those of impacts
HEAP_SQUEEZE = 0.02  # and at the worst contact of an island too dense to factor, while it lasts
HEAP_DENT = 0.05  # or for a moment
SWAY = 0.002  # mean squeeze times the square of the number of bodies; a tower buckles at 1.3 (Greenhill, 1881)
LARGE_SWAY = 0.05  # the same for a large island, which is costly to factor, with its greatest load in body weights
STANDING_SPEED = 0.02  # an island whose loaded surfaces slide more slowly is a structure, and not a tumble
STIRRED_SPEED = 0.2  # the same for one that is being solved directly, since going back to sweeps would stir it
MAX_CREEP = 0.001  # of a contact that friction holds
RIM_WOBBLE = 0.003  # radians in a step by which a point of contact runs round a rim; sweeps would brake that
RIM_TURN = 0.15  # radians that a point of contact may run round a rim while its direction is held
FEW_BODIES = 4  # among more, a coin has no room to wobble
FOLLOWED_PHASE = 0.5  # radians of a cap's rocking that one swept round can follow
FLAT_LEAN = 0.05  # radians; a cap that leans less lands on its face within a round, and sinks no deeper
MAX_ROCKING_ARM = 0.25  # of the radius; a longer arm would hold a leaning coin up
RIM_SUBSTEPS = 56  # in a step, at most, for that: enough for a coin that is half a degree from flat
NET_STRETCH = 0.02  # of a link's length, where joints are too many to factor
MAX_RESIDUAL = 1e-4  # how far from its solved place a constraint may end a substep
CONTACT_LENIENCE, FRICTION_LENIENCE = 5.0, 30.0  # times as far, for a gap and for an anchor
ENERGY_DEFECT = 2e-3  # of the energy of motion: what a round may gain or lose in joints that should do no work
LOST_ENERGY_DEFECT = 0.05  # and further, this share of what friction, impacts and motors really gave or took
RETAKE = 1.3  # a round is taken again if it needs this many times its rate
MOST_REFINEMENT = 4.0  # of the direct solver's rate at once, since a large error says little
MAX_RETAKES = 4
KEEP_RATE = 0.7  # while this share of a rate is needed it falls slowly, since each change of stiffness stirs a stack
RATE_DECAY = 0.98  # in a round. It must fall, as bodies that are wedged overlap alike at any rate.
EASING_STEPS = 15.0  # in which the rate of a heap changes by a factor of e, unless more is needed at once
RATE_SWINGS = 3.0  # of the whole island, over which a mechanism without friction forgets the rate that it needed
HELD_RATE = 0.4  # and it keeps its rate until that has fallen to this share
TROUBLE = 0.005  # an error that cannot be made smaller is reported from here on
VISIBLE_DROP = 0.05  # of an island's extent: the fall whose energy such an error is judged against, at least
TROUBLED_TIME = 0.05  # s, about a frame: what passes sooner is hardly seen
GRIP_DEPTH = 0.05  # keyed fingers hold a thing by being keyed a little into it, which is no trouble; nor is a wedge

# The direct solver
SLENDER = 32  # products of blocks for each body in one factorisation; a tree takes 1, and a block tower about 20
SPARE_PRODUCTS = 500  # that any island may take besides
COSTLY_SWEEPS = 3.0  # times the least number; from here on factoring is quicker
LARGE_COSTLY_SWEEPS = 10.0  # the same for a large island
HOPELESS_SWEEPS = 1.3  # times the most that MINSTEP allows; from here on even a tumbling heap is factored
HARD_FACTORINGS = 12  # in each substep; an island that takes more is not as calm as it looks
STEP_FACTORINGS = 120  # of an island with contacts in one step, which then costs some 30 times an ordinary one
SPARE_FACTORINGS = (
    400_000  # and this many more, over the number of its contacts: some 0.3 s, which a heavy blow can need
)
UNEVEN_MASSES = 50.0  # where they differ by more, sweeps converge too slowly to be worth refining
CHAINLIKE = 3  # products for each body, at most; sweeps are at their worst there, so it has no such limit
HARD_WORK = 30_000  # factorings times contacts in a round, some 20 ms; less than that is never too hard
HARD_ROUNDS = 4  # in a row; fewer may be only the start, or a knock
SMALL_ISLAND = 24  # bodies; it costs little to factor, however it moves
MODEST_ISLAND = 50  # and this one while it is calm
REFUSAL_STEPS = 30  # for which an island that was too dense or too hard is not looked at again
LEAST_RIGIDITY = 1e3  # times an island's mass: each substep leaves a thousandth of an error
STRAIN = 1e-6  # under the weight of the whole island, about as in steel
MAX_CONDITION = 1e11  # rigidity over the mass of the lighter body, which leaves float64 five digits
KEYED_RIGIDITY = 0.02  # what a moving collider has of that, so that it gives before the floor does
KEYED_PUSH = 100.0  # times the weight of the island: the most that an overlap with a moving collider pushes with
MOTOR_RIGIDITY = 0.01  # likewise for a motor of unlimited strength
MEMORY = 0.9  # the share of its last impulse that an equation starts from; all of it would wind up in a loop
FORCE_MEMORY = 0.98  # likewise for what an error may push with: a pinch then grips with 50 times the weight
CORRECTION_RIGIDITY = 30.0  # times an island's mass; a wedge that is narrower than its root is not forced open
WEDGED_PATCHES = 5  # two shapes that touch in so many directions are a wedge in its seat
WEDGED_DEPTH = 1e-3  # from which friction no longer holds it against correction
MAX_CORRECTION = 0.1  # how far one round's correction may move a body
TOUCHING = 3e-6  # of the unit of a stop: a gap or an overlap that counts as none
FRICTION_STRAIN = 3e-4  # how far a face that sticks has given when it is about to slip
FORCE_PRECISION = 1e-3  # of the lighter body's weight, or of the speed of an impact
POSITION_PRECISION = 1e-6
FRICTION_PRECISION = 0.005  # of the bound, in the first iterations
LOOSE_FRICTION_PRECISION = 0.1  # and after them, when only how faces share their friction is still changing
FIRST_ITERATIONS, NEWTON_ITERATIONS, INTERIOR_ITERATIONS = 3, 12, 60
# Of the many small frictions in a ragdoll or a rope, some are always about to slip. Newton's method would chase them,
LIMP_FRICTION_PRECISION = 0.5  # so from LOOSE_FRICTION_PRECISION on, each iteration asks less of them, down to this
LIMP_POSITION_PRECISION = 3e-5
LIMP_CREEP = 2.5e-4  # radians in √(span / g): the friction of such a joint grows to its bound over this rate
MAX_ALIGNMENT = 0.99  # below 1, so that a light body between two faces that slip keeps some stiffness
PATH_ALIGNMENT = 0.5  # and lower still on the central path, where all loads change at once
FAST_DESCENT, SLOW_DESCENT = 0.1, 0.3  # along the central path, after a step that kept to it and one that did not
MAX_PASSES = 6  # at placing the bodies in one substep
TENSION_MEMORY = 0.8  # from one substep to the next
SPOKE_COSINE = 0.8  # a rim's lowest point that would jump further in a substep has passed through lying flat
SERVO_RATE = 0.5  # the share of the way to its target that a servo asks for in a substep

# A piece that is knocked out of glue would jam between rigid neighbours, where a real one loses its corners.
CLEARANCE = 0.5  # so it may be driven this far into them
CRUMBLING_TIME = 1.5  # for this long, in units of √(size / g)
BURSTING_TIME = 0.3  # at first by anything, since its weight moves it only by 4% in that time
CRUMBLING_SPEED = 0.5  # and then only by a fast motion
SETTLING_TIME = 6.0  # by which it has been eased out of them again, and begins to load what it lies on
RUBBLE_CONTACTS = 48  # an island of broken pieces that has more is a heap, and is never factored
RUBBLE_SUBSTEPS = 32  # in a step, at most, for the overlaps of such a heap; what needs more would be ground to dust

# Sleep
SLEEP_SPEED = 0.003
LIMP_SLEEP_SPEED = 0.01  # a ragdoll's damped joints would ooze for many seconds at a speed that is hardly seen
SLEEP_TIME = 3.0  # in units of √(radius / g), the time that a body needs to begin toppling

# The inside of a heap; see solver/burial.py
LARGE_HEAP = 300  # bodies; a smaller one soon sleeps as a whole
GRAIN_TRAVEL = 3.0  # what has come so far was poured or has fallen, and was not built
GRAIN_MASSES = 8.0  # grains differ by no more, which is twice the width
GRAIN_DRIFT, GRAIN_TIME = 0.1, 2.0  # a grain is restless until it has kept so near a spot for so long, in √(size / g)
GRAIN_SPEED = 0.2  # and whenever it is this fast, which it is after falling 2% of its size
FREE_COVER = 2  # contacts from the nearest restless body, up to which a grain is dug out
BURYING_COVER = 3
BURYING_SPEED = 0.02  # the most at which a grain with another above it is stopped
NO_COVER = -100  # which reaches through any heap

# Broad phase
LOOK_AHEAD = 2.0  # steps of travel that padded bounds allow for, so that a steady mover is refitted every other step
REINSERTION = 10  # a leaf looks for a better place in the tree on one move in so many
MAX_SLACK = 6.0  # bounds that have this many paddings to spare are tightened; fresh ones have 2 √3
# Times the reach of a fluid's surface: how far its water goes down, which must be finite for the tree
FLUID_DEPTH = 1000.0

# Distances and manifolds
STAND_OFF = 1e-3  # of the pair's size: how far outside the target is put, so that directions to it are well defined
ADVANCE_ACCURACY = 2.0  # a gap this many times its error is good enough to advance by
TRAVEL_PRECISION = 1e-4  # of a pair's travel; on a curved shape, each further digit costs two iterations
MAX_GJK_ITERATIONS = 48  # bounds the time that two curved shapes can take; polyhedra end by themselves
MAX_ADVANCES = 16  # bounds the time that a grazing, spinning pair can take; it is then met where it has got to
FACING = 0.3  # cosine; a face that is turned further from the normal is too steep to measure against
FLUSH = 0.9999  # cosine; a face this near to the normal lends its own, which is exact
PARALLEL = 0.98  # cosine; two lines that cross at a wider angle touch in one point
FLANK_COSINE = 0.9  # a tilted cap's two extra corners must lie nearer to its lowest point than the usual ones, at 0.87
FULL_OUTLINE = 0.95  # a point this nearly as far out as the corners of a patch shows that its outline is round
SAME_SURFACE = 0.95  # cosine, 18°; within it, a triangle continues the surface that a body has sunk into
LEAN = 1e-5  # radians that a normal may lean over an edge that should not be felt
SAME_NORMAL = 0.999  # cosine, 2.6°; points whose normals are this alike share a manifold
SUCCESSOR = 0.9  # cosine; a new manifold this near in direction takes over an old one's forces
MANY_PATCHES = 8  # beyond this many, each further manifold gathers normals from a wider cone
LEAST_DEFLECTION = 0.6  # sliding surfaces must not pass each other in a round either
LONGEST_TRAVEL = SAFE_TRAVEL / LEAST_DEFLECTION  # of two that touch, in a round
CCD_ROUNDS = 3.0  # rounds that a body's pairs are traced ahead, so that its next round can be longer than its last

# Concave meshes
FACING_LEAN = 0.12  # radians by which two features may fail to face each other, and further by half their turn
STRICT_LEAN = 0.005  # within this they are a true local minimum of the distance
NEARBY_NORMAL = 0.85  # cosine; other features that face this alike are taken to belong to the same one
NEARBY_FEATURE = 0.2  # and those this near may share its normal
KNOWN_NORMAL = 0.7  # cosine; an overlap may go on in a direction this near to that of its last contact
SHARP = 0.7  # cosine; an edge that bends further is a corner that things slide past
CROSSING = 1e-3  # sine; edges that are nearer to parallel touch only at their ends
FACE_SLACK = 1e-4  # how far beside a face a corner may land, so that equal things can stand on each other
FEW_FACES = 32  # a hull with no more has each tried as the way out of a triangle
FACET_COSINE = 0.8  # the features of a round thing that face this nearly towards a contact stand for its circle
MOST_GROUPS = 16  # of points with one normal that a pair keeps
THINNED_GROUPS = 6  # that touch, where many do; more would share a load in ways that the solver is slow to find
DEEP_HULL = 0.1  # hulls that overlap by more are not tried again
HULL_PASSES = 6  # for this many passes, and two that overlap at all away from their meshes for half as many
LIKELY_ROUND = 0.4  # of the horizon
UNSEARCHED = 0.25  # of the way that two meshes could go beyond that
LANDING_SPANS = 5.0  # features that would meet within so many spans are judged where they meet, and not where they are
DEEPEST_FEATURE = 0.5  # a deeper overlap is a tangle, however it came about
MOST_SLICES = 64  # of the horizon, each of which is searched as a straight path
TANGLE_PASSES = 16  # after so many, two meshes are checked for an overlap that no contact has seen
WAY_GROWTH = 1.5  # from one trial of a way out to the next
DOWNWARD_COST = 4.0  # a way out of scenery that leads down counts as this many times as long
MOST_CROSSINGS = 64  # places at which a tangle is pushed, at most

# Contacts
UNLOADED_WEIGHT = 0.01  # what a touching point with no force counts for, in finding the centre of pressure
CORRECTION_SWEEPS = 2  # in a round; what they leave of an overlap is taken up by the next
CORRECTION_SPEED = 0.5  # of PUSH_OUT_SPEED, so that correction never outruns the springs
CORRECTION_STEP = 0.05  # of the size in one round, within which contacts stay true
ANCHOR_SLACK = 0.001  # a swept contact may creep this far from its anchor, so that a stack at rest is left in peace
ANCHOR_RECOVERY = 0.3  # the share of its creep that a contact takes back in a round; more would set a stack ringing
CREEPING_SPEED = 0.01  # surfaces that slide more slowly have no ratio of sliding to twisting
LOAD_MARGIN = 2.0  # a load may waver by this factor without the spring's depth being called excess

# Bounces
HEAP = 100  # bodies in an island; among so many, BOUNCE_SPEED is that of the rebound, which is all that shows
LEAST_BOUNCES = 8  # that one manifold may make in one substep; a body caught between two others could bounce for ever
MAX_BOUNCES = 300  # more than that, which is enough for a ratio of masses of 10,000
EARLY = 1.01  # so that rounding never lets the contact solver meet an impact first
BOUNCE_SWEEPS = 48  # at most, to share an impact between its points
RESCALING_SWEEPS = 8  # after each so many, and so after the last, their impulses are scaled to fit
FRICTION_SWEEPS = 8  # and its friction between its manifolds
BOUNCE_PRECISION = 1e-6  # of its speed
JOLT = 0.25  # a change of velocity that would take a body this many sizes off course in a step
AUDIBLE_HIT = 4.0  # an impact is reported from this many times the square of the least speed that bounces
STOPPED = 0.5  # a point that keeps more of its closing speed has not hit yet

# Joints
STEPS_PER_PERIOD = 24  # of a spring: its frequency is then right within 0.6%
FASTEST_SPRING = 0.5  # swings in a step; a faster spring cannot be seen to swing, and is only kept stiff
CLOSING_SPEED = 2.0  # times √(g · span): a joint that starts apart, or fights another, is pulled together no faster
RUBBING_TIME = 0.06  # in √(span / g); times span and load, the damping that its load adds to a joint that has any
BRAKING = 0.8  # the share of its force that a servo plans to stop with
ALIGNED_ANGLE, ALIGNED_OFFSET = 0.05, 0.02  # radians and spans within which two joints are meant to share an axis
GIMBAL_LOCK = 0.01  # the least cosine of the middle angle that is reckoned with
DEPENDENT = 1e-11  # an axis that keeps less of its inverse mass than this is already held by the locked ones

# Forces
OFF_CENTRE = 0.1  # the blow lands this share of the way to the corner nearest the blast, which sets things tumbling
GUST_RATE = 2.0  # 1/s at which a field's noise changes
STRONGEST_FIELD = 1e9  # m/s²; keeps a field finite at its own centre
# Ω, in 1/s, of a body that follows with all its strength: it lags 3 mm for each g that it is asked for
TIGHTEST_FOLLOW = 60.0
CARRYING_FOLLOW = 0.25  # from this strength on, a body that follows does not sag
CATCHING_UP = 3.0  # times √(g · size): the top speed of going back, so that what stands in the way is not crushed
STIRRING = 1e-3  # of gravity: a change of the fields that wakes a body

# Fluids
SPIN_DRAG = 10.0 / 3.0  # a ball's spin dies this much faster than its speed: 8 π μ r³ / I against 6 π μ r / m
MAX_CUTS = 8  # planes by which a fluid clips one shape; this bounds the cost of a finely faceted fluid
SAME_BOUNDARY = 0.9  # cosine; one plane stands for all faces of a fluid that are this parallel
WATER_LINE = 0.5  # cosine; a boundary that faces up by more is a water line
ADDED_MASS = 0.5  # of the displaced fluid moves with the body, as for a ball
WAVE_DAMPING = 0.25  # ratio to critical: a bobbing body loses its energy to the waves that it makes
LEVEL_WAVES = 0.3  # the square root of how much of that is left for moving level and turning about the vertical

# Glue. What depends on the material is in bonds/materials.py.
BOND_GAP = 0.05  # of the smaller piece: what counts as touching, unless a gap is given
SLIVER = 0.02  # of the size: a narrower patch is a line or a point
BOND_SPOT = 0.15  # of the size: the half width of the dab of glue that such a contact gets
SAME_PATCH = 0.9  # cosine; contact points that face alike belong to one bond
MOST_BONDS = 100  # for each shape; a wall has 3
TORN = 0.25  # of the size: a bond whose two sides have been moved this far apart is broken
BULK_FILLING, BAR_FILLING = 0.6, 0.85  # see `beam_axis`: irregular cells have 0.45, bricks 0.5 and a bar 1
SHORTEST_BOND = 0.25  # of the way between two pieces' centres, for those that lap each other
FOOTING_SCATTER = 1.5  # the most by which the stress in one bond of a footing passes what a plane section would have
BROAD_FOOTING = 0.02  # of a thing's mean section; a water tower's legs have 0.04, and the facets of a ball 0.005
SUDDEN_STRENGTH = 1.5  # times as much, that concrete and its like bear under a blow (fib Model Code 2010, 5.1.11.2)
CRUSHING_SHARE = 0.9  # of a blow's energy, at most; the rest is for cracks through what still stands in its way
SPREAD_FOOTING = 0.25  # of its length; feet that are further apart are no single point
PRESSURE_SCATTER = 0.25  # of the pressure through two pieces: the stray stress that their irregular shapes can cause
SAFE_ON_SPRINGS = 0.2  # of its strength; supports that neither lift nor slide can hide up to four fifths of a stress
RELEASES = 3  # times that more than that is solved again, with those that do
PUNCHING = 2.0  # thicknesses around its striker, to which a slab is punched out (EN 1992-1-1, 6.4.2)
RUNNING_SHARE = 0.02  # of the energy of a blow that shatters, which goes into long cracks
CHIP = 0.1  # of a cluster's mass; when less has come loose, a crack runs on in the rest
PINCHING = 3.0  # times the impulse that would carry a cluster along; a bounce takes two
SUPPORT_STIFFNESS = 30.0  # times that of all a piece's bonds, so that a stray force goes straight into the ground
HERTZ = 1.4  # a ball's impulse over its greatest force is this times (radius / c) (c / v)^(1/5), with c that of sound
MAX_CRACKINGS = 16  # times that one round is taken again because a blow has freed pieces
CRACK_PASSES = 8  # times that the stress at a running crack is found anew, before the world moves on
FIRST_TO_GO = 0.8  # bonds within this share of the worst stress break together; in the next pass, within its square
TEARING = 2.0  # a ductile bond with this many times the stress at the rim of a crushed zone has no time to yield
MOST_STRESS_ITERATIONS = 400  # in one solve; a building of 2,000 pieces needs about 100
CONVERGENCE_STEPS = 120  # steps that a cluster is kept awake for its stress to converge
STRESS_TOLERANCE = 3e-3  # of the load, for a cluster that is near to its first crack
CLOSE_CALL = 1.5  # which it is within this factor
ROUGH_TOLERANCE = 0.05  # the same otherwise
BLOW_TOLERANCE = 0.02  # and for a blow, whose stress can be hundreds of times the strength
CREEPING = 1e-3  # times √(g · size); a contact that closes more slowly is a steady load, not a blow

# Queries
EDGE_SLACK = 1e-9  # of a triangle, so that rounding lets no ray through between two
MAX_SWEEP_ADVANCES = 64  # each at least halves the way to a grazing touch, which is the slowest case
