#pragma once

#include "gpuadvise/core/error.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t room);

namespace gpuadvise::fuzz {

/// A broken promise ends the run, and libFuzzer keeps the input.
inline void require(bool holds) {
    if (!holds) {
        std::abort();
    }
}

/// Input may be refused, but only with an InputError that says why. Any other exception escapes.
template <typename Action> void unless_refused(const Action& action) {
    try {
        action();
    } catch (const InputError& error) {
        require(!error.diagnostics().empty() && !error.diagnostics().front().message.empty());
    }
}

/// Two times in three, `change` makes the new input from the old; else libFuzzer changes bytes.
template <typename Change>
std::size_t mutate(std::uint8_t* data, std::size_t size, std::size_t room, unsigned seed,
                   const Change& change) {
    std::string text;
    if (seed % 3 != 0) {
        unless_refused([&] { text = change(std::string(data, data + size)); });
    }
    if (text.empty() || text.size() > room) {
        return LLVMFuzzerMutate(data, size, room);
    }
    std::copy(text.begin(), text.end(), data);
    return text.size();
}

} // namespace gpuadvise::fuzz
