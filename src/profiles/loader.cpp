#include "profiles/loader.hpp"

#include "core/files.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"
#include "profiles/instances.hpp"
#include "profiles/settle.hpp"
#include "profiles/slices.hpp"

#include <algorithm>

namespace gpuadvise::profiles {
namespace {

constexpr int deepest_descent = 16;
constexpr int full_lanes = 16;
const char* const stated_source = "the workload";

struct Slot {
    char generation = 0;
    int lanes = full_lanes;
};

/// "pcie4 x8", "PCIe 4.0 x8", "PCI-E Gen4x8", "gen4".
std::optional<Slot> slot_named(std::string_view name) {
    std::string letters = to_lower(name);
    std::erase_if(letters, [](char c) { return !is_letter(c) && !is_digit(c); });
    std::string_view rest = letters;
    const auto skip = [&](std::string_view word) {
        const bool there = rest.starts_with(word);
        rest.remove_prefix(there ? word.size() : 0);
        return there;
    };
    const bool named = skip("pciexpress") || skip("pcie");
    if (!(skip("gen") || named) || rest.empty() || !is_digit(rest[0])) {
        return std::nullopt;
    }
    Slot slot{rest[0]};
    rest.remove_prefix(1);
    skip("0");
    for (; slot.lanes > 0; slot.lanes /= 2) {
        if (rest.empty() || rest == "x" + std::to_string(slot.lanes)) {
            return slot;
        }
    }
    return std::nullopt;
}

/// A link or storage that is known only by the rate that the user gave it.
FigureSheet sheet_for_rate(const json::Value& spec, const Schema& schema, const std::string& path,
                           const Origin& origin) {
    FigureSheet sheet(schema);
    const double rate = schema.fields[0].read(spec, path);
    for (const Field& field : schema.fields) {
        if (field.dimension == Dimension::link_rate) {
            sheet[field.key] = Entry{rate, origin};
        }
    }
    sheet.profile.name = schema.fields[0].format(rate);
    sheet.as_given = true;
    return sheet;
}

Origin origin_of_file(const json::Value& object) {
    return {Basis::stated, stem_of(object.place.source->name) + ".json"};
}

/// "0.8048 USD, us-east-1, 2026-07-20"
std::string price_text(double price, const Offer& offer) {
    std::string text =
        format_number(price, 6) + (offer.currency.empty() ? "" : " ") + offer.currency;
    for (const std::string* word : {&offer.region, &offer.date}) {
        text += word->empty() ? "" : ", " + *word;
    }
    return text;
}

} // namespace

bool names_file(std::string_view spec) {
    return to_lower(trim(spec)).ends_with(".json");
}

Loader::Loader(Catalog::Options options)
    : options_(std::move(options)), library_(options_.folders) {}

const Index& Loader::index(const Schema& schema) {
    return indexes_.try_emplace(&schema, library_, schema).first->second;
}

const json::Value& Loader::detected(const json::Value& spec, const Schema& schema) {
    if (const auto known = detected_.find(&schema); known != detected_.end()) {
        return known->second;
    }
    const auto& detect = &schema == &cpu_schema ? options_.detect_cpu : options_.detect_gpu;
    if (!detect) {
        throw InputError(spec.place,
                         "this machine's own " + std::string(schema.noun) +
                             " cannot be used here, as the answer must be the same everywhere",
                         "name one in " + in_quotes(schema.key) +
                             ", or name a file that `gpuadvise calibrate` wrote");
    }
    return detected_.emplace(&schema, detect()).first->second;
}

FigureSheet Loader::read(const json::Value& spec, Descent descent) {
    const Schema& schema = *descent.schema;
    const bool processor = !schema.categories.empty();
    if (++descent.depth > deepest_descent) {
        throw InputError(spec.place, "these profiles build on each other in a circle",
                         "let one 'profile' name a built-in part");
    }
    if (spec.kind == json::Value::Kind::object) {
        return read_object(spec, descent);
    }
    if (!processor && is_quantity(spec)) {
        return sheet_for_rate(spec, schema, descent.path, descent.origin);
    }
    if (spec.kind != json::Value::Kind::string) {
        throw wrong_kind(spec, descent.path,
                         processor ? "a name, a path or an object" : "a name or a rate");
    }
    if (names_file(spec.string)) {
        return read_file(spec, std::move(descent));
    }
    if (processor && same_keyword(spec.string, "local")) {
        return read_object(detected(spec, schema), descent);
    }
    if (const auto sliced = &schema == &gpu_schema ? slice_in_name(spec) : std::nullopt) {
        FigureSheet sheet = read_named(sliced->card, std::move(descent));
        complete_gpu(sheet);
        cut_slice(sliced->slice, sheet);
        return sheet;
    }
    return &schema == &link_schema ? read_link(spec, descent)
                                   : read_named(spec, std::move(descent));
}

FigureSheet Loader::read_object(const json::Value& object, const Descent& descent) {
    check_version(object);
    const json::Value* base = object.find("profile");
    FigureSheet sheet = base != nullptr ? read(*base, descent) : FigureSheet(*descent.schema);
    // A slice is of the `profile`, so the object's own figures are the slice's.
    if (const json::Value* slice = descent.schema == &gpu_schema ? object.find("slice") : nullptr) {
        if (base == nullptr) {
            throw InputError(slice->place,
                             "'slice' needs a 'profile': the card that it is cut from");
        }
        complete_gpu(sheet);
        cut_slice(*slice, sheet);
    }
    const std::string card = sheet.profile.name;
    sheet.overlay(object, descent.path, descent.origin);
    if (sheet.card.empty() && sheet.host != nullptr && sheet.profile.name != card) {
        sheet.card = card;
    }
    return sheet;
}

FigureSheet Loader::read_file(const json::Value& spec, Descent descent) {
    const std::string path =
        join_path(spec.place.source ? spec.place.source->folder : "", trim(spec.string));
    const json::Value* object = nullptr;
    try {
        object = part_in(library_.at_path(path), *descent.schema);
    } catch (const InputError& error) {
        const Diagnostic& fault = error.diagnostics().front();
        if (fault.place.source) {
            throw;
        }
        throw InputError(spec.place, fault.message, fault.fix); // point at the path
    }
    if (object == nullptr) {
        throw InputError(spec.place,
                         in_quotes(spec.string) + " describes no " +
                             std::string(descent.schema->noun),
                         "name another in " + in_quotes(descent.path));
    }
    descent.origin = origin_of_file(*object);
    FigureSheet sheet = read(*object, descent);
    if (sheet.profile.name.empty()) {
        sheet.profile.name = stem_of(path);
        sheet.profile.id = id_for(sheet.profile.name);
    }
    return sheet;
}

FigureSheet Loader::read_named(const json::Value& name, Descent descent) {
    const Index& listed = index(*descent.schema);
    const NamedPart part = [&] {
        try {
            return find_part(listed, name, descent.open);
        } catch (const InputError&) {
            if (descent.schema == &gpu_schema &&
                instance_named(index(cpu_schema), name.string) != nullptr) {
                throw InputError(name.place,
                                 "the instance " + in_quotes(name.string) + " has no GPU",
                                 "name it as the 'cpu'; `--gpu cloud` ranks those that have one");
            }
            throw;
        }
    }();
    const Listing& listing = *part.listing;
    const json::Value& object = listed.object_of(listing);
    descent.open.push_back(&listing);
    descent.origin = object.place.source ? origin_of_file(object) : Origin{};
    FigureSheet sheet = read(object, descent);
    if (!descent.schema->categories.empty() && listing.reach != Reach::instances) {
        apply_name(part, name, sheet);
    } else if (descent.schema == &gpu_schema) {
        sheet.instance_host = sheet.host;
    }
    if (descent.schema == &gpu_schema &&
        (listing.reach == Reach::instances || !sheet.offer.provider.empty())) {
        sheet.most_cards = sheet["count"] ? sheet["count"]->value : 1;
    }
    sheet.profile.id = listing.id;
    sheet.profile.name = listing.name;
    return sheet;
}

/// A PCIe generation has one file, for 16 lanes.
FigureSheet Loader::read_link(const json::Value& name, const Descent& descent) {
    const std::optional<Slot> slot = slot_named(name.string);
    if (!slot) {
        return read_named(name, descent);
    }
    json::Value generation = name;
    generation.string = std::string("pcie") + slot->generation;
    FigureSheet sheet = read_named(generation, descent);
    for (const Field& field : link_schema.fields) {
        if (std::optional<Entry>& entry = sheet[field.key];
            entry && field.dimension == Dimension::link_rate) {
            entry->value *= static_cast<double>(slot->lanes) / full_lanes;
        }
    }
    sheet.profile.id += "-x" + std::to_string(slot->lanes);
    sheet.profile.name += " x" + std::to_string(slot->lanes);
    return sheet;
}

void Loader::fill(FigureSheet& sheet) {
    auto known = defaults_.find(sheet.schema);
    if (known == defaults_.end()) {
        const std::string name = "defaults/" + std::string(sheet.schema->key);
        const json::Value& file = library_.file(name);
        known = defaults_.try_emplace(sheet.schema, *sheet.schema, file).first;
        if (&file != &library_.built_in(name)) { // a user's copy may be older than some figures
            known->second.add_rules(*sheet.schema, library_.built_in(name));
        }
    }
    known->second.fill(sheet);
}

template <typename Processor> Processor Loader::finish_processor(FigureSheet& sheet) {
    if (sheet.link == nullptr) {
        throw InputError({}, "no rule gives a default for 'link'");
    }
    Processor part;
    sheet.finish(part);
    part.offer = sheet.offer;
    for (const auto& [key, price] : {std::pair("price_per_hour", &Offer::per_hour),
                                     std::pair("purchase_price", &Offer::purchase)}) {
        if (const std::optional<Entry>& entry = sheet[key]) {
            part.offer.*price = entry->value;
            part.figures.push_back({key, price_text(entry->value, part.offer), entry->origin.basis,
                                    entry->origin.source});
        }
    }
    part.vendor = sheet.vendor;
    part.category = sheet.category;
    part.architecture = sheet.architecture;
    part.calibrated = sheet.calibrated;
    part.detected = sheet.detected;
    part.cautions = sheet.cautions;
    part.link = link(*sheet.link, std::string(sheet.schema->key) + ".link", sheet.link_origin);
    part.figures.push_back(
        {"link", part.link.name, sheet.link_origin.basis, sheet.link_origin.source});
    return part;
}

Cpu Loader::cpu(const json::Value& spec, const std::string& path) {
    FigureSheet sheet = read(spec, {&cpu_schema, path, {Basis::stated, stated_source}});
    fill(sheet);
    settle_cpu(sheet);
    return finish_processor<Cpu>(sheet);
}

void Loader::complete_gpu(FigureSheet& sheet) {
    if (sheet.link == nullptr) {
        sheet.profile.defaulted.emplace_back("link");
    }
    take_given_figures(sheet);
    fill(sheet);
    settle_gpu(sheet);
}

void Loader::add_machine(FigureSheet& sheet, Gpu& part) {
    part.slice = sheet.slice;
    part.card = sheet.card;
    if (const std::optional<Entry>& count = sheet["count"]) {
        if (sheet.most_cards > 0 && count->value > sheet.most_cards) {
            throw InputError(count->place,
                             "'gpu.count' is more than the " + format_count(sheet.most_cards) +
                                 " that the instance " + part.name + " has",
                             "name a larger instance, or a card with a 'host' and a price");
        }
        part.count = count->value;
        part.figures.push_back(
            {"count", format_count(part.count), count->origin.basis, count->origin.source});
        if (part.count > 1) {
            (part.card.empty() ? part.name : part.card).insert(0, format_count(part.count) + " × ");
        }
    }
    if (sheet.host == nullptr) {
        return;
    }
    Cpu host = cpu(*sheet.host, "gpu.host");
    if (host.id == "custom-cpu") { // it is not the workload's own CPU of that id
        host.id = "custom-host";
    }
    // An instance is one machine at one price, which stands with its processor.
    if (sheet.host == sheet.instance_host) {
        if (const Figure* price = host.figure("price_per_hour");
            price && part.offer.per_hour == 0) {
            part.figures.push_back(*price);
            const double purchase = part.offer.purchase;
            part.offer = host.offer;
            part.offer.purchase = purchase;
        }
        part.offer.provider = host.offer.provider;
    }
    part.host = std::make_shared<const Cpu>(std::move(host));
}

Gpu Loader::gpu(const json::Value& spec) {
    FigureSheet sheet = read(spec, {&gpu_schema, "gpu", {Basis::stated, stated_source}});
    complete_gpu(sheet);
    Gpu part = finish_processor<Gpu>(sheet);
    add_machine(sheet, part);
    const Basis basis = sheet.link_origin.basis;
    part.link_stated = basis != Basis::data_sheet && basis != Basis::assumed;
    if (part.link.unified && part.link.rated > 0 && !part.calibrated) {
        // A copy stays within the part's own memory, and reaches the same share of that rate.
        const double scale = part.bandwidth / part.link.rated;
        for (double* rate : {&part.link.rated, &part.link.upload, &part.link.download}) {
            *rate *= scale;
        }
    }
    return part;
}

Link Loader::link(const json::Value& spec, const std::string& path, const Origin& origin) {
    const bool named = spec.kind == json::Value::Kind::string && slot_named(spec.string);
    if (const auto known = named_links_.find(spec.string); named && known != named_links_.end()) {
        return known->second;
    }
    FigureSheet sheet = read(spec, {&link_schema, path, origin});
    fill(sheet);
    Link part;
    sheet.finish(part);
    part.as_given = sheet.as_given;
    part.unified = sheet.unified;
    if (named) {
        named_links_.emplace(spec.string, part);
    }
    return part;
}

Link Loader::link(const json::Value& spec) {
    return link(spec, "link", {Basis::stated, stated_source});
}

Storage Loader::storage(const json::Value& spec) {
    FigureSheet sheet = read(spec, {&storage_schema, "io.source", {Basis::stated, stated_source}});
    fill(sheet);
    Storage part;
    sheet.finish(part);
    part.as_given = sheet.as_given;
    return part;
}

} // namespace gpuadvise::profiles
