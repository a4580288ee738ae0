"""The `glass-detector` command. Each subcommand imports heavy libraries only when it runs."""

import os

# OpenCV and FFmpeg would print their own account of a bad file above ours.
os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
