# PLATFORM is cpu, nvidia (x86 with an RTX card) or jetson (JetPack 6).
ARG PLATFORM=cpu

FROM ros:jazzy-ros-base AS cpu
ENV FIRST_WHEELS="torch torchvision --index-url https://download.pytorch.org/whl/cpu" EXTRAS=""

# CUDA comes with the wheels, and the driver from the host.
FROM ros:jazzy-ros-base AS nvidia
ENV FIRST_WHEELS="torch torchvision" EXTRAS="[tensorrt]"

# TensorRT is JetPack's own. Later builds of torch need a library that JetPack 6 lacks.
FROM nvcr.io/nvidia/l4t-jetpack:r36.4.0 AS jetson
ENV FIRST_WHEELS="torch==2.8.0 torchvision==0.23.0 --index-url https://pypi.jetson-ai-lab.io/jp6/cu126" \
    EXTRAS="" ROS_DISTRO=humble LANG=C.UTF-8
ADD --chmod=644 https://raw.githubusercontent.com/ros/rosdistro/master/ros.key /usr/share/keyrings/ros.gpg
RUN echo "deb [signed-by=/usr/share/keyrings/ros.gpg] http://packages.ros.org/ros2/ubuntu jammy main" \
        > /etc/apt/sources.list.d/ros2.list \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
        libopenblas0 python3-colcon-common-extensions ros-humble-ros-base \
    && rm -rf /var/lib/apt/lists/*

FROM ${PLATFORM}
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
RUN apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && rm -rf /var/lib/apt/lists/*
ENV PATH=/opt/glass/venv/bin:$PATH PIP_NO_CACHE_DIR=1 XDG_CACHE_HOME=/opt/glass/cache
RUN python3 -m venv --system-site-packages /opt/glass/venv \
    && pip install --upgrade pip \
    && pip install ${FIRST_WHEELS}
WORKDIR /opt/glass/source
COPY . .
# ROS's own extensions are built on NumPy 1. The cache is opened to whichever user runs the image.
RUN pip install ".${EXTRAS}" "numpy<2" \
    && glass-detector prepare \
    && chmod -R a+rwX /opt/glass/cache \
    && . "/opt/ros/${ROS_DISTRO}/setup.bash" \
    && colcon build --base-paths ros2_ws/src/glass_detector --install-base /opt/glass/install
ENV HF_HUB_OFFLINE=1 HOME=/tmp
WORKDIR /data
ENTRYPOINT ["/bin/bash", "-c", "source /opt/glass/install/setup.bash && exec \"$@\"", "--"]
CMD ["ros2", "launch", "glass_detector", "glass.launch.py"]
