"""The primitive operations on words, each of which keeps the normal form."""

from collections.abc import Callable
from functools import lru_cache

from dse.rewrite.algebra import words
from dse.rewrite.algebra.words import REGISTERS, Atom, Word, constant, ones, rewired, xor

MAX_INDEX_BITS = 8
PRODUCTS = ("mul", "mulh", "mulhu")
MEMO = 1 << 17  # unrolled code asks the same questions again and again


@lru_cache(MEMO)
def apply(op: str, *operands: Word) -> Word:
    return _OPERATIONS[op](op, *operands)


def masked(word: Word, mask: int) -> Word:
    return apply("and", word, constant(mask, word.xlen))


def index_values(index: Word) -> list[int] | None:
    """Every value that the index might have, unless there are too many for a table."""
    varying = index.varying
    if varying.bit_count() > MAX_INDEX_BITS:
        return None
    return [index.constant & ~varying | value for value in subsets(varying)]


def subsets(mask: int) -> list[int]:
    """Every number whose bits lie within the mask, in ascending order."""
    values = [0]
    for bit in range(mask.bit_length()):
        if mask >> bit & 1:
            values += [value | 1 << bit for value in values]
    return values


def tabulated(index: Word, entries: list[int]) -> Word:
    """The function that has one of `entries` for each of `index_values(index)`."""
    fields, width = [constant(0, index.xlen)], 0
    for low, length in words.runs(index.varying):
        fields.append(rewired(index, low - width, ones(length) << width))
        width += length
    return words.of_table(tuple(entries), xor(*fields))


@lru_cache(MEMO)
def substituted(word: Word, operands: tuple[Word, ...]) -> Word:
    """The word with these operands in place of rs1, rs2 and so on."""
    values = {atom: _substituted_atom(atom, operands, word.xlen) for atom in word.atoms}
    parts = (rewired(values[atom], rotation, mask) for atom, rotation, mask in word.terms)
    return xor(constant(word.constant, word.xlen), *parts)


@lru_cache(MEMO)
def renumbered(word: Word, places: tuple[int, ...]) -> Word:
    """The word with register `places[n]` in place of each register n."""
    return substituted(word, tuple(words.register(place, word.xlen) for place in places))


def rebuilt(op: str, args: list[Word], table: tuple[int, ...]) -> Word:
    """The value of an atom with these arguments."""
    if op == "lookup":
        return tabulated(args[0], [table[value] for value in index_values(args[0]) or []])
    return _spread(args[0], 0) if op == "sign" else apply(op, *args)


def address_parts(word: Word) -> tuple[str, int, Word] | None:
    """The symbol, constant and remaining index whose sum is the word, if it is such a sum."""
    names, offset, index = [], 0, constant(0, word.xlen)
    summands = [word]
    while summands:
        summand = summands.pop()
        atom = summand.sole_atom
        if atom and atom.op == "add":
            summands += atom.args
        elif atom and atom.op == "symbol":
            names.append(atom.symbol)
        elif summand.inputs & words.SYMBOLIC:
            return None
        elif summand.terms:
            index = apply("add", index, summand)
        else:
            offset += summand.constant
    return (names[0], signed(offset, word.xlen), index) if len(names) == 1 else None


def signed(value: int, width: int) -> int:
    half = 1 << width - 1
    return (value + half) % (2 * half) - half


def _substituted_atom(atom: Atom, operands: tuple[Word, ...], xlen: int) -> Word:
    if atom.op in REGISTERS:
        return operands[REGISTERS.index(atom.op)]
    if atom.symbol:
        return words.symbol(atom.symbol, xlen)
    return rebuilt(atom.op, [substituted(arg, operands) for arg in atom.args], atom.table)


def _commutative(op: str, a: Word, b: Word, support: int) -> Word:
    return words.of_atom(op, (a, b) if a.order <= b.order else (b, a), support, a.xlen)


def _inverted(word: Word) -> Word:
    return xor(word, constant(-1, word.xlen))


