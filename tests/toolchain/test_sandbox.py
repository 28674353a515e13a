import contextlib
import socket
import sys
import time
import uuid
from pathlib import Path

import pytest

from paircoder_rtl import UnavailableError
from paircoder_rtl.toolchain import isolation, sandbox
from tests.oracle.support import COUNTER, COUNTS, check, cocotb_test


@pytest.fixture(params=["bubblewrap", "landlock"])
def work(request, tmp_path, monkeypatch):
    monkeypatch.setenv(isolation.CHOICE, request.param)
    assert isolation.method() == request.param
    (tmp_path / "work").mkdir()
    return tmp_path / "work"


def python(work, code, **limits):
    return sandbox.run([sys.executable, "-S", "-c", code], work, limits=sandbox.Limits(**limits))


def running(marker):
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if marker.encode() in path.read_bytes():
                return True
    return False


def test_only_the_work_folder_is_in_reach(work):
    secret = work.parent / "secret"
    secret.write_text("private")
    assert python(work, "open('made', 'w').write('x')").ok
    assert not python(work, f"print(open({str(secret)!r}).read())").ok
    python(work, f"open({str(secret)!r}, 'w').write('changed')")
    assert secret.read_text() == "private"


def test_keys_stay_outside(work, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-private")
    done = python(work, "import os; print(os.environ)")
    assert done.ok
    assert "sk-private" not in done.output


def test_a_server_on_this_machine_is_out_of_reach(work):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        socket.create_connection(address).close()
        done = python(work, f"import socket; socket.create_connection({address!r}, 2)")
    assert "Error" in done.output


def test_time_memory_and_output_are_capped(work):
    assert python(work, "import time; time.sleep(600)", seconds=0.3).timed_out
    assert "MemoryError" in python(work, "bytearray(1 << 30)", memory_mb=200).output
    flood = python(work, "while True: print('x' * 999)", output_mb=0.1)
    assert flood.overflowed
    assert len(flood.output) < 1 << 20
    assert not python(work, "open('big', 'wb').write(bytes(3 << 20))", file_mb=1).ok


def test_no_process_is_left_behind(work):
    marker = uuid.uuid4().hex
    code = (
        f"import os, time\nif os.fork() == 0:\n os.setsid(); open('up', 'w'); time.sleep(600) # {marker}\n"
        "while not os.path.exists('up'): time.sleep(0.01)"
    )
    assert python(work, code).ok
    deadline = time.monotonic() + 20
    while running(marker) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not running(marker)


def test_a_link_out_of_the_work_folder_is_removed(work):
    assert python(work, f"import os; os.symlink({str(work.parent)!r}, 'out'); os.mkfifo('pipe')").ok
    assert [path.name for path in work.iterdir()] == [".tmp"]


@pytest.mark.slow
def test_the_oracle_runs_under_each_method(work):
    assert check(work, COUNTER, cocotb_test(COUNTS)).status == "pass"


def test_generated_code_needs_a_flag_where_nothing_isolates(monkeypatch):
    monkeypatch.setenv(isolation.CHOICE, "none")
    with pytest.raises(UnavailableError, match="--no-isolation"):
        sandbox.require_isolation()
    monkeypatch.setenv("PAIRCODER_NO_ISOLATION", "1")
    sandbox.require_isolation()


@pytest.mark.parametrize(("used_mb", "ok"), [(1, True), (150, False)])
def test_a_program_that_may_reserve_memory_is_stopped_only_for_using_it(tmp_path, used_mb, ok):
    code = (
        "import mmap, time; reserved = mmap.mmap(-1, 500 << 20, mmap.MAP_PRIVATE); "
        f"used = b'x' * ({used_mb} << 20); time.sleep({1 if ok else 600})"
    )
    limits = sandbox.Limits(60, memory_mb=100, may_reserve=True)
    outcome = sandbox.run([sys.executable, "-c", code], tmp_path, limits=limits)
    assert (outcome.ok, outcome.timed_out) == (ok, False)
