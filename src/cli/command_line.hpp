#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace gpuadvise::cli {

/// Thrown by CommandLine::parse for `--help`; `main` prints the text and exits 0.
struct HelpRequest {
    std::string text;
};

enum class Need : std::uint8_t { required, optional };

/// One command's arguments. It hides CLI11, which is slow to compile. A command binds its options
/// to local variables, parses, and returns the exit status:
///
///     int run_table(CommandLine& line) {
///         WorkloadOptions options;
///         std::string kind = "verdict";
///         options.declare(line);
///         line.choice("--kind", kind, {"verdict", "memory"}, "Which table");
///         line.example("gpuadvise table fit.json --kind memory");
///         line.parse();
///         print(...);
///         return 0;
///     }
///
/// `names` is "--output" or "-o,--output". A variable's first value is the default.
class CommandLine {
public:
    /// `name` is "gpuadvise sweep"; `words` are what follows it.
    CommandLine(const std::string& name, const std::string& summary,
                std::vector<std::string> words);

    void argument(const std::string& name, std::string& value, const std::string& help,
                  Need need = Need::required);
    void argument(const std::string& name, std::vector<std::string>& values,
                  const std::string& help, Need need = Need::required);

    /// Takes all the words after `--`, exactly as they are.
    void rest(const std::string& name, std::vector<std::string>& words, const std::string& help);

    void flag(const std::string& names, bool& value, const std::string& help);
    void option(const std::string& names, const std::string& value_name, std::string& value,
                const std::string& help);
    /// May be given many times, with one value each time.
    void option(const std::string& names, const std::string& value_name,
                std::vector<std::string>& values, const std::string& help);
    /// One of `choices`, in any letter case.
    void choice(const std::string& names, std::string& value, std::vector<std::string> choices,
                const std::string& help);

    void example(const std::string& command); ///< for `--help`
    void note(const std::string& text);       ///< printed in `--help`, after the options

    /// Throws InputError for a wrong call, and HelpRequest.
    void parse();

private:
    struct State;
    std::shared_ptr<State> state_;
};

} // namespace gpuadvise::cli
