"""`oldmaid speed`."""

from typing import Any

from oldmaid import InputError
from oldmaid_training.perf import planning, speed
from oldmaid_training.reports import terminal


def run(seconds: float, race_seconds: float, as_json: bool) -> None:
    if not 0 < seconds <= 3600:
        raise InputError(f"--seconds must be above 0 and at most 3,600, not {seconds:g}")
    if not 0 <= race_seconds <= 86_400:
        raise InputError(f"--race must be from 0 to 86,400, not {race_seconds:g}")
    with terminal.progress_bar("Measuring") as show:
        # The trainers go first, because the process is then pinned to a core.
        training = speed.measure_trainers(seconds, race_seconds, show)
        figures = speed.measure(seconds, show) | {"training": training}
        show(1, "the planner")
        figures["planner"] = planning.measure_planner(seconds)
    if as_json:
        terminal.print_json(figures)
    else:
        _print(figures)


def _print(figures: dict[str, Any]) -> None:
    cores = "one core" if figures["one_core"] else "not pinned to one core"
    terminal.say(
        f"{figures['machine']}, {cores}, but for the rows that name threads. "
        f"Batches have {speed.TABLES:,} tables unless stated.\n"
    )
    _print_speeds("environment", figures)
    if megabytes := figures["million_tables_megabytes"]:
        terminal.say(f"A million tables: {megabytes:,.0f} MB at the peak")
    terminal.say(f"oldmaid --help: {figures['help_seconds']:.2f} s")
    terminal.say(f"Import to first step: {figures['first_step_seconds']:.2f} s")
    if figures["missing_peers"]:
        missing = " and ".join(figures["missing_peers"])
        terminal.say(f'Not installed: {missing}. In the checkout, pip install ".[peers]"')
    planner = figures["planner"]
    terminal.say(
        f"planner at the default table: {planner['rounds_per_second']:,.0f} rounds a second. "
        f"At a lone table a decision takes {1000 * planner['median_decision_seconds']:.2f} ms, "
        f"and the slowest took {1000 * planner['slowest_decision_seconds']:.1f} ms"
    )
    _print_training(figures["training"])


def _print_training(figures: dict[str, Any]) -> None:
    terminal.say("\nTraining at the default table, with two threads.\n")
    _print_speeds("trainer", figures)
    for name, finish in figures["to_target"].items():
        outcome = "reaches" if finish["reached"] else "has not reached"
        terminal.say(
            f"{name} {outcome} {figures['target_last_rate']} after {finish['seconds']:.1f} s and "
            f"{finish['steps']:,} steps: {finish['last_rate']:.4f} over {finish['rounds']:,} rounds"
        )
    for updates, megabytes in figures["peak_megabytes_by_updates"].items():
        terminal.say(
            f"The native trainer after {updates:,} updates: {megabytes:,.0f} MB at the peak"
        )


def _print_speeds(kind: str, figures: dict[str, Any]) -> None:
    rows = [[name, f"{speed:,.0f}"] for name, speed in figures["steps_per_second"].items()]
    terminal.print_table([kind, "steps a second"], rows)
    terminal.say()
    rows = [
        [of, to, *map(_times, spread)]
        for of, to, *spread in (ratio.values() for ratio in figures["ratios"])
    ]
    terminal.print_table(["speed of", "over", "median", "least", "most"], rows, words=2)
    terminal.say()


def _times(ratio: float) -> str:
    if ratio < 0.2:
        return f"1/{1 / ratio:.1f}"
    return f"{ratio:,.0f}" if ratio >= 100 else f"{ratio:.2f}"
