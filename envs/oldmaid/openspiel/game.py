"""OpenSpiel's game, state and policy, over the game tree."""

import random
from collections.abc import Callable
from typing import Any, Unpack

import pyspiel
from open_spiel.python.policy import Policy

from oldmaid.agents.players import seat_agent
from oldmaid.agents.protocol import Agent
from oldmaid.agents.steadiness import OwnRandomnessError, differ, is_worth_asking_twice
from oldmaid.engine.round.pay import ANTE, OLD_MAIDS_FINE
from oldmaid.errors import InputError, check_integer, short_repr, unknown
from oldmaid.game import Game
from oldmaid.limits import MAX_CLASSES, MAX_SEATS, MIN_SEATS
from oldmaid.openspiel.observers import Observer, RecallingObserver
from oldmaid.openspiel.resampling import resample
from oldmaid.openspiel.tree import Node, max_outcomes
from oldmaid.rules.definition import Rules, Switches
from oldmaid.rules.options import Options
from oldmaid.settings import normalise_keys

NAME = "python_oldmaid"
# OpenSpiel's parameters have no None, so each has a value that stands for "as the rule set has it".
_UNSET = {
    **dict.fromkeys(("reward", "removed", "pairs_by", "order", "opens", "fan"), ""),
    **dict.fromkeys(("first", "joker"), -1),
    **dict.fromkeys(("pairs", "packs", "recall"), 0),
    "late_discard": False,
}
_PARAMETERS = _UNSET | {"players": 2, "rules": "joker", "max_draws": 5000, "memory": False}
_PARAMETERS |= {"stake": 0.0, "raising": True, "tracking": False}
_MAX_DRAWS = 2**29  # so that a game's length fits OpenSpiel's 32 bits
_USUAL_RECALL, _MAX_RECALL = 32, 5000

_TYPE = dict(  # noqa: C408 (they are keywords)
    short_name=NAME,
    long_name="Old Maid with a raised card",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=MAX_SEATS,
    min_num_players=MIN_SEATS,
    provides_information_state_string=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=_PARAMETERS,
)


def _game_type(recall_given: bool) -> Any:
    """There is always a tensor. Declaring it makes `rl_environment` hand it out in place of the
    observation, which programs rely on, so it is declared only if `recall` asks for it."""
    return pyspiel.GameType(provides_information_state_tensor=recall_given, **_TYPE)


class Parameters(Switches, total=False):
    players: int
    rules: str
    pairs: int
    reward: str | None
    stake: float
    raising: bool
    first: int | None
    memory: bool
    tracking: bool
    max_draws: int
    recall: int


def load_game(**parameters: Unpack[Parameters]) -> "OldMaidGame":
    """Load the game `python_oldmaid`, with keywords in place of OpenSpiel's game string.

    Args:
        **parameters: `players`, `pairs`, `recall`, `rules`, `reward`, `stake`, `raising`, `first`,
            `memory`, `tracking`, `max_draws` and the switches.

    Raises:
        InputError: A parameter is unknown, of the wrong type or out of range.
    """
    given = {key: value for key, value in normalise_keys(parameters).items() if value is not None}
    if isinstance(given.get("joker"), bool):
        given["joker"] = int(given["joker"])
    if type(given.get("stake")) is int:
        given["stake"] = float(given["stake"])
    for key, value in given.items():
        if key not in _PARAMETERS:
            raise unknown("key", key, _PARAMETERS)
        if type(value) is not (kind := type(_PARAMETERS[key])):
            raise InputError(f"{key} must be of type {kind.__name__}, not {short_repr(value)}")
    return OldMaidGame(given)


def _game_of(parameters: dict[str, Any]) -> Game:
    options = {key: value for key, value in parameters.items() if value != _UNSET.get(key)}
    players = options.pop("players")
    check_integer("recall", options.pop("recall", 1), 1, _MAX_RECALL)
    check_integer("max_draws", options["max_draws"], 1, _MAX_DRAWS)
    if "joker" in options:
        options["joker"] = bool(check_integer("joker", options["joker"], 0, 1))
    if "pairs" in options:
        pairs = check_integer("pairs", options.pop("pairs"), 1, MAX_CLASSES - 1)
        if options["rules"] != _PARAMETERS["rules"]:
            raise InputError("pairs makes a pack of its own, so it takes no rules")
        pictures = [(str(number),) * 2 for number in range(1, pairs + 1)]
        options["rules"] = Rules(pictures=(*pictures, ("Old Maid",)))
    return Game(Options(**options), players)


def _pay_bounds(game: Game) -> tuple[float, float]:
    if game.options.reward != "counters":
        return -1.0, 1.0
    others, from_each = game.seats - 1, len(game.pack.cards) // 2 + ANTE
    return -from_each - OLD_MAIDS_FINE * others, from_each * others + OLD_MAIDS_FINE


