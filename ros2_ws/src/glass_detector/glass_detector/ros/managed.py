"""What both nodes share: lifecycle, parameters, diagnostics and the main loop."""

import ctypes
import signal
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, Protocol

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.signals import SignalHandlerOptions

from glass_detector.settings import NodeSettings
from glassnet import GlassError
from glassnet.config import validated

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from malloc.h


class Work(Protocol):
    def health(self) -> tuple[str | None, dict[str, object]]:
        """What is wrong, if anything, and figures for the diagnostics."""


class ManagedNode(LifecycleNode):
    """Runs a piece of work while active. What the work makes through it ends with the work."""

    def __init__(
        self, name: str, kind: type[NodeSettings], start: Callable[..., Work] | None = None
    ) -> None:
        """A node that is never activated needs no `start`."""
        super().__init__(name)
        values = {}
        for key, field in kind.model_fields.items():
            about = ParameterDescriptor(
                description=field.description, read_only=key not in kind.LIVE, dynamic_typing=True
            )
            value = self.declare_parameter(
                key, None if field.default == () else field.default, about
            ).value
            values[key] = field.default if value is None else value
        self.settings: Any = validated(kind, values)
        self.add_on_set_parameters_callback(self._change)
        changing = next(service for service in self.services if service.srv_type is ChangeState)
        changing.callback = partial(_refusing, changing.callback)
        self.failure: Exception | None = None
        self.teardown = ExitStack()
        self._start, self._reported = start, ""

    def publisher(self, kind: type, topic: str, qos: Any) -> Any:
        publisher = self.create_publisher(kind, topic, qos)
        self.teardown.callback(self.destroy_publisher, publisher)
        return publisher

    def subscribe(self, kind: type, topic: str, callback: Callable[[Any], None], qos: Any) -> Any:
        subscription = self.create_subscription(kind, topic, callback, qos)
        self.teardown.callback(self.destroy_subscription, subscription)
        return subscription

    def serve(self, kind: type, name: str, callback: Callable[[Any, Any], Any]) -> None:
        self.teardown.callback(self.destroy_service, self.create_service(kind, name, callback))

    def every(self, period_s: float, callback: Callable[[], None]) -> None:
        self.teardown.callback(self.destroy_timer, self.create_timer(period_s, callback))

    def on_activate(self, state: Any) -> TransitionCallbackReturn:
        try:
            assert self._start
            work = self._start(self, self.settings)
        except Exception as error:  # rclpy would swallow it
            self.failure = error
            return TransitionCallbackReturn.FAILURE
        diagnostics = self.publisher(DiagnosticArray, "/diagnostics", 5)
        self.every(1.0, lambda: diagnostics.publish(self._diagnose(work)))
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: Any) -> TransitionCallbackReturn:
        self.teardown.close()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_deactivate

    def _change(self, parameters: list[Any]) -> SetParametersResult:
        values = dict(self.settings) | {parameter.name: parameter.value for parameter in parameters}
        try:
            self.settings = validated(type(self.settings), values)
        except GlassError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _diagnose(self, work: Work) -> DiagnosticArray:
        problem, figures = work.health()
        status = DiagnosticStatus(
            name=self.get_fully_qualified_name(), message=problem or "working"
        )
        status.level = DiagnosticStatus.ERROR if problem else DiagnosticStatus.OK
        status.values = [KeyValue(key=key, value=str(value)) for key, value in figures.items()]
        if status.message != self._reported:
            self._reported = status.message
            if problem:
                self.get_logger().warning(problem)
            else:
                self.get_logger().info(status.message)
        report = DiagnosticArray(status=[status])
        report.header.stamp = self.get_clock().now().to_msg()
        return report


def _refusing(change_state: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
    """rclpy raises on a transition that the state does not allow, which would end the node."""
    with suppress(RuntimeError):
        change_state(request, response)
    return response


def _reuse_freed_memory() -> None:
    """rclpy copies each picture several times, and fresh pages cost more than the copying."""
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(M_MMAP_THRESHOLD, 32 << 20)
    mallopt(M_TRIM_THRESHOLD, 128 << 20)


def run_node(name: str, kind: type[NodeSettings], start: Callable[..., Work]) -> None:
    """Spin until a signal. The work ends before the context does, so it never publishes late."""
    _reuse_freed_memory()
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = ManagedNode(name, kind, start)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        with node.teardown:
            if node.settings.autostart:
                node.trigger_configure()
                node.trigger_activate()
            while not signals:
                if node.failure:
                    raise node.failure
                executor.spin_once(timeout_sec=0.1)
        node.destroy_node()
    except (GlassError, OSError) as error:
        sys.exit(f"{name}: {error}")
    finally:
        rclpy.shutdown()
        # Ctrl-C can come from both the terminal and launch, and Python drops handlers at exit.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
