#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

/// Running the user's program, so that nothing of it is left behind however it ends.
namespace gpuadvise::trace {

/// A signal asked this program to end. The child is gone by the time this is thrown.
struct Interrupted {
    int signal = 0;
};

/// While one lives, Ctrl-C and its like are held back, and `run` throws Interrupted for them.
class SignalGuard {
public:
    SignalGuard();
    SignalGuard(const SignalGuard&) = delete;
    SignalGuard& operator=(const SignalGuard&) = delete;
    ~SignalGuard();

    static void throw_if_interrupted();
};

/// A private folder, which is removed with all that is in it.
class Scratch {
public:
    Scratch();
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch();

    [[nodiscard]] std::string operator/(const std::string& name) const { return folder_ / name; }

private:
    std::filesystem::path folder_;
};

struct Launch {
    std::vector<std::string> words;
    std::string directory = ".";
    std::string output;            ///< a file for its standard output; empty to show it
    std::string errors;            ///< the same for its standard error
    bool output_to_errors = false; ///< shown output goes to standard error
    std::optional<double> time_limit;
    std::function<void(double)> still_running; ///< gets the seconds so far, ever more rarely
};

struct Ending {
    int status = 0; ///< its exit status, where `signal` is 0
    int signal = 0;
    bool timed_out = false;
    double seconds = 0;

    [[nodiscard]] bool failed() const { return !timed_out && (status != 0 || signal != 0); }
    [[nodiscard]] std::string text() const; ///< "exited with status 1"
};

/// Runs a command in a session of its own, and ends whatever it leaves running there. Standard
/// input is left where it was, if it is a file. Throws InputError if the command cannot start.
Ending run(const Launch& launch);

/// The file that the shell would run for `word` in `directory`; empty if there is none.
std::string find_program(const std::string& word, const std::string& directory = ".");

/// A whole file of any size; empty if it cannot be read.
std::string contents_of(const std::string& path);
/// The last few lines of a file, for a message.
std::string tail_of(const std::string& path);

} // namespace gpuadvise::trace
