"""How quickly `oldmaid serve` answers many people."""

import contextlib
import json
import random
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from typing import Annotated, Any

import numpy as np
import typer
from typer import Option

from oldmaid_training.reports import terminal
from oldmaid_web.app import HOST

ROUNDS_CHECKED = 2  # of each person's, at the end of their sitting

Json = dict[str, Any]


class Person:
    """Sits at a table of their own, and asks what the page would ask."""

    def __init__(self, port: int, opponents: list[str], pause: float, seed: int) -> None:
        self.connection = HTTPConnection(HOST, port)
        self.players, self.pause, self.random = [None, *opponents], pause, random.Random(seed)
        self.waits: list[float] = []
        self.rounds: list[tuple[Json, list[Json]]] = []

    def play_until(self, deadline: float) -> None:
        memory, seats = "", len(self.players)
        while time.perf_counter() < deadline:
            table = {"rules": "joker", "seats": seats, "first": len(self.rounds) % seats}
            so_far = self.ask("deal", table) | {"players": self.players, "memory": memory}
            news, moves = self.ask("round", so_far), list[int]()
            steps = news["steps"]
            while (turn := news.get("turn")) and time.perf_counter() < deadline:
                time.sleep(self.random.uniform(0, 2 * self.pause))
                action = self.random.choice(turn["actions"])
                move = so_far | {"moves": moves, "turn": turn["number"], "action": action}
                asked = time.perf_counter()
                news = self.ask("move", move)
                self.waits.append(time.perf_counter() - asked)
                moves, steps = [*moves, action], steps + news["steps"]
            self.rounds.append((so_far | {"moves": moves}, steps))
            memory = news.get("memory", "")

    def unlike_when_alone(self) -> list[bool]:
        """Whether each of their last rounds goes otherwise when it is played again on its own."""
        latest = self.rounds[-ROUNDS_CHECKED:]
        return [self.ask("round", so_far)["steps"] != steps for so_far, steps in latest]

    def ask(self, path: str, message: Json) -> Any:
        self.connection.request("POST", f"/api/{path}", json.dumps(message).encode())
        response = self.connection.getresponse()
        if response.status != 200:
            sys.exit(f"the server answered {response.status}: {response.read().decode()}")
        return json.loads(response.read())


@contextlib.contextmanager
def serving(*agents: str, port: int = 0) -> Iterator[int]:
    """Runs `oldmaid serve` in a process of its own, and yields its port."""
    command = [sys.executable, "-m", "oldmaid_training", "serve", *agents, "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            addresses = (re.search(r"http://[\d.]+:(\d+)", line) for line in server.stdout or ())
            if not (found := next(filter(None, addresses), None)):
                sys.exit("the server did not start")
            yield int(found[1])
        finally:
            server.terminate()


def measure(port: int, people: int, vs: str, pause: float, seconds: float) -> Json:
    everyone = [Person(port, vs.split(","), pause, seed) for seed in range(people)]
    started = time.perf_counter()
    with ThreadPoolExecutor(people) as threads:
        list(threads.map(lambda person: person.play_until(started + seconds), everyone))
    waits = 1000 * np.concatenate([person.waits for person in everyone])
    unlike = [differs for person in everyone for differs in person.unlike_when_alone()]
    for person in everyone:
        person.connection.close()
    figures = {f"p{share}_ms": round(np.percentile(waits, share), 1) for share in (50, 95, 99)}
    return {"moves": len(waits), **figures, "rounds_checked": len(unlike), "differed": sum(unlike)}


def main(
    vs: Annotated[str, Option(help="Each person's opponents.")] = "bruno,rusty,mochi",
    people: Annotated[int, Option(min=1, max=1000)] = 50,
    pause: Annotated[float, Option(min=0, help="Mean seconds before each move.")] = 0.5,
    seconds: Annotated[float, Option(min=1)] = 20,
) -> None:
    with serving() as port:
        terminal.print_json(measure(port, people, vs, pause, seconds))


if __name__ == "__main__":
    typer.run(main)
