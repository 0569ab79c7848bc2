"""The `oldmaid` command. Commands import their work when run, so that `--help` is quick."""

import codecs
import io
import sys
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer
from typer import Argument, Option
from typer.exceptions import TyperException

from oldmaid_training.cli import flags
from oldmaid_training.cli.flags import GameFlags, ModelFlags, with_groups

app = typer.Typer(
    help="Train and benchmark agents at Old Maid with one bluff, the raised card.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

MISTAKE, INTERRUPTED = 2, 130


@app.command()
def train(
    config: flags.RunConfig = None,
    assignments: flags.Assignments = None,
    vs: flags.Vs = None,
    rules: flags.RuleSet = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="Where the run goes. [default: new, under runs/]")
    ] = None,
    seconds: Annotated[
        float | None, Option(metavar="S", help="Train this long. [default: 15]")
    ] = None,
    steps: flags.Steps = None,
    seed: flags.Seed = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the run in --out.")] = False,
    resume: Annotated[
        bool, Option("--resume", help="Go on from the last checkpoint in --out, or in runs/.")
    ] = False,
    network: flags.Networks = None,
) -> None:
    """Train an agent, save it, and compare it with the bots."""
    from oldmaid_training.config.sources import gather
    from oldmaid_training.config.table import TableConfig, split_keys
    from oldmaid_training.config.training import TRAINING_KEYS
    from oldmaid_training.trainer import api

    named = {"vs": vs, "rules": rules, "seconds": seconds, "steps": steps, "seed": seed}
    given = assignments or []
    settings = gather(None, given + _own_network(given, network), **named)
    split_keys(settings, TableConfig.KEYS, TRAINING_KEYS)  # so that none is taken for an argument
    api.train(config, out=out, resume=resume, overwrite=overwrite, **settings)


@app.command()
def sweep(
    out: Annotated[Path, Option(metavar="DIR", help="Where the runs and the summary go.")],
    config: flags.RunConfig = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Runs for each setting.")] = None,
    grid: Annotated[
        list[str] | None, Option(metavar="KEY=A,B", help="Values to try. Can be repeated.")
    ] = None,
    assignments: flags.Assignments = None,
    vs: flags.Vs = None,
    rules: flags.RuleSet = None,
    seconds: Annotated[float | None, Option(metavar="S", help="Train each run this long.")] = None,
    steps: flags.Steps = None,
    jobs: Annotated[
        int | None,
        Option(metavar="N", help="Runs at a time. [default: what cores and memory allow]"),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print each run's command, and do nothing.")
    ] = False,
    plan: Annotated[
        bool, Option("--plan", help="Fix the plan in --out, and print each run's command.")
    ] = False,
    summary: Annotated[
        bool, Option("--summary", help="Summarise the runs in --out, and train none.")
    ] = False,
    figure: Annotated[
        str | None,
        Option(
            metavar="NAME", help="Score by last_rate, mean_reward, exploitability or aggregate."
        ),
    ] = None,
    score_vs: Annotated[
        str | None,
        Option(
            metavar="POOL",
            help="Score every setting against this, as in test-pool. [default: its own opponents]",
        ),
    ] = None,
    rounds: Annotated[
        int | None,
        Option(metavar="N", help="Rounds to score each agent. [default: 100,000, or suite 3's]"),
    ] = None,
    csv: flags.Csv = None,
    as_json: flags.AsJson = False,
    network: flags.Networks = None,
) -> int:
    """Train every combination of some settings for several seeds, and compare them."""
    from oldmaid_training.cli.sweep import Output, print_commands, run, scoring_by, summarise
    from oldmaid_training.sweep.grid import Request

    if dry_run + plan + summary > 1:
        _refuse("give only one of --dry-run, --plan and --summary")
    named = {"vs": vs, "rules": rules, "seconds": seconds, "steps": steps}
    given = [*(assignments or ()), *(f"{k}={v}" for k, v in named.items() if v is not None)]
    varied = [axis.partition("=")[0].strip().lower() for axis in grid or ()]
    if seeds is not None and "network" not in varied:
        given += _own_network(given, network)
    request = Request(config, given, grid or (), seeds, out, network or ())
    scoring, output = scoring_by(figure, score_vs), Output(rounds, as_json, csv)
    if dry_run or plan:
        print_commands(request, scoring, plan)
    elif summary:
        summarise(request, scoring, output)
    else:
        return run(request, jobs, scoring, output)
    return 0


