import numpy as np

from warmspot.detect.polarity import Polarity

PEOPLE = np.array([[0, 0, 5, 9, 0.8], [20, 0, 25, 9, 0.7]], np.float32)
NOBODY = PEOPLE[:0]


def probes(polarity, frames, as_shown, in_negative):
    count = 0
    for _ in range(frames):
        if polarity.is_due(as_shown):
            polarity.weigh(as_shown, in_negative)
            count += 1
    return count


def test_probes_are_rare_while_people_show_and_a_change_of_palette_is_still_noticed():
    polarity = Polarity()
    assert probes(polarity, 600, PEOPLE, NOBODY) == 4
    assert not polarity.looks_inverted
    assert probes(polarity, 150, NOBODY, PEOPLE) == 5
    assert polarity.looks_inverted
