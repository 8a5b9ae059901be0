from contextlib import closing

from warmspot.daemon.look import look_at
from warmspot.detect.detector import Detector
from warmspot.detect.onnx_backend import OnnxBackend
from warmspot.doctor.pictures import made_up_picture
from warmspot.frame import Frame


def test_boxes_are_published_before_the_negative_is_searched(monkeypatch):
    events, run = [], OnnxBackend.run
    monkeypatch.setattr(OnnxBackend, "run", lambda *arguments: events.append("run") or run(*arguments))
    frame = Frame(made_up_picture(), "camera", 0, 0.0)
    with closing(Detector(backend="onnxruntime", threads=1)) as detector:
        prepared = detector.preparer().prepare(frame.picture)
        for _ in range(2):
            look_at(frame, prepared, detector, lambda look: events.append("publish"))
    assert events == ["run", "publish", "run", "run", "publish"]
