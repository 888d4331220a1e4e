#include "cli/command_line.hpp"

#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/report/render.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <functional>
#include <utility>

namespace gpuadvise::cli {

/// CLI11 only splits the words. Help and messages are ours, so that they read the same with every
/// version of it, and like every other error.
struct CommandLine::State {
    using Store = std::function<void(const std::string&)>;

    std::string name;
    std::string summary;
    std::vector<std::string> words;
    CLI::App app;
    std::string usage;
    std::string after_options;
    report::Facts options;
    std::vector<std::string> long_names{"--help"};
    std::vector<std::pair<std::string, const CLI::Option*>> required;
    std::string notes;
    std::vector<std::string> examples;

    [[noreturn]] void refuse(const std::string& message, const std::string& fix = {}) const {
        throw InputError({}, message, fix.empty() ? "see `" + name + " --help`" : fix);
    }

    void describe(const std::string& names, const std::string& value_name,
                  const std::string& help) {
        std::string label = "  " + names + (value_name.empty() ? "" : " " + value_name);
        if (const std::size_t comma = label.find(','); comma != std::string::npos) {
            label.insert(comma + 1, " ");
        }
        options.items.push_back({label, {help}});
        if (const std::size_t dashes = names.find("--"); dashes != std::string::npos) {
            long_names.push_back(names.substr(dashes));
        }
    }

    CLI::Option* add(const std::string& names, Store store) {
        const CLI::callback_t callback = [this, names,
                                          store = std::move(store)](const CLI::results_t& values) {
            for (const std::string& value : values) {
                // An unset shell variable must not pass for the default.
                if (value.empty()) {
                    refuse("the value of " + names.substr(names.find(',') + 1) + " is empty");
                }
                store(value);
            }
            return true;
        };
        return app.add_option(names, callback, std::string())->take_all();
    }

    CLI::Option* add_argument(const std::string& argument, const std::string& shown,
                              const std::string& help, Need need, Store store) {
        CLI::Option* added = add(argument, std::move(store));
        describe(shown, "", help);
        usage += need == Need::required ? " " + shown : " [" + shown + "]";
        if (need == Need::required) {
            required.emplace_back(argument, added);
        }
        return added;
    }

    [[nodiscard]] std::string help() const {
        constexpr std::size_t help_width = 80;
        const auto laid_out = [](report::Block block) {
            return report::to_text(report::Document().add(std::move(block)), {.width = help_width});
        };
        std::string text = laid_out(report::Paragraph{summary}) + "\nUsage: " + name + usage +
                           " [OPTIONS]" + after_options + "\n\nOptions:\n" + laid_out(options) +
                           notes;
        text += examples.empty() ? "" : "\nExamples:\n";
        for (const std::string& example : examples) {
            text += "  " + example + '\n';
        }
        return text;
    }

    void refuse_leftovers() const {
        if (!after_options.empty() && !app.remaining().empty() &&
            !app.remaining().front().starts_with('-')) {
            refuse("unexpected argument " + in_quotes(app.remaining().front()),
                   "put -- before the command: " + name + " [OPTIONS]" + after_options);
        }
        for (const std::string& word : app.remaining()) {
            if (word.size() > 1 && word.starts_with('-') && word != "--") {
                const std::string typed = word.substr(0, word.find('='));
                const std::vector<std::string_view> known(long_names.begin(), long_names.end());
                refuse("unknown option " + in_quotes(typed), did_you_mean(typed, known));
            }
        }
        for (const std::string& word : app.remaining()) {
            if (word != "--") {
                refuse("unexpected argument " + in_quotes(word),
                       "put quotes round a value with spaces; see `" + name + " --help`");
            }
        }
    }
};

CommandLine::CommandLine(const std::string& name, const std::string& summary,
                         std::vector<std::string> words)
    : state_(std::make_shared<State>()) {
    state_->name = name;
    state_->summary = summary;
    state_->words = std::move(words);
    state_->app.allow_extras();
}

void CommandLine::argument(const std::string& name, std::string& value, const std::string& help,
                           Need need) {
    state_
        ->add_argument(name, name, help, need, [&value](const std::string& word) { value = word; })
        ->multi_option_policy(CLI::MultiOptionPolicy::Throw);
}

void CommandLine::argument(const std::string& name, std::vector<std::string>& values,
                           const std::string& help, Need need) {
    state_
        ->add_argument(name, name + "...", help, need,
                       [&values](const std::string& word) { values.push_back(word); })
        ->expected(1, -1)
        ->allow_extra_args();
}

void CommandLine::rest(const std::string& name, std::vector<std::string>& words,
                       const std::string& help) {
    const auto dashes = std::find(state_->words.begin(), state_->words.end(), "--");
    if (dashes != state_->words.end()) {
        words.assign(dashes + 1, state_->words.end());
        state_->words.erase(dashes, state_->words.end());
    }
    state_->options.items.push_back({"  " + name + "...", {help}});
    state_->after_options = " -- " + name + "...";
}

void CommandLine::flag(const std::string& names, bool& value, const std::string& help) {
    state_->app.add_flag_callback(names, [&value] { value = true; });
    state_->describe(names, "", help);
}

void CommandLine::option(const std::string& names, const std::string& value_name,
                         std::string& value, const std::string& help) {
    state_->add(names, [&value](const std::string& word) { value = word; });
    state_->describe(names, value_name, help);
}

void CommandLine::option(const std::string& names, const std::string& value_name,
                         std::vector<std::string>& values, const std::string& help) {
    state_->add(names, [&values](const std::string& word) { values.push_back(word); });
    state_->describe(names, value_name, help);
}

void CommandLine::choice(const std::string& names, std::string& value,
                         std::vector<std::string> choices, const std::string& help) {
    const std::string listed =
        join_words(std::vector<std::string_view>(choices.begin(), choices.end()));
    state_->describe(names, "NAME",
                     help + ": " + listed + (value.empty() ? "" : " (default: " + value + ")"));
    state_->add(names, [state = state_.get(), names, listed, choices = std::move(choices),
                        &value](const std::string& word) {
        for (const std::string& choice : choices) {
            if (same_keyword(word, choice)) {
                value = choice;
                return;
            }
        }
        const std::vector<std::string_view> known(choices.begin(), choices.end());
        state->refuse(names + " takes " + listed + ", not " + in_quotes(word),
                      did_you_mean(word, known));
    });
}

void CommandLine::example(const std::string& command) {
    state_->examples.push_back(command);
}

void CommandLine::note(const std::string& text) {
    state_->notes += '\n' + text + (text.ends_with('\n') ? "" : "\n");
}

void CommandLine::parse() {
    State& state = *state_;
    state.describe("-h,--help", "", "Show this help");
    const auto options_end = std::find(state.words.begin(), state.words.end(), "--");
    if (std::any_of(state.words.begin(), options_end,
                    [](const std::string& word) { return word == "--help" || word == "-h"; })) {
        throw HelpRequest{state.help()};
    }
    try {
        std::vector<std::string> last_first(state.words.rbegin(), state.words.rend());
        state.app.parse(last_first);
    } catch (const CLI::ArgumentMismatch&) {
        state.refuse(in_quotes(state.words.back()) + " needs a value");
    } catch (const CLI::ParseError& error) {
        state.refuse(error.what());
    }
    state.refuse_leftovers();
    for (const auto& [name, option] : state.required) {
        if (option->count() == 0) {
            state.refuse(name + " is missing",
                         state.examples.empty() ? "" : "for example: " + state.examples.front());
        }
    }
}

} // namespace gpuadvise::cli
