#include "workload/schema.hpp"

#include "core/limits.hpp"
#include "core/reading.hpp"
#include "workload/keys.hpp"

#include "workload/trace.hpp"
#include <algorithm>
#include <stdexcept>

namespace gpuadvise::workload {
namespace {

using Schema = json::Value;

struct Property {
    std::string_view key;
    Schema schema;
    std::string_view description;
};
using Properties = std::initializer_list<Property>;

json::Value list_of_words(Words words) {
    json::Value list = json::array();
    for (const std::string_view word : words) {
        list.items.push_back(json::string(std::string(word)));
    }
    return list;
}

Schema with(Schema schema, std::string key, json::Value value) {
    schema.set(std::move(key), std::move(value));
    return schema;
}

Schema of_type(const char* type) {
    return with({}, "type", json::string(type));
}

Schema one_word_of(Words words) {
    return with({}, "enum", list_of_words(words));
}

Schema either(const Schema& first, const Schema& second) {
    return with({}, "anyOf", json::array({first, second}));
}

Schema list_of(const Schema& item) {
    return with(of_type("array"), "items", item);
}

Schema one_or_list_of(const Schema& item) {
    return either(item, list_of(item));
}

Schema map_of(const Schema& value) {
    return with(of_type("object"), "additionalProperties", value);
}

Schema open_object(Properties properties) {
    json::Value described = json::object();
    for (const Property& property : properties) {
        described.set(
            std::string(property.key),
            with(property.schema, "description", json::string(std::string(property.description))));
    }
    return with(of_type("object"), "properties", std::move(described));
}

/// `keys` are the reader's own, so that the two cannot drift apart.
Schema closed_object(Words keys, Properties properties, Words required = {}) {
    if (!std::equal(
            keys.begin(), keys.end(), properties.begin(), properties.end(),
            [](std::string_view key, const Property& property) { return key == property.key; })) {
        throw std::logic_error("the schema does not describe the keys that the reader takes");
    }
    Schema schema = with(open_object(properties), "additionalProperties", json::boolean(false));
    return required.empty() ? schema : with(std::move(schema), "required", list_of_words(required));
}

/// A number, or a text with an expression or a unit.
Schema count_schema() {
    return with({}, "type", list_of_words(keys::words("number", "string")));
}

Schema count_from(double least) {
    return with(count_schema(), "minimum", json::number(least));
}

Schema counts_between(double fewest, double most, double least) {
    return with(with(list_of(count_from(least)), "minItems", json::number(fewest)), "maxItems",
                json::number(most));
}

Schema range_schema() {
    return either(count_from(0), counts_between(2, 2, 0));
}

Schema by_side(const Schema& value) {
    return either(value,
                  closed_object(keys::sides, {{"cpu", value, "In the CPU version of the job."},
                                              {"gpu", value, "In the GPU version of the job."}}));
}

/// Any text, with these offered for completion.
Schema name_such_as(Words examples) {
    return with(of_type("string"), "examples", list_of_words(examples));
}

Schema runtime_schema() {
    return name_such_as(keys::words("numpy", "jax", "pytorch", "numba", "native"));
}

/// A figure may also be an object that gives its source.
Schema figure_schema() {
    return either(count_from(0), of_type("object"));
}

Schema cpu_part_schema() {
    const Schema figure = figure_schema();
    return either(
        of_type("string"),
        open_object({
            {"profile", of_type("string"), "The CPU whose figures these override."},
            {"name", of_type("string"), "Its name in reports."},
            {"sockets", figure, "Processors in the machine."},
            {"cores", figure, "Cores of one socket."},
            {"vcpus", figure, "A virtual machine's share of the named processor."},
            {"threads_per_core", figure, "Hardware threads of one core."},
            {"clock", figure, "The clock sustained in this run, such as \"2.9 GHz\"."},
            {"fp64_flops_per_cycle", figure, "Of one core: 16 with AVX2, up to 32 with AVX-512."},
            {"bandwidth", figure, "Rated memory bandwidth of one socket, such as \"205 GB/s\"."},
            {"l3", figure, "Last-level cache, such as \"32 MiB\"."},
            {"memory", figure, "Host memory, such as \"64 GiB\"."},
            {"price_per_hour", figure, "To rent this machine."},
            {"purchase_price", figure, "To buy it."},
        }));
}

Schema gpu_part_schema() {
    const Schema figure = figure_schema();
    return either(
        of_type("string"),
        open_object({
            {"profile", of_type("string"), "The GPU whose figures these override."},
            {"name", of_type("string"), "Its name in reports."},
            {"fp64", figure, "Peak in double precision, such as \"1.3 TFLOP/s\"."},
            {"fp32", figure, "Peak in single precision."},
            {"bandwidth", figure, "Rated memory bandwidth, such as \"1008 GB/s\"."},
            {"memory", figure, "Device memory, such as \"24 GiB\"."},
            {"usable_memory", figure, "What ECC, the driver and the library's pool leave to jobs."},
            {"memory_in_use", figure, "Device memory that a display or other jobs hold."},
            {"sm_count", figure, "Streaming multiprocessors."},
            {"l2", figure, "Level-2 cache."},
            {"context_memory", figure, "Device memory that each process takes for its context."},
            {"link", figure, "The host link, such as \"pcie4 x8\", or an achieved rate."},
            {"count", figure, "Like cards in the machine, which share the batches. Default: 1."},
            {"slice", figure,
             "A part of the 'profile': a MIG profile such as \"1g.10gb\", or \"1/4\"."},
            {"host", either(of_type("string"), of_type("object")),
             "The CPU that the GPU version runs on. Default: 'cpu'."},
            {"price_per_hour", figure, "To rent the whole machine."},
            {"purchase_price", figure, "To buy one card."},
        }));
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

Schema scenario_schema() {
    return closed_object(
        keys::scenario,
        {
            {"name", of_type("string"), "Its name in tables, and in a later 'sum'."},
            {"note", of_type("string"), "Shown beside it, such as the effort that it takes."},
            {"workload", of_type("string"), "Another workload file, in place of this one."},
            {"set", of_type("object"), "Keys to change, as --set takes them."},
            {"sum", one_or_list_of(of_type("string")), "Earlier scenarios whose times are added."},
        });
}

Schema baseline_schema() {
    return closed_object(
        keys::baseline, {
                            {"name", of_type("string"), "Its name in tables."},
                            {"seconds", count_from(0), "The time that it takes for the whole job."},
                            {"items_per_second", count_from(0), "Its rate."},
                            {"workload", of_type("string"),
                             "A workload file whose GPU version is the thing to beat."},
                        });
}

Schema revisit_schema() {
    const Schema conditions = one_or_list_of(either(
        of_type("string"),
        closed_object(
            keys::condition,
            {
                {"name", of_type("string"), "Its name in tables. Default: the text of 'when'."},
                {"workload", of_type("string"),
                 "Another workload file to test, in place of this one."},
                {"when", of_type("string"), "A condition, such as \"gpu.fp64_ratio >= 1/2\"."},
            },
            keys::words("when"))));
    return either(
        conditions,
        closed_object(keys::revisit,
                      {
                          {"any", conditions, "Trips when one of these holds."},
                          {"all", conditions, "Trips when all of these hold for one GPU."},
                      }));
}

Schema decision_schema() {
    const Schema choice = one_word_of(keys::choices);
    return either(
        choice, closed_object(
                    keys::decision,
                    {
                        {"choice", choice, "What the team decided."},
                        {"gpu", gpu_part_schema(), "The card that it is about. Default: the best."},
                        {"reason", of_type("string"), "Why, for the record."},
                        {"until", of_type("string"),
                         "It stands against the verdict until this condition holds."},
                    },
                    keys::words("choice")));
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
            {"digest", text, "Tells whether the traced stages have been edited."},
        });
}

Schema prices_schema() {
    return closed_object(keys::sides, {{"cpu", count_from(0), "Of the machine without a GPU."},
                                       {"gpu", count_from(0), "Of the machine with one."}});
}

Schema price_list_schema() {
    const Schema text = of_type("string");
    return closed_object(
        keys::price_list,
        {{"prices", map_of(count_from(0)), "For an hour, by the name of an instance or a part."},
         {"currency", text, "Of these prices. Default: the workload's."},
         {"region", text, "Shown beside each price."},
         {"date", text, "Shown beside each price."},
         {"version", with({}, "const", json::number(1)), "The version of the format."},
         {"description", text, "A note for readers of the list."}},
        keys::words("prices"));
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

json::Value json_schema() {
    json::Value schema = json::object({
        {"$schema", json::string("http://json-schema.org/draft-07/schema#")},
        {"title", json::string("gpuadvise workload")},
        {"description", json::string("A job, and the hardware on which to estimate it.")},
        // Visual Studio Code's own keywords, which stop it from marking these as errors.
        {"allowComments", json::boolean(true)},
        {"allowTrailingCommas", json::boolean(true)},
    });
    for (json::Member& member : file_schema().members) {
        schema.members.push_back(std::move(member));
    }
    return with(std::move(schema), "anyOf",
                json::array({with({}, "required", list_of_words(keys::words("stages"))),
                             with({}, "required", list_of_words(keys::words("jacobian")))}));
}

} // namespace gpuadvise::workload
