#pragma once

#include <span>
#include <string_view>

namespace gpuadvise::cli {

class CommandLine;

struct Command {
    std::string_view name;
    std::string_view summary;
    int (*run)(CommandLine& line); ///< returns the exit status; throws InputError
};

/// Every named command, in the order of `--help`. To add one, write NAME.cpp, declare its function
/// here and list it in commands.cpp.
std::span<const Command> commands();

/// `gpuadvise FILE`, which has no name.
int run_advise(CommandLine& line);
int run_trace(CommandLine& line);
int run_init(CommandLine& line);
int run_profiles(CommandLine& line);
int run_calibrate(CommandLine& line);
int run_schema(CommandLine& line);
int run_sweep(CommandLine& line);
int run_compare(CommandLine& line);
int run_bench(CommandLine& line);
int run_table(CommandLine& line);
int run_adr(CommandLine& line);
int run_doc(CommandLine& line);
int run_check(CommandLine& line);

} // namespace gpuadvise::cli
