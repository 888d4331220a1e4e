#include "emit/as_run.hpp"

#include "core/files.hpp"
#include "core/text.hpp"
#include "plan/short_form.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace gpuadvise::emit {
namespace {

bool has_key_among(const json::Member& member, std::string_view keys) {
    return has_word(keys, keyword_form(member.key));
}

void drop_keys(json::Value& object, std::string_view keys) {
    std::erase_if(object.members,
                  [&](const json::Member& member) { return has_key_among(member, keys); });
}

void strip_stage(json::Value& stage) {
    drop_keys(stage, "description vectorised kernel_speedup gpu_time");
    const bool described =
        std::any_of(stage.members.begin(), stage.members.end(), [](const json::Member& member) {
            return has_key_among(member, "code flops bytes io");
        });
    if (described) {
        drop_keys(stage, "cpu_time");
    } else if (stage.find("cpu_time") == nullptr) {
        stage.set("cpu_time", json::number(1)); // it had only a GPU time, and is not run
    }
}

void spell_out(const expr::Expression& expression, bool with_numbers, std::string& text) {
    for (const expr::Node& node : expression.nodes()) {
        const bool counts = with_numbers || node.kind != expr::NodeKind::number;
        text += fmt::format("({} {} {} {} {}", static_cast<int>(node.kind),
                            static_cast<int>(node.op), with_numbers ? node.prefix : "",
                            counts ? node.text : "", counts ? node.number : 0);
        for (const std::uint32_t child : node.children) {
            text += fmt::format(" {}", child);
        }
    }
    text += ';';
}

} // namespace

std::string digest_of_code(const std::vector<expr::Statement>& code, bool with_numbers) {
    std::string text;
    for (const expr::Statement& statement : code) {
        text += fmt::format("\n{} {} {} {} {} ", static_cast<int>(statement.kind),
                            static_cast<int>(statement.update), statement.name,
                            digest_of_code(statement.body, with_numbers),
                            digest_of_code(statement.otherwise, with_numbers));
        for (const expr::Expression& target : statement.targets) {
            spell_out(target, with_numbers, text);
        }
        spell_out(statement.value, with_numbers, text);
    }
    return digest_of(text);
}

json::Value document_as_run(const workload::Workload& workload) {
    json::Value document = *workload.document;
    std::erase_if(document.members, [](const json::Member& member) {
        return !has_key_among(member, "params precision runtime jacobian flops_per_entry arrays "
                                      "stages outputs iterations items batch_size transfer");
    });
    for (json::Member& member : document.members) {
        json::Value& value = member.value;
        if (has_key_among(member, "transfer")) {
            drop_keys(value, "count_pinning");
        } else if (has_key_among(member, "stages")) {
            if (value.kind != json::Value::Kind::array) {
                value = json::array({value});
            }
            for (std::size_t i = 0; i < value.items.size(); ++i) {
                json::Value& stage = value.items[i];
                if (workload.short_form) {
                    drop_keys(stage, "description vectorised kernel_speedup gpu_time cpu_time");
                } else {
                    strip_stage(stage);
                    if (!workload.stages.at(i).code_file.empty()) {
                        stage.set(std::string(digest_key),
                                  json::string(digest_of_code(workload.stages[i].code, true)));
                    }
                }
            }
        }
    }
    return document;
}

std::vector<std::string> differences_of(const workload::Workload& workload) {
    using workload::Loop;
    const auto any_stage = [&](auto test) {
        return std::any_of(workload.stages.begin(), workload.stages.end(), test);
    };
    const std::initializer_list<std::pair<bool, const char*>> differences{
        {any_stage(
             [&](const workload::Stage& stage) { return plan::is_jacobian(workload, stage); }),
         "The short form does not say what the Jacobian is, so a polynomial of as many operations "
         "stands in for it. Its time is not that of your code."},
        {workload.workers.cpu.whole(workload.params) > 1 ||
             workload.workers.gpu.whole(workload.params) > 1,
         "The script is one process with one worker's threads. What more workers add is "
         "predicted."},
        {workload.loop.cpu == Loop::compiled || workload.loop.gpu == Loop::compiled,
         "The script loops over the iterations in Python. What compiling the loop saves is "
         "predicted."},
        {workload.fuse.cpu || workload.fuse.gpu,
         "The script does not apply 'fuse'. What that saves is predicted."},
        {any_stage([](const workload::Stage& stage) {
             return stage.vectorised.cpu || stage.vectorised.gpu;
         }),
         "The script makes each repeat a call. What 'vectorised' saves is predicted."},
        {any_stage([](const workload::Stage& stage) { return stage.python_time.has_value(); }),
         "The script runs each traced line's array calls on made-up operands, without the plain "
         "Python around them."},
        {workload.sync_time.has_value(), "The script does not add 'sync_time' to its round trips."},
        {workload.cold_start || workload.transfer.count_pinning,
         "The script times a warm run. Start-up and pinning are predicted."}};
    std::vector<std::string> notes;
    for (const auto& [applies, note] : differences) {
        if (applies) {
            notes.emplace_back(note);
        }
    }
    return notes;
}

} // namespace gpuadvise::emit
