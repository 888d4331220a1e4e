#pragma once

#include "profiles/sheet.hpp"

#include <cstddef>
#include <optional>
#include <vector>

namespace gpuadvise::profiles {

/// A file of profiles/defaults. A figure that a part lacks comes from the first rule that fits the
/// part and has that figure, as a quantity or as a multiple of another figure:
///
///     {"when": {"architecture": ["Hopper"], "at_least": {"bandwidth": "900 GB/s"}},
///      "source": "...", "l2": "50 MiB", "achieved_bandwidth": "0.91 * bandwidth"}
///
/// A rule with `"fitted": "NAME"` has figures that tools/fit sets, and finds by that name.
class Defaults {
public:
    /// `document` must outlive this. Throws InputError.
    Defaults(const Schema& schema, const json::Value& document);

    /// Appends the rules of another file.
    void add_rules(const Schema& schema, const json::Value& document);

    /// Gives a sheet its category, its link and every figure that some rule has.
    void fill(FigureSheet& sheet) const;

private:
    struct Term {
        std::size_t field = 0;
        double number = 0;
        std::optional<std::size_t> times; ///< the field that `number` multiplies
        std::string_view formula = {};    ///< as written, where there is a `times`
    };

    struct Rule {
        const json::Value* vendors = nullptr;
        const json::Value* categories = nullptr;
        const json::Value* architectures = nullptr;
        std::vector<Term> at_least;
        std::vector<Term> figures;
        const json::Value* category = nullptr;
        const json::Value* link = nullptr;
        std::string_view source;
        Basis basis = Basis::assumed;
    };

    class Filler;
    static Rule read_rule(const Schema& schema, const json::Value& value);
    static Term read_term(const Schema& schema, const json::Member& member);

    std::vector<Rule> rules_;
    Place place_;
};

} // namespace gpuadvise::profiles
