#include "trace/file.hpp"

#include "core/files.hpp"
#include "core/quantity.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/format.hpp"
#include "gpuadvise/probe/detect.hpp"
#include "machine/host_speed.hpp"
#include "trace/growth.hpp"
#include "trace/refresh.hpp"
#include "trace/request.hpp"
#include "workload/fingerprint.hpp"
#include "workload/keys.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace gpuadvise::trace {
namespace {

using Kind = json::Value::Kind;
constexpr std::size_t line_width = 100;

json::Value list_of_texts(const std::vector<std::string>& texts) {
    json::Value list = json::array();
    for (const std::string& text : texts) {
        list.items.push_back(json::string(text));
    }
    return list;
}

json::Value command_json(const workload::Trace& how, const std::string& folder) {
    json::Value traced =
        json::object({{"command", list_of_texts(portable(how.command, how.directory))}});
    if (const std::string directory = std::filesystem::relative(how.directory, folder);
        directory != ".") {
        traced.set("directory", json::string(directory));
    }
    if (!how.function.empty()) {
        traced.set("function", json::string(how.function));
    }
    if (!how.include.empty()) {
        traced.set("include", list_of_texts(how.include));
    }
    if (!how.sizes.empty()) {
        json::Value sizes = json::object();
        for (const workload::Trace::Size& size : how.sizes) {
            json::Value values = json::array();
            std::ranges::transform(size.values, std::back_inserter(values.items), json::number);
            sizes.set(size.name, std::move(values));
        }
        traced.set("size", std::move(sizes));
    }
    if (how.time_limit) {
        traced.set("time_limit", json::number(*how.time_limit));
    }
    if (how.single_run) {
        traced.set("single_run", json::boolean(true));
    }
    return traced;
}

bool says_nothing(const json::Value& value) {
    return (value.kind == Kind::boolean && !value.boolean) ||
           (value.kind == Kind::array && value.items.empty());
}

/// The first name in the command that is no launcher, interpreter or option.
std::string job_name(const workload::Trace& how) {
    const std::optional<PythonCommand> python = as_python(how.command, how.directory);
    const std::string program =
        std::filesystem::path(python ? python->program.front() : how.command.front()).filename();
    return how.function.empty() ? program : fmt::format("{} in {}", how.function, program);
}

/// On one line, with a space after each comma and colon.
std::string inline_text(const json::Value& value) {
    std::string inside;
    for (const json::Value& item : value.items) {
        inside += (inside.empty() ? "" : ", ") + inline_text(item);
    }
    for (const json::Member& member : value.members) {
        inside += fmt::format("{}{}: {}", inside.empty() ? "" : ", ",
                              json::write(json::string(member.key)), inline_text(member.value));
    }
    return value.kind == Kind::object  ? "{" + inside + "}"
           : value.kind == Kind::array ? "[" + inside + "]"
                                       : json::write(value);
}

/// On one line if it fits, and else with its parts on lines of their own.
std::string laid_out(const json::Value& value, std::size_t indent) {
    std::string text = inline_text(value);
    if (indent + text.size() <= line_width || (value.items.empty() && value.members.empty())) {
        return text;
    }
    const std::string margin = "\n" + std::string(indent + 2, ' ');
    text.clear();
    for (const json::Value& item : value.items) {
        text += (text.empty() ? "" : ",") + margin + laid_out(item, indent + 2);
    }
    for (const json::Member& member : value.members) {
        text +=
            fmt::format("{}{}{}: {}", text.empty() ? "" : ",", margin,
                        json::write(json::string(member.key)), laid_out(member.value, indent + 2));
    }
    const bool is_list = value.kind == Kind::array;
    return fmt::format("{}{}\n{}{}", is_list ? '[' : '{', text, std::string(indent, ' '),
                       is_list ? ']' : '}');
}

/// Three lines: where it is, its code, and its figures. So a diff shows which of them changed.
std::string stage_text(const json::Value& stage) {
    std::string text;
    bool after_code = false;
    for (const json::Member& member : stage.members) {
        const bool is_code = member.key == "code";
        text += text.empty() ? "" : is_code || after_code ? ",\n     " : ", ";
        text += fmt::format("{}: {}", json::write(json::string(member.key)),
                            is_code ? laid_out(member.value, 5) : inline_text(member.value));
        after_code = is_code || (member.key == "source" && stage.find("code") == nullptr);
    }
    return "{" + text + "}";
}

std::string member_text(const json::Member& member) {
    if (member.key != "stages") {
        return laid_out(member.value, 2);
    }
    std::string text;
    for (const json::Value& stage : member.value.items) {
        text += (text.empty() ? "[\n    " : ",\n    ") + stage_text(stage);
    }
    return text + "\n  ]";
}

/// The earlier text with the trace's own keys written over, so that all else stays as it was typed.
std::string spliced(const json::Value& document, const json::Value& earlier) {
    const std::string& old_text = earlier.place.source->text;
    const bool windows_ends = old_text.find("\r\n") != std::string::npos;
    const auto with_ends = [&](const std::string& text) {
        std::string result;
        for (const char c : text) {
            result += c == '\n' && windows_ends ? std::string("\r\n") : std::string(1, c);
        }
        return result;
    };
    std::size_t done = earlier.place.offset + 1;
    std::string text = old_text.substr(0, done);
    for (const json::Member& member : document.members) {
        if (earlier.find(member.key) == nullptr) {
            text += with_ends(fmt::format("\n  \"{}\": {},", member.key, member_text(member)));
        }
    }
    for (const json::Member& old : earlier.members) {
        const json::Value* fresh = document.find(old.key);
        if (fresh != nullptr && json::write(*fresh) != json::write(old.value)) {
            text += old_text.substr(done, old.value.place.offset - done);
            text += with_ends(member_text({keyword_form(old.key), {}, *fresh}));
            done = old.value.place.offset + old.value.place.length;
        }
    }
    return text + old_text.substr(done);
}

} // namespace

