// Usage: activity FRAMES < PLAN
//
// Simulates gates without delays, one frame of input and output bits a cycle, and counts how often each net
// settles to another value than in the cycle before. activity.py writes the plan: the bytes in a frame, then
// each list below as its length and its numbers. Nets are numbered 0, 1, inputs, flip-flops, gates.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <vector>

struct Input { uint32_t bit; };
struct FlipFlop { uint32_t next, initial; };
struct Gate { uint32_t table, a, b, c, d; };  // after the gates that feed it
struct Check { uint32_t net, bit, when; };    // the net must equal `bit` in frames that have the bit `when`
struct Window { uint64_t start, length; };    // cycles that count, in order

using Values = std::vector<uint8_t>;

static uint64_t read_number() {
    unsigned long long number = 0;
    return scanf("%llu", &number) == 1 ? number : 0;
}

template <class Row, class Number = uint32_t>
static std::vector<Row> read_list() {
    std::vector<Row> rows(read_number());
    std::generate_n(reinterpret_cast<Number*>(rows.data()), rows.size() * sizeof(Row) / sizeof(Number), read_number);
    return rows;
}

// Counts in bytes, which the compiler handles many at a time, and carries before one can overflow.
class Counters {
public:
    explicit Counters(size_t nets) : recent(nets), totals(nets) {}

    void add(const uint8_t* before, const uint8_t* after) {
        uint8_t* __restrict counts = recent.data();
        for (size_t net = 0, nets = recent.size(); net < nets; ++net) counts[net] += before[net] ^ after[net];
        if (++cycles % UINT8_MAX == 0) carry();
    }

    void print() {
        carry();
        printf("{\"cycles\": %llu, \"transitions\": [", cycles);
        for (size_t net = 0; net < totals.size(); ++net) printf("%s%llu", net ? "," : "", totals[net]);
        puts("]}");
    }

private:
    Values recent;
    std::vector<unsigned long long> totals;
    unsigned long long cycles = 0;

    void carry() {
        for (size_t net = 0; net < totals.size(); ++net) totals[net] += recent[net];
        std::fill(recent.begin(), recent.end(), 0);
    }
};

int main(int, char** argv) {
    Values frame(read_number());
    const auto inputs = read_list<Input>();
    const auto flip_flops = read_list<FlipFlop>();
    const auto gates = read_list<Gate>();
    const auto checks = read_list<Check>();
    const auto windows = read_list<Window, uint64_t>();
    FILE* frames = fopen(argv[1], "rb");
    if (!frames) return perror(argv[1]), 1;

    const auto bit = [&](uint32_t index) { return frame[index / 8] >> index % 8 & 1; };
    const size_t nets = 2 + inputs.size() + flip_flops.size() + gates.size();
    Values before(nets), now(nets);
    Counters counters(nets);
    auto window = windows.begin();
    for (unsigned long long cycle = 0; fread(frame.data(), frame.size(), 1, frames); ++cycle) {
        before.swap(now);
        const uint8_t *const old = before.data(), *const value = now.data();
        uint8_t* next = now.data();
        *next++ = 0;
        *next++ = 1;
        for (const auto& input : inputs) *next++ = bit(input.bit);
        for (const auto& flip_flop : flip_flops) *next++ = cycle ? old[flip_flop.next] : flip_flop.initial;
        for (const auto& [table, a, b, c, d] : gates)
            *next++ = table >> (value[a] + 2 * value[b] + 4 * (value[c] + 2 * value[d])) & 1;

        for (const auto& check : checks) {
            if (!bit(check.when) || value[check.net] == bit(check.bit)) continue;
            printf("{\"cycle\": %llu, \"failed_check\": %td}\n", cycle, &check - checks.data());
            return 0;
        }
        while (window != windows.end() && cycle >= window->start + window->length) ++window;
        if (window != windows.end() && cycle >= window->start) counters.add(old, value);
    }
    counters.print();
}
