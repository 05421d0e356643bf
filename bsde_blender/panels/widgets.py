"""Pieces that several panels draw."""

import textwrap
from typing import Any

from bpy.types import Context, Panel, UILayout

from ..scene import live
from ..scene.compiling import kernels

# In pixels at a resolution scale of one.
LETTER_WIDTH = 6.2
MARGINS = 80


def split_layout(panel: Panel) -> UILayout:
    layout = panel.layout
    layout.use_property_split, layout.use_property_decorate = True, False
    return layout


def draw_note(layout: UILayout, context: Context, text: str, icon: Any) -> None:
    """A label that wraps, where Blender's own would lose its middle."""
    letters = (context.region.width / context.preferences.system.ui_scale - MARGINS) / LETTER_WIDTH
    column = layout.column(align=True)
    for number, line in enumerate(textwrap.wrap(text, max(int(letters), 12))):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)


def draw_status(layout: UILayout, context: Context) -> None:
    if kernels.error:
        draw_note(layout.box(), context, kernels.error, "ERROR")
    elif activity := live.activity(context.scene):
        layout.progress(text=activity[0], factor=activity[1])