std::optional<json::Value> earlier_trace(const std::string& path, bool force) {
    namespace fs = std::filesystem;
    std::error_code ignored;
    const std::string folder = folder_of(path).empty() ? "." : folder_of(path);
    if (fs::is_directory(path, ignored) ||
        ::access((fs::exists(path, ignored) ? path : folder).c_str(), W_OK) != 0) {
        throw InputError({}, "cannot write to " + in_quotes(path),
                         "give -o a file in a folder that exists and that you may write to");
    }
    if (!fs::is_regular_file(path, ignored) || fs::is_empty(path, ignored)) {
        return std::nullopt;
    }
    try {
        json::Value document = json::parse(read_source(path));
        if (document.find("traced") != nullptr) {
            return document;
        }
    } catch (const InputError&) {
        if (!force && contents_of(path).find("\"traced\"") != std::string::npos) {
            throw; // a slip in a trace, which its owner will want to mend
        }
    }
    if (!force) {
        throw InputError({}, in_quotes(path) + " exists, and trace did not write it",
                         "give -o another name, or add --force to replace it");
    }
    return std::nullopt;
}

bool was_edited(const json::Value& document) {
    const json::Value* digest = document.find("traced")->find("digest");
    return digest == nullptr || digest->string != digest_of_stages(document);
}

json::Value completed(json::Value draft, const workload::Trace& how, const std::string& folder) {
    json::Value traced = command_json(how, folder);
    for (const json::Member& member : draft.find("traced")->members) {
        json::Value value = member.value;
        if (member.key == "sources") {
            value = json::object();
            for (const json::Value& path : member.value.items) {
                value.set(std::filesystem::relative(path.string, folder),
                          json::string(workload::fingerprint_of_file(path.string)));
            }
        }
        if (!says_nothing(value)) {
            traced.set(member.key, std::move(value));
        }
    }
    json::Value cpu = probe::detect_cpu();
    probe::set_call_rate(cpu, probe::measure_call_rate());
    traced.set("machine", std::move(cpu));
    json::Value document =
        json::object({{"name", json::string(job_name(how))}, {"traced", std::move(traced)}});
    if (!how.sizes.empty()) {
        json::Value timed_at = json::object();
        for (const workload::Trace::Size& size : how.sizes) {
            const bool is_key = std::ranges::any_of(workload::keys::top, [&](std::string_view key) {
                return same_keyword(key, size.name);
            });
            timed_at.set((is_key ? "params." : "") + size.name, json::number(size.values.back()));
        }
        document.set("timed_at", std::move(timed_at));
    }
    for (json::Member& member : draft.members) {
        if (member.key != "traced" && member.key != "least_time") {
            document.set(member.key, std::move(member.value));
        }
    }
    const json::Value* least = draft.find("least_time");
    if (const std::string warning =
            least != nullptr ? growth_warning(document, how.sizes, least->number) : "";
        !warning.empty()) {
        json::Value facts = *document.find("traced");
        json::Value notes = facts.find("notes") != nullptr ? *facts.find("notes") : json::array();
        notes.items.push_back(json::string(warning));
        document.set("traced", facts.set("notes", std::move(notes)));
    }
    return document;
}

std::string file_text(json::Value document, const std::optional<json::Value>& earlier) {
    if (earlier) {
        keep_from(*earlier, document);
    }
    json::Value traced = *document.find("traced");
    document.set("traced", traced.set("digest", json::string(digest_of_stages(document))));
    if (earlier) {
        return spliced(document, *earlier);
    }
    std::string text;
    for (const json::Member& member : document.members) {
        text += fmt::format("{}\n  \"{}\": {}", text.empty() ? "{" : ",", member.key,
                            member_text(member));
    }
    return text + "\n}\n";
}

} // namespace gpuadvise::trace
