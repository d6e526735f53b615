"""ADS-B frames: finding them, reading their address and hiding their content."""

from emitprint.bursts.adsb.frames import Frame, find_frames, frame_spans
from emitprint.bursts.adsb.mask import hide_content

__all__ = ["Frame", "find_frames", "frame_spans", "hide_content"]
