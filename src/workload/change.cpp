#include "workload/change.hpp"

#include "core/text.hpp"
#include "workload/code.hpp"
#include "workload/sections.hpp"

#include <algorithm>
#include <set>

namespace gpuadvise::workload {
namespace {

using ChangedParams = std::set<std::string, std::less<>>;

// It recurses as deep as the value, which the nesting limit bounds.
bool mentions(const json::Value& value, const ChangedParams& params) {
    for (std::string_view text = value.string; !text.empty();) {
        const std::size_t length = name_length(text);
        if (params.contains(text.substr(0, length))) {
            return true;
        }
        text.remove_prefix(std::max<std::size_t>(length, 1));
    }
    return std::ranges::any_of(value.items, [&](auto& item) { return mentions(item, params); }) ||
           std::ranges::any_of(value.members, [&](auto& m) { return mentions(m.value, params); });
}

bool start_together(const Place& a, const Place& b) {
    return a.source == b.source && a.offset == b.offset;
}

/// An object's reader leaves alone what the object leaves out. So where one is set as a whole, its
/// member first goes back to the default.
void forget(Workload& workload, const Path& path) {
    const Workload fresh;
    if (path.key == "transfer") {
        workload.transfer = {.pattern = workload.items ? Pattern::per_batch : Pattern::once};
    } else if (path.key == "runtime") {
        workload.runtime = fresh.runtime;
    } else if (path.key == "fuse") {
        workload.fuse = fresh.fuse;
    } else if (path.key == "workers") {
        workload.workers = fresh.workers;
    } else if (path.key == "loop") {
        workload.loop = fresh.loop;
    } else if (path.key == "batch_size") {
        workload.batch_size.reset();
    } else if (path.key == "price_per_hour") {
        workload.decision.price_per_hour.reset();
    } else if (path.key == "decision" && workload.decision.card &&
               workload.document->find("gpu") == nullptr) {
        workload.gpus.clear();
    }
}

/// What is to be read of the arrays, or of the stages.
struct Entries {
    bool replaced = false;
    std::map<std::size_t, bool> whole; ///< by position, of those that change

    void add(const Path& path) {
        if (path.name.empty()) {
            replaced = true;
        } else {
            whole[path.position] |= path.parts.empty();
        }
    }
    [[nodiscard]] bool any_whole() const {
        return replaced || std::ranges::any_of(whole, [](auto& entry) { return entry.second; });
    }
};

class Change {
public:
    Change(const Workload& before, Keep keep)
        : before_(&before), workload_(before), keep_(before.short_form ? Keep::document : keep) {
        static const json::Value nothing = json::object();
        file_ = before.document ? before.document.get() : &nothing;
        written_.place = asked_.place = file_->place;
        for (const json::Member& member : file_->members) {
            if (keep_ == Keep::document || !same_keyword(member.key, "stages")) {
                written_.members.push_back(member);
            }
        }
        json::Value params = json::object();
        json::Value arrays = json::object();
        json::Value stages = json::array();
        for (const auto& param : before.params) {
            params.members.push_back({.key = param.first});
        }
        for (const Array& array : before.arrays) {
            arrays.members.push_back({array.name, array.place, json::object()});
        }
        stages.items.reserve(before.stages.size());
        for (const Stage& stage : before.stages) {
            stages.items.emplace_back().set("name", json::string(stage.name)).place = stage.place;
        }
        asked_.set("params", std::move(params)).set("arrays", std::move(arrays));
        asked_.set("stages", std::move(stages));
    }

    Workload apply(const Settings& settings, std::vector<Path>& paths) && {
        PathFinder finder(asked_);
        for (const Setting& setting : settings) {
            reading_.faults.attempt([&] {
                paths.push_back(finder.find(setting.key, setting.place));
                add(paths.back(), setting);
                if (paths.back().changes_names()) {
                    finder.forget_names();
                }
            });
        }
        json::Value arrays = take("arrays");
        json::Value stages = take("stages");
        take("params");
        if (keep_ == Keep::all_but_stages) {
            written_.set("stages", stages);
        }
        workload_.document = std::make_shared<const json::Value>(std::move(written_));
        for (const Path& path : paths) {
            if (path.parts.empty()) {
                forget(workload_, path);
            }
        }
        follow_params();
        if (!before_->items && asked_.find("items") != nullptr) {
            ask_again("transfer"); // items bring a default pattern of their own
        }
        check_version(asked_);
        const ObjectReader asked(asked_, "", keys::top, reading_.faults);
        read_job(asked, workload_, reading_);
        reading_.faults.attempt([&] { read_contents(asked, arrays, stages); });
        read_goals_and_check(asked, workload_, reading_);
        carry_prices(*before_, paths, workload_);
        return std::move(workload_);
    }

private:
    void add(const Path& path, const Setting& setting) {
        if (path.key == "params" && !std::exchange(sets_params_, true)) {
            write_edited_params();
        }
        if (path.key == "cpu" && workload_.cpu) {
            start_from(path, *workload_.cpu);
        } else if (path.key == "gpu" && !workload_.gpus.empty()) {
            start_from(path, json::array(workload_.gpus));
        }
        if (path.key != "stages" || keep_ == Keep::document) {
            set_at(written_, in_file(path), setting);
        }
        set_at(asked_, path, setting);
        if (path.key == "arrays" || path.key == "stages") {
            (path.key == "arrays" ? arrays_ : stages_).add(path);
        }
        if (path.key == "stages" && !stages_.replaced && path.parts.size() == 1 &&
            path.position < workload_.stages.size()) {
            Stage& stage = workload_.stages[path.position];
            if (path.parts.front() == "io") {
                stage.io.reset();
            } else if (path.parts.front() == "vectorised") {
                stage.vectorised = {};
            }
        }
    }

