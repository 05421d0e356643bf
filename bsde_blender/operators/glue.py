"""Glue pieces together, and free them again."""

from bpy.props import BoolProperty, FloatProperty
from bpy.types import Context, Object, Operator

from ..scene.data import glue, hosts, influences, solids, transforms
from ..scene.reports import bonds
from ..scene.session import scripting
from ..settings.glue import GAP, GROUND, STRENGTH
from .solids import chosen


def _pieces(context: Context) -> list[Object]:
    found = (solids.whole_of(obj) or obj for obj in chosen(context))
    pieces = {obj for obj in found if solids.is_solid(obj) or obj.type in solids.GEOMETRY_TYPES}
    usable = (obj for obj in pieces if not (solids.is_solid(obj) and obj.bsde.fluid) and not hosts.is_emitter(obj))
    return sorted(usable, key=lambda obj: obj.session_uid)


def _sets_off(obj: Object) -> bool:
    """Whether a piece is thrown or carried, and so is not meant to stay where it stands."""
    if not solids.is_simulated(obj):
        return False
    is_carried = solids.is_directed(obj) and not transforms.is_plain(obj)
    return is_carried or any(obj.bsde.velocity) or any(obj.bsde.angular_velocity)


class BSDE_OT_glue(Operator):
    """Bond the selected objects where they touch, making them solids if need be. They break where they are hit"""

    bl_idname = "bsde.glue"
    bl_label = "Glue"
    bl_options = {"REGISTER", "UNDO"}

    strength: FloatProperty(**STRENGTH, options={"SKIP_SAVE"})
    gap: FloatProperty(**GAP)
    use_ground: BoolProperty(**GROUND, options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select the pieces, in Object Mode")
        return context.mode == "OBJECT" and bool(context.selected_objects)

    def execute(self, context: Context) -> set:
        pieces = _pieces(context)
        if len(pieces) < 2 and not any(map(solids.makes_copies, pieces)):
            hint = "If they are one mesh, apply its modifiers and use Mesh › Separate › By Loose Parts in Edit Mode"
            self.report({"ERROR"}, f"Select at least two pieces to glue. {hint}")
            return {"CANCELLED"}
        if baked := next((each for each in pieces if solids.is_baked(each) or hosts.is_baked(each)), None):
            self.report({"ERROR"}, f"{baked.name!r} is baked; clear the bake first")
            return {"CANCELLED"}
        if not (is_ground_chosen := self.properties.is_property_set("use_ground")):
            self.use_ground = not any(map(_sets_off, pieces))
        # Beside its pieces, so that it comes along when their collection is appended or linked.
        homes = [each for each in pieces[0].users_collection if each.is_editable and not each.override_library]
        homes = [each for each in homes if each in context.scene.collection.children_recursive]
        added = glue.add(context.scene, pieces, homes[0] if homes else context.scene.collection)
        settings = added.bsde_glue
        settings.strength, settings.gap, settings.use_ground = self.strength, self.gap, self.use_ground
        needed, is_resting = bonds.weigh(scripting.at_start(context.scene), added)
        if is_resting and not is_ground_chosen:
            self.use_ground = settings.use_ground = False
        if needed > self.strength and not self.properties.is_property_set("strength"):
            self.strength = settings.strength = needed
        if count := bonds.count(scripting.at_start(context.scene), added):
            self.report(
                {"INFO"},
                f"Glued {len(pieces):,} object{'s' * (len(pieces) != 1)} with {count:,} bond{'s' * (count != 1)}",
            )
        else:
            self.report({"WARNING"}, "No bonds: no dynamic piece touches another. Raise Gap")
        return {"FINISHED"}


class BSDE_OT_unglue(Operator):
    """Take the selected pieces out of their glue, or remove the selected glue. The pieces stay solids"""

    bl_idname = "bsde.unglue"
    bl_label = "Unglue"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select glued pieces, or their glue")
        return any(influences.is_glue(obj) or glue.glues_of(obj) for obj in chosen(context))

    def execute(self, context: Context) -> set:
        count = glue.remove(context.scene, chosen(context))
        self.report({"INFO"}, f"Unglued {count:,} piece{'s' * (count != 1)}")
        return {"FINISHED"}


CLASSES = (BSDE_OT_glue, BSDE_OT_unglue)
