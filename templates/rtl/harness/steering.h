// The instructions that secrets have steered in one call, each on its own path of calls.
#pragma once

#include <algorithm>

#include "call_stack.h"
#include "derivation.h"

class Steering {
public:
    static constexpr const char *BRANCH = "branch", *ADDRESS = "address", *LATENCY = "latency";

    struct Site {
        const char* kind;
        uint32_t pc, chain;
        Word outcome;    // whether a branch's condition held, or the register that gave an address
        bool is_steady;  // it had the same outcome each time
        std::vector<Derivation::Number> looks;  // the steps that give the outcome, where they are known
    };

    void clear() { sites.clear(); }

    Site& note(const char* kind, uint32_t pc, uint32_t chain, Word outcome) {
        // An instruction's address is even, which leaves a bit to tell a unit's latency from its addresses.
        const uint64_t key = uint64_t(chain) << 32 | pc | (kind == LATENCY);
        Site& site = sites.try_emplace(key, Site{kind, pc, chain, outcome, true}).first->second;
        site.is_steady &= site.outcome == outcome && site.looks.size() < MOST_LOOKS;
        return site;
    }

    // A test of validity is among the last things that a call does.
    std::vector<Derivation::Number> latest_looks() const {
        std::vector<Derivation::Number> looks;
        for (const auto& [key, site] : sites)
            if (site.is_steady) looks.insert(looks.end(), site.looks.begin(), site.looks.end());
        std::sort(looks.rbegin(), looks.rend());
        looks.resize(std::min(looks.size(), MOST_LOOKS));
        return looks;
    }

    // As JSON.
    void print(const CallStack& calls) const {
        const char* separator = "";
        printf("[");
        for (const auto& [key, site] : sites) {
            printf("%s{\"site\": [\"%s\", %u, [%s]]", separator, site.kind, site.pc, calls.addresses(site.chain).c_str());
            if (site.is_steady && !site.looks.empty()) {
                printf(", \"outcome\": %" PRIu64 ", \"looks\": [%u", uint64_t(site.outcome), site.looks[0]);
                for (size_t index = 1; index < site.looks.size(); ++index) printf(", %u", site.looks[index]);
                printf("]");
            }
            printf("}");
            separator = ", ";
        }
        printf("]");
    }

private:
    static constexpr size_t MOST_LOOKS = 256;

    std::unordered_map<uint64_t, Site> sites;
};
