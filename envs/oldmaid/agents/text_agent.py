"""A function from a prompt to an answer, such as a language model, as an agent."""

import dataclasses
import hashlib
import os
import re
import uuid
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from oldmaid import wording
from oldmaid.agents.at_once import called, for_each_row
from oldmaid.agents.protocol import ask_for_parts, extras_of
from oldmaid.agents.seated import Answer, Decision, Question, Seated
from oldmaid.agents.transcript import Attempt, Author, Transcript
from oldmaid.engine.codes import DRAW
from oldmaid.engine.records import Array
from oldmaid.errors import AgentError, InputError, check_integer, short_repr
from oldmaid.layout import Layout
from oldmaid.limits import MAX_THREADS
from oldmaid.rules.options import Options
from oldmaid.rules.rule_sets import as_keywords
from oldmaid.view import View, decode

ATTEMPTS = 2
_USUAL_PARTS: dict[str, Any] = {"memory": True, "history": 8}
PROMPT = """{rules}

Play for the most reward. You may think first, briefly. Then end with a line of the form \
`Answer: MOVE`, where MOVE is one of the moves that are listed below.

{view}"""


class Reply(NamedTuple):
    """An answer, with what its server says of it."""

    text: str
    fault: str | None = None  # why it must not be read
    tokens: int = 0
    reasoning: str = ""  # that came apart from the text
    served: str | None = None  # the model that gave it


class TextAgent:
    """Plays by putting each decision to a function, such as a call to a language model.

    An answer that `View.parse` refuses is asked for once more, with the reason, and then a move is
    made at random. It is not asked about a move that cannot matter: the only legal one, or a draw
    from a shuffled fan with nothing raised. Nor is it asked about a decision twice: at the same
    point of the same deal, shown the same, the agent repeats its move.

    Args:
        ask: A plain or async function from a prompt to the text of an answer.
        concurrency: How many tables may wait for an answer at once.
        transcript: A `.jsonl` file that keeps each answer as it comes, and from which the agent
            goes on if it is there already. Going on needs a `name`.
        prompt: Text in which `{rules}` and `{view}` are filled in, or a function from a `View` to
            the prompt. A function may ask for parts of the observation, as an agent does.
        name: The model's name in results and in the transcript. The default is that of `ask`,
            which does not tell one model from another.

    Raises:
        InputError: The transcript is of another model or prompt, or cannot be written.

    Examples:
        >>> table = oldmaid.env(players=2)
        >>> table.reset(options={"hands": [["2C", "7C"], ["2D", "7D", "Joker"]]})
        >>> agent = oldmaid.TextAgent(lambda prompt: "Answer: raise the joker")
        >>> table.act(agent) == table.layout.raise_action("Joker")
        True
    """

    def __init__(
        self,
        ask: Callable[[str], str | Reply | Awaitable[str]],
        concurrency: int = 1,
        transcript: str | os.PathLike[str] | None = None,
        prompt: str | Callable[[View], str] = PROMPT,
        name: str | None = None,
    ) -> None:
        if not callable(ask):
            raise InputError(f"ask is a function from a prompt to an answer, not {short_repr(ask)}")
        self.ask, self.name = ask, name or _name_of(ask)
        self.concurrency = check_integer("concurrency", concurrency, 1, MAX_THREADS)
        self.on_answer: Callable[[Reply], None] | None = None
        self.author = Author(self.name, is_named=bool(name))
        self.use(prompt, Path(transcript) if transcript else None)
        self.transcript.read()

    def use(self, prompt: str | Callable[[View], str], transcript: Path | None) -> None:
        """Change the prompt and the transcript. That is read when the agent sits down."""
        if not callable(prompt) and "{view}" not in str(prompt):
            raise InputError("a prompt must hold {view}, where the cards and the legal moves go")
        self.prompt = prompt
        usual = {part: value for part, value in _USUAL_PARTS.items() if not hasattr(prompt, part)}
        ask_for_parts(self, extras_of(prompt)._replace(**usual))
        version = _name_of(prompt) if callable(prompt) else f"text {_digest(prompt)}"
        self.transcript = Transcript(transcript, self.author, version)

    def at_table(self, layout: Layout) -> "SeatedText":
        self.transcript.read()
        options, parts = layout.options, extras_of(self)
        # A table's own `memory` and `history` replace the usual ones. Format 1 was made without.
        if options and not self.transcript.is_format_1:
            given = options.model_fields_set & _USUAL_PARTS.keys() - set(dir(self.prompt))
            parts = parts._replace(**{part: getattr(options, part) for part in given})
        return SeatedText(self, layout.with_extras(parts))

    def probabilities(self, observations: Any, masks: Any) -> NDArray[np.float64]:
        raise InputError(f"{self.name} needs a table to read: call at_table(env.layout) first")