@app.command()
@with_groups
def bench(
    *,
    agents: flags.Agents,
    vs: flags.Vs = None,
    game: GameFlags,
    rounds: Annotated[
        int | None, Option(metavar="N", help="For each agent. [default: 200,000; 200 for a model]")
    ] = None,
    first: flags.First = None,
    seed: flags.Seed = None,
    suite: Annotated[bool, Option("--suite", help="Play the fixed tables, for one score.")] = False,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write a web page.")] = None,
    csv: flags.Csv = None,
    threads: Annotated[
        int | None,
        Option(metavar="N", help="The results do not depend on it. [default: every core]"),
    ] = None,
    as_json: flags.AsJson = False,
    model_flags: ModelFlags,
    network: flags.Networks = None,
) -> None:
    """Measure how often each agent comes last from seat 0, beside the best possible."""
    from oldmaid_training.cli.bench import Outputs, run

    chosen = [
        ("--config", game.config),
        *(("--set", assignment) for assignment in game.assignments or ()),
        ("--vs", vs),
        ("--set", game.rules and f"rules={game.rules}"),
    ]
    words = [str(word) for pair in chosen if pair[1] is not None for word in pair]
    if suite and (words or first is not None):
        _refuse("the suite's tables are fixed, so --suite takes no flag that chooses a table")
    settings = game.settings(vs=vs, first=first, seed=seed)
    words += [word for name in network or () for word in ("--network", name)]
    outputs = Outputs(as_json, csv, report, game.files, words)
    with model_flags.in_use() as models:
        run(agents, settings, 1 if suite else None, rounds, threads, outputs, models)


@app.command("suite")
@with_groups
def run_suite(
    *,
    agents: flags.Agents,
    version: Annotated[
        int, Option(metavar="N", help="1 is the bots' tables, and 3 is the duel.")
    ] = 2,
    rounds: Annotated[
        int | None,
        Option(
            metavar="N",
            help="At each table. [default: 10,000; 200,000 in 1; 20,000 in 3; 20 for a model]",
        ),
    ] = None,
    seed: flags.Seed = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw suite 3's gain against what a reply takes.")
    ] = None,
    as_json: flags.AsJson = False,
    model_flags: ModelFlags,
    network: flags.Networks = None,
) -> None:
    """Score agents in matches against strangers, by family of opponent and by round."""
    from oldmaid_training.cli.bench import Outputs, run

    with model_flags.in_use() as models:
        run(agents, {"seed": seed or 0}, version, rounds, None, Outputs(as_json, plot=plot), models)


@app.command()
@with_groups
def profile(
    *,
    agent: flags.AnyAgent = None,
    vs: flags.Vs = None,
    game: GameFlags,
    rounds: Annotated[
        int | None, Option(metavar="N", help="Rounds to watch. [default: 50,000; 200 for a model]")
    ] = None,
    replays: flags.Replays = None,
    coached: Annotated[
        bool, Option("--coached", help="Take in people's moves that were made with a coach on.")
    ] = False,
    seed: flags.Seed = None,
    csv: flags.Csv = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help=flags.PICTURE)] = None,
    as_json: flags.AsJson = False,
    model_flags: ModelFlags,
    network: flags.Networks = None,
) -> None:
    """Show what an agent raises and takes, by opponent and by hand size, and what that costs."""
    from oldmaid_training.cli.profile import run

    settings = game.settings(vs=vs, seed=seed)
    with model_flags.in_use() as models:
        run(agent, replays, coached, settings, rounds, as_json, csv, plot, game.files, models)


