"""What the page may send."""

from typing import Annotated, TypeVar

from fastapi import HTTPException, Request
from pydantic import Field, ValidationError

from oldmaid import InputError
from oldmaid.limits import MAX_REPLAY_MOVES, MAX_SEATS
from oldmaid.settings import Settings, describe_error

MAX_MESSAGE_BYTES = 2**20
MAX_PARTICIPANT = 100  # characters

Message = TypeVar("Message", bound=Settings)


class RoundSoFar(Settings):
    """All there is to a round. None in `players` is the person, and `moves` are theirs alone."""

    deal: str
    stake: float = 0.0
    raising: bool = True
    players: Annotated[tuple[str | None, ...], Field(max_length=MAX_SEATS)]
    memory: str = ""
    moves: Annotated[tuple[int, ...], Field(max_length=MAX_REPLAY_MOVES)] = ()
    check: int | None = None  # from the answer to the last of these moves
    patience: Annotated[float, Field(ge=0, le=60)] | None = None  # in seconds, for slow agents
    participant: Annotated[str, Field(max_length=MAX_PARTICIPANT)] = ""
    seconds: tuple[Annotated[float, Field(ge=0, le=1e9)] | None, ...] = ()  # that each move took
    round: int | None = None  # of a study, which then supplies the deal, players and memory
    coaches: tuple[str | None, ...] = ()  # that was on for each move


class Wait(RoundSoFar):
    check: int  # which also says how far the round has been told


class Move(RoundSoFar):
    turn: int  # the number of the turn that it answers, by which a repeat is known
    action: int


class AdviceRequest(RoundSoFar):
    coach: str


class NextRound(Settings):
    participant: Annotated[str, Field(max_length=MAX_PARTICIPANT)]
    finished: int | None = None  # the round that they are done with, or 0 for the introduction


class NewDeal(Settings):
    rules: str
    seats: int
    first: int = 0


async def read_body(request: Request, most: int) -> bytes:
    """Starlette's own limit answers without the `detail` that every refusal here has."""
    if request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
        raise HTTPException(403, "only the table's own page may play here")  # moves may cost money
    too_large = HTTPException(413, f"that is over the limit of {most / 2**20:g} MB")
    if int(request.headers.get("content-length", 0)) > most:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():  # a chunked body declares no length
        body += chunk
        if len(body) > most:
            raise too_large
    return bytes(body)


async def read(request: Request, kind: type[Message]) -> Message:
    """FastAPI would parse only a body that is labelled as JSON, and these routes take any."""
    try:
        return kind.model_validate_json(await read_body(request, MAX_MESSAGE_BYTES))
    except ValidationError as error:
        raise InputError(describe_error(error)) from None
