#include "trace/process.hpp"

#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/prctl.h>
#endif

#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <system_error>
#include <thread>

namespace gpuadvise::trace {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};
constexpr double grace_seconds = 2; // for a program to tidy up in, before it is killed
constexpr int cannot_start = 127;

volatile std::sig_atomic_t caught_signal = 0; // NOLINT(*-non-const-global-variables)

extern "C" void note_signal(int signal) {
    caught_signal = signal;
}

void handle_ending_signals(void (*handler)(int)) {
    for (const int signal : ending_signals) {
        if (std::signal(signal, handler) == SIG_IGN) { // as under nohup
            static_cast<void>(std::signal(signal, SIG_IGN));
        }
    }
}

double seconds_since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}

void nap() {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void send_to_file(int stream, const std::string& path) {
    if (!path.empty()) {
        ::dup2(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600), stream);
    }
}

[[noreturn]] void become(const Launch& launch, const std::vector<char*>& words) {
    ::setsid();
#ifdef __linux__
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);
#endif
    static_cast<void>(std::signal(SIGPIPE, SIG_DFL));
    static_cast<void>(std::signal(SIGXFSZ, SIG_DFL));
    if (launch.output_to_errors) {
        ::dup2(STDERR_FILENO, STDOUT_FILENO);
    }
    send_to_file(STDOUT_FILENO, launch.output);
    send_to_file(STDERR_FILENO, launch.errors);
    if (::chdir(launch.directory.c_str()) == 0) {
        ::execvp(words.front(), words.data());
    }
    std::perror(words.front());
    ::_exit(cannot_start);
}

/// Asks a process group to end, and then makes it. Its leader is reaped if it has not been.
void end_group(pid_t group, int signal, double grace) {
    const Clock::time_point asked = Clock::now();
    ::kill(-group, signal);
    while (::kill(-group, 0) == 0 && seconds_since(asked) < grace) {
        ::waitpid(group, nullptr, WNOHANG);
        nap();
    }
    ::kill(-group, SIGKILL);
    ::waitpid(group, nullptr, 0);
}

} // namespace

SignalGuard::SignalGuard() {
    caught_signal = 0;
    handle_ending_signals(note_signal);
}

SignalGuard::~SignalGuard() {
    handle_ending_signals(SIG_DFL);
}

void SignalGuard::throw_if_interrupted() {
    if (caught_signal != 0) {
        throw Interrupted{caught_signal};
    }
}

Scratch::Scratch() {
    std::string pattern = fs::absolute(fs::temp_directory_path()) / "gpuadvise-XXXXXX";
    if (::mkdtemp(pattern.data()) == nullptr) {
        throw std::system_error(errno, std::generic_category(), "cannot make " + pattern);
    }
    folder_ = pattern;
}

Scratch::~Scratch() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
}

std::string Ending::text() const {
    return signal != 0 ? fmt::format("was killed by signal {} ({})", signal, ::strsignal(signal))
                       : fmt::format("exited with status {}", status);
}

Ending run(const Launch& launch) {
    if (find_program(launch.words.front(), launch.directory).empty()) {
        throw InputError({}, "cannot run " + in_quotes(launch.words.front()),
                         "it is not on the PATH, or not an executable file");
    }
    std::vector<std::string> words = launch.words;
    std::vector<char*> pointers(words.size() + 1);
    std::transform(words.begin(), words.end(), pointers.begin(),
                   [](std::string& word) { return word.data(); });
    const off_t input_position = ::lseek(STDIN_FILENO, 0, SEEK_CUR);
    const Clock::time_point start = Clock::now();
    const pid_t child = ::fork();
    if (child < 0) {
        throw std::system_error(errno, std::generic_category(), "cannot start a process");
    }
    if (child == 0) {
        become(launch, pointers);
    }

    Ending ending;
    int status = 0;
    double next_report = 5;
    while (::waitpid(child, &status, WNOHANG) == 0 && caught_signal == 0 && !ending.timed_out) {
        nap();
        ending.seconds = seconds_since(start);
        ending.timed_out = launch.time_limit && ending.seconds >= *launch.time_limit;
        if (launch.still_running && ending.seconds >= next_report) {
            launch.still_running(next_report);
            next_report += std::min(next_report, 60.0);
        }
    }
    ending.seconds = seconds_since(start);
    const bool running = caught_signal != 0 || ending.timed_out;
    end_group(child, caught_signal == SIGINT ? SIGINT : SIGTERM, running ? grace_seconds : 0.2);
    ::lseek(STDIN_FILENO, input_position, SEEK_SET);
    SignalGuard::throw_if_interrupted();
    ending.status = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    ending.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    return ending;
}

std::string find_program(const std::string& word, const std::string& directory) {
    const char* listed = std::getenv("PATH"); // NOLINT(concurrency-mt-unsafe)
    const bool is_path = word.find('/') != std::string::npos;
    std::istringstream folders(is_path ? "." : listed != nullptr ? listed : "/usr/bin:/bin");
    for (std::string folder; std::getline(folders, folder, ':');) {
        const fs::path path = fs::path(directory) / folder / word;
        std::error_code ignored;
        if (fs::is_regular_file(path, ignored) && ::access(path.c_str(), X_OK) == 0) {
            return path;
        }
    }
    return {};
}

std::string contents_of(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(path, std::ios::binary).rdbuf();
    return text.str();
}

std::string tail_of(const std::string& path) {
    constexpr std::size_t most = 2000;
    std::string text = contents_of(path);
    if (text.size() > most) {
        text.erase(0, text.find('\n', text.size() - most) + 1);
    }
    return std::string(trim(text));
}

} // namespace gpuadvise::trace
