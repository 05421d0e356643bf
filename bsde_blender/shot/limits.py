"""How much a scene may hold. Beyond these, Blender would stall for many minutes or run out of memory."""

MOST_SOLIDS = 100_000
MOST_SHARDS = 20_000  # of one object
MOST_LINKS = 10_000  # of one curve
MOST_INSTANCED_PARTS = 1_000_000  # the meshes inside all the instances of one object
MOST_TRIANGLES = 10_000_000  # in one mesh
MOST_DYNAMIC_TRIANGLES = 2_000_000  # which are also welded, weighed and wrapped
# Frames × solids. Blender takes about 500 bytes for the keys of one solid on one frame.
LARGEST_BAKE = 20_000_000
MOST_COPY_KEYS = 50_000_000  # of all the copies in a bake; 32 bytes each
# Animated colliders and keyed settings are read for the whole range before the first step.
MOST_ANIMATED_FRAMES = 100_000
MOST_ANIMATED_SAMPLES = 5_000_000  # frames × objects
MOST_INSTANCE_SAMPLES = 1_000_000  # frames × the animated instances of one object; about 800 bytes each while read
MOST_DEFORMING_VERTICES = 50_000_000  # vertices × frames, of all deforming meshes; 12 bytes each


def animation_excess(frames: int, objects: int, most: int = MOST_ANIMATED_SAMPLES) -> str | None:
    """Why so much animation cannot be read, if it cannot."""
    if frames > MOST_ANIMATED_FRAMES:
        return f"it is animated over {frames:,} frames, and the limit is {MOST_ANIMATED_FRAMES:,}; shorten the range"
    if frames * objects > most:
        return (
            f"{objects:,} objects are animated over {frames:,} frames, and the limit is {most:,} "
            "objects × frames; shorten the range"
        )
    return None
