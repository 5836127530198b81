"""Real processes under the watchdog: those that hang are ended, and those that are only slow are not."""

import json
import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from mixclimb.errors import EXIT_CODES
from mixclimb.steps.base import Order
from mixclimb.store import paths
from mixclimb.store.store import Store
from tests.support.made_up import small_step
from tests.support.rounds import MIXCLIMB

HUNG = EXIT_CODES["hung"]
JUDGE = small_step()
# `slowly` keeps an action up for three times the watchdog's patience.
WATCHED = """
import ctypes, os, signal, subprocess, sys, time
from mixclimb.run.runtime import watchdog
from mixclimb.run.runtime.activity import Phase

def slowly(action):
    end = time.monotonic() + 3
    while time.monotonic() < end:
        action()

def train():
    watchdog._first_phase = lambda order: Phase.TRAINING
    dog.begin(None)

dog = watchdog.Watchdog(1, sys.argv[1], "step")
dog.start(print)
"""


def watched(program, store, **environment):
    command = [sys.executable, "-u", "-c", WATCHED + program, store]
    return subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.PIPE, text=True)


def ending_of(process):
    _, log = process.communicate(timeout=300)
    return process.returncode, log


@pytest.mark.parametrize(
    "program",
    [
        pytest.param("ctypes.PyDLL(None).pause()", id="a call that holds the interpreter"),
        pytest.param("os.kill(os.getpid(), signal.SIGSTOP)", id="a frozen process"),
        pytest.param("train()\nwhile True: pass", id="a wait for a device that spins"),
    ],
)
def test_a_hang_is_ended(program, tmp_path):
    assert ending_of(watched(program, tmp_path))[0] == HUNG


def test_the_programs_of_a_step_that_hangs_are_ended_too(tmp_path):
    program = """subprocess.run(["sh", "-c", "trap '' TERM; echo $$; exec sleep 600"], start_new_session=True)"""
    code, log = ending_of(watched(program, tmp_path))
    assert code == HUNG
    pid = int(log.split()[0])
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.mark.parametrize(
    "program",
    [
        pytest.param("train(); slowly(lambda: (print(end='.'), time.sleep(0.3)))", id="printing"),
        pytest.param("train(); slowly(lambda: (open('/dev/zero', 'rb').read(9999), time.sleep(0.3)))", id="reading"),
        pytest.param("train(); dog.note_progress(1); slowly(lambda: 0)", id="scoring in silence"),
        pytest.param("os.nice(19); os.system('timeout 3 sh -c \"while :; do :; done\"')", id="a starved program"),
    ],
)
def test_slow_work_goes_on(program, tmp_path):
    assert ending_of(watched(program, tmp_path))[0] == 0


def test_a_node_may_wait_for_as_long_as_another_works(tmp_path):
    done, gang = tmp_path / "done", {"MIXCLIMB_MASTER": "unused"}
    os.mkfifo(done)
    work = "print('.'); time.sleep(0.05)"
    busy = watched(f"while not os.path.exists('{tmp_path}/enough'): {work}", tmp_path, **gang)
    busy.stderr.readline()
    waiting = watched(f"print('waiting'); open('{done}').read(); print('woken'); signal.pause()", tmp_path, **gang)
    waiting.stderr.readline()
    with pytest.raises(subprocess.TimeoutExpired):
        waiting.wait(4)
    done.write_text("")
    (tmp_path / "enough").touch()
    code, log = ending_of(waiting)
    assert (ending_of(busy)[0], code, "woken" in log) == (0, HUNG, True)


@pytest.mark.parametrize(("handler", "code"), [("lambda *_: sys.exit(75)", 75), ("signal.SIG_DFL", 143)])
def test_sigterm_reaches_the_step_and_its_exit_code_the_pod(handler, code, tmp_path):
    process = watched(f"signal.signal(signal.SIGTERM, {handler})\nwhile True: print('.'); time.sleep(0.1)", tmp_path)
    process.stderr.readline()
    process.send_signal(signal.SIGTERM)
    assert ending_of(process)[0] == code


def as_job(step, store, message, **environment):
    command = [MIXCLIMB, "step", step.id, "--store", store, "--message-file", message]
    environment |= {"MIXCLIMB_HUNG_SECONDS": "1"}
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_a_job_that_hangs_before_its_first_heartbeat_says_where(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        endpoint = f"http://127.0.0.1:{silent.getsockname()[1]}"
        job = as_job(JUDGE, "s3://bucket/store", tmp_path / "message", AWS_ENDPOINT_URL=endpoint)
    assert job.returncode == HUNG
    assert (tmp_path / "message").read_text().startswith("it gave no sign of life for 1 s")
    assert "in load" in job.stderr


def test_a_job_that_works_ends_as_it_would_unwatched(tmp_path):
    (store := Store(str(tmp_path / "store"))).save(paths.ORDER.format(step=JUDGE.id), Order.of(JUDGE))
    job = as_job(JUDGE, store.root, tmp_path / "message")
    assert (job.returncode, json.loads(job.stderr)["message"]) == (0, "finished")
    assert store.manifest(JUDGE.id)
