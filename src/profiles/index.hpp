#pragma once

#include "profiles/library.hpp"
#include "profiles/names.hpp"
#include "profiles/schema.hpp"
#include "profiles/table.hpp"

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace gpuadvise::profiles {

/// How far a look-up reaches. Each includes those before it.
enum class Reach : std::uint8_t {
    common,    ///< files, and the parts that lists and rankings show
    parts,     ///< every part that is known
    instances, ///< and cloud instances
};

/// A profile that can be found by name.
struct Listing {
    std::string_view id;
    std::string_view name;
    std::string_view aliases;         ///< with a semicolon or a line break between them
    std::string_view vendor = {};     ///< where that is known without parsing
    std::string_view built_in = {};   ///< its file in the library,
    const json::Value* own = nullptr; ///< or the user's object,
    PartRow row = {};                 ///< or its row in a table
    Reach reach = Reach::common;
};

using Listings = std::vector<const Listing*>;

/// The profiles of one kind. It parses no built-in one to list it.
class Index {
public:
    Index(const ProfileFiles& library, const Schema& schema);
    Index(const Index&) = delete;
    Index& operator=(const Index&) = delete;

    [[nodiscard]] const Schema& schema() const { return *schema_; }
    /// The user's profiles first. Each hides any later one with its id, unless it is in `skipped`:
    /// that lets a user's profile build on the one that it replaces. With `keys`, only the rows
    /// whose id or aliases hold one of them, which is far quicker than splitting every name.
    [[nodiscard]] Listings all(Reach reach = Reach::common, const Listings& skipped = {},
                               const NameWords& keys = {}) const;
    /// Whether a file of unknown kind has a CPU or GPU of this one: by a figure that only this kind
    /// has, or by the profile that it builds on.
    [[nodiscard]] bool fits(const json::Value& document) const;
    [[nodiscard]] const std::vector<Listing>& files() const { return files_; }
    /// Whether a file has this id.
    [[nodiscard]] bool has_id(std::string_view id) const;
    /// The profile with just this id, once `all` has listed every instance; until then null. That
    /// spares a ranking of instances a search for each of their parts.
    [[nodiscard]] const Listing* listed_with_id(std::string_view id) const;
    [[nodiscard]] const json::Value& object_of(const Listing& listing) const;

private:
    void add_own(const std::string& path, const json::Value& object);
    void add_rows(Listings& found, Reach reach, const NameWords& keys) const;

    const ProfileFiles* library_;
    const Schema* schema_;
    std::vector<Listing> files_;
    std::deque<std::string> own_texts_;
    mutable std::map<const char*, Listing> rows_; ///< by where each starts
    mutable std::map<const char*, json::Value> row_objects_;
    mutable std::unordered_map<std::string_view, const Listing*> by_id_; ///< once all are listed
};

/// The object for this kind in a document: its `cpu` or `gpu` where it describes a whole machine,
/// and otherwise the document itself. Null for a machine without such a part.
const json::Value* part_in(const json::Value& document, const Schema& schema);

} // namespace gpuadvise::profiles
