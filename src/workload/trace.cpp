#include "workload/trace.hpp"

#include <algorithm>

namespace gpuadvise::workload {
namespace {

std::vector<std::string> read_texts(const json::Value& value, const std::string& key) {
    std::vector<std::string> texts;
    for (const json::Value& item : one_or_many(value)) {
        texts.push_back(read_string(item, key));
    }
    return texts;
}

std::vector<Trace::File> read_traced_files(const json::Value& value, const std::string& key) {
    std::vector<Trace::File> files;
    for (const json::Member& member : read_members(value, key)) {
        files.push_back(
            {member.key, read_string(member.value, key + "." + member.key), member.key_place});
    }
    return files;
}

std::vector<Trace::Size> read_traced_sizes(const json::Value& value, const std::string& key) {
    std::vector<Trace::Size> sizes;
    for (const json::Member& member : read_members(value, key)) {
        if (sizes.size() == most_traced_sizes || one_or_many(member.value).empty()) {
            throw wrong_kind(value, key,
                             R"(one or two params with their values, such as {"n": [100, 200]})");
        }
        Trace::Size size{member.key, {}};
        for (const json::Value& item : one_or_many(member.value)) {
            size.values.push_back(read_whole(item, key + "." + size.name));
        }
        std::sort(size.values.begin(), size.values.end());
        sizes.push_back(std::move(size));
    }
    return sizes;
}

} // namespace

std::shared_ptr<const Trace> read_trace(const json::Value& value, const std::string& key,
                                        Faults& faults) {
    const auto seconds = [](const json::Value& time, const std::string& name) {
        return read_quantity(time, Dimension::seconds, name);
    };
    auto trace = std::make_shared<Trace>();
    trace->place = value.place;
    const ObjectReader object(value, key, keys::traced, faults);
    object.read("command", into(trace->command, read_texts));
    object.read("directory", into(trace->directory, read_string));
    object.read("function", into(trace->function, read_string));
    object.read("include", into(trace->include, read_texts));
    object.read("size", into(trace->sizes, read_traced_sizes));
    object.read("time_limit", into(trace->time_limit, seconds));
    object.read("single_run", into(trace->single_run, read_flag));
    object.read("compiled", into(trace->compiled, read_flag));
    object.read("stopped", into(trace->stopped, read_flag));
    object.read("cpu_time", into(trace->seconds, seconds));
    object.read("start_up", into(trace->start_up, seconds));
    object.read("accounted", [&](const json::Value& share, const std::string& name) {
        trace->accounted = read_quantity(share, Dimension::share, name);
        if (trace->accounted > 1) {
            throw wrong_kind(share, name, R"(a share of at most 1, such as "95%")");
        }
    });
    object.read("sources", into(trace->sources, read_traced_files));
    object.read("notes", into(trace->notes, read_texts));
    object.read("machine",
                [&](const json::Value& machine, const std::string&) { trace->machine = machine; });
    object.read("digest", read_string);
    return trace;
}

} // namespace gpuadvise::workload