class OldMaidGame(pyspiel.Game):  # type: ignore[misc]
    """One round as an OpenSpiel game, with the environments' actions, observations and rewards.

    Stakes are paid when the round ends, because most of OpenSpiel's tools take no other reward.

    Args:
        params: The parameters of `load_game`, which is the usual way to make one.
    """

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        parameters: dict[str, Any] = _PARAMETERS | (params or {})
        self._game = game = _game_of(parameters)
        self.layout, self.rules = game.layout, game.rules
        self._root = Node(game)
        self._recall = min(parameters["recall"] or _USUAL_RECALL, game.options.max_draws)
        least, most = _pay_bounds(game)
        stakes = game.options.stake * game.options.max_draws
        info = pyspiel.GameInfo(
            num_distinct_actions=game.layout.actions,
            max_chance_outcomes=max_outcomes(game),
            num_players=game.seats,
            min_utility=least - stakes,
            max_utility=most + stakes,
            utility_sum=0.0,
            max_game_length=2 * game.options.max_draws,
        )
        super().__init__(_game_type(bool(parameters["recall"])), info, parameters)

    def __reduce__(self) -> tuple[Any, ...]:
        """OpenSpiel's own pickling would not call `__init__`."""
        return type(self), (self.get_parameters(),)

    def new_initial_state(self) -> "OldMaidState":
        return OldMaidState(self, self._root)

    def max_chance_nodes_in_history(self) -> int:
        return 1 + len(self._game.pack.cards) + 2 * self._game.options.max_draws

    def make_py_observer(
        self, iig_obs_type: Any = None, params: Any = None
    ) -> Observer | RecallingObserver | None:
        # OpenSpiel passes the parameters alone when it wants the default observer.
        if isinstance(iig_obs_type, dict):
            iig_obs_type, params = None, iig_obs_type
        kind = iig_obs_type or pyspiel.IIGObservationType(perfect_recall=False)
        if params:
            raise InputError(f"an observer takes no parameters, not {short_repr(params)}")
        if not kind.public_info or kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            return None  # OpenSpiel's word for a kind that a game lacks; its tools ask for several
        if kind.perfect_recall:
            return RecallingObserver(self._game, self._recall)
        return Observer(self._game)


class OldMaidState(pyspiel.State):  # type: ignore[misc]
    """A position in an `OldMaidGame`, as its `new_initial_state` makes it.

    Args:
        game: The game that it belongs to.
        node: The position in the game's tree.
    """

    def __init__(self, game: OldMaidGame, node: Node) -> None:
        super().__init__(game)
        self.node = node

    def current_player(self) -> Any:
        if self.node.outcomes:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.node.actor is None else self.node.actor

    def is_terminal(self) -> bool:
        return self.node.actor is None and not self.node.outcomes

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list(self.node.outcomes.items())

    def returns(self) -> list[float]:
        return list(self.node.rewards)

    def resample_from_infostate(
        self, player_id: int, probability_sampler: Callable[[], float]
    ) -> "OldMaidState":
        """A whole history that this seat cannot tell from the true one."""
        node, seat = self.node, check_integer("player_id", player_id, 0, self.num_players() - 1)
        if node.outcomes:
            raise InputError("a state is resampled when a seat is to act, not at a chance node")
        deal, turns = resample(node, seat, random.Random(probability_sampler()))
        state: OldMaidState = self.get_game().new_initial_state()
        here = node.actor, node.outcomes, node.recalled[seat]
        while (state.node.actor, state.node.outcomes, state.node.recalled[seat]) != here:
            state.apply_action(state.node.move_towards(deal, turns))
        return state

    def _legal_actions(self, player: int) -> list[int]:
        return self.node.legal_actions

    def _apply_action(self, action: int) -> None:
        self.node = self.node.after(action)

    def _action_to_string(self, player: int, action: int) -> str:
        if player == pyspiel.PlayerId.CHANCE:
            return self.node.outcome_name(action)
        return self.node.action_name(action)

    def __str__(self) -> str:
        return str(self.node)


class AgentPolicy(Policy):  # type: ignore[misc]
    """A bot or an agent as an OpenSpiel policy, for every seat.

    Args:
        game: What `load_game` returns.
        agent: A `Habit`, an `Agent`, or a name or path that the commands take.

    Raises:
        InputError: `game` is another game, or the agent cannot play it.
        AgentError: The agent draws its own random numbers, which is found as it is asked.
    """

    def __init__(self, game: OldMaidGame, agent: str | Agent) -> None:
        if not isinstance(game, OldMaidGame):
            raise InputError(f"an agent plays {NAME}, not {short_repr(game)}")
        super().__init__(game, list(range(game.num_players())))
        self._agent = seat_agent(agent, game._game)

    def action_probabilities(
        self, state: OldMaidState, player_id: int | None = None
    ) -> dict[int, float]:
        agent = self._agent
        probs = state.node.probabilities(agent)
        # OpenSpiel's tools take these at their word.
        if is_worth_asking_twice(agent) and differ(probs, state.node.probabilities(agent)):
            raise OwnRandomnessError(agent.name)
        return {action: probs[action] for action in state.node.legal_actions}


pyspiel.register_game(_game_type(recall_given=False), OldMaidGame)
