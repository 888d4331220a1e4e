#include "cli/commands.hpp"

#include <vector>

namespace gpuadvise::cli {

std::span<const Command> commands() {
    static const std::vector<Command> all{
        {"trace", "Run a program, write its workload, and give the verdict", run_trace},
        {"init", "Write a commented workload file to start from", run_init},
        {"sweep", "From what size the GPU pays, and up to what size the job fits", run_sweep},
        {"compare", "Versions of one job side by side, and where they cross", run_compare},
        {"bench", "Write a script that times the job, to check the prediction", run_bench},
        {"table", "One table, ready to paste into a decision record", run_table},
        {"adr", "Draft a decision record whose figures stay live", run_adr},
        {"doc", "Refresh the live blocks in Markdown documents", run_doc},
        {"check", "Fail when a decision is due to be revisited", run_check},
        {"profiles", "List and show the CPUs, GPUs, links, storage and runtimes", run_profiles},
        {"calibrate", "Measure this machine, and write a profile of it", run_calibrate},
        {"schema", "Print the JSON Schema of workload files, for editors", run_schema},
    };
    return all;
}

} // namespace gpuadvise::cli
