"""Live packets to pictures, in software."""

from typing import Protocol

import av

from warmspot.frame import Picture
from warmspot.video.convert import to_picture
from warmspot.video.limits import MAX_VIDEO_PIXELS
from warmspot.video.packets import Encoding, Packet

_TICKS_PER_S = 1_000_000
# Frames from one chunk share an arrival time, but the search needs them in order.
_LEAST_STEP_S = 0.001


class Decoder(Protocol):
    def decode(self, packet: Packet) -> list[tuple[Picture, float]]:
        """The pictures that this packet completes, each with its time."""

    def close(self) -> None: ...


class SoftwareDecoder:
    def __init__(self, encoding: Encoding) -> None:
        context = av.CodecContext.create(encoding.codec, "r")
        assert isinstance(context, av.VideoCodecContext)
        # Without showall, a stream that has no keyframes gives no frames.
        context.options = {"flags2": "+showall", "max_pixels": str(MAX_VIDEO_PIXELS)}
        # Frame threads would each hold a frame back, and slice threads wait for a busy core.
        context.thread_count = 1
        context.extradata = encoding.extradata or None
        if encoding.size and encoding.pixel_format:
            context.width, context.height = encoding.size
            context.pix_fmt = encoding.pixel_format
        self._context = context
        self._refresh_s = encoding.refresh_s
        self._damaged_since_s: float | None = None
        self._time_s = -float("inf")

    def decode(self, packet: Packet) -> list[tuple[Picture, float]]:
        coded = av.Packet(packet.data)
        coded.pts = round(packet.time_s * _TICKS_PER_S)
        try:
            frames = self._context.decode(coded)
        except av.FFmpegError:
            return []
        pictures = []
        for frame in frames:
            time_s = packet.time_s if frame.pts is None else frame.pts / _TICKS_PER_S
            self._time_s = max(time_s, self._time_s + _LEAST_STEP_S)
            if self._is_worth_searching(frame):
                pictures.append((to_picture(frame), self._time_s))
        return pictures

    def _is_worth_searching(self, frame: av.VideoFrame) -> bool:
        """Smears look like people and hide them. But with no keyframes, every frame is marked as damaged."""
        if not frame.is_corrupt:
            self._damaged_since_s = None
            return True
        if self._damaged_since_s is None:
            self._damaged_since_s = self._time_s
        return self._time_s - self._damaged_since_s >= self._refresh_s

    def close(self) -> None:
        pass
