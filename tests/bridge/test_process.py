import os
import pty
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from support.server import is_alive, until
from tf2mlir.bridge import process
from tf2mlir.ir.diagnostics import Error, ModelError


@pytest.fixture(autouse=True)
def fresh_child(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    process.stop()
    yield
    process.stop()


def call(job, request=b"", **keywords):
    return process.call(f"support.jobs:{job}", request, doing="testing", **keywords)


def failure(job, *request, **keywords):
    with pytest.raises(Error) as raised:
        call(job, *request, **keywords)
    return raised.value


def caller(job, request, **keywords):
    code = f"from tf2mlir.bridge.process import call; call('support.jobs:{job}', {request!r}, doing='taking a while')"
    return subprocess.Popen([sys.executable, "-P", "-c", code], **keywords)


def test_one_child_answers_many_calls_whatever_it_prints():
    assert call("process_id") == call("process_id") != str(os.getpid()).encode()
    assert call("reverse", b"ab" * 2**21) == b"ba" * 2**21


def test_calls_from_threads_get_their_own_answers():
    requests = [f"request {number}".encode() for number in range(3)]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda request: call("reverse", request), requests)) == [r[::-1] for r in requests]


def test_a_crash_is_an_error_and_the_next_call_works():
    error = failure("crash")
    assert error.code == "engine-crashed"
    assert "testing crashed (Segmentation fault)" in str(error) and "last words" in str(error)
    assert call("reverse", b"ab") == b"ba"


def test_a_hang_ends_with_its_child(tmp_path, monkeypatch):
    child = psutil.Process(int(call("process_id")))
    monkeypatch.setenv(process.TIMEOUT_VARIABLE, "0.2")
    error = failure("hang", bytes(tmp_path / "pid"))
    assert error.code == "engine-timeout" and process.TIMEOUT_VARIABLE in str(error)
    assert not is_alive(child)


def test_a_timeout_that_is_no_number_is_refused(monkeypatch):
    monkeypatch.setenv(process.TIMEOUT_VARIABLE, "soon")
    assert failure("reverse").code == "bad-option"


def test_exceptions_of_a_job():
    own = failure("refuse")
    assert isinstance(own, ModelError) and (own.code, own.diagnostics[0].hint) == ("own-code", "and its hint")
    assert failure("absent").code == "engine-failed"
    missing = failure("without_tensorflow")
    assert missing.code == "missing-extra" and "pip install 'tf2mlir[tensorflow]'" in str(missing)


def test_a_busy_child_ends_when_its_parent_is_killed(tmp_path):
    note = tmp_path / "pid"
    with caller("hang", bytes(note)) as parent:
        child = psutil.Process(int(until(lambda: note.exists() and note.read_text())))
        assert is_alive(child)
        parent.kill()
    until(lambda: not is_alive(child))


def test_progress_shows_on_a_terminal_only():
    assert caller("reverse", b"", stderr=subprocess.PIPE).communicate()[1] == b""
    ours, theirs = pty.openpty()
    assert caller("reverse", b"", stderr=theirs, env={**os.environ, "TERM": "xterm"}).wait() == 0
    assert b"taking a while" in os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