class SeatedText(Seated):
    """A `TextAgent` at one kind of table. It counts its answers, and those that were no move.

    At a table it gives one move all the probability, unless its answer was unreadable. So a row
    whose largest probability is under 1 is a move made at random in the model's place.
    """

    def __init__(self, agent: TextAgent, layout: Layout) -> None:
        super().__init__(agent, layout)
        self.player, self.follows_match = agent, True
        self.answers = self.unreadable = 0
        self.costs: Callable[[Any], Array | None] | None = None  # of the moves at a `Where`
        options = layout.options or Options()
        self._game = as_keywords(options.rules), options.reward, options.bluffing, options.max_draws

    def answer(self, question: Question) -> Answer:
        """Away from a table a row cannot be told from another, so each is a new question."""
        observations, masks, _, tables = question
        decisions = None if tables is None else tables.decisions(masks)
        probs = np.asarray(masks / masks.sum(axis=1, keepdims=True))
        keys = self._keys(observations, decisions)
        costs = self.costs(tables) if self.costs and tables else None

        asked = moves_matter(self.layout, observations, masks)
        if self.player.transcript.is_format_1:  # which holds a move for every choice
            asked = masks.sum(axis=1) > 1

        def decide(row: int) -> None:
            where = None if decisions is None else decisions[row]
            if asked[row]:
                view = decode(self.layout, observations[row], masks[row], where and where.standing)
                last = self._decide(view, keys[row], where, None if costs is None else costs[row])
                if not last.unreadable:
                    probs[row] = np.arange(self.layout.actions) == last.action
            elif where:
                probs[row] = np.arange(self.layout.actions) == where.at_random

        for_each_row(decide, len(masks), self.player.concurrency)
        self.answers += int(asked.sum())
        self.unreadable += int((probs[asked].max(axis=1) < 1).sum())
        return probs, None

    def _keys(self, observations: Array, decisions: Sequence[Decision] | None) -> list[str]:
        """Names that every run gives these decisions. Tables with one deal are told apart."""
        if decisions is None:
            return [uuid.uuid4().hex for _ in observations]
        keys, met = [], Counter[str]()
        for seen, where in zip(observations, decisions, strict=True):
            place = self._game, where.deal_seed, where.seat, where.draws, seen.tolist()
            standing = where.standing and dataclasses.astuple(where.standing)
            key = _digest(place if self.player.transcript.is_format_1 else (*place, standing))
            met[key] += 1
            keys.append(f"{key}-{met[key]}")
        return keys

    def _decide(self, view: View, key: str, where: Decision | None, costs: Array | None) -> Attempt:
        transcript, prompt = self.player.transcript, prompt_for(view, self.player.prompt)
        digest = _digest(prompt)
        for attempt in range(1, ATTEMPTS + 1):
            if (key, attempt) not in transcript.attempts:
                transcript.claim()  # which also reads what another agent has added
            if (key, attempt) not in transcript.attempts:
                reply, action, fault = self._put(prompt, view)
                action = where.at_random if fault and where and attempt == ATTEMPTS else action
                move = None if action is None else wording.move_text(view.layout, action)
                transcript.keep(
                    {
                        name: getattr(where, name, None)
                        for name in ("deal", "round", "seat", "draws")
                    }
                    | {"phase": view.phase, "attempt": attempt, "prompt": prompt}
                    | {"answer": reply.text, "reasoning": reply.reasoning or None}
                    | {"served": reply.served, "tokens": reply.tokens, "unreadable": fault}
                    | {"action": action, "move": move}
                    | {"cost": None if action is None or costs is None else float(costs[action])}
                    | {"decision": key, "prompt_digest": digest}
                )
                if self.player.on_answer:
                    self.player.on_answer(reply)
            kept = transcript.attempts[key, attempt]
            if kept.prompt_digest != digest and not transcript.is_format_1:
                transcript.refuse("it was made with another prompt")
            if not kept.unreadable:
                break
            prompt += f"\n\nYour last answer could not be read: {kept.unreadable}"
        return kept

    def _put(self, prompt: str, view: View) -> tuple[Reply, int | None, str | None]:
        """The reply, and either its action or why it has none."""
        given = called(self.player.ask, prompt)
        if not isinstance(given, str | Reply | None):
            raise AgentError(f"ask must return text, not {short_repr(given)}")
        reply = given if isinstance(given, Reply) else Reply(given or "")
        try:
            return reply, None if reply.fault else view.parse(reply.text), reply.fault
        except InputError as fault:
            return reply, None, str(fault)


def seated_text(agent: Seated) -> SeatedText | None:
    return agent.innermost if isinstance(agent.innermost, SeatedText) else None


def moves_matter(layout: Layout, observations: Array, masks: Array) -> NDArray[np.bool_]:
    """For each row, whether the choice can change anything.

    A draw cannot if nothing is raised and the fan is shuffled. Even the raise of a lone card can,
    because the others remember it.
    """
    matters: NDArray[np.bool_] = masks.sum(axis=1) > 1
    if layout.options and layout.options.rules.fan == "shuffled":
        raising = observations[:, layout.parts["phase"]][:, DRAW] == 0
        matters &= raising | observations[:, layout.parts["raised_slot"]].any(axis=1)
    return matters


def prompt_for(view: View, prompt: str | Callable[[View], str]) -> str:
    if callable(prompt):
        return prompt(view)
    parts = {"{rules}": wording.rules_text(view.layout), "{view}": view.text()}
    return re.sub("{rules}|{view}", lambda found: parts[found[0]], prompt)


def _name_of(function: object) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:20]
