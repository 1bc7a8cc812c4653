// Usage: activity FRAMES < PLAN
//
// Simulates gates without delays, one frame of input and output bits a cycle. It checks the outputs, and counts how
// often each net settles to another value than in the cycle before. A net's value is a word, each bit of which is a
// lane: a run of its own, from its own start values of the flip-flops. Either all lanes follow the whole recording,
// or each follows its own stretch of it.
//
// activity.py writes the plan: the numbers of `Plan`, then each of its lists as its length and its numbers. Nets are
// numbered 0, 1, the clock, inputs, flip-flops, gates. A literal is twice a net's number, plus one for its inverse.
#include <algorithm>
#include <array>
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
    uint64_t stretch = read_number();  // the cycles from one lane's start to the next one's; 0 if they start together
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
    bool has_derived_clocks = false;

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

using Totals = std::vector<unsigned long long>;

static void print_list(const char* name, const Totals& numbers) {
    printf(", \"%s\": [", name);
    for (size_t index = 0; index < numbers.size(); ++index) printf("%s%llu", index ? "," : "", numbers[index]);
    printf("]");
}

// The set bits of each byte, in that byte.
static uint64_t bits_by_byte(uint64_t word) {
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    return (word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f;
}

// Counts each net's transitions, and the cycles in which it is high. Recent counts are kept in bytes, which the
// compiler handles many at a time. A `Word` of one byte counts the first lane, and a wider one all lanes.
template <class Word>
class Counters {
public:
    Totals transitions, highs;

    explicit Counters(size_t nets) : transitions(nets), highs(nets), before(nets), new_transitions(nets), new_highs(nets) {}

    // Inlined, this loop is not vectorized by GCC 12.
    template <class Lanes>
    [[gnu::noinline]] void observe(const Lanes* __restrict literals, Word counted) {
        Word *__restrict changes = new_transitions.data(), *__restrict ones = new_highs.data();
        Word* __restrict old = before.data();
        for (size_t net = 0, nets = before.size(); net < nets; ++net) {
            const Word now = literals[2 * net];
            changes[net] += tally((old[net] ^ now) & counted);
            ones[net] += tally(now & counted);
            old[net] = now;
        }
        if (counted && ++observations % (UINT8_MAX / MOST_IN_A_BYTE) == 0) carry();
    }

    void carry() {
        carry(new_transitions, transitions);
        carry(new_highs, highs);
    }

private:
    static constexpr unsigned MOST_IN_A_BYTE = sizeof(Word) == 1 ? 1 : 8;
    std::vector<Word> before, new_transitions, new_highs;
    uint64_t observations = 0;

    static Word tally(Word lanes) { return sizeof(Word) == 1 ? lanes : bits_by_byte(lanes); }

    static void carry(std::vector<Word>& recent, Totals& totals) {
        for (size_t net = 0; net < totals.size(); ++net) {
            const uint64_t bytes = recent[net], pairs = (bytes & 0x00ff00ff00ff00ff) + (bytes >> 8 & 0x00ff00ff00ff00ff);
            totals[net] += pairs * 0x0001000100010001 >> 48;
            recent[net] = 0;
        }
    }
};

// Says which of a rising sequence of cycles count.
class Windows {
public:
    explicit Windows(const Plan& plan) : next(plan.windows.begin()), end(plan.windows.end()) {}

    bool contain(uint64_t cycle) {
        while (next != end && cycle >= next->start + next->length) ++next;
        return next != end && cycle >= next->start;
    }

    bool are_over() const { return next == end; }

private:
    std::vector<Window>::const_iterator next, end;
};

// Each lane follows the whole recording. The first lane is counted.
template <class Lanes>
static void replay(const Plan& plan, FILE* frames) {
    Circuit<Lanes> circuit(plan);
    Counters<uint8_t> counters(plan.nets()), half_cycles(plan.nets());  // a gated clock rises and falls within a cycle
    Windows windows(plan);
    std::vector<uint8_t> frame(plan.frame_bytes);
    const auto bit = [&](uint32_t index) { return circuit.every(frame[index / 8] >> index % 8 & 1); };
    const Lanes used = UINT64_MAX >> (64 - plan.lanes);
    unsigned long long counted_cycles = 0;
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
        const bool is_counted = windows.contain(cycle);
        const bool follows_clocks = circuit.has_derived_clocks && !windows.are_over();
        counted_cycles += is_counted;
        if (!windows.are_over()) counters.observe(circuit.literals.data(), is_counted);
        if (follows_clocks) half_cycles.observe(circuit.literals.data(), is_counted);
        circuit.raise_clock();
        if (follows_clocks) half_cycles.observe(circuit.literals.data(), is_counted);
    }
    counters.carry();
    half_cycles.carry();
    printf("{\"cycles\": %llu", counted_cycles);
    print_list("transitions", counters.transitions);
    print_list("highs", counters.highs);
    if (circuit.has_derived_clocks) print_list("half_cycle_transitions", half_cycles.transitions);
    puts("}");
}

