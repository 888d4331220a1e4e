#include "gpuadvise/probe/bench.hpp"
#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"
#include "gpuadvise/core/error.hpp"

namespace gpuadvise::cli {

int run_bench(CommandLine& line) {
    WorkloadOptions options;
    std::string out = "-";
    Overwrite overwrite{.kind = "gpuadvise bench", .released = "Written by gpuadvise bench."};
    options.declare(line);
    line.option("-o,--out", "FILE.py", out,
                "Where to write the script; standard output by default");
    line.flag("--force", overwrite.force,
              "Replace a file that bench did not write, or that was edited");
    line.note("The script needs Python, NumPy and the workload's runtime. It times the CPU, and "
              "the GPU if it finds one.");
    line.example("gpuadvise bench job.json --out bench.py");
    line.example("python3 bench.py --out measured.json");
    line.example("gpuadvise job.json --measured measured.json");
    line.parse();
    if (to_lower(out).ends_with(".json") || (out != "-" && out == options.file)) {
        throw InputError({},
                         "--out is where the Python script goes, so it cannot be " + in_quotes(out),
                         "for example: --out bench.py");
    }

    const probe::Script script = probe::write_script(options.load());
    write_output(out, script.text, overwrite);
    for (const std::string& note : script.notes) {
        print_message("note: " + note);
    }
    if (out != "-") {
        print_message("Wrote " + out + ". Next: python3 " + out + " --out measured.json");
    }
    return 0;
}

} // namespace gpuadvise::cli
