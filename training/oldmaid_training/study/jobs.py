"""Running a sweep's jobs, each in a process of its own, so that one's failure is no other's."""

import subprocess
import sys
import time
from collections import deque
from collections.abc import Generator, Sequence
from pathlib import Path

from oldmaid.threads import thread_count
from oldmaid_training.study.grid import Job

_POLL_SECONDS = 0.05
# Its input closes when the sweep ends, however that is, and it must not train on unwatched.
_PROGRAM = """
import os, threading
threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()
from oldmaid_training.cli import main
main()
"""


def run_jobs(jobs: Sequence[Job], at_once: int) -> Generator[tuple[Job, str | None], None, None]:
    """Yields each job as it ends, with why it failed if it did."""
    waiting, running = deque(jobs), list[tuple[Job, subprocess.Popen[bytes]]]()
    threads = max(1, thread_count(None) // max(1, min(at_once, len(jobs))))
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                running.append((job := waiting.popleft(), _start(job, threads)))
            time.sleep(_POLL_SECONDS)
            for job, process in [pair for pair in running if pair[1].poll() is not None]:
                running.remove((job, process))
                process.communicate()
                yield job, _failure(job, process.returncode)
    finally:
        for _, process in running:
            process.terminate()  # on which a run saves itself
        for _, process in running:
            process.wait()
            process.communicate()


def log_of(job: Job) -> Path:
    return job.folder.with_name(f"{job.folder.name}.log")


def _start(job: Job, threads: int) -> subprocess.Popen[bytes]:
    job.folder.parent.mkdir(parents=True, exist_ok=True)
    arguments = [*job.arguments, *["--set", f"threads={threads}"] * job.takes_threads]
    with log_of(job).open("ab") as log:
        command = [sys.executable, "-P", "-X", "utf8", "-c", _PROGRAM, *arguments]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log)


def _failure(job: Job, status: int) -> str | None:
    if status <= 0:
        return f"it was ended by signal {-status}" if status else None
    lines = log_of(job).read_text(encoding="utf-8", errors="replace").strip().splitlines()
    return lines[-1].removeprefix("oldmaid: ") if lines else f"it exited with status {status}"
