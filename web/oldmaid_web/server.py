"""Running the table on this machine."""

import asyncio
import errno
import gc
import socket
import sys
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import uvicorn
from fastapi import FastAPI, Response

from oldmaid import InputError
from oldmaid.agents.seating import DEFAULT_SEATS, default_opponents
from oldmaid.errors import check_integer
from oldmaid_web import lobby
from oldmaid_web.app import HOST, make_app
from oldmaid_web.keeping import Keeper
from oldmaid_web.messages import MAX_MESSAGE_BYTES, RoundSoFar
from oldmaid_web.roster import Roster, game_of
from oldmaid_web.rounds import Rounds
from oldmaid_web.study import Study

KEEP_ALIVE_SECONDS = 60  # longer than a person thinks


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, check_integer("--port", port, 0, 65535)))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "is not open to you"
        raise InputError(f"port {port} {cause}; give another with --port, or 0 for any") from None
    # Otherwise each answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address(listener: socket.socket) -> str:
    return f"http://{HOST}:{listener.getsockname()[1]}/"


def warm_up(roster: Roster) -> None:
    """Play a round, so that no table waits for the engine to compile."""
    if torch := sys.modules.get("torch"):  # which a user's agent may have loaded
        torch.set_num_threads(1)  # for one row at a time, more threads only wait for each other
    code = lobby.fresh_deal(game_of("joker", DEFAULT_SEATS), first=0)
    asked = RoundSoFar(deal=str(code), players=("veteran", *default_opponents(DEFAULT_SEATS)))
    asyncio.run(Rounds(roster).take(asked))
    gc.freeze()  # or every table would pause whenever the collector went through the libraries


def _stopping_quietly(app: FastAPI) -> Callable[..., Awaitable[None]]:
    """A request that the server's end cuts short gets a status that the page tries again."""

    async def answer(scope: Any, receive: Any, send: Any) -> None:
        try:
            await app(scope, receive, send)
        except asyncio.CancelledError:
            await Response(status_code=503)(scope, receive, send)

    return answer


def server_for(
    roster: Roster,
    keeper: Keeper | None = None,
    hosts: Sequence[str] = (),
    study: Study | None = None,
) -> uvicorn.Server:
    return uvicorn.Server(
        uvicorn.Config(
            _stopping_quietly(make_app(roster, keeper, hosts, study)),
            log_level="warning",
            ws="none",
            h11_max_incomplete_event_size=MAX_MESSAGE_BYTES,  # a game link holds the memory
            lifespan="off",
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=1,
        )
    )
