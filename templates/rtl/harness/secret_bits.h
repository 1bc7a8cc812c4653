// Which bits of an instruction's result can change when the secret bits of its operands do.
// The rules know the public bits' values: a secret that is masked with zeros is gone.
#pragma once

#include "decode.h"

template <class Bits>
struct Operand {
    Bits value, secret;

    Bits least() const { return value & ~secret; }
    Bits greatest() const { return value | secret; }

    // Orders signed numbers as unsigned ones.
    Operand biased() const { return {value ^ ~(Bits(-1) >> 1), secret}; }
};

template <class Bits>
bool equality_is_secret(Operand<Bits> a, Operand<Bits> b) {
    const Bits secret = a.secret | b.secret;
    const bool public_bits_differ = (a.value ^ b.value) & ~secret;
    return secret && !public_bits_differ;
}

// Of a < b, without sign.
template <class Bits>
bool order_is_secret(Operand<Bits> a, Operand<Bits> b) {
    return (a.greatest() < b.least()) != (a.least() < b.greatest());
}

// No bit below the lowest secret one can change, and none above the greatest product.
template <class Bits>
Bits secret_bits_of_product(Operand<Bits> a, Operand<Bits> b) {
    const Bits secret = a.secret | b.secret, from_lowest = secret | -secret;
    Bits greatest;
    if (__builtin_mul_overflow(a.greatest(), b.greatest(), &greatest)) return from_lowest;
    return greatest ? from_lowest & UINT64_MAX >> __builtin_clzll(greatest) : 0;
}

// At least one operand has a secret bit.
template <class Bits>
Bits secret_bits(Op op, Operand<Bits> a, Operand<Bits> b) {
    constexpr Bits ALL = -1, SHIFT_AMOUNT = 8 * sizeof(Bits) - 1;
    const Bits either = a.secret | b.secret, amount = b.value & SHIFT_AMOUNT;
    const bool amount_is_secret = b.secret & SHIFT_AMOUNT;
    switch (op) {
    // A carry is secret where it differs between the least and the greatest result.
    case Op::ADD: return either | ((a.least() + b.least()) ^ (a.greatest() + b.greatest()));
    case Op::SUBTRACT: return either | ((a.least() - b.greatest()) ^ (a.greatest() - b.least()));
    case Op::XOR: return either;
    case Op::AND: return either & a.greatest() & b.greatest();
    case Op::OR: return either & ~a.least() & ~b.least();
    case Op::SHIFT_LEFT: return amount_is_secret ? ALL : a.secret << amount;
    case Op::SHIFT_RIGHT: return amount_is_secret ? ALL : a.secret >> amount;
    case Op::SHIFT_ARITHMETIC: return amount_is_secret ? ALL : std::make_signed_t<Bits>(a.secret) >> amount;
    case Op::LESS: return order_is_secret(a.biased(), b.biased());
    case Op::LESS_UNSIGNED: return order_is_secret(a, b);
    case Op::MULTIPLY: return secret_bits_of_product(a, b);
    default: return ALL;
    }
}