@app.command()
@with_groups
def record(
    *,
    out: Annotated[Path, Option(metavar="FILE.parquet", help="Where the decisions go.")],
    agent: flags.AnyAgent = None,
    replays: flags.Replays = None,
    rounds: Annotated[int | None, Option(metavar="N", help="Rounds to record.")] = None,
    deal: Annotated[str | None, Option(metavar="CODE", help="Record just this match.")] = None,
    prompts: Annotated[
        bool, Option("--prompts", help="Write seat 0's prompts, with the cost of every move.")
    ] = False,
    vs: flags.Vs = None,
    game: GameFlags,
    first: flags.First = None,
    seed: flags.Seed = None,
    model_flags: ModelFlags,
    network: flags.Networks = None,
) -> None:
    """Write every seat's decisions as a Parquet file, with the agent in seat 0."""
    from oldmaid_training.cli.prompts import run as record_prompts
    from oldmaid_training.cli.record import run

    settings = game.settings(vs=vs, first=first, seed=seed)
    if deal is not None:
        _refuse_beside_deal(["first", "seed"], game.typed(first=first, seed=seed))
    with model_flags.in_use() as models:
        record = record_prompts if prompts else run
        record(agent, replays, settings, rounds, deal, out, game.files, models)


@app.command()
@with_groups
def tournament(
    *,
    agents: flags.AnyAgents = None,
    players: Annotated[int | None, Option(metavar="N", help="Seats. [default: 2]")] = None,
    game: GameFlags,
    rounds: Annotated[int, Option(metavar="N", help="Rounds for each meeting.")] = 100_000,
    seed: flags.Seed = None,
    csv: flags.Csv = None,
    as_json: flags.AsJson = False,
    network: flags.Networks = None,
) -> None:
    """Play these agents and the three bots against each other, and show who beats whom."""
    from oldmaid_training.cli.tournament import run

    settings = game.settings(seed=seed)
    _point_out_vs(game)
    run(agents or (), settings, players, rounds, csv, as_json, game.files)


@app.command()
@with_groups
def solve(
    *,
    vs: flags.Vs = None,
    agent: Annotated[
        str | None,
        Option("--agent", metavar="AGENT", help="Value this agent. [default: the best reply]"),
    ] = None,
    game: GameFlags,
    first: flags.First = None,
    as_json: flags.AsJson = False,
    network: flags.Networks = None,
) -> None:
    """Work out an agent's exact last rate and mean reward in seat 0, or the best possible."""
    from oldmaid_training.cli.solve import run

    settings = game.settings(vs=vs, first=first)
    run(agent, settings, as_json)


@app.command()
@with_groups
def exploit(
    *,
    agent: Annotated[str, Argument(metavar="AGENT", help=flags.AGENTS)],
    players: Annotated[
        int | None, Option(metavar="N", help="Seats. [default: a network's own number, or else 2]")
    ] = None,
    game: GameFlags,
    seconds: Annotated[
        float | None,
        Option(
            metavar="S", help="Train a reply too, for this long. [default: 30, if one is needed]"
        ),
    ] = None,
    steps: flags.Steps = None,
    seed: flags.Seed = None,
    rounds: Annotated[
        int | None,
        Option(metavar="N", help="To measure a reply. [default: 20,000; 200,000 if trained]"),
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE.safetensors", help="Keep an exact or trained reply.")
    ] = None,
    as_json: flags.AsJson = False,
    network: flags.Networks = None,
) -> None:
    """Find by how much a reply beats an agent: exactly, or by a local or trained reply."""
    from oldmaid_training.cli.exploit import run

    _point_out_vs(game)
    stored = GameFlags(config=game.config).settings()
    table = {key: stored[key] for key in stored if key not in ("memory", "dossiers", "tracking")}
    typed = game.typed(seed=seed, seconds=seconds, steps=steps, eval_rounds=rounds)
    run(agent, table | typed, players, out, as_json)


