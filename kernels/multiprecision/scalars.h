/* Cuts scalars into digits, and reads tables of points. Include it after numbers.h. */

/* Booth's recoding: a digit from -2^(width-1) to 2^(width-1), from the bits at `position` and the one below.
 * Such digits add up to the scalar if they reach past its top bit. */
SUBROUTINE int signed_digit(const number scalar, int position, int width)
{
    int digit = -(int)number_bit(scalar, position + width - 1);
    for (int i = width - 2; i >= 0; i--)
        digit = 2 * digit + number_bit(scalar, position + i);
    return digit + number_bit(scalar, position - 1);
}

/* A window that slides down a public scalar, and stops at odd digits of magnitude below 2^width.
 * On average they are width + 2 bits apart, as in a non-adjacent form, but none has to be stored. */
typedef struct {
    const word *scalar;
    int width;
    int digit, position; /* the next digit; after the last one, the position is negative */
    int unread;          /* the highest bit that no digit has covered yet */
} sliding_window;

SUBROUTINE void window_slide(sliding_window *window)
{
    int top = window->unread;
    while (top >= 0 && number_bit(window->scalar, top) == number_bit(window->scalar, top - 1))
        top--;
    window->position = -1;
    if (top < 0) return;

    int position = top > window->width ? top - window->width : 0;
    int digit = signed_digit(window->scalar, position, top - position + 1);
    window->unread = position - 1;
    for (; digit % 2 == 0; digit /= 2)
        position++;
    window->digit = digit;
    window->position = position;
}

INLINE void window_start(sliding_window *window, const number scalar, int width)
{
    window->scalar = scalar;
    window->width = width;
    window->unread = 8 * NUMBER_BYTES;
    window_slide(window);
}

/* The bits under a comb's teeth, the first of which is at `position`. */
INLINE word comb_bits(const number scalar, int position, int teeth, int spacing)
{
    word bits = 0;
    UNROLL(1) for (int tooth = teeth - 1; tooth >= 0; tooth--)
        bits = 2 * bits + number_bit(scalar, position + tooth * spacing);
    return bits;
}

/* Gives entry number `wanted`, counted from 1, or zeros for 0. Each entry is `parts` numbers.
 * All entries are read, so that no address depends on a secret. */
SUBROUTINE void table_select(word *out, const word *table, int entries, int parts, word wanted)
{
    for (int part = 0; part < parts; part++, out += WORDS) {
        const word *entry = table + part * WORDS;
        number found;
        UNROLL(8) for (int i = 0; i < WORDS; i++) found[i] = 0;
        for (int index = 1; index <= entries; index++, entry += parts * WORDS) {
            word mask = mask_if_zero(index ^ wanted);
            EACH_WORD_QUICKLY(i) found[i] |= entry[i] & mask;
        }
        UNROLL(8) for (int i = 0; i < WORDS; i++) out[i] = found[i];
    }
}
