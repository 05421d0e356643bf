"""Pieces that several panels draw."""

import textwrap
from typing import Any

from bpy.types import Context, Object, Panel, PropertyGroup, UILayout

from ..scene.reports import events
from ..scene.session import live

# In pixels at a resolution scale of one.
LETTER_WIDTH = 6.2
MARGINS = 80
MOST_EVENTS_LISTED = 8
EVENT_ICONS: Any = {"BEGIN": "IMPORT", "END": "EXPORT", "BREAK": "UNLINKED"}


class PhysicsPanel(Panel):
    bl_space_type = "PROPERTIES"
    bl_region_type = "WINDOW"
    bl_context = "physics"

    @staticmethod
    def suits(settings: PropertyGroup) -> bool:
        """Whether the panel has anything to offer with these settings."""
        return True


def split_layout(panel: Panel) -> UILayout:
    layout = panel.layout
    layout.use_property_split = True
    return layout


def named_row(layout: UILayout, name: str) -> UILayout:
    """The right half of a row that lines up with the properties around it."""
    row = layout.split(factor=0.4)
    label = row.row()
    label.alignment = "RIGHT"
    label.label(text=name)
    row.use_property_split = False
    return row


def draw_with_unit(layout: UILayout, settings: PropertyGroup, name: str, unit: str) -> None:
    """For the units that Blender does not have."""
    row = layout.row(align=True)
    row.use_property_decorate = False
    named_row(row, settings.bl_rna.properties[name].name).prop(settings, name, text=unit)
    row.prop_decorator(settings, name)


def draw_switched(layout: UILayout, settings: PropertyGroup, switch: str, name: str, heading: str) -> None:
    row = layout.row(align=True, heading=heading)
    row.prop(settings, switch, text="")
    value = row.row(align=True)
    value.active = getattr(settings, switch)
    value.prop(settings, name, text="")


def draw_note(layout: UILayout, context: Context, text: str, icon: Any) -> None:
    """A label that wraps, where Blender's own would lose its middle."""
    letters = (context.region.width / context.preferences.system.ui_scale - MARGINS) / LETTER_WIDTH
    column = layout.column(align=True)
    for number, line in enumerate(textwrap.wrap(text, max(int(letters), 12))):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)


def draw_problem(layout: UILayout, context: Context, problem: Any) -> None:
    verdict = problem.verdict.removeprefix("is ").capitalize() if problem.uid else f"{problem.name} {problem.verdict}"
    draw_note(layout, context, f"{verdict}: {problem.cause}.", "ERROR")


def draw_own_problems(layout: UILayout, context: Context) -> None:
    draw_problems_of(layout, context, (0, context.object.session_uid))


def draw_problems_of(layout: UILayout, context: Context, uids: tuple[int, ...]) -> None:
    for problem in live.Live.warnings(context.scene):
        if problem.uid in uids:
            draw_problem(layout.box(), context, problem)


def draw_events(layout: UILayout, context: Context, trigger: Object | None = None) -> None:
    """The events around the playhead, of one trigger or of the whole scene."""
    scene = context.scene
    found = [e for e in events.so_far(scene, live.Live.of(scene).simulation) if trigger in (None, e.object)]
    past = sum(event.frame <= scene.frame_current for event in found)
    first = max(min(past - MOST_EVENTS_LISTED // 2, len(found) - MOST_EVENTS_LISTED), 0)
    column = layout.box().column(align=True)
    for event in found[first : first + MOST_EVENTS_LISTED]:
        row = column.split(factor=0.28)
        row.active = event.frame <= scene.frame_current
        row.label(text=f"{event.frame:.1f}", icon=EVENT_ICONS[event.kind])
        blow = f", {event.impulse:,.{0 if event.impulse >= 100 else 2}f} N·s" if event.impulse else ""
        row.label(text=event.names[1] + blow if trigger else str(event), translate=False)
    if not found:
        column.label(text="None in the frames played so far")
    elif len(found) > MOST_EVENTS_LISTED:
        column.label(text=f"{len(found)} in all")
    layout.operator("bsde.mark_events", icon="MARKER_HLT")


def draw_status(layout: UILayout, context: Context) -> None:
    if activity := live.Live.of(context.scene).activity:
        layout.progress(text=activity[0], factor=activity[1])
