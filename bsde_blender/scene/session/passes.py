"""Notice when an exporter begins a pass over the frames, so that the whole scene can be checked first.

Renders have a handler for that. Exporters have none, and each kind gives itself away differently.
"""

import inspect
from weakref import WeakSet

import bpy
from bpy.types import Depsgraph, Operator


class Passes:
    def __init__(self) -> None:
        self.is_rendering = False
        self._graph, self._frame = 0, 0.0  # of the last call
        self._exporters: WeakSet[Operator] = WeakSet()
        self._viewport_render = 0

    def begins_in_own_graph(self, depsgraph: Depsgraph, frame: float) -> bool:
        """Compiled exporters make a depsgraph and go forwards. A new one can have the address of the last."""
        earlier, self._graph, self._frame = (self._graph, self._frame), depsgraph.as_pointer(), frame
        return not self.is_rendering and (earlier[0] != self._graph or frame <= earlier[1])

    def begins_in_viewport(self) -> bool:
        """Exporters in Python move the playhead, and so does Viewport Render Animation."""
        earlier, self._viewport_render = self._viewport_render, viewport_render()
        exporter = _calling_exporter()
        if exporter is None or exporter in self._exporters:
            return self._viewport_render not in (0, earlier)
        self._exporters.add(exporter)
        return True


def viewport_render() -> int:
    """The address of the one that is running, or 0."""
    running = (tool for window in bpy.context.window_manager.windows for tool in window.modal_operators)
    return next((tool.as_pointer() for tool in running if tool.bl_idname == "RENDER_OT_opengl"), 0)


def _calling_exporter() -> Operator | None:
    frame = inspect.currentframe()
    while frame := frame.f_back:
        if frame.f_code.co_name in ("execute", "invoke", "modal") and frame.f_code.co_argcount:
            caller = frame.f_locals.get(frame.f_code.co_varnames[0])
            if isinstance(caller, Operator) and _writes_files(caller):
                return caller
    return None


def _writes_files(operator: Operator) -> bool:
    return "export" in operator.bl_idname.lower() or hasattr(operator, "filepath") or hasattr(operator, "directory")