// Reads the recording at 64 places at once, and gives each bit of a frame as a word of lanes.
class Stretches {
public:
    uint64_t live = 0;  // the lanes that have not run off the recording's end

    Stretches(const Plan& plan, FILE* file)
        : plan(plan), file(file), frames(64 * BATCH * plan.frame_bytes), squares((plan.frame_bytes + 7) / 8) {}

    uint64_t bit(uint32_t index) const { return squares[index / 64][index % 64]; }

    // Steps must be loaded in order, from 0.
    void load(uint64_t step) {
        if (step % BATCH == 0) read_batch(step);
        live = 0;
        for (unsigned lane = 0; lane < 64; ++lane) live |= uint64_t(step % BATCH < available[lane]) << lane;
        for (size_t word = 0; word < squares.size(); ++word) {
            const size_t bytes = std::min<size_t>(8, plan.frame_bytes - 8 * word);
            for (unsigned lane = 0; lane < 64; ++lane) {
                const uint8_t* source = frame(lane, step % BATCH) + 8 * word;
                uint64_t row = 0;
                for (size_t byte = 0; byte < bytes; ++byte) row |= uint64_t(source[byte]) << 8 * byte;
                squares[word][lane] = row;
            }
            transpose(squares[word]);
        }
    }

private:
    using Square = std::array<uint64_t, 64>;
    static constexpr size_t BATCH = 256;  // frames of each lane
    const Plan& plan;
    FILE* file;
    std::vector<uint8_t> frames;
    std::vector<Square> squares;
    size_t available[64] = {};

    uint8_t* frame(unsigned lane, size_t index) { return &frames[(lane * BATCH + index) * plan.frame_bytes]; }

    void read_batch(uint64_t step) {
        for (unsigned lane = 0; lane < plan.lanes; ++lane) {
            fseeko(file, (lane * plan.stretch + step) * plan.frame_bytes, SEEK_SET);
            available[lane] = fread(frame(lane, 0), plan.frame_bytes, BATCH, file);
        }
    }

    // Swaps the two blocks off the diagonal, and then does the same within each of the four blocks.
    static void transpose(Square& rows) {
        uint64_t low = 0xffffffff;
        for (unsigned size = 32; size; size /= 2, low ^= low << size) {
            for (unsigned row = 0; row < 64; ++row) {
                if (row & size) continue;
                const uint64_t swapped = (rows[row] >> size ^ rows[row + size]) & low;
                rows[row] ^= swapped << size;
                rows[row + size] ^= swapped;
            }
        }
    }
};

// Each lane follows its own stretch, and all are counted. A lane's first cycle is the last of the lane before, and
// only gives the values that transitions start from. `ends` has the flip-flops in each lane's last cycle.
static void replay_stretches(const Plan& plan, FILE* file) {
    Circuit<uint64_t> circuit(plan);
    Counters<uint64_t> counters(plan.nets());
    Stretches frames(plan, file);
    std::vector<Windows> windows(plan.lanes, Windows(plan));
    unsigned long long counted_cycles = 0, differing = 0;
    for (uint64_t step = 0; step <= plan.stretch; ++step) {
        if (step) circuit.raise_clock();
        frames.load(step);
        for (size_t index = 0; index < plan.inputs.size(); ++index)
            circuit.set(FIRST_INPUT + index, frames.bit(plan.inputs[index].bit));
        circuit.lower_clock();

        for (const Check& check : plan.checks)
            differing |= (circuit.get(check.net) ^ frames.bit(check.bit)) & frames.bit(check.when) & frames.live;
        uint64_t counted = 0;
        for (unsigned lane = 0; lane < plan.lanes; ++lane)
            counted |= uint64_t(windows[lane].contain(lane * plan.stretch + step) && (step || !lane)) << lane;
        counted &= frames.live;
        counted_cycles += __builtin_popcountll(counted);
        counters.observe(circuit.literals.data(), counted);
    }
    Totals ends;
    for (size_t net = plan.first_flip_flop(); net < plan.first_gate(); ++net) ends.push_back(circuit.get(net));
    counters.carry();
    printf("{\"cycles\": %llu, \"differing_lanes\": %llu", counted_cycles, differing);
    print_list("transitions", counters.transitions);
    print_list("highs", counters.highs);
    print_list("ends", ends);
    puts("}");
}

int main(int, char** argv) {
    const Plan plan;
    FILE* frames = fopen(argv[1], "rb");
    if (!frames) return perror(argv[1]), 1;
    if (plan.stretch) replay_stretches(plan, frames);
    else if (plan.lanes <= 8) replay<uint8_t>(plan, frames);
    else replay<uint64_t>(plan, frames);
}
