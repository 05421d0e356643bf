"""The world and the bake, in the Scene tab."""

from bpy.types import Context, Panel, Scene, UILayout

from ..scene.data import span
from ..scene.session.keeping import MEGABYTE
from ..scene.session.live import Live
from .widgets import draw_events, draw_note, draw_problem, draw_status, draw_with_unit, named_row, split_layout

MOST_PROBLEMS_LISTED = 8


class WorldPanel(Panel):
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "scene"


class BSDE_PT_world(WorldPanel):
    bl_label = "BSDE World"

    def draw(self, context: Context) -> None:
        layout, scene = split_layout(self), context.scene
        draw_status(layout, context)
        draw_problems(layout, context)
        _draw_start(layout, scene)
        column = layout.column()
        column.active = scene.use_gravity
        column.prop(scene, "gravity")
        layout.prop(scene.bsde, "time_scale")
        layout.prop(scene.bsde, "seed")


def draw_problems(layout: UILayout, context: Context) -> None:
    problems = Live.warnings(context.scene)
    for problem in problems[:MOST_PROBLEMS_LISTED]:
        box = layout.box()
        if problem.uid:
            button = box.operator("bsde.select", text=problem.name, icon="RESTRICT_SELECT_OFF", translate=False)
            button.uid = problem.uid
        draw_problem(box, context, problem)
    if len(problems) > MOST_PROBLEMS_LISTED:
        layout.label(text=f"{len(problems) - MOST_PROBLEMS_LISTED} more have problems")


def _draw_start(layout: UILayout, scene: Scene) -> None:
    if scene.bsde.is_property_set("frame_start"):
        layout.prop(scene.bsde, "frame_start", text="First Frame")
        if scene.bsde.frame_start != scene.frame_start:
            named_row(layout, "").operator("bsde.match_start", text=f"Match Scene ({scene.frame_start})")


class BSDE_PT_bake(WorldPanel):
    bl_label = "Bake"
    bl_parent_id = "BSDE_PT_world"

    def draw(self, context: Context) -> None:
        draw_bake(split_layout(self), context)
        self.layout.prop(context.scene, "frame_end", text="End")


def draw_bake(layout: UILayout, context: Context) -> None:
    live, column = Live.of(context.scene), layout.column(align=True)
    column.operator("bsde.bake")
    row = column.row(align=True)
    row.enabled = any(Live.of(each).baked_count for each in span.with_backgrounds(context.scene))
    row.operator("bsde.clear_bake")
    if live.simulation:
        (first, last), size = live.simulation.cached_frames, live.simulation.cache.size / MEGABYTE
        cached = f"frames {first} to {last} cached in {max(size, 1):,.0f} MB"
        draw_note(layout, context, f"{live.simulation.moving:,} moving; {cached}", "PLAY")
    if live.baked_count:
        kept = f", of which {live.kept_count:,} are kept until Clear Bake" * bool(live.kept_count)
        draw_note(layout, context, f"{live.baked_count:,} baked{kept}", "KEYTYPE_KEYFRAME_VEC")
    elif not live.simulation and not live.stale:
        draw_note(layout, context, "Nothing moves yet. Select objects and make them Dynamic.", "INFO")


class BSDE_PT_events(WorldPanel):
    bl_label = "Events"
    bl_parent_id = "BSDE_PT_world"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        draw_events(self.layout, context)


class BSDE_PT_steps(WorldPanel):
    bl_label = "Advanced"
    bl_parent_id = "BSDE_PT_world"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        layout = split_layout(self)
        for name in ("max_step", "min_step", "max_frame", "threads"):
            layout.prop(context.scene.bsde, name)
        draw_with_unit(layout, context.scene.bsde, "cache_limit", "MB")
        draw_with_unit(layout, context.scene.bsde, "disk_limit", "MB")
        named_row(layout, "").operator("bsde.clear_disk_cache")
        layout.prop(context.scene.bsde, "show_absent")


class BSDE_PT_timings(WorldPanel):
    bl_label = "Timings"
    bl_parent_id = "BSDE_PT_world"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        simulation, column = Live.of(context.scene).simulation, self.layout.column(align=True)
        if not (simulation and simulation.reached):
            column.label(text="Play some frames first")
            return
        timings = simulation.recording.timings
        for stage, seconds in (*timings.items(), ("each frame", sum(timings.values()))):
            named_row(column, stage.replace("_", " ").title()).label(
                text=f"{1000 * seconds / simulation.reached:.2f} ms"
            )


CLASSES = (BSDE_PT_world, BSDE_PT_bake, BSDE_PT_events, BSDE_PT_steps, BSDE_PT_timings)
