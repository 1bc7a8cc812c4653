/* Loops that the compiler unrolls: with constant indices, a small state can stay in registers. */
#ifndef DSE_LOOPS_H
#define DSE_LOOPS_H

#define PRAGMA(text) _Pragma(#text)

/* Before a loop: this many of its turns in each iteration. 1 keeps the loop as it is. */
#define UNROLL(turns) PRAGMA(GCC unroll turns)

/* Before a short loop of constant length. The includer may define it first, to unroll more or less. */
#ifndef UNROLLED
#define UNROLLED UNROLL(16)
#endif

#define FOR_EACH(i, count) UNROLLED for (int i = 0; i < (count); i++)

#endif
