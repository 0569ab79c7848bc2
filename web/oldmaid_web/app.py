"""The page's files, and the requests that it makes."""

import mimetypes
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

from fastapi import FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from oldmaid import InputError
from oldmaid.agents.seating import DEFAULT_SEATS
from oldmaid.errors import AgentError, check_integer, printable
from oldmaid.limits import MAX_REPLAY_BYTES
from oldmaid.replay.file import as_json, from_json, replay_of
from oldmaid.rules.deal_codes import DealCode
from oldmaid_web import lobby, steps
from oldmaid_web.keeping import Keeper, KeepingError
from oldmaid_web.messages import (
    AdviceRequest,
    Move,
    NewDeal,
    NextRound,
    RoundSoFar,
    Wait,
    read,
    read_body,
)
from oldmaid_web.roster import Roster
from oldmaid_web.rounds import OutOfTurnError, Rounds
from oldmaid_web.study import Study

HOST = "127.0.0.1"
_STATUS = {OutOfTurnError: 409, AgentError: 502, KeepingError: 507}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # or an upgrade could mix old modules with new
}


def make_app(
    roster: Roster, keeper: Keeper | None, hosts: Sequence[str], study: Study | None
) -> FastAPI:
    """`hosts` are the names by which a reverse proxy is reached."""
    app = FastAPI(openapi_url=None)  # its docs would load outside scripts
    if study:
        _add_study(app, study)
    else:
        _add_free_play(app, roster, keeper)
    app.add_exception_handler(InputError, _refusal)
    app.add_exception_handler(RequestValidationError, _bad_query)
    # A site whose name is made to point here gets no answer.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost", *hosts])
    mimetypes.add_type("text/javascript", ".js")  # Windows may have it as plain text
    app.mount("/", _Page(directory=Path(__file__).with_name("page"), html=True))
    return app


def _add_rounds(app: FastAPI, news_of: Callable[[RoundSoFar], Awaitable[steps.Json]]) -> None:
    @app.post("/api/round")
    async def whole_round(request: Request) -> Response:
        return JSONResponse(await news_of(await read(request, RoundSoFar)))

    @app.post("/api/move")
    async def move(request: Request) -> Response:
        return JSONResponse(await news_of(await read(request, Move)))

    @app.post("/api/wait")
    async def wait(request: Request) -> Response:
        return JSONResponse(await news_of(await read(request, Wait)))


def _add_study(app: FastAPI, study: Study) -> None:
    _add_rounds(app, study.news)

    @app.get("/api/study")
    async def brief() -> Response:
        return JSONResponse(study.brief.model_dump(include={"rounds", "introduction"}))

    @app.post("/api/standing")
    async def standing(request: Request) -> Response:
        return JSONResponse(await study.standing(await read(request, NextRound)))

    @app.api_route("/api/{other}", methods=["GET", "POST"])
    async def refuse() -> Response:
        raise HTTPException(403, "a study has no lobby, coach, deal code or replay")


def _add_free_play(app: FastAPI, roster: Roster, keeper: Keeper | None) -> None:
    rounds = Rounds(roster)

    async def news_of(asked: RoundSoFar) -> steps.Json:
        round_, news = await rounds.answer(asked)
        if keeper and round_.over and None in round_.players:
            place = await run_in_threadpool(keeper.keep, round_, asked)
            news |= {"memory": news["memory"] + place, "kept": bool(place)}
        return news

    _add_rounds(app, news_of)

    @app.get("/api/study")
    async def no_study() -> Response:
        return JSONResponse(None)

    @app.post("/api/link")
    async def check_link(request: Request) -> Response:
        await rounds.from_the_deal(await read(request, RoundSoFar))
        return JSONResponse({})

    @app.post("/api/coach")
    async def coach(request: Request) -> Response:
        asked = await read(request, AdviceRequest)
        return JSONResponse({"probabilities": await rounds.advice(asked)})

    @app.post("/api/deal")
    async def deal(request: Request) -> Response:
        asked = await read(request, NewDeal)
        game = lobby.named_game(asked.rules, asked.seats)
        first = check_integer("first", asked.first, 0, game.seats - 1)
        return JSONResponse({"deal": str(lobby.fresh_deal(game, first))})

    @app.get("/api/lobby")
    async def choices(
        rules: str = "",
        seats: int = DEFAULT_SEATS,
        deal: str = "",
        stake: float = 0,
        raising: bool = True,
        watch: str | None = None,
        vs: Annotated[tuple[str, ...], Query()] = (),
    ) -> Response:
        game = lobby.named_game(rules, seats) if rules else None
        game = lobby.game_of_code(DealCode.parse(deal)) if deal else game
        game = lobby.offered_game(game, stake, raising) if game else lobby.first_game(roster)
        seated = [player and player.name for player in roster.seats([watch, *vs], game)]
        more = {"seated": seated, "keeps_rounds": bool(keeper and keeper.has_room)}
        return JSONResponse(await lobby.choices(roster, game) | more)

    @app.post("/api/record")
    async def record(request: Request) -> Response:
        round_ = await rounds.take(await read(request, RoundSoFar))
        if not round_.over:
            raise OutOfTurnError("a replay shows every hand, so it waits until the round is over")
        made = await run_in_threadpool(replay_of, round_.playthrough)
        return Response(as_json(made), media_type="application/json")

    @app.post("/api/replay")
    async def open_replay(request: Request) -> Response:
        return await run_in_threadpool(_opened, await read_body(request, MAX_REPLAY_BYTES))


class _Page(StaticFiles):
    def file_response(self, *args: Any, **keywords: Any) -> Response:
        response = super().file_response(*args, **keywords)
        response.headers.update(_PAGE_HEADERS)
        return response


def _opened(file: bytes) -> Response:
    return JSONResponse(steps.with_open_hands(from_json(file, "that replay")))


async def _refusal(request: Request, error: Any) -> Response:
    return JSONResponse({"detail": printable(str(error))}, _STATUS.get(type(error), 400))


async def _bad_query(request: Request, error: Any) -> Response:
    problem = error.errors()[0]
    return await _refusal(request, InputError(f"{problem['loc'][-1]}: {problem['msg']}"))
