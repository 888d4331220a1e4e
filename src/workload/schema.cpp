#include "workload/schema.hpp"

#include "core/limits.hpp"
#include "core/reading.hpp"
#include "workload/schema_parts.hpp"
#include "workload/trace.hpp"

namespace gpuadvise::workload {
namespace schema {
namespace {

/// Any text, with these offered for completion.
Schema name_such_as(Words examples) {
    return with(of_type("string"), "examples", list_of_words(examples));
}

Schema runtime_schema() {
    return name_such_as(keys::words("numpy", "jax", "pytorch", "numba", "native"));
}

Schema array_schema() {
    const Schema shape = either(counts_between(0, dimension_limit, 1), count_from(1));
    return either(shape,
                  closed_object(keys::array,
                                {
                                    {"shape", shape, "The dimensions, such as [\"n\", 3]."},
                                    {"dtype", one_word_of(keys::dtypes),
                                     "The type of its elements. Default: 'precision'."},
                                    {"nonzeros", count_from(0),
                                     "Stored entries; it makes the array a sparse (CSR) matrix."},
                                    {"pattern", one_word_of(keys::sparsities),
                                     "Where the nonzeros lie. Default: random."},
                                    {"fill", one_word_of(keys::fills),
                                     "What a benchmark fills it with. Default: uniform."},
                                }));
}

Schema io_schema() {
    const Schema storage = name_such_as(keys::words("nvme", "sata-ssd", "hdd", "1gbe", "10gbe"));
    return closed_object(
        keys::io,
        {
            {"bytes", count_from(0), "Read or written in one run, such as \"150 kB\"."},
            {"source", either(storage, of_type("number")),
             "A storage profile, or a rate such as \"50 Mbit/s\"."},
        },
        keys::io);
}

Schema stage_schema() {
    const Schema texts = one_or_list_of(of_type("string"));
    const Schema from_file = closed_object(
        keys::code_file,
        {{"file", of_type("string"), "A Python file, relative to the workload."},
         {"function", of_type("string"), "The function to read. Default: the whole file."}},
        keys::words("file"));
    const Schema stated = either(count_from(0), of_type("object"));
    return closed_object(
        keys::stage,
        {
            {"name", of_type("string"), "Shown in the breakdown, and its address in --set."},
            {"description", of_type("string"), "A note for readers of the file."},
            {"code", either(texts, from_file), "Python array code. It is costed, never run."},
            {"flops", count_from(0), "In place of code: the arithmetic of one run."},
            {"bytes", count_from(0), "In place of code: the memory traffic of one run."},
            {"parallelism", count_from(0),
             "Independent work items. Default: enough to fill the GPU."},
            {"kernels", count_from(0), "GPU launches in one run. Default: 1."},
            {"reads", texts, "The arrays, or earlier results, that a stage without code reads."},
            {"writes", texts, "The declared arrays that a stage without code writes."},
            {"cpu_time", range_schema(),
             "The measured time of one run on the CPU, or [low, high]."},
            {"gpu_time", range_schema(),
             "The measured time of one run on the GPU, or [low, high]."},
            {"kernel_speedup", range_schema(), "An assumed ratio of CPU time to GPU kernel time."},
            {"io", io_schema(), "Storage or network traffic, which both versions wait for."},
            {"on", one_word_of(keys::places), "Where it runs in the GPU version. Default: gpu."},
            {"runtime", runtime_schema(), "The library of a host stage. Default: the CPU runtime."},
            {"repeat", count_from(1), "Runs in a row, each a fresh call. Default: 1."},
            {"each", one_word_of(keys::eaches), "How often it runs. Default: iteration."},
            {"vectorised", by_side(of_type("boolean")),
             "The repeats are one call on more elements."},
            {"skip", of_type("boolean"), "Done beforehand: it takes no time."},
            {"trips", stated,
             "Passes of a loop that stops on the data; or an object, by condition."},
            {"share", stated,
             "What a mask or a branch on the data takes; or an object, by condition."},
            {"loops", one_or_list_of(count_from(0)),
             "Trips of the loops around it, outermost first. Neighbours share like loops."},
            {"at", of_type("string"),
             "The line of a program that it stands for, such as fit.py:20."},
            {"source", of_type("string"), "The text of that line."},
            {"python_time", count_from(0),
             "The part of one run that is plain Python, in both versions."},
            {"holds", count_from(0), "All the array memory in use during one run."},
        });
}

Schema transfer_schema() {
    const Schema pattern = one_word_of(keys::patterns);
    return either(
        pattern,
        closed_object(
            keys::transfer,
            {
                {"pattern", pattern, "When arrays are copied."},
                {"pinned", of_type("boolean"), "Host buffers are page-locked."},
                {"overlap", of_type("boolean"), "One batch's copies run beside another's kernels."},
                {"count_pinning", of_type("boolean"), "The job pays for pinning its buffers."},
            }));
}

Schema traced_schema() {
    const Schema text = of_type("string");
    const Schema flag = of_type("boolean");
    return closed_object(
        keys::traced,
        {
            {"command", one_or_list_of(text),
             "The program's command line. Only 'trace --refresh' runs it."},
            {"directory", text, "Where it ran, relative to this file."},
            {"function", text, "The function that was traced; the whole program if absent."},
            {"include", one_or_list_of(text),
             "Installed packages that count as the program's own code."},
            {"size", map_of(one_or_list_of(count_from(1))),
             "The param that it was run at several values of."},
            {"time_limit", count_from(0), "After which the program is stopped."},
            {"single_run", flag,
             "The program runs once, so its times are those of the traced run."},
            {"compiled", flag, "The stages are a compiled program's functions."},
            {"stopped", flag, "It was stopped at the time limit."},
            {"cpu_time", count_from(0), "The measured time, without start-up."},
            {"start_up", count_from(0), "Imports, compilation and other one-time costs."},
            {"accounted", count_from(0),
             "The share of the time that is in known operations or on the host."},
            {"sources", map_of(text), "The fingerprint of each file whose code ran."},
            {"notes", one_or_list_of(text), "What the trace could not see."},
            {"machine", either(text, of_type("object")),
             "The CPU that ran it, and the default for 'cpu'."},
            {"digest", text, "Tells whether the traced stages have been edited."},
        });
}

Schema file_schema() {
    const Schema text = of_type("string");
    const Schema flag = of_type("boolean");
    return closed_object(
        keys::top,
        {
            {"$schema", text, "Where an editor finds this schema."},
            {"version", with({}, "const", json::number(1)), "The version of the format."},
            {"name", text, "The job's name in reports."},
            {"description", text, "A note for readers of the file."},
            {"params", map_of(count_schema()), "Named counts, for shapes, counts and code."},
            {"precision", one_word_of(keys::precisions),
             "The type of arrays that name none. Default: fp64."},
            {"cpu", cpu_part_schema(),
             "A profile's or an instance's name, a .json path or an object. Default: this "
             "machine's."},
            {"gpu", one_or_list_of(gpu_part_schema()),
             "The same, an instance, a cloud such as \"aws\", or a list. Default: a few common "
             "GPUs."},
            {"runtime", by_side(runtime_schema()),
             "The library that the job uses. Default: native."},
            {"fuse", by_side(flag), "An eager runtime compiles each stage, as torch.compile does."},
            {"threads", count_from(1), "Hardware threads over all sockets. Default: all."},
            {"workers", by_side(count_from(1)), "Processes that share the batches. Default: 1."},
            {"jacobian", counts_between(2, dimension_limit, 1),
             "The short form for a least-squares fit: [residuals..., parameters]."},
            {"flops_per_entry", count_from(0),
             "Operations for each entry of the Jacobian. Default: 20."},
            {"arrays", map_of(array_schema()), "The inputs, which start in host memory."},
            {"stages", list_of(stage_schema()), "The work of one iteration, in order."},
            {"outputs", one_or_list_of(text), "Arrays that must end in host memory."},
            {"iterations", count_from(1), "Dependent repeats of the stages. Default: 1."},
            {"loop", by_side(one_word_of(keys::loops)),
             "Whether the iterations run inside one compiled call. Default: host."},
            {"items", count_from(1), "Independent items, taken 'batch_size' at a time."},
            {"batch_size", by_side(count_from(1)),
             "Items in a batch: 'batch' in shapes. Default: all."},
            {"transfer", transfer_schema(),
             "When arrays are copied. Default: once; with 'items', per-batch."},
            {"sync_time", range_schema(),
             "A further wait for each round trip between GPU and host."},
            {"cpu_time", range_schema(), "The measured time of one whole iteration on the CPU."},
            {"kernel_speedup", range_schema(),
             "An assumed CPU-to-GPU ratio for one whole iteration."},
            {"cold_start", flag, "Count process start, context creation and compilation."},
            {"min_speedup", count_from(0), "The least speed-up worth having. Default: 1.2."},
            {"reserve", count_from(0),
             "The share of GPU memory kept back when a batch is capped. Default: 0.2."},
            {"fixed", one_or_list_of(text),
             "Keys that advice must leave alone, such as \"precision\"."},
            {"decision", decision_schema(), "What the team decided."},
            {"scenarios", one_or_list_of(scenario_schema()), "Other ways that were weighed."},
            {"baselines", one_or_list_of(baseline_schema()),
             "Other ways to do the job, to compare with."},
            {"revisit", revisit_schema(),
             "When to think again: all of a list, or {\"any\": [...]}."},
            {"price_per_hour", prices_schema(), "Of each version's machine, in place of its own."},
            {"currency", text, "Of those prices, such as \"EUR\"."},
            {"timed_at", of_type("object"), "The params at which the stated times were taken."},
            {"measured", either(text, of_type("null")),
             "A measurement file to anchor on, as --measured takes."},
            {"watch", either(one_or_list_of(text), map_of(text)),
             "Source files whose change fails 'gpuadvise check'."},
            {"traced", traced_schema(), "How 'gpuadvise trace' made this file."},
            {"price_list", one_or_list_of(either(text, price_list_schema())),
             "Your own prices, or the file that holds them."},
            {"runs_per_month", count_from(0),
             "How often the job runs, for the saving and the payback."},
            {"port_cost", range_schema(), "What the port would cost, once."},
            {"service_months", count_from(0), "Over which a purchase is written off. Default: 36."},
            {"price_per_kwh", count_from(0),
             "For the power of bought machines. Default: not counted."},
            {"deadline", count_from(0), "The longest that the whole job may take."},
            {"latency_budget", count_from(0), "The longest that one batch may take."},
        });
}

} // namespace
} // namespace schema

json::Value json_schema() {
    using namespace schema;
    json::Value whole = json::object({
        {"$schema", json::string("http://json-schema.org/draft-07/schema#")},
        {"title", json::string("gpuadvise workload")},
        {"description", json::string("A job, and the hardware on which to estimate it.")},
        // Visual Studio Code's own keywords, which stop it from marking these as errors.
        {"allowComments", json::boolean(true)},
        {"allowTrailingCommas", json::boolean(true)},
    });
    for (json::Member& member : file_schema().members) {
        whole.members.push_back(std::move(member));
    }
    return with(std::move(whole), "anyOf",
                json::array({with({}, "required", list_of_words(keys::words("stages"))),
                             with({}, "required", list_of_words(keys::words("jacobian")))}));
}

} // namespace gpuadvise::workload
