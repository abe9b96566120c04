"""A PyVista plotter as one HTML page that needs no server, no network and no OpenGL on this side.

stpyvista's own exporter forks a process, which hangs under Streamlit and cannot work where processes are spawned. This
one leans on private names of trame-vtk: keep that package pinned, and keep the browser test passing.
"""

import io
import json
import os
import threading
import zipfile
from functools import cache

import pyvista as pv
from trame_vtk.modules.vtk import serializers
from trame_vtk.modules.vtk.serializers.cache import PROP_CACHE
from trame_vtk.tools.vtksz2html import write_html
from vtkmodules.vtkCommonCore import vtkLogger

_ICONS = "https://kitware.github.io/vtk-js/icon/"
"""The viewer would fetch its icons from here."""
_SERIALISING = threading.Lock()


def new_plotter(size: tuple[int, int] = (900, 520)) -> pv.Plotter:
    # Nothing is rendered here, but on Linux VTK's usual window ends the process if it finds no OpenGL.
    os.environ.setdefault("VTK_DEFAULT_OPENGL_WINDOW", "vtkOSOpenGLRenderWindow")
    vtkLogger.SetStderrVerbosity(vtkLogger.VERBOSITY_ERROR)  # or it warns of that missing OpenGL for every scene
    return pv.Plotter(off_screen=True, window_size=list(size), lighting="none")


@cache
def _prepare() -> None:
    serializers.configure_serializer(skip_light=False, encode_lut=True)
    serializers.initialize_serializers()


def to_html(plotter: pv.Plotter, overlay: str = "") -> str:
    """The interactive scene, with the markup `overlay` on top of it."""
    context = serializers.SynchronizationContext()
    context.set_ignore_last_dependencies(True)
    plotter.reset_camera_clipping_range()
    with _SERIALISING:
        _prepare()
        window = plotter.render_window
        scene = serializers.serialize(None, window, serializers.reference_id(window), context, 0)
        PROP_CACHE.clear()
    hashes = {
        entry["hash"]: {**entry, "content": context.get_cached_data_array(entry["hash"])}
        for entry in serializers.extract_array_hash(scene)
    }
    archive, page = io.BytesIO(), io.StringIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as files:
        files.writestr("index.json", json.dumps({"scene": scene, "hashes": hashes}))
    write_html(archive.getvalue(), page)
    viewer, end, rest = page.getvalue().replace(_ICONS, "data:,").rpartition("</body>")
    return viewer + overlay + end + rest
