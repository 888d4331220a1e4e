#pragma once

#include "gpuadvise/profiles/catalog.hpp"
#include "profiles/defaults.hpp"
#include "profiles/index.hpp"
#include "profiles/sheet.hpp"

#include <map>
#include <optional>
#include <string>

namespace gpuadvise::profiles {

/// Tells a path from a name.
bool names_file(std::string_view spec);

/// Turns a name, a path, a rate or an object into a finished profile. Throws InputError.
class Loader {
public:
    explicit Loader(Catalog::Options options);

    [[nodiscard]] Cpu cpu(const json::Value& spec, const std::string& path = "cpu");
    [[nodiscard]] Gpu gpu(const json::Value& spec);
    [[nodiscard]] Link link(const json::Value& spec);
    [[nodiscard]] Storage storage(const json::Value& spec);

    [[nodiscard]] const ProfileFiles& library() const { return library_; }
    [[nodiscard]] const Index& index(const Schema& schema);

private:
    /// One `profile` building on another.
    struct Descent {
        const Schema* schema;
        std::string path; ///< of the spec, for errors
        Origin origin;
        Listings open = {};
        int depth = 0;
    };

    FigureSheet read(const json::Value& spec, Descent descent);
    FigureSheet read_object(const json::Value& object, const Descent& descent);
    FigureSheet read_file(const json::Value& spec, Descent descent);
    FigureSheet read_named(const json::Value& name, Descent descent);
    FigureSheet read_link(const json::Value& name, const Descent& descent);
    const json::Value& detected(const json::Value& spec, const Schema& schema);
    Link link(const json::Value& spec, const std::string& path, const Origin& origin);
    void fill(FigureSheet& sheet);
    void complete_gpu(FigureSheet& sheet);
    /// The count of cards, their host, and an instance's price.
    void add_machine(FigureSheet& sheet, Gpu& part);
    template <typename Processor> Processor finish_processor(FigureSheet& sheet);

    Catalog::Options options_;
    ProfileFiles library_;
    std::map<const Schema*, Index> indexes_;
    std::map<const Schema*, Defaults> defaults_;
    std::map<const Schema*, json::Value> detected_;
    std::map<std::string, Link> named_links_;
};

} // namespace gpuadvise::profiles
