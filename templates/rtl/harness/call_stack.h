// The calls that are under way, so that a leak in a helper can be laid at its caller's door.
#pragma once

#include <string>
#include <unordered_map>

#include "retirement.h"

class CallStack {
public:
    // A number for the present chain of calls. The same chain always gets the same number.
    uint32_t chain() const { return frames.empty() ? 0 : frames.back().chain; }

    void clear() { frames.clear(); }

    void call(uint32_t call_site, uint32_t function, uint32_t return_site, Word sp) {
        const auto [callee, is_new] = links[chain()].callees.emplace(uint64_t(call_site) << 32 | function, links.size());
        frames.push_back({callee->second, return_site, sp});
        if (is_new) links.push_back({frames.size() > 1 ? frames.end()[-2].chain : 0, call_site, function});
    }

    // A jump through a register may be a return. As `longjmp` does, it may also leave several frames at once.
    void jump(uint32_t target, Word sp) {
        while (!frames.empty() && frames.back().sp < sp) frames.pop_back();
        for (size_t depth = frames.size(); depth && frames[depth - 1].sp == sp; --depth)
            if (frames[depth - 1].return_site == target) return frames.resize(depth - 1);
    }

    // From the innermost call outwards: the function that was called, and the call's own address.
    // The first differs from the function that is running if that one was reached by a tail call.
    std::string addresses(uint32_t chain) const {
        std::string list;
        for (; chain; chain = links[chain].caller)
            list += (list.empty() ? "" : ", ") + std::to_string(links[chain].function) + ", " +
                    std::to_string(links[chain].call_site);
        return list;
    }

private:
    struct Link {
        uint32_t caller, call_site, function;
        std::unordered_map<uint64_t, uint32_t> callees;
    };
    struct Frame {
        uint32_t chain, return_site;
        Word sp;
    };

    std::vector<Link> links{Link{}};
    std::vector<Frame> frames;
};