@app.command()
def plot(
    runs: Annotated[
        list[Path], Argument(metavar="RUN...", help="Folders that train or sweep has left.")
    ],
    out: Annotated[Path, Option(metavar="FILE", help=flags.PICTURE)] = Path("curves.png"),
    by: Annotated[
        str, Option(metavar="steps|seconds", help="The axis along the bottom.")
    ] = "steps",
    figure: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Any logged figure. Can be repeated. [default: the main ones]"),
    ] = None,
) -> None:
    """Draw the learning curves of runs or of a sweep, with the best possible as a line."""
    from oldmaid_training.cli.plot import run

    run(runs, out, by, figure or ())


@app.command()
@with_groups
def play(
    *,
    vs: flags.Vs = None,
    game: GameFlags,
    deal: Annotated[str | None, Option(metavar="CODE", help="Begin with this deal.")] = None,
    first: flags.First = None,
    seed: Annotated[int | None, Option(metavar="N", help="Fixes the deals.")] = None,
    replays: Annotated[Path | None, Option(metavar="DIR", help="Save each round here.")] = None,
    model_flags: ModelFlags,
    network: flags.Networks = None,
) -> None:
    """Play in seat 0 against bots or agents."""
    from oldmaid_training.cli.play import run

    settings = game.settings(vs=vs, first=first, seed=seed)
    if deal is not None:
        _refuse_beside_deal(["first"], game.typed(first=first))
    with model_flags.in_use() as models:
        run(settings, deal, replays, models)


@app.command()
def replay(
    source: Annotated[str, Argument(metavar="FILE|CODE", help="A replay file or a deal code.")],
    agent: Annotated[
        str | None, Argument(metavar="[AGENT]", help="With a code: seat 0. [default: mochi]")
    ] = None,
    vs: flags.Vs = None,
    assignments: flags.Assignments = None,
    config: flags.Config = None,
    number: Annotated[
        int | None, Option("--round", metavar="N", help="Which round of the code's match.")
    ] = None,
    seat: Annotated[
        int | None, Option(metavar="N", help="Tell only what this seat saw. [default: all hands]")
    ] = None,
    gif: Annotated[Path | None, Option(metavar="FILE", help="Write an animation.")] = None,
    save: Annotated[Path | None, Option(metavar="FILE", help="Write a replay file.")] = None,
    network: flags.Networks = None,
) -> None:
    """Tell a round move by move."""
    from oldmaid_training.cli.replay import find, run

    game = GameFlags(assignments=assignments, config=config)
    found, read = find(source, agent, game.settings(vs=vs), number)
    run(found, seat, gif, save, [*read, *game.files])


@app.command()
@with_groups
def serve(
    *,
    agents: flags.AnyAgents = None,
    port: Annotated[int, Option(metavar="N", help="0 takes any free port.")] = 8000,
    record: Annotated[
        Path | None, Option(metavar="DIR", help="Keep each round that a person finishes here.")
    ] = None,
    study: Annotated[
        Path | None, Option(metavar="FILE.toml", help="Hold every participant to this study.")
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A reverse proxy's name. Can be repeated.")
    ] = None,
    model_flags: ModelFlags,
    network: flags.Networks = None,
) -> None:
    """Play the bots, the shipped agents and these agents at a table in the browser."""
    from oldmaid_training.cli.serve import run

    with model_flags.in_use() as models:
        run(agents or (), port, record, study, allow_host or (), models)


@app.command()
def export(
    agent: Annotated[str, Argument(metavar="AGENT", help="A shipped agent or an agent file.")],
    out: Annotated[Path, Argument(metavar="FILE.onnx", help="Where the model goes.")],
    vs: flags.Vs = None,
    rules: flags.RuleSet = None,
    assignments: flags.Assignments = None,
    network: flags.Networks = None,
) -> None:
    """Write a neural agent as an ONNX model. The table chooses among a shipped agent's networks."""
    from oldmaid_training.cli.export import run

    run(agent, out, GameFlags(rules, assignments).settings(vs=vs))


