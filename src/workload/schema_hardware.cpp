#include "workload/schema_parts.hpp"

namespace gpuadvise::workload::schema {

namespace {

/// A figure may also be an object that gives its source.
Schema figure_schema() {
    return either(count_from(0), of_type("object"));
}

} // namespace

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

} // namespace gpuadvise::workload::schema