    /// A figure of the hardware is set in the part that the workload holds.
    void start_from(const Path& path, const json::Value& part) {
        for (json::Value* document : {&asked_, &written_}) {
            if (!path.parts.empty() && document->find(path.key) == nullptr) {
                document->set(path.key, part);
            }
        }
    }

    /// The file may list other entries than the workload now has.
    [[nodiscard]] Path in_file(Path path) const {
        const json::Value* listed = written_.find("stages");
        const std::vector<json::Value>& ours = asked_.find("stages")->items;
        const bool same_stage =
            path.key == "stages" && !before_->short_form && listed != nullptr &&
            path.position < std::min(listed->items.size(), ours.size()) &&
            start_together(listed->items[path.position].place, ours[path.position].place);
        if (!path.name.empty() && !same_stage) {
            path.position = PathFinder(written_).position_of(path.key, path.name);
        }
        return path;
    }

    /// Params are worked out together, so a value that was edited takes the place of its text.
    void write_edited_params() {
        json::Value& params = member_of(written_, "params", file_->place);
        Reading unused;
        const Scope in_file = read_params(params, unused);
        for (const auto& [name, value] : before_->params) {
            if (const auto found = in_file.find(name);
                found == in_file.end() || found->second != value) {
                const Path path = this->in_file({.key = "params", .name = name});
                set_at(written_, path, {.value = json::number(value)});
            }
        }
    }

    json::Value take(std::string_view key) {
        const auto member = std::ranges::find(asked_.members, key, &json::Member::key);
        json::Value value = std::move(member->value);
        asked_.members.erase(member);
        return value;
    }

    void ask_again(std::string_view key) {
        if (const json::Value* value = workload_.document->find(key)) {
            asked_.set(std::string(key), *value);
        }
    }

    /// Most counts stay expressions. These keys are worked out as they are read.
    void follow_params() {
        if (!sets_params_) {
            return;
        }
        reading_.faults.attempt(
            [&] { workload_.params = read_params(*workload_.document->find("params"), reading_); });
        for (const auto& [name, value] : workload_.params) {
            if (const auto old = before_->params.find(name);
                old == before_->params.end() || old->second != value) {
                changed_.insert(name);
            }
        }
        for (const std::string_view key :
             {"cpu", "gpu", "min_speedup", "reserve", "baselines", "price_per_hour",
              "runs_per_month", "port_cost", "service_months", "price_per_kwh", "deadline",
              "latency_budget"}) {
            const json::Value* value = workload_.document->find(key);
            if (value != nullptr && mentions(*value, changed_)) {
                ask_again(key);
            }
        }
    }

    void read_contents(const ObjectReader& asked, json::Value& arrays, json::Value& stages) {
        const json::Value& document = *workload_.document;
        if (document.find("jacobian") == nullptr) {
            refuse_short_form_keys(asked);
            read_changed_arrays(arrays, document.find("arrays"));
            read_changed_stages(stages, file_->find("stages"));
            return;
        }
        Faults seen; // `asked` has reported those of the new keys
        const ObjectReader file(document, "", keys::top, seen);
        if (!before_->short_form || arrays_.any_whole() || stages_.any_whole()) {
            read_short_form(file, workload_, reading_);
            file.read("outputs", into(workload_.outputs, read_names));
            return;
        }
        Reading unused;
        const ShortForm was = expand_short_form({*file_, "", keys::top, seen}, *before_, unused);
        const ShortForm now = expand_short_form(file, workload_, reading_);
        for (std::size_t i = 0; i < now.arrays.members.size(); ++i) {
            const json::Member& array = now.arrays.members[i];
            const auto ours = std::ranges::find(arrays.members, array.key, &json::Member::key);
            if (ours != arrays.members.end() &&
                add_differences(was.arrays.members.at(i).value, array.value, ours->value)) {
                arrays_.whole.emplace(ours - arrays.members.begin(), false);
            }
        }
        for (std::size_t i = 0; i < std::min(now.stages.items.size(), stages.items.size()); ++i) {
            if (add_differences(was.stages.items.at(i), now.stages.items[i], stages.items[i])) {
                stages_.whole.emplace(i, false);
            }
        }
        read_changed_arrays(arrays, &now.arrays);
        read_changed_stages(stages, &now.stages);
    }

