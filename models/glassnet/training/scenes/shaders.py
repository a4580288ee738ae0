"""Materials and skies as Blender node trees."""

from typing import Any

import bpy
import numpy as np

from glassnet.training.scenes.layout import Layout, Material

# Stands in for the diffuse bounces that are not traced.
AMBIENT = 0.035


def _node(tree: Any, kind: str, inputs: dict[str, Any], **properties: Any) -> Any:
    node = tree.nodes.new(f"ShaderNode{kind}")
    for name, value in properties.items():
        setattr(node, name, value)
    _connect(tree, node, inputs)
    return node


def _connect(tree: Any, node: Any, inputs: dict[str, Any]) -> None:
    for name, value in inputs.items():
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, node.inputs[name])
        else:
            node.inputs[name].default_value = value


def _colour(tree: Any, material: Material) -> Any:
    rgba = (*material.colour, 1.0)
    if material.texture:
        image = bpy.data.images.load(str(material.texture), check_existing=True)
        if material.tile_m is None:
            uv = _node(tree, "TexCoord", {}).outputs["UV"]
            return _node(tree, "TexImage", {"Vector": uv}, image=image).outputs[0]
        position = _node(tree, "NewGeometry", {}).outputs["Position"]
        scaled = _node(tree, "Mapping", {"Vector": position, "Scale": (1 / material.tile_m,) * 3})
        inputs = {"Vector": scaled.outputs[0]}
        return _node(tree, "TexImage", inputs, image=image, projection="BOX").outputs[0]
    if material.joints_m:
        inputs = {
            "Vector": _node(tree, "NewGeometry", {}).outputs["Position"],
            "Color1": rgba,
            "Color2": (*(0.85 * channel for channel in material.colour), 1.0),
            "Mortar": (*(0.4 * channel for channel in material.colour), 1.0),
            "Scale": 1.0,
            "Mortar Size": 0.005,
            "Brick Width": material.joints_m[0],
            "Row Height": material.joints_m[1],
        }
        return _node(tree, "TexBrick", inputs, offset=0.0).outputs[0]
    return rgba


def surface(material: Material) -> Any:
    made = bpy.data.materials.new("surface")
    made.use_nodes = True
    made.cycles.emission_sampling = "NONE"  # lamps light the rooms; fittings are only seen
    tree = made.node_tree
    colour = _colour(tree, material)
    inputs = {
        "Base Color": colour,
        "Roughness": material.roughness,
        "Metallic": material.metallic,
        "Emission Color": colour,
        "Emission Strength": material.emission or AMBIENT * (1 - material.metallic),
    }
    _connect(tree, tree.nodes["Principled BSDF"], inputs)
    return made


def sky(layout: Layout) -> Any:
    world = bpy.data.worlds.new("sky")
    world.use_nodes = True
    world.cycles.sampling_method, world.cycles.sample_map_resolution = "MANUAL", 128
    tree = world.node_tree
    colour, strength = (0.75, 0.85, 1.0, 1.0), layout.sky_strength
    if layout.panorama:
        image = bpy.data.images.load(str(layout.panorama), check_existing=True)
        pixels = np.empty(len(image.pixels), np.float32)
        image.pixels.foreach_get(pixels)
        strength *= 0.7 / float(pixels.reshape(-1, 4)[:, :3].mean())
        direction = _node(tree, "TexCoord", {}).outputs["Generated"]
        turned = _node(tree, "Mapping", {"Vector": direction, "Rotation": (0, 0, layout.sky_yaw)})
        colour = _node(tree, "TexEnvironment", {"Vector": turned.outputs[0]}, image=image).outputs[
            0
        ]
    _connect(tree, tree.nodes["Background"], {"Color": colour, "Strength": strength})
    return world
