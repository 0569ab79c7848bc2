import random
import threading
from functools import partial

import httpx
import pytest

from oldmaid.agents.players import seat_agent
from oldmaid.agents.seating import default_opponents
from oldmaid_web.roster import Roster
from oldmaid_web.server import address, listen, server_for


class Server:
    def __init__(self, client):
        self.client = client

    def post(self, path, message, status=200):
        response = self.client.post(f"/api/{path}", json=message)
        assert response.status_code == status, response.text
        return response.json()

    def sit(self, deal, opponents=None, memory="", **more):
        opponents = opponents or default_opponents(int(deal[1], 36))
        return Sitting(self, {"deal": deal, "players": [None, *opponents], "memory": memory} | more)


class Sitting:
    """Plays a round as the page does."""

    def __init__(self, server, setting):
        self.server, self.so_far = server, setting | {"moves": []}
        self.news = server.post("round", self.so_far)
        self.steps, self.random = self.news["steps"], random.Random(setting["deal"])

    @property
    def turn(self):
        return self.news.get("turn")

    def move(self, action=None):
        if action is None:
            nothing = [self.turn["nothing"]] * 2 if self.turn["kind"] == "raise" else []
            action = self.random.choice(self.turn["actions"] + nothing)
        move = {"turn": self.turn["number"], "action": action}
        self.news = self.server.post("move", self.so_far | move)
        self.so_far = self.so_far | {"moves": [*self.so_far["moves"], action]}
        self.steps = self.steps + self.news["steps"]

    def finish(self):
        while self.turn:
            self.move()
        return self


@pytest.fixture(scope="module")
def listen_with():
    """Runs a uvicorn server in a thread, until the module's tests are over."""
    running = []

    def start(uvicorn):
        listener = listen(0)
        thread = threading.Thread(target=uvicorn.run, args=([listener],))
        thread.start()
        client = httpx.Client(base_url=address(listener), trust_env=False, timeout=300)
        running.append((uvicorn, thread, client))
        return Server(client)

    yield start
    for uvicorn, _, client in running:
        client.close()
        uvicorn.should_exit = True
    for _, thread, _ in running:
        thread.join()


@pytest.fixture(scope="module")
def serve(listen_with):
    """Starts a new server, with these agents as its guests."""

    def start(keeper=None, hosts=(), **guests):
        roster = Roster((name, partial(seat_agent, agent)) for name, agent in guests.items())
        return listen_with(server_for(roster, keeper, hosts))

    return start


@pytest.fixture(scope="module")
def server(serve):
    return serve()
