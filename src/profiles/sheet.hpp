#pragma once

#include "gpuadvise/profiles/hardware.hpp"
#include "profiles/schema.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuadvise::profiles {

/// How some figures are known.
struct Origin {
    Basis basis = Basis::stated;
    std::string source;
};

struct Entry {
    double value = 0;
    Origin origin;
    Place place = {};
};

/// A profile while it is being read: what its files say, one laid over another, before defaults.
struct FigureSheet {
    explicit FigureSheet(const Schema& kind) : schema(&kind), entries(kind.fields.size()) {}

    const Schema* schema;
    std::vector<std::optional<Entry>> entries; ///< one for each field of the schema
    Profile profile;                           ///< without figures, until `finish`
    std::string vendor;
    std::string category;
    std::string architecture;
    std::string detected;
    std::vector<std::string> cautions;
    const json::Value* link = nullptr; ///< in a document that outlives the sheet
    Origin link_origin;
    const json::Value* host = nullptr;          ///< likewise
    Offer offer;                                ///< without its prices, which are entries
    std::string card;                           ///< of an instance
    const json::Value* instance_host = nullptr; ///< its own, which `host` may have replaced
    double most_cards = 0;                      ///< that it has
    bool slice = false;
    bool calibrated = false;
    bool unified = false;
    bool as_given = false;

    /// `key` is one of the schema's.
    std::optional<Entry>& operator[](std::string_view key) {
        return entries[schema->position_of(key).value()];
    }

    /// Lays an object over this sheet; its `profile` is the caller's business. `origin` is that of
    /// figures for which the object names none. Throws InputError with every fault.
    void overlay(const json::Value& object, const std::string& path, Origin origin);

    /// Moves the figures into `part`, which is of the schema's type. Defaults must be in place.
    void finish(Profile& part);
};

} // namespace gpuadvise::profiles