@app.command("rules")
def list_rules(as_json: flags.AsJson = False) -> None:
    """List the rule sets."""
    from oldmaid_training.cli.rules import run

    run(as_json)


@app.command("pools")
def list_pools(
    name: Annotated[str | None, Argument(metavar="[POOL]", help="train-pool or test-pool.")] = None,
    as_json: flags.AsJson = False,
) -> None:
    """Describe every member of the named pools."""
    from oldmaid_training.cli.pools import run

    run(name, as_json)


@app.command()
def speed(
    seconds: Annotated[float, Option(metavar="S", help="Time for each environment.")] = 1.5,
    race: Annotated[
        float,
        Option(metavar="S", help="The longest that a trainer gets to reach .112; 0 for none."),
    ] = 30,
    as_json: flags.AsJson = False,
) -> None:
    """Measure the environments and the trainers beside other libraries, memory and start-up."""
    from oldmaid_training.cli.speed import run

    run(seconds, race, as_json)


def main(arguments: list[str] | None = None) -> NoReturn:
    arguments = sys.argv[1:] if arguments is None else arguments
    codecs.register_error("oldmaid", _in_plain_letters)
    for stream, errors in (sys.stdin, "replace"), (sys.stdout, "oldmaid"), (sys.stderr, "oldmaid"):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors=errors)
    for flag in ("--vs", "--config", "--score-vs"):  # which look as if they would add up
        if sum(word.partition("=")[0] == flag for word in arguments) > 1:
            print(f"oldmaid: only the last {flag} counts", file=sys.stderr)
    try:
        sys.exit(app(arguments or ["--help"], prog_name="oldmaid", standalone_mode=False))
    except (typer.Abort, KeyboardInterrupt):
        sys.exit(INTERRUPTED)
    except TyperException as error:
        _refuse(f"{error.format_message().rstrip('.')} (see --help)")
    except OSError as error:
        _refuse(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except MemoryError as error:
        _refuse(f"out of memory: {error}")
    except RuntimeError as error:
        # Torch's words for it, on a CPU and on a GPU.
        if not any(words in str(error) for words in ("DefaultCPUAllocator", "out of memory")):
            raise
        _refuse("out of memory: lower hidden_sizes, minibatch or tables")
    except ValueError as error:
        from oldmaid import InputError

        if not isinstance(error, InputError):
            raise
        _refuse(str(error))


def _in_plain_letters(error: UnicodeError) -> tuple[str, int]:
    from oldmaid.rendering.modes import encodable

    assert isinstance(error, UnicodeEncodeError)
    return encodable(error.object[error.start : error.end], "ascii"), error.end


def _refuse_beside_deal(keys: list[str], typed: dict[str, Any]) -> None:
    if clashes := [key for key in keys if key in typed]:
        _refuse(f"a deal code fixes the deal and its first seat, so --deal takes no --{clashes[0]}")


def _point_out_vs(game: GameFlags) -> None:
    if "vs" in game.typed():
        print("oldmaid: this command fills the seats, so vs only counts them", file=sys.stderr)


def _own_network(assignments: list[str], names: list[str] | None) -> list[str]:
    """The setting that trains the last class named, unless the architecture is a built-in one."""
    from oldmaid.settings import normalise
    from oldmaid_training.config.sources import gather

    settings = gather(None, assignments)
    custom = normalise(settings.get("architecture", "custom")) == "custom"
    return [f"network={names[-1]}"] if names and custom and "network" not in settings else []


def _refuse(cause: str) -> NoReturn:
    from oldmaid.errors import printable

    print("oldmaid:", *map(printable, cause.split()), file=sys.stderr)
    sys.exit(MISTAKE)
