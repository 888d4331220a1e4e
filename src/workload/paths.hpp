#pragma once

#include "gpuadvise/workload/decision.hpp"

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// The keys of `--set`, `set` and `fixed`: a top-level key, a param's name or a dotted path.
namespace gpuadvise::workload {

struct Path {
    std::string key;                ///< the top-level key, in its usual spelling
    std::string name;               ///< of the param, array or stage, where there is one
    std::size_t position = 0;       ///< of that in the document; past the end if it is not there
    std::vector<std::string> parts; ///< the keys below: {"io", "source"}

    /// As `--set` takes it.
    [[nodiscard]] std::string spelling() const;
    /// Whether setting it can add, replace or rename params, arrays or stages.
    [[nodiscard]] bool changes_names() const;
};

/// Finds paths in a workload's document, which may change between calls.
class PathFinder {
public:
    explicit PathFinder(const json::Value& document) : document_(&document) {}

    /// Throws InputError, with the nearest key, if there is no such path.
    Path find(std::string_view key, const Place& place);
    /// Of a param, an array or a stage; past the end if the document does not list it.
    std::size_t position_of(std::string_view section, std::string_view name);
    void forget_names() { names_.clear(); }

private:
    using Positions = std::map<std::string, std::size_t, std::less<>>;

    const Positions& names_in(std::string_view section);
    /// Takes the name from the front of `rest`, and returns the keys that follow it.
    std::optional<std::string_view> find_name(Path& path, std::string_view rest,
                                              const Place& place);

    const json::Value* document_;
    std::map<std::string, Positions, std::less<>> names_;
};

/// The member with this key in any spelling. A new one is an empty object.
json::Value& member_of(json::Value& object, const std::string& key, const Place& place);
/// Writes the setting's value into the document. Throws InputError.
void set_at(json::Value& document, const Path& path, const Setting& setting);

void for_each_place(json::Value& value, const std::function<void(Place&)>& action);

} // namespace gpuadvise::workload
