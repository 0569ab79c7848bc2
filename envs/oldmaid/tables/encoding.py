"""A game and its seating, as the engine's record."""

import numpy as np

from oldmaid.agents.seating import Seating
from oldmaid.engine.codes import NONE, REWARDS
from oldmaid.engine.records import GAME, Array, GameData
from oldmaid.engine.round.moves import EVERY_CARD
from oldmaid.game import Game
from oldmaid.layout import Extras


def game_record(game: Game, seating: Seating) -> Array:
    """What every table of a batch shares."""
    options, rules, pack = game.options, game.rules, game.pack
    games = np.zeros(1, GAME)
    record = games[0]
    record["seats"], record["cards"] = game.seats, len(pack.cards)
    record["classes"], record["slots"] = len(pack.classes), game.layout.slots
    record["max_draws"], record["match_rounds"] = options.max_draws, options.match_rounds
    record["first"] = NONE if options.first is None else options.first
    record["reward"] = REWARDS.index(options.reward)
    record["stake"], record["raisable"] = options.stake, EVERY_CARD * options.raising
    record["give_first"] = rules.order == "give-first"
    record["opens_with_offer"] = rules.opens == "offer"
    record["late_discard"], record["sorted_fan"] = rules.late_discard, rules.fan == "sorted"
    record["sweep_class"] = NONE if game.sweep_class is None else game.sweep_class
    for name, part in game.layout_with(Extras(memory=True)).parts.items():
        record["offsets"][name] = part.start

    classes = np.array(pack.face_classes)
    bits = np.int64(1) << np.arange(len(classes))
    record["first_copies"] = bits.sum()
    record["second_copies"] = bits.sum(where=np.array(pack.face_copies) == 2)
    np.bitwise_or.at(record["class_cards"], classes, bits)
    record["class_sizes"][: len(pack.classes)] = game.layout.class_sizes
    record["class_of"][: len(classes)] = classes
    record["class_bit"][: len(classes)] = bits[classes]
    record["mates"] = record["class_cards"][record["class_of"]]
    odd_class = game.layout.odd_class
    record["odd_class"] = NONE if odd_class is None else odd_class
    if odd_class is not None:
        record["old_maids"] = record["class_cards"][odd_class]
        record["odd_class_bit"] = bits[odd_class]
    _write_seating(record, seating)
    record["keeps_records"] |= options.stake > 0
    return games


def _write_seating(record: GameData, seating: Seating) -> None:
    start = 0
    record["has_agents"], record["memory_of"] = bool(seating.agents), NONE
    record["memory_of"][seating.remembering] = range(len(seating.remembering))
    record["remembering"][: len(seating.remembering)] = seating.remembering
    record["dossiers_of"] = NONE
    record["dossiers_of"][seating.keeping_dossiers] = range(len(seating.keeping_dossiers))
    record["count_of"] = NONE
    record["count_of"][seating.tracking] = range(len(seating.tracking))
    record["tracking"][: len(seating.tracking)] = seating.tracking
    record["keeps_records"] = bool(seating.extras.history or seating.keeping_dossiers)
    for seat, pool in enumerate(seating.seats):
        size = 1 if pool is None else len(pool.lots)
        record["pool_start"][seat], record["pool_size"][seat] = start, size
        record["callers"] |= (pool is None or seating.observed) << seat
        start += size
