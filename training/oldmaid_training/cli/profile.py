"""`oldmaid profile`."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from oldmaid import InputError
from oldmaid.agents.origin import files_of
from oldmaid.agents.text_agent import seated_text
from oldmaid.files import PICTURE_FORMATS, check_output, write_atomic
from oldmaid.rendering.scene import seat_labels
from oldmaid_agents.solver.costs import MoveCosts
from oldmaid_training.cli.models import Models
from oldmaid_training.cli.own_table import seats_or_advice
from oldmaid_training.config.table import TableConfig
from oldmaid_training.evaluation.core import Sampling
from oldmaid_training.evaluation.entrants import as_entrant
from oldmaid_training.evaluation.matches import usual_rounds
from oldmaid_training.evaluation.profiles import (
    PLANNERS_ROUNDS,
    RAISES,
    TAKE,
    MoveRate,
    cost_report,
    rates_and_costs,
    watch,
)
from oldmaid_training.evaluation.results import at_random, pool_title, table_title
from oldmaid_training.recording.replays import ReplayFolder, SeatZero
from oldmaid_training.reports import csv_output, terminal, text_tables

ROUNDS = 50_000


def run(
    source: str | None,
    folder: Path | None,
    coached: bool,
    settings: dict[str, Any],
    rounds: int | None,
    as_json: bool,
    csv: Path | None,
    plot: Path | None,
    inputs: Sequence[Path],
    models: Models,
) -> None:
    if (source is None) == (folder is None) or (folder and rounds is not None):
        raise InputError("name an agent, or give --replays DIR with no agent and no --rounds")
    if coached and not folder:
        raise InputError("--coached is for people's rounds, so it needs --replays DIR")
    counts: dict[str, int] = {}
    with terminal.busy("Profile") as show:
        if folder:
            models.prepare([])
            found = ReplayFolder(folder, settings, show)
            seat = SeatZero(found, coached)
            game, parts, rounds, counts = found.game, seat.watch(), len(seat.rounds), seat.counts()
            name, vs, seed = str(folder), found.players[1:], None
            text = chat_models = None
            titles, title = vs, f"Seat 0 of {found}"
            met, sampling = seat.costs_met(), Sampling(PLANNERS_ROUNDS, show=show)
        else:
            config = TableConfig(**settings)
            entrant, game, pools = as_entrant(source), config.game(), config.opponents()
            models.prepare(everyone := [entrant.agents, *map(tuple, pools)])
            rounds = usual_rounds(everyone, ROUNDS) if rounds is None else rounds
            inputs = [*inputs, *files_of(everyone)]
            line_up = seats_or_advice(entrant, game, pools)
            met = [MoveCosts(game, line_up.opponents, lambda share: show(share, "solving"))]
            parts = watch(line_up, sampling := Sampling(rounds, config.seed, None, show), met[0])
            name, vs, seed = entrant.name, [pool.name for pool in pools], config.seed
            titles, title = [*map(pool_title, pools)], f"{name} at {table_title(game, pools)}"
            text, chat_models = seated_text(line_up.agent), line_up.model_settings(game)
        check_output("--csv", csv, ".csv", inputs)
        check_output("--plot", plot, PICTURE_FORMATS, inputs)
        rates, means = rates_and_costs(game, parts, of_one_agent=not folder)
        report = cost_report(means, met, sampling)
        people = seat.participants() if folder else []
    names = seat_labels(["", *titles])
    if as_json:
        terminal.print_json(
            {"agent": name, "seed": seed, "rounds": rounds}
            | {"options": game.options.as_keywords(), "vs": vs}
            | {"rates": [*map(asdict, rates)], "costs": [*map(asdict, means)]}
            | {"costs_exact": report.exact, "no_costs": report.obstacle}
            | {"planner_costs": [*map(asdict, report.planners)], "participants": people}
            | {"answers": text and text.answers, "unreadable": text and text.unreadable}
            | {"models": chat_models}
            | counts
        )
    else:
        terminal.say(f"{title}; {rounds:,} rounds. Each rate has its 95% interval.")
        terminal.print_parts([*text_tables.profile(rates, names), *text_tables.costs(report, game)])
        terminal.print_parts([text_tables.participants(people, game)])
        if text and text.answers:
            terminal.say(f"\n{at_random(text.unreadable, text.answers)}.")
        if counts:
            terminal.say("\n".join(["", *_what_they_rest_on(counts, rounds)]))
    if csv:
        write_atomic(csv, csv_output.of_profile(name, rates, vs))
    if plot:
        write_atomic(plot, _picture(rates, title, names, plot.suffix))


def _what_they_rest_on(counts: dict[str, int], rounds: int) -> Iterator[str]:
    if (samples := counts["samples"]) > 1:
        yield f"Rates and costs rest on {samples:,} samples: each participant, or else each match."
    else:
        yield "One match says nothing of how matches differ, so rates and costs have no interval."
    if (costed := counts["rounds_with_costs"]) < rounds:
        yield (
            f"Costs are of {costed:,} of the {rounds:,} rounds. The rest were coached, or their "
            "table or opponents are beyond the solver."
        )
    if moves := counts["coached_moves_left_out"]:
        yield f"Moves with a coach on are left out ({moves:,}). --coached takes them in."
    if others := counts["agents_rounds_left_out"]:
        yield f"Rounds with an agent in seat 0 are left out from among people's ({others:,})."


def _picture(rates: Sequence[MoveRate], title: str, names: Sequence[str], suffix: str) -> bytes:
    from oldmaid_training.reports import curve

    def panel(move: str, holding: bool) -> curve.Panel:
        shown = [
            r for r in rates if (r.move, r.holding_old_maid) == (move, holding) and r.hand_size
        ]
        curves = []
        for seat in range(1, len(names)):
            if points := [r for r in shown if (r.opponent or 1) == seat and (r.opponent or two)]:
                sizes, values = [r.hand_size or 0 for r in points], [r.rate for r in points]
                band = [r.rate_ci95 for r in points]
                curves.append(curve.Curve(f"against {names[seat]}", sizes, values, True, band))
        if exact := {r.hand_size or 0: r.equilibrium for r in shown if r.equilibrium is not None}:
            curves.append(curve.Curve("equilibrium", [*exact], [*exact.values()], joined=False))
        heading = f"{text_tables.MOVES[move]},\n{text_tables.SITUATIONS[holding]}"
        return curve.Panel(heading, curves, scale="share")

    two = len(names) == 2
    cases = [(RAISES[0], True), (RAISES[1], True), (TAKE, False), (RAISES[1], False), (TAKE, True)]
    panels = [drawn for case in cases if (drawn := panel(*case)).curves] or [panel(*cases[0])]
    return curve.draw(panels, title, "cards in the giver's hand", "Shaded: 95% interval", suffix)
