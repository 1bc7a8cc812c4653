// Usage: activity FRAMES < PLAN
//
// Simulates gates without delays, one frame of input and output bits a cycle. It checks the outputs, and counts how
// often each net settles to another value than in the cycle before. A net's value is a word, each bit of which is a
// lane: a run of its own, from its own start values of the flip-flops.
//
// activity.py writes the plan: the number of lanes, the bytes in a frame, then each list of `Plan` as its length and
// its numbers. Nets are numbered 0, 1, the clock, inputs, flip-flops, gates. A literal is twice a net's number, plus
// one for its inverse.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <vector>

constexpr uint32_t LOW = 0, HIGH = 1, CLOCK = 2, FIRST_INPUT = 3;
constexpr unsigned LONGEST_RIPPLE = 1000;  // of flip-flops that clock one another

struct Input { uint32_t bit; };
struct FlipFlop { uint64_t next, clock, start; };  // two nets, and the first value in each lane
struct Gate { uint32_t a, b, c, d, inverted; };    // a & b | c & d, of literals; after the gates that feed it
struct Check { uint32_t net, bit, when; };         // the net must equal `bit` in frames that have the bit `when`
struct Window { uint64_t start, length; };         // cycles that count, in order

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

struct Plan {
    uint64_t lanes = read_number(), frame_bytes = read_number();
    std::vector<Input> inputs = read_list<Input>();
    std::vector<FlipFlop> flip_flops = read_list<FlipFlop, uint64_t>();
    std::vector<Gate> gates = read_list<Gate>();
    std::vector<Check> checks = read_list<Check>();
    std::vector<Window> windows = read_list<Window, uint64_t>();

    size_t first_flip_flop() const { return FIRST_INPUT + inputs.size(); }
    size_t first_gate() const { return first_flip_flop() + flip_flops.size(); }
    size_t nets() const { return first_gate() + gates.size(); }
};

template <class Lanes>
class Circuit {
public:
    std::vector<Lanes> literals;

    explicit Circuit(const Plan& plan)
        : literals(2 * plan.nets()), plan(plan), next(plan.flip_flops.size()), clocks(next.size(), every(true)) {
        set(LOW, every(false));
        set(HIGH, every(true));
        set(CLOCK, every(false));
        for (size_t index = 0; index < next.size(); ++index) {
            set(plan.first_flip_flop() + index, plan.flip_flops[index].start);
            has_derived_clocks |= plan.flip_flops[index].clock != CLOCK;
        }
    }

    static Lanes every(bool bit) { return -Lanes(bit); }
    Lanes get(size_t net) const { return literals[2 * net]; }

    void set(size_t net, Lanes value) {
        literals[2 * net] = value;
        literals[2 * net + 1] = ~value;
    }

    // The first half of a cycle, with the new inputs.
    void lower_clock() {
        if (has_derived_clocks) ripple(false);
        else evaluate();
    }

    void raise_clock() {
        if (has_derived_clocks) return ripple(true);
        const Lanes* const values = literals.data();
        Lanes* taken = next.data();
        for (const FlipFlop& flip_flop : plan.flip_flops) *taken++ = values[2 * flip_flop.next];
        store();
    }

private:
    const Plan& plan;
    std::vector<Lanes> next, clocks;  // for each flip-flop: what it is about to store, and its clock as last seen
    bool has_derived_clocks = false;

    void evaluate() {
        Lanes* const values = literals.data();
        Lanes* output = values + 2 * plan.first_gate();
        for (const auto& [a, b, c, d, inverted] : plan.gates) {
            const Lanes value = ((values[a] & values[b]) | (values[c] & values[d])) ^ every(inverted);
            *output++ = value;
            *output++ = ~value;
        }
    }

    void store() {
        Lanes* output = &literals[2 * plan.first_flip_flop()];
        for (const Lanes value : next) {
            *output++ = value;
            *output++ = ~value;
        }
    }

    // A gated or inverted clock may rise in either half of the cycle, and again as other flip-flops change.
    void ripple(bool clock) {
        set(CLOCK, every(clock));
        for (unsigned round = 0; round < LONGEST_RIPPLE; ++round) {
            evaluate();
            Lanes changed = 0;
            for (size_t index = 0; index < next.size(); ++index) {
                const FlipFlop& flip_flop = plan.flip_flops[index];
                const Lanes rose = get(flip_flop.clock) & ~clocks[index], held = get(plan.first_flip_flop() + index);
                clocks[index] = get(flip_flop.clock);
                next[index] = (rose & get(flip_flop.next)) | (~rose & held);
                changed |= next[index] ^ held;
            }
            if (!changed) return;
            store();
        }
    }
};

// Counts the first lane's transitions in bytes, which the compiler handles many at a time.
template <class Lanes>
class Counters {
public:
    explicit Counters(size_t nets) : before(nets), recent(nets), totals(nets) {}

    // Inlined, this loop is not vectorized by GCC 12.
    [[gnu::noinline]] void observe(const Lanes* __restrict literals, bool is_counted) {
        uint8_t *__restrict counts = recent.data(), *__restrict old = before.data();
        const uint8_t first_lane = is_counted ? 1 : 0;
        for (size_t net = 0, nets = recent.size(); net < nets; ++net) {
            const uint8_t now = literals[2 * net];
            counts[net] += (old[net] ^ now) & first_lane;
            old[net] = now;
        }
        if (is_counted && ++cycles % UINT8_MAX == 0) carry();
    }

    void print() {
        carry();
        printf("{\"cycles\": %llu, \"transitions\": [", cycles);
        for (size_t net = 0; net < totals.size(); ++net) printf("%s%llu", net ? "," : "", totals[net]);
        puts("]}");
    }

private:
    std::vector<uint8_t> before, recent;
    std::vector<unsigned long long> totals;
    unsigned long long cycles = 0;

    void carry() {
        for (size_t net = 0; net < totals.size(); ++net) totals[net] += recent[net];
        std::fill(recent.begin(), recent.end(), 0);
    }
};

template <class Lanes>
static void replay(const Plan& plan, FILE* frames) {
    Circuit<Lanes> circuit(plan);
    Counters<Lanes> counters(plan.nets());
    std::vector<uint8_t> frame(plan.frame_bytes);
    const auto bit = [&](uint32_t index) { return circuit.every(frame[index / 8] >> index % 8 & 1); };
    const Lanes used = UINT64_MAX >> (64 - plan.lanes);
    auto window = plan.windows.begin();
    for (unsigned long long cycle = 0; fread(frame.data(), frame.size(), 1, frames); ++cycle) {
        for (size_t index = 0; index < plan.inputs.size(); ++index)
            circuit.set(FIRST_INPUT + index, bit(plan.inputs[index].bit));
        circuit.lower_clock();

        for (const Check& check : plan.checks) {
            const unsigned long long differing = (circuit.get(check.net) ^ bit(check.bit)) & bit(check.when) & used;
            if (!differing) continue;
            printf("{\"cycle\": %llu, \"failed_check\": %td, \"lanes\": %llu}\n", cycle, &check - plan.checks.data(), differing);
            return;
        }
        while (window != plan.windows.end() && cycle >= window->start + window->length) ++window;
        if (window != plan.windows.end()) counters.observe(circuit.literals.data(), cycle >= window->start);
        circuit.raise_clock();
    }
    counters.print();
}

int main(int, char** argv) {
    const Plan plan;
    FILE* frames = fopen(argv[1], "rb");
    if (!frames) return perror(argv[1]), 1;
    if (plan.lanes <= 8) replay<uint8_t>(plan, frames);
    else replay<uint64_t>(plan, frames);
}
