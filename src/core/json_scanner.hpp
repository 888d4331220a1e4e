#pragma once

#include "gpuadvise/core/error.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

/// The step before the JSON parser. It turns JSON as people write it into strict JSON of the same
/// length, and notes where each token stood, which the parser does not tell.
namespace gpuadvise::json {

struct Token {
    std::uint32_t offset = 0;
    std::uint32_t length = 0;
    std::uint32_t entries = 0; ///< of an opening bracket: the keys and values directly inside it
};

struct Scanned {
    /// Comments, odd spaces and trailing commas are blanked. Numbers are all 0: they are read
    /// from the source, where they may be written 1_000 or .5.
    std::string strict;
    std::vector<Token> tokens; ///< keys, scalars and brackets, in order; no commas or colons
};

/// Throws InputError for what can be no token, and for a text beyond the limits.
Scanned scan(const std::shared_ptr<const Source>& source);

/// Explains why the parser stopped at the token that holds this offset.
InputError syntax_error(const std::shared_ptr<const Source>& source, const Scanned& scanned,
                        std::size_t offset);

} // namespace gpuadvise::json
