import sys

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings

import oldmaid
from helpers import ENV_ID, first_legal, games, same, single


@settings(max_examples=25)
@given(games())
def test_every_table_can_be_painted_and_a_raise_shows(game):
    env = oldmaid.env(**game[0], render_mode="rgb_array")
    env.reset(seed=0)
    before, view = env.render(), env.view(env.agent_selection)
    assert (before.shape, before.dtype) == ((640, 960, 3), np.uint8)
    env.step(view.legal_actions[-1])
    table = slice(30, 600)  # without the captions
    assert same(env.render()[table], before[table]) == (view.legal_actions == (0,))


def test_the_learners_picture_shows_its_own_faces_and_no_others():
    def picture(*hands):
        env = single(opponents=["mochi", "mochi"], render_mode="rgb_array")
        env.reset(seed=0, options={"hands": [hand.split() for hand in hands]})
        return env.render()

    usual = picture("2C 3C", "2D Joker", "3D")
    assert same(usual, picture("2C 3C", "2D 3D", "Joker"))
    assert not same(usual, picture("2D 3C", "2C Joker", "3D"))


@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore:.*Overwriting existing videos")
@pytest.mark.skipif(sys.version_info >= (3, 15), reason="moviepy needs a Pillow with no wheel")
def test_record_video(tmp_path):
    from moviepy import VideoFileClip

    env = gymnasium.make(ENV_ID, opponents=["bruno"], render_mode="rgb_array")
    env = gymnasium.wrappers.RecordVideo(env, str(tmp_path), disable_logger=True)
    (seen, _), ended, steps = env.reset(seed=1), False, 0
    while not ended:
        seen, _, ended, *_ = env.step(first_legal(None, seen))
        steps += 1
    env.close()
    with VideoFileClip(next(tmp_path.glob("*.mp4"))) as video:
        assert (video.size, video.n_frames) == ([960, 640], steps + 1)