    /// Gives `entry` the keys in which `now` differs from `was`. False if there are none.
    static bool add_differences(const json::Value& was, const json::Value& now,
                                json::Value& entry) {
        bool any = false;
        for (const json::Member& member : now.members) {
            const json::Value* old = was.find(member.key);
            if (old == nullptr || json::write(*old) != json::write(member.value)) {
                entry.set(member.key, member.value);
                any = true;
            }
        }
        return any;
    }

    /// An array takes the workload's precision unless the file, or an edit, gave it a type.
    void follow_precision(json::Value& asked, const json::Value* in_file) {
        std::map<std::string_view, const json::Value*> types;
        for (const json::Member& array : in_file != nullptr ? in_file->members : asked.members) {
            types[trim(array.key)] = array.value.find("dtype");
        }
        for (std::size_t i = 0; i < workload_.arrays.size(); ++i) {
            Array& array = workload_.arrays[i];
            const json::Value* type = types[array.name];
            if (type == nullptr && array.dtype == before_->precision) {
                array.dtype = workload_.precision;
            } else if (type != nullptr && same_keyword(type->string, "complex") &&
                       is_complex(array.dtype)) {
                asked.members[i].value.set("dtype", *type);
                arrays_.whole.emplace(i, false);
            }
        }
    }

    void read_changed_arrays(json::Value& asked, const json::Value* in_file) {
        if (arrays_.replaced) {
            reading_.faults.attempt(
                [&] { workload_.arrays = read_arrays(asked, workload_, reading_); });
            return;
        }
        if (workload_.precision != before_->precision) {
            follow_precision(asked, in_file);
        }
        for (std::size_t i = 0; workload_.items && !before_->items && i < workload_.arrays.size();
             ++i) {
            arrays_.whole.emplace(i, false); // it may now be batched
        }
        for (const auto& [i, whole] : arrays_.whole) {
            if (whole) {
                workload_.arrays.at(i) = read_array(asked.members[i], workload_, reading_);
            } else {
                read_array_keys(asked.members[i].value, workload_.arrays.at(i), workload_,
                                reading_);
            }
        }
    }

    /// Two keys are kept in the file alone: a rate's expression, and the runtime off the host.
    void follow_file(json::Value& asked, const json::Value& in_file) {
        for (std::size_t i = 0; i < std::min(workload_.stages.size(), in_file.items.size()); ++i) {
            const Stage& stage = workload_.stages[i];
            const json::Value& stated = in_file.items[i];
            json::Value& entry = asked.items[i];
            const auto change = stages_.whole.find(i);
            if ((change != stages_.whole.end() && change->second) ||
                (!workload_.short_form && !start_together(stated.place, stage.place))) {
                continue;
            }
            const json::Value* io = stage.io ? stated.find("io") : nullptr;
            if (const json::Value* rate = io != nullptr ? io->find("source") : nullptr;
                rate != nullptr && mentions(*rate, changed_)) {
                json::Value& ours = member_of(entry, "io", io->place);
                if (ours.find("source") == nullptr) {
                    ours.set("source", *rate);
                }
                stages_.whole.emplace(i, false);
            }
            if (!stage.on_host && entry.find("on") != nullptr && entry.find("runtime") == nullptr &&
                stated.find("runtime") != nullptr) {
                entry.set("runtime", *stated.find("runtime"));
            }
        }
    }

    void read_changed_stages(json::Value& asked, const json::Value* in_file) {
        if (stages_.replaced) {
            workload_.stages = read_stages(asked, workload_.params, reading_);
            return;
        }
        if (in_file != nullptr) {
            follow_file(asked, *in_file);
        }
        if (stages_.whole.empty()) {
            return;
        }
        std::vector<std::string> names = stage_names(asked.items);
        for (std::size_t i = 0; i < names.size(); ++i) {
            workload_.stages[i].name = std::move(names[i]);
        }
        for (const auto& [i, whole] : stages_.whole) {
            Stage& stage = workload_.stages.at(i);
            if (whole) {
                stage = {.name = std::move(stage.name), .place = asked.items[i].place};
            }
            read_stage(asked.items[i], stage, workload_.params, reading_);
        }
        add_entries(workload_.stages);
    }

    const Workload* before_;
    const json::Value* file_; ///< the document before
    Workload workload_;
    Keep keep_;
    Reading reading_;
    json::Value written_ = json::object(); ///< the document after
    /// The keys to read. Until then it also names every param, array and stage, for paths.
    json::Value asked_ = json::object();
    Entries arrays_;
    Entries stages_;
    bool sets_params_ = false;
    ChangedParams changed_;
};

} // namespace

Workload changed_by(const Workload& workload, const Settings& settings, Keep keep,
                    std::vector<Path>& paths) {
    return Change(workload, keep).apply(settings, paths);
}

} // namespace gpuadvise::workload