def _logic(op: str, a: Word, b: Word) -> Word:
    if not a.terms:
        a, b = b, a
    if a is b:
        return a
    if not b.terms:
        return rewired(a, 0, b.constant) if op == "and" else xor(rewired(a, 0, ~b.constant), b)
    if not a.support & b.support:
        return constant(0, a.xlen) if op == "and" else xor(a, b)
    # De Morgan: an OR has no inverted operand, and an AND at most one.
    inverted_operands = [a.constant, b.constant].count(ones(a.xlen))
    if inverted_operands > (1 if op == "and" else 0):
        return _inverted(apply("or" if op == "and" else "and", _inverted(a), _inverted(b)))
    return _commutative(op, a, b, a.support & b.support if op == "and" else a.support | b.support)


def _add(op: str, a: Word, b: Word) -> Word:
    xlen = a.xlen
    if not a.terms and not b.terms:
        return constant(a.constant + b.constant, xlen)
    if not a.support & b.support:
        return xor(a, b)
    if a is b:
        return apply("sll", a, constant(1, xlen))
    either = a.support | b.support
    reach = ones(min((a.support + b.support).bit_length(), xlen))
    return _commutative(op, a, b, reach & -(either & -either))


def _subtract(op: str, a: Word, b: Word) -> Word:
    if not b.terms:
        return apply("add", a, constant(-b.constant, a.xlen))
    if not a.support and b.support == 1:
        return _spread(b, 0)
    return words.of_atom(op, (a, b), ones(a.xlen), a.xlen)


def _shift(op: str, a: Word, b: Word) -> Word:
    xlen = a.xlen
    full, amount = ones(xlen), masked(b, xlen - 1)
    if amount.terms:
        return words.of_atom(op, (a, amount), ones(a.support.bit_length()) if op == "srl" else full, xlen)
    count = amount.constant
    if op == "sll":
        return rewired(a, -count, full << count)
    moved = rewired(a, count, full if op == "ror" else full >> count)
    return xor(moved, rewired(_spread(a, xlen - 1), 0, ~(full >> count))) if op == "sra" else moved


def _spread(word: Word, position: int) -> Word:
    """One bit of the word in every position."""
    xlen, bit = word.xlen, rewired(word, position, 1)
    if not bit.terms:
        return constant(-bit.constant, xlen)
    if len(bit.terms) == 1 and not bit.constant and bit.terms[0].atom.op == "sign":
        bit = bit.terms[0].atom.args[0]
    return words.of_atom("sign", (bit,), ones(xlen), xlen)


def _compare(op: str, a: Word, b: Word) -> Word:
    if a.terms or b.terms:
        return words.of_atom(op, (a, b), 1, a.xlen)
    left, right = (signed(word.constant, a.xlen) if op == "slt" else word.constant for word in (a, b))
    return constant(left < right, a.xlen)


def _multiply(op: str, a: Word, b: Word) -> Word:
    xlen = a.xlen
    if not a.terms and not b.terms:
        left, right = (signed(word.constant, xlen) if op == "mulh" else word.constant for word in (a, b))
        return constant(left * right >> (0 if op == "mul" else xlen), xlen)
    return _commutative(op, a, b, ones(xlen))  # a proof knows nothing of a product's bits, so neither may we


def _select(op: str, condition: Word, a: Word, b: Word) -> Word:
    """`a` unless the condition is zero, and otherwise `b`."""
    xlen, test = a.xlen, condition.sole_atom
    if test and test.op == "slt" and not test.args[1].support:
        condition = rewired(test.args[0], xlen - 1, 1)
    if not condition.terms or a is b:
        return a if condition.constant else b
    if condition.support.bit_count() == 1:
        condition = rewired(condition, condition.support.bit_length() - 1, 1)
        if condition.constant:
            condition, a, b = xor(condition, constant(1, xlen)), b, a
        if not (difference := xor(a, b)).terms:  # as in a step of a CRC, which is linear
            return xor(b, rewired(_spread(condition, 0), 0, difference.constant))
    return words.of_atom(op, (condition, a, b), a.support | b.support, xlen)


_OPERATIONS: dict[str, Callable[..., Word]] = {
    "xor": lambda _, a, b: xor(a, b),
    "add": _add,
    "sub": _subtract,
    **dict.fromkeys(("and", "or"), _logic),
    **dict.fromkeys(("sll", "srl", "sra", "ror"), _shift),
    **dict.fromkeys(("slt", "sltu"), _compare),
    **dict.fromkeys(PRODUCTS, _multiply),
    "select": _select,
}
