"""The operator's hold on the map: which frame it is in, its file, and its services."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from geometry_msgs.msg import PolygonStamped
from nav_msgs.srv import LoadMap
from std_srvs.srv import SetBool, Trigger

from glass_detector.mapping.archive import Archive
from glass_detector.mapping.glass_map import GlassMap
from glass_detector.mapping.map_file import read_map, write_map
from glass_detector.mapping.yaml_records import read_record
from glass_detector.mapping.zones import Polygon, Zones
from glass_detector.ros.managed import ManagedNode
from glass_detector.ros.pose_sources import Poses
from glass_detector.settings import MapperSettings
from glassnet import GlassError


class MapKeeper:
    """The map is in the odometry's frame until the fixed one appears or a map of it is loaded."""

    def __init__(self, node: ManagedNode, settings: MapperSettings, poses: Poses) -> None:
        self._settings, self._poses, self._log = settings, poses, node.get_logger()
        self._zones = Zones()
        if settings.zones:
            self._zones = read_record(Zones, Path(settings.zones).expanduser())
            self._zones.applied(Archive(1).cells(), settings.resolution)  # refuse a bad one now
        self.map = GlassMap(settings.resolution, settings.robot_height, settings.robot_radius)
        self.paused, self._localised = False, False
        self.problem: str | None = None
        self._path = Path(settings.glass_map).expanduser() if settings.glass_map else None
        if self._path and self._path.exists():
            self._attempt(lambda: self._load(settings.glass_map), lasting=True)
        node.serve(Trigger, "~/clear", self._answering(self._clear))
        node.serve(Trigger, "~/save", self._answering(self._save))
        node.serve(SetBool, "~/pause", self._answering(self._pause))
        node.serve(LoadMap, "~/load", self._on_load)
        node.subscribe(PolygonStamped, "~/clear_region", self._on_region, 10)

    @property
    def frame(self) -> str:
        return self._settings.fixed_frame if self._localised else self._poses.frame

    def follow_localisation(self, mask: Any) -> None:
        fixed_from_odom = self._poses.fixed_from_odom(mask)
        if fixed_from_odom is None:
            if self._localised:
                raise GlassError(f"the map is in '{self.frame}', and the robot is not localised")
        elif self._localised:
            self.map.fixed_from_odom = fixed_from_odom
        else:
            self.map.localise(fixed_from_odom)
            self._localised, self.map.zones = True, self._zones

    def _clear(self, _: Any) -> str:
        self.map.replace(Archive(self._settings.resolution))
        return "cleared"

    def _save(self, _: Any) -> str:
        if self._path is None:
            raise GlassError("there is nowhere to save to: set `glass_map`")
        write_map(self._path, self.frame, self.map.snapshot())
        return f"saved {self._path}"

    def _pause(self, request: Any) -> str:
        self.paused = request.data
        return "paused" if self.paused else "mapping"

    def _load(self, url: str) -> str:
        """Later saves go to this file, so that one floor's map never overwrites another's."""
        path = Path(url.removeprefix("file://")).expanduser()
        frame, archive = read_map(path, self._settings.resolution)
        if frame != self._settings.fixed_frame or frame == "odom":
            raise GlassError(f"{path} is a map of '{frame}', which does not outlast a restart")
        self.map.replace(archive)
        self._localised, self.map.zones = True, self._zones
        self._path, self.problem = path, None
        return f"loaded {path}"

    def _on_load(self, request: Any, response: Any) -> Any:
        if self._attempt(lambda: self._load(request.map_url))[0]:
            response.result = response.RESULT_SUCCESS
        elif Path(request.map_url.removeprefix("file://")).is_file():
            response.result = response.RESULT_INVALID_MAP_DATA
        else:
            response.result = response.RESULT_MAP_DOES_NOT_EXIST
        return response

    def _on_region(self, region: PolygonStamped) -> None:
        corners = tuple((point.x, point.y) for point in region.polygon.points)
        if region.header.frame_id not in ("", self.frame) or len(corners) < 3:
            self._log.error(f"a region to clear needs three corners or more, in '{self.frame}'")
        else:
            self.map.clear_region(Polygon(corners))

    def _answering(self, action: Callable[[Any], str]) -> Callable[[Any, Any], Any]:
        def answer(request: Any, response: Any) -> Any:
            response.success, response.message = self._attempt(lambda: action(request))
            return response

        return answer

    def _attempt(self, action: Callable[[], str], lasting: bool = False) -> tuple[bool, str]:
        try:
            message = action()
        except (GlassError, OSError) as error:
            self._log.error(str(error))
            self.problem = str(error) if lasting else self.problem
            return False, str(error)
        self._log.info(message)
        return True, message
