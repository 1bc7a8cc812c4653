"""Where the round keys lie in the context.

Stored round keys come first, in order. The equivalent inverse cipher (FIPS 197, 5.3.5) adds the
inverse-mixed form of each middle key, `16 * rounds` bytes above it. On the fly, the context holds the key,
and then the last words of its expansion. A bitsliced round key is twice as large, since it serves two blocks.
"""


def key_offset(rounds: int, number: int, inverse: bool, mixed: bool) -> int:
    """The offset of the stored key that round `number` adds."""
    return 16 * (rounds - number + (rounds if mixed else 0) if inverse else number)


def mixed_word_offset(rounds: int, words_back: int) -> int:
    """Where `invertkey` stores a word that it has unmixed, counted from its cursor.

    The cursor trails the next plain word by one round key, and this word lies `words_back` before that one.
    """
    return 16 - 4 * words_back + 16 * rounds


def cursor_travel(round_count: int, key_words: int, stored: bool, inverse: bool) -> int:
    """How many bytes the loop's cursor moves in so many rounds.

    It passes a stored round key in each round. On the fly, it passes one round constant for every
    `key_words` words of the schedule, of which a round takes four.
    """
    distance = 16 * round_count if stored else round(4 * round_count / key_words)
    return -distance if inverse else distance


def window_start(key_words: int, number: int, inverse: bool) -> int:
    """Where round `number`'s key starts in the window, which holds the schedule's word i at i % key_words."""
    rounds = key_words + 6
    return 4 * (rounds - number if inverse else number) % key_words


def encryption_bytes(key_bytes: int, key_schedule: str, sbox: str) -> int:
    """The size of a context that only encrypts."""
    if key_schedule == "on-the-fly":
        return key_bytes
    return (32 if sbox == "computed" else 16) * (key_bytes // 4 + 7)


def words_to_derive(key_words: int, number: int, inverse: bool) -> list[int]:
    """The schedule's words to compute, or to undo, so that a window of `key_words` holds a round's key."""
    end = 4 * (key_words + 7)
    if inverse:
        return [i for i in reversed(range(end - 4 * number, end - 4 * number + 4)) if i >= key_words]
    return [i for i in range(key_words + 4 * number - 4, key_words + 4 * number) if i < end]


def has_invertkey(ise: str, sbox: str, key_schedule: str) -> bool:
    """Whether decryption needs more in the context than encryption does."""
    # With dedicated instructions, `sbox` rests at four-tables.
    mixed_keys = sbox in ("four-tables", "one-table") and ise not in ("aes-v1", "aes-v5")
    return mixed_keys or key_schedule == "on-the-fly"
