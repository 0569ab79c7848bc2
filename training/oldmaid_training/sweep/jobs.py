"""Running a sweep's jobs, each in a process of its own, so that one's failure is no other's."""

import subprocess
import sys
import time
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from oldmaid.errors import printable
from oldmaid.files import write_atomic
from oldmaid.threads import thread_count
from oldmaid_training.evaluation.core import ShowProgress
from oldmaid_training.sweep.folder import Plan, Setting
from oldmaid_training.trainer.run_folder import CONFIG_FILE

_POLL_SECONDS = 0.05
# Its input closes when the sweep ends, however that is, and it must not train on unwatched.
# The pipe is moved first: on Windows, NumPy and SciPy hang as they load while a thread is reading
# standard input (https://github.com/numpy/numpy/issues/24290).
_PROGRAM = """
import os, threading
pipe = os.dup(0)
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
threading.Thread(target=lambda: (os.read(pipe, 1), os._exit(1)), daemon=True).start()
from oldmaid_training.cli import main
main()
"""


class Job(NamedTuple):
    setting: Setting
    seed: int
    folder: Path

    @property
    def log(self) -> Path:
        return self.folder.with_name(f"{self.folder.name}.log")

    def arguments(self, config: Path | None) -> list[str]:
        """The arguments of `oldmaid` that train this run."""
        given = [f"./{config}" if str(config).startswith("-") else str(config)] if config else []
        place = "--seed", str(self.seed), f"--out={self.folder}", "--resume"
        return ["train", *given, *self.setting.flags, *place]

    def write_config(self) -> Path:
        """Write the run's whole config in its folder, so that it need not read the user's file."""
        self.folder.mkdir(parents=True, exist_ok=True)
        path = self.folder / CONFIG_FILE
        write_atomic(path, self.setting.config_of(self.seed).as_toml().encode())
        return path


def jobs_of(settings: Sequence[Setting]) -> list[Job]:
    return [
        Job(setting, seed, folder) for setting in settings for seed, folder in setting.runs.items()
    ]


def run_jobs(plan: Plan, jobs: Sequence[Job], at_once: int, show: ShowProgress) -> list[Job]:
    """Train these runs, and return those that failed, having said why as each did."""
    waiting, running = deque(jobs), list[tuple[Job, subprocess.Popen[bytes]]]()
    failed = []
    threads = max(1, thread_count(None) // max(1, min(at_once, len(jobs))))
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                plan.check_agents((job := waiting.popleft()).setting.config)
                running.append((job, _start(job, threads)))
            time.sleep(_POLL_SECONDS)
            for job, process in [pair for pair in running if pair[1].poll() is not None]:
                running.remove((job, process))
                process.communicate()
                done = len(jobs) - len(waiting) - len(running)
                show(done / len(jobs), f"{done} of {len(jobs)} runs")
                if process.returncode:
                    failed.append(job)
                    said = f"{job.folder} failed: {_cause(job, process.returncode)} (see {job.log})"
                    print(f"oldmaid: {printable(said)}", file=sys.stderr, flush=True)
        return failed
    finally:
        for _, process in running:
            process.terminate()  # on which a run saves itself
        for _, process in running:
            process.wait()
            process.communicate()


def _start(job: Job, threads: int) -> subprocess.Popen[bytes]:
    config, arguments = job.setting.config, job.arguments(job.write_config())
    if config.run.threads is None and not config.uses_torchs_threads:  # no weight depends on it
        arguments += ["--set", f"threads={threads}"]
    with job.log.open("ab") as log:
        command = [sys.executable, "-P", "-X", "utf8", "-c", _PROGRAM, *arguments]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log, stderr=log)


def _cause(job: Job, status: int) -> str:
    if status < 0:
        return f"it was ended by signal {-status}"
    lines = job.log.read_text(encoding="utf-8", errors="replace").strip().splitlines()
    return lines[-1].removeprefix("oldmaid: ") if lines else f"it exited with status {status}"
