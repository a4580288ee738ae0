"""Keeps the demo's and the tests' ROS traffic away from any robot on the network."""

import os


def isolate() -> None:
    """Confine this process and its children to loopback, in a domain of their own."""
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        os.environ.pop(name, None)
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    taken = os.environ.get("ROS_DOMAIN_ID")
    domains = [str(domain) for domain in range(50, 100) if str(domain) != taken]
    os.environ["ROS_DOMAIN_ID"] = domains[os.getpid() % len(domains)]
