#include "trace/request.hpp"

#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"
#include "gpuadvise/core/format.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>

namespace gpuadvise::trace {
namespace {

/// python, python3, python3.12 and python3.13t, in any folder.
bool names_python(const std::string& word) {
    const std::string name = std::filesystem::path(word).filename();
    return name.starts_with("python") &&
           name.find_first_not_of("0123456789.t", 6) == std::string::npos;
}

/// The words after `#!`, if the file starts with that.
std::vector<std::string> interpreter_line(const std::string& path) {
    std::string start(256, '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    if (!start.starts_with("#!")) {
        return {};
    }
    std::istringstream line(start.substr(2, start.find('\n') - 2));
    return {std::istream_iterator<std::string>(line), {}};
}

/// A script that is run by its own name gets its interpreter in front.
std::vector<std::string> with_interpreter(std::vector<std::string> command,
                                          const std::string& directory) {
    const std::string found = find_program(command.front(), directory);
    std::vector<std::string> words = interpreter_line(
        found.empty() ? std::string(std::filesystem::path(directory) / command.front()) : found);
    if (std::none_of(words.begin(), words.end(), names_python)) {
        words.assign(command.front().ends_with(".py") ? 1 : 0, "python3");
    }
    if (!words.empty() && !found.empty()) {
        command.front() = std::filesystem::absolute(found).lexically_normal();
    }
    command.insert(command.begin(), words.begin(), words.end());
    return command;
}

} // namespace

Runs::Runs(const Request& request, const Scratch& scratch, std::size_t count)
    : request_(&request), scratch_(&scratch), count_(count) {
    request.say(count == 1 ? "The program will run once."
                           : fmt::format("The program will run {} times, and its output is shown "
                                         "the first time.{}",
                                         count,
                                         request.how.single_run
                                             ? ""
                                             : " If it has side effects, use --single-run."));
}

Ending Runs::run(const std::string& doing, std::vector<std::string> words,
                 std::optional<double> time_limit) {
    const std::string step = fmt::format("[{}/{}] {}", ++done_, count_, doing);
    request_->say(step);
    const std::string log = done_ == 1 ? "" : *scratch_ / fmt::format("run-{}.log", done_);
    const Ending ending =
        trace::run({.words = std::move(words),
                    .directory = request_->how.directory,
                    .output = log.empty() ? "" : "/dev/null",
                    .errors = log,
                    .output_to_errors = request_->output_to_errors,
                    .time_limit = time_limit,
                    .still_running = [&](double seconds) {
                        request_->say(fmt::format("{}: {} so far", step, format_seconds(seconds)));
                    }});
    if (!ending.failed()) {
        return ending;
    }
    if (const std::string last_words = tail_of(log); !last_words.empty()) {
        request_->say(last_words);
    }
    throw InputError({}, fmt::format("the program {}, so nothing was written", ending.text()),
                     done_ == 1
                         ? "check that it runs by itself: " + shell_text(request_->how.command)
                         : fmt::format("that was its run {}. If it cannot run twice, as when "
                                       "it reads a pipe, use --single-run",
                                       done_));
}

std::optional<PythonCommand> as_python(const std::vector<std::string>& command,
                                       const std::string& directory) {
    const std::vector<std::string> words =
        names_python(command.front()) ? command : with_interpreter(command, directory);
    auto word = std::find_if(words.begin(), words.end(), names_python);
    if (word == words.end()) {
        return std::nullopt;
    }
    PythonCommand python{.interpreter = {words.begin(), ++word}};
    for (; word != words.end() && word->starts_with('-') && !python.is_module; ++word) {
        const std::size_t valued =
            word->starts_with("--") ? std::string::npos : word->find_first_of("cmWX");
        const char option = valued == std::string::npos ? ' ' : (*word)[valued];
        if (option == 'c' || *word == "-") {
            throw InputError({}, "trace needs the program's lines in a file",
                             "save the code as job.py, and run: gpuadvise trace -- python job.py");
        }
        python.is_module = option == 'm';
        if (*word != "--" && !word->starts_with("-m")) {
            python.interpreter.push_back(python.is_module ? word->substr(0, valued) : *word);
        }
        if (python.is_module && valued + 1 < word->size()) {
            python.program.push_back(word->substr(valued + 1));
        } else if (!python.is_module && valued == word->size() - 1 && word + 1 != words.end()) {
            python.interpreter.push_back(*++word);
        }
    }
    python.program.insert(python.program.end(), word, words.end());
    if (python.program.empty()) {
        throw InputError({}, "the command names no script and no module",
                         "for example: gpuadvise trace -- python job.py");
    }
    const std::string& script = python.program.front();
    if (!python.is_module &&
        !std::filesystem::is_regular_file(std::filesystem::path(directory) / script)) {
        throw InputError({}, "there is no script " + in_quotes(script),
                         "give a Python file, or a module after -m");
    }
    return python;
}

std::string shell_text(const std::vector<std::string>& words) {
    std::string text;
    for (const std::string& word : words) {
        const bool plain = !word.empty() && std::all_of(word.begin(), word.end(), [](char c) {
            return is_letter(c) || is_digit(c) ||
                   std::string_view("_-./=:+@%").find(c) != std::string_view::npos;
        });
        std::string quoted;
        for (const char c : word) {
            quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
        }
        text += text.empty() ? "" : " ";
        text += plain ? word : "'" + quoted + "'";
    }
    return printable(text);
}

std::vector<std::string> portable(std::vector<std::string> command, const std::string& directory) {
    namespace fs = std::filesystem;
    const fs::path base = fs::canonical(directory);
    for (std::string& word : command) {
        const std::size_t start = word.starts_with('/') ? 0 : word.find("=/") + 1;
        const fs::path path = word.substr(start);
        std::error_code ignored;
        const bool in_folder =
            path.parent_path() != "/" && fs::is_directory(path.parent_path(), ignored);
        const bool is_file =
            path.is_absolute() && path != "/" && (in_folder || fs::exists(path, ignored));
        if (!is_file || path.string().starts_with("/dev/")) {
            continue;
        }
        const bool is_program = &word == command.data();
        if (is_program && find_program(path.filename()) == word) {
            word = path.filename();
            continue;
        }
        const fs::path real = fs::weakly_canonical(path.parent_path(), ignored) / path.filename();
        const fs::path relative = real.lexically_relative(base);
        word.resize(start);
        word += is_program && !relative.has_parent_path() ? "./" + relative.string()
                                                          : relative.string();
    }
    return command;
}

} // namespace gpuadvise::trace
