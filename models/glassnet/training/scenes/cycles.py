"""Path-traces a layout with Blender's Cycles."""

import tempfile
from pathlib import Path
from typing import Any

import bpy
import numpy as np
import OpenEXR
from numpy.typing import NDArray

from glassnet.training.scenes import shaders
from glassnet.training.scenes.layers import FINISH_CODES, Layers
from glassnet.training.scenes.layout import Layout
from glassnet.training.scenes.shots import View

OPTICAL_FROM_BLENDER = np.diag([1.0, -1.0, -1.0, 1.0])
FARTHEST_M = 200.0
Passes = dict[str, NDArray[np.float32]]


class Renderer:
    """Owns Blender's one global scene, so a process has at most one."""

    def __init__(self, size: tuple[int, int], samples: int, threads: int) -> None:
        bpy.ops.wm.read_factory_settings(use_empty=True)
        self.scene = scene = bpy.context.scene
        render, cycles = scene.render, scene.cycles
        render.engine = "CYCLES"
        render.resolution_x, render.resolution_y = self.size = size
        render.threads_mode, render.threads = ("FIXED", threads) if threads else ("AUTO", 1)
        render.use_persistent_data, render.use_compositing = True, False
        render.image_settings.file_format = "OPEN_EXR_MULTILAYER"
        render.image_settings.exr_codec = "NONE"
        cycles.samples, cycles.use_adaptive_sampling, cycles.filter_width = samples, False, 1.1
        cycles.max_bounces, cycles.diffuse_bounces, cycles.glossy_bounces = 3, 1, 2
        cycles.caustics_reflective = cycles.caustics_refractive = cycles.use_light_tree = False
        cycles.sample_clamp_indirect = 60.0
        cycles.denoising_prefilter, cycles.denoising_quality = "NONE", "FAST"
        layer = scene.view_layers[0]
        layer.use_pass_z = layer.use_pass_normal = layer.use_pass_object_index = True
        self.meshes: dict[str | Path, Any] = {}

    def render(self, layout: Layout, views: list[View]) -> list[Layers]:
        """Trace each view twice: with the glass hidden, then with all else held out."""
        glass, solid = self._populate(layout)
        behind = [self._trace(view) for view in views]
        for item in glass:
            item.visible_camera = True
        for item in solid:
            item.is_holdout = True
        self.scene.render.film_transparent = True
        return [
            self._layers(view, first, self._trace(view))
            for view, first in zip(views, behind, strict=True)
        ]

    def _mesh(self, shape: str | Path) -> Any:
        """The shape's mesh, filling the unit cube. A quad stands in the x-z plane."""
        if shape in self.meshes:
            return self.meshes[shape]
        if isinstance(shape, Path):
            bpy.ops.import_scene.gltf(filepath=str(shape))
            pieces = [item for item in bpy.context.selected_objects if item.type == "MESH"]
            bpy.context.view_layer.objects.active = pieces[0]
            bpy.ops.object.join()
        elif shape == "sphere":
            bpy.ops.mesh.primitive_uv_sphere_add(segments=12, ring_count=8)
        elif shape == "cylinder":
            bpy.ops.mesh.primitive_cylinder_add(vertices=14)
        elif shape == "quad":
            bpy.ops.mesh.primitive_plane_add(rotation=(np.pi / 2, 0, 0))
        else:
            bpy.ops.mesh.primitive_cube_add()
        source = bpy.context.active_object
        mesh = self.meshes[shape] = source.data
        points = np.array([source.matrix_world @ vertex.co for vertex in mesh.vertices])
        low, high = points.min(axis=0), points.max(axis=0)
        points = (points - (low + high) / 2) / np.maximum(high - low, 1e-2)
        mesh.vertices.foreach_set("co", points.ravel())
        if isinstance(shape, str):
            mesh.materials.append(None)
            uv = [points[loop.vertex_index, [0, 2]] + 0.5 for loop in mesh.loops]
            mesh.uv_layers[0].data.foreach_set("uv", np.ravel(uv))
        if shape in ("sphere", "cylinder"):
            mesh.shade_smooth()
            mesh.set_sharp_from_angle(angle=1.0)
        mesh.use_fake_user = True
        bpy.data.batch_remove(list(bpy.context.selected_objects))
        return mesh

    def _place(self, data: Any) -> Any:
        item = bpy.data.objects.new(str(len(bpy.data.objects)), data)
        self.scene.collection.objects.link(item)
        return item

    def _populate(self, layout: Layout) -> tuple[list[Any], list[Any]]:
        bpy.data.batch_remove([*bpy.data.objects, *bpy.data.worlds])
        bpy.data.orphans_purge(do_recursive=True)
        meshes = [self._mesh(part.shape) for part in layout.parts]
        surfaces = {key: shaders.surface(key) for key in {part.material for part in layout.parts}}
        glass, solid = [], []
        for part, mesh in zip(layout.parts, meshes, strict=True):
            item = self._place(mesh)
            item.location, item.scale = part.centre, part.size
            item.rotation_euler = (0, 0, part.yaw)
            if isinstance(part.shape, str):
                item.material_slots[0].link = "OBJECT"
                item.material_slots[0].material = surfaces[part.material]
            if part.finish:
                item.pass_index = FINISH_CODES[part.finish]
                item.visible_camera = item.visible_shadow = False
                item.visible_diffuse = item.visible_glossy = False
                glass.append(item)
            else:
                solid.append(item)
        for lamp in layout.lamps:
            light = bpy.data.lights.new("lamp", "AREA")
            light.shape, (light.size, light.size_y) = "RECTANGLE", lamp.size
            light.energy, light.color = lamp.watts, lamp.colour
            item = self._place(light)
            item.location, item.visible_camera, item.visible_glossy = lamp.centre, False, False
        self.scene.world = shaders.sky(layout)
        self.scene.camera = self._place(bpy.data.cameras.new("camera"))
        self.scene.camera.data.clip_start, self.scene.camera.data.sensor_fit = 0.02, "HORIZONTAL"
        self.scene.render.film_transparent = False
        return glass, solid

    def _trace(self, view: View) -> Passes:
        self.scene.camera.matrix_world = (view.world_from_optical @ OPTICAL_FROM_BLENDER).T.tolist()
        self.scene.camera.data.angle = view.hfov
        self.scene.cycles.seed = round(1000 * view.stamp_s)
        with tempfile.TemporaryDirectory() as folder:
            self.scene.render.filepath = f"{folder}/frame.exr"
            bpy.ops.render.render(write_still=True)
            with OpenEXR.File(self.scene.render.filepath, separate_channels=True) as exr:
                return {name.split(".", 1)[1]: data.pixels for name, data in exr.channels().items()}

    def _layers(self, view: View, behind: Passes, glass: Passes) -> Layers:
        def stack(passes: Passes, name: str, channels: str) -> NDArray[np.float32]:
            return np.dstack([passes[f"{name}.{channel}"] for channel in channels])

        rays = view.rays(*self.size) @ view.world_from_optical[:3, :3].T
        normals = stack(glass, "Normal", "XYZ")
        lengths = np.linalg.norm(rays, axis=2) * np.linalg.norm(normals, axis=2)
        cosine = np.abs((rays * normals).sum(axis=2)) / np.maximum(lengths, 1e-6)
        return Layers(
            behind=stack(behind, "Combined", "RGB").clip(0, 1e4).astype(np.float16),
            mirrored=stack(glass, "Combined", "RGB").clip(0, 1e4).astype(np.float16),
            coverage=glass["Combined.A"].clip(0, 1).astype(np.float16),
            finish=glass["IndexOB.X"].round().astype(np.uint8),
            cos_incidence=np.where(lengths > 1e-6, cosine, 1).clip(0, 1).astype(np.float16),
            depth_m=behind["Depth.Z"].clip(0, FARTHEST_M).astype(np.float16),
        )
