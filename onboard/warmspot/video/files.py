"""Video files."""

import os
from collections.abc import Iterator
from pathlib import Path

import av
from av import VideoStream
from av.container import InputContainer

from warmspot.errors import UserError
from warmspot.frame import Frame
from warmspot.video.convert import to_picture
from warmspot.video.limits import MAX_VIDEO_PIXELS, check_size

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".flv", ".wmv"}
    | {".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".y4m"}
)
# Left to itself, FFmpeg plays a text file as video, and follows a playlist onto the network.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,asf,nut,h264,hevc,m4v,mjpeg,jpeg_pipe,yuv4mpegpipe"
_USUAL_RATE_HZ = 30
_MOST_THREADS = 8
_EDIT_SLACK_S = 1.0  # a trimmed MP4 may count frames that it does not show


def open_video(path: Path) -> InputContainer:
    if path.stat().st_size == 0:
        raise UserError(f"{path} is empty: copy it again")
    try:
        container = av.open(f"file:{path}", container_options={"format_whitelist": _CONTAINERS})
    except PermissionError:
        raise
    except av.FFmpegError as error:
        raise UserError(
            f"{path} is not a video or picture, or is cut short: check the file, or copy it again"
        ) from error
    if not container.streams.video or container.streams.video[0].codec_context is None:
        container.close()
        raise UserError(f"{path} holds no video that can be decoded: check the file, or copy it again")
    return container


def read_video(path: Path) -> Iterator[Frame]:
    """Every frame that decodes, timed from the first. Damage is raised after the last of them."""
    with open_video(path) as container:
        stream = container.streams.video[0]
        codec = stream.codec_context
        check_size(path, codec.width, codec.height, MAX_VIDEO_PIXELS)
        codec.options = {"max_pixels": str(MAX_VIDEO_PIXELS)}
        if container.format.name == "h264":  # as DJI's aircraft send it, it may have no keyframes
            codec.options["flags2"] = "+showall"
        # The detector needs the other cores, and decoding costs more in all when it is split.
        codec.thread_type, codec.thread_count = "AUTO", min(max(1, (os.cpu_count() or 1) // 2), _MOST_THREADS)
        step_s = 1 / float(stream.guessed_rate or stream.average_rate or _USUAL_RATE_HZ)
        decoding = _Decoding(container, stream)
        count, time_s, offset_s = 0, -step_s, None
        for frame in decoding.frames():
            stamp_s = None if frame.pts is None else frame.time
            # Joined recordings restart their clock, and a raw stream has none.
            if stamp_s is not None and (offset_s is None or stamp_s + offset_s <= time_s):
                offset_s = time_s + step_s - stamp_s
            time_s = time_s + step_s if stamp_s is None or offset_s is None else stamp_s + offset_s
            yield Frame(to_picture(frame), str(path), count, time_s)
            count += 1
        if count == 0:
            raise UserError(f"{path} holds no frame that can be decoded: check the file, or copy it again")
        if decoding.damaged or decoding.ended_early(step_s):
            raise UserError(
                f"{path} is cut short or damaged, and only {count} frames could be read: copy it again"
            )


class _Decoding:
    """Decodes past damage, and remembers it."""

    def __init__(self, container: InputContainer, stream: VideoStream) -> None:
        self._container = container
        self._stream = stream
        self._end_s = 0.0
        self.damaged = False

    def frames(self) -> Iterator[av.VideoFrame]:
        started = False
        try:
            for packet in self._container.demux(self._stream):
                stamp = packet.dts if packet.pts is None else packet.pts
                if stamp is not None:
                    self._end_s = max(self._end_s, float((stamp + (packet.duration or 0)) * packet.time_base))
                # In MPEG-TS this also marks the join between two whole recordings.
                self.damaged |= packet.is_corrupt and self._container.format.name != "mpegts"
                try:
                    frames = self._stream.decode(packet)
                except av.FFmpegError:
                    # A capture of a live stream starts in mid-picture, which is no fault.
                    self.damaged |= started
                    continue
                started |= bool(frames)
                yield from frames
        except av.FFmpegError:
            self.damaged = True

    def ended_early(self, step_s: float) -> bool:
        """Whether the header promised more than the file holds."""
        stream, container = self._stream, self._container
        kind = container.format.name.partition(",")[0]
        if kind == "avi":  # its duration is scaled to what is left of the file
            promised_s = stream.frames * float(stream.time_base or 0)
        elif kind == "mov":
            promised_s = (stream.duration or 0) * float(stream.time_base or 0) - _EDIT_SLACK_S
        elif kind == "matroska" and len(container.streams) == 1:  # sound may run on after the picture
            promised_s = (container.duration or 0) / av.time_base
        else:
            return False
        return 0 < self._end_s < promised_s - 2 * step_s
