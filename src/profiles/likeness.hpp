#pragma once

#include "profiles/names.hpp"

/// How well a name that somebody wrote fits a part. The rules go by kinds of word, never by part.
namespace gpuadvise::profiles {

/// A word such as "4090", "13900h" or "m2", but not the "i7" or "v4" that many parts share.
bool is_model_word(std::string_view word);

struct Likeness {
    NameWords missing;      ///< words of the part's name that were left out
    NameWords ignored;      ///< words that the part lacks, and that name no other part
    bool has_model = false; ///< the part's model number is there

    /// The ignored words that a reader should be told of: all but those that tools print.
    [[nodiscard]] NameWords unexplained() const;
    /// Whether a left-out word tells parts apart, as "ti" and "laptop" do.
    [[nodiscard]] bool misses_variant() const;
};

/// `spellings` are the part's name and then its aliases. Nothing where `asked` has a word that
/// must mean another part, or none of this one's.
std::optional<Likeness> likeness_of(const PartName& asked, const std::vector<PartName>& spellings);

} // namespace gpuadvise::profiles
