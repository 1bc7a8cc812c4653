"""The index arithmetic of the kernels' templates."""

import pytest

from dse.render.modules import python_modules
from tests.test_kernels import CATALOG


def module_of(kernel, name):
    with python_modules(CATALOG.kernel(kernel).files).running() as modules:
        return modules[name]


AES = module_of("aes128", "layout")
KEY_WORDS = pytest.mark.parametrize("key_words", [4, 6, 8])


@pytest.mark.parametrize(("key_words", "constants"), [(4, 10), (6, 8), (8, 7)])
def test_the_cursor_passes_every_round_key_or_round_constant(key_words, constants):
    rounds = key_words + 6
    assert AES.cursor_travel(rounds, key_words, stored=False, inverse=False) == constants
    last_key = AES.key_offset(rounds, rounds, inverse=False, mixed=False)
    assert AES.cursor_travel(rounds, key_words, stored=True, inverse=True) == -last_key


@KEY_WORDS
def test_the_window_holds_each_round_key_where_it_is_looked_for(key_words):
    window = list(range(key_words))
    for number in range(key_words + 7):
        for word in AES.words_to_derive(key_words, number, inverse=False) if number else ():
            window[word % key_words] = word
        start = AES.window_start(key_words, number, inverse=False)
        assert (window * 2)[start : start + 4] == list(range(4 * number, 4 * number + 4))
        assert start == AES.window_start(key_words, key_words + 6 - number, inverse=True)


@KEY_WORDS
def test_an_unmixed_key_is_stored_where_decryption_reads_it(key_words):
    rounds, cursor_after_first_key = key_words + 6, 16
    stored_at = cursor_after_first_key + AES.mixed_word_offset(rounds, words_back=4)
    assert stored_at == AES.key_offset(rounds, rounds - 1, inverse=True, mixed=True)
