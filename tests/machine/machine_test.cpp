#include "gpuadvise/profiles/catalog.hpp"
#include "machine/calibration_run.hpp"
#include "machine/kernels.hpp"
#include "machine/stopwatch.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

namespace gpuadvise {
namespace {

using profiles::Basis;
using profiles::Catalog;

test::RunOptions with_fake_driver(std::vector<std::string> settings = {}) {
    settings.push_back("LD_LIBRARY_PATH=" + test::build_path("fake-driver"));
    return {.environment = settings};
}

/// The one profile that `gpuadvise profiles KIND local` shows.
json::Value local_profile(const std::string& kind, const test::RunOptions& options) {
    const auto result = test::run({"profiles", kind, "local", "--format", "json"}, options);
    INFO(result.err);
    REQUIRE(result.status == 0);
    return json::parse(make_source("output", result.out)).find("profiles")->items.at(0);
}

const json::Value& value_in(const json::Value& profile, std::string_view key) {
    return *profile.find("figures")->find(key)->find("value");
}

probe::LocalHost whole_epyc() {
    probe::LocalHost host{"AMD EPYC 7763 64-Core Processor", "AuthenticAMD 25", "1"};
    host.sockets = 2;
    host.cores = 128;
    host.threads = 256;
    host.l3 = 0x1p28;
    host.memory = 0x1p39;
    return host;
}

} // namespace

TEST_CASE("a container's limits are the tightest of its control groups") {
    const test::TemporaryFolder root;
    root.write("proc/meminfo", "MemTotal: 64000000 kB\nMemAvailable:   32000000 kB\n");
    SECTION("version 2") {
        root.write("proc/self/cgroup", "0::/pod/job\n");
        root.write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
        root.write("sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
        root.write("sys/fs/cgroup/pod/memory.max", "max\n");
        root.write("sys/fs/cgroup/pod/job/memory.max", "4000000000\n");
        root.write("sys/fs/cgroup/pod/job/memory.current", "3000000000\n");
        root.write("sys/fs/cgroup/pod/job/memory.stat", "anon 1\ninactive_file 2000000000\n");
    }
    SECTION("version 1, mounted at the container's own group") {
        root.write("proc/self/cgroup", "4:memory:/docker/a\n3:cpuset:/\n2:cpu,cpuacct:/docker/a\n");
        root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "250000\n");
        root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
        root.write("sys/fs/cgroup/cpu/docker/cpu.cfs_quota_us", "-1\n");
        root.write("sys/fs/cgroup/cpu/docker/cpu.cfs_period_us", "100000\n");
        root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "4000000000\n");
        root.write("sys/fs/cgroup/memory/memory.usage_in_bytes", "1000000000\n");
    }
    const probe::Limits limits = probe::read_limits(root.path());
    CHECK(limits.processors == 2.5);
    CHECK(limits.memory == 4e9);
    CHECK(limits.free_memory == 3e9);
}

TEST_CASE("without control groups there is no limit, and a quota caps the threads") {
    CHECK(std::isinf(probe::read_limits(test::TemporaryFolder().path()).processors));
    const probe::LocalHost host = probe::find_host({.processors = 0.5, .memory = 1e9});
    CHECK(host.threads == 1);
    CHECK(host.cores == 1);
    CHECK(host.memory == 1e9);
}

TEST_CASE("a detected CPU builds on its profile") {
    probe::LocalHost host = whole_epyc();
    const auto whole = Catalog().cpu(probe::describe_host(host));
    CHECK(whole->id == "epyc-7763");
    CHECK(whole->total_threads() == 256);
    CHECK(whole->memory == host.memory);
    CHECK(whole->figure("cores")->basis == Basis::data_sheet);
    CHECK_THAT(whole->detected, ContainsSubstring("128 cores, 256 threads"));

    host.sockets = 1;
    host.cores = 2;
    host.threads = 4;
    const auto slice = Catalog().cpu(probe::describe_host(host));
    CHECK(slice->total_threads() == 4);
    CHECK(slice->fp64_peak() == whole->fp64_peak() / 64);
}

TEST_CASE("a CPU without a profile is described from what was found") {
    probe::LocalHost host = whole_epyc();
    host.name = "AMD EPYC 7Q99 Processor";
    host.nominal_clock = 2.65e9;
    const auto cpu = Catalog().cpu(probe::describe_host(host));
    CHECK(cpu->name == host.name);
    CHECK(cpu->architecture == "Zen 3");
    CHECK(cpu->clock == Approx(2.65e9));
    CHECK(cpu->defaulted == std::vector<std::string>{"bandwidth"});
}

TEST_CASE("a CPU whose clock cannot be read takes a default, and says so") {
    probe::LocalHost host{"Some Processor"};
    host.cores = host.threads = 8;
    const auto cpu = Catalog().cpu(probe::describe_host(host));
    CHECK(cpu->clock > 1e9);
    CHECK_THAT(cpu->detected, ContainsSubstring("clock could not be read"));
}

TEST_CASE("an Arm processor, which has no name, is known by its cores") {
    probe::LocalHost host{"", "0x41", "0xd40"};
    host.cores = host.threads = 64;
    CHECK(Catalog().cpu(probe::describe_host(host))->id == "graviton3");
}

TEST_CASE("a card keeps its profile where the tables count its multiprocessors otherwise") {
    const json::Value near =
        local_profile("gpu", with_fake_driver({"FAKE_GPU_NAME=NVIDIA GeForce RTX 3060 Ti"}));
    CHECK(near.find("id")->string == "rtx-3060-ti");
    CHECK(value_in(near, "sm_count").number == 34);
}

TEST_CASE("a MIG slice does not take the whole card's free memory") {
    const json::Value slice = local_profile("gpu", with_fake_driver({"FAKE_GPU_SLICES=2"}));
    CHECK(value_in(slice, "memory_in_use").number == Approx(0x1p30).epsilon(0.05));
}

TEST_CASE("calibrate replaces only its own unedited output, unless it is forced") {
    const test::TemporaryFolder folder;
    const std::string path = folder.write("job.json", R"({"jacobian": [10, 2]})");
    const auto calibrate = [&](const char* option) {
        return test::run({"calibrate", "--quick", option, "--out", path},
                         with_fake_driver({"FAKE_GPU_NAME="}));
    };
    const auto refused = calibrate("--no-gpu");
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, ContainsSubstring("--force") && !ContainsSubstring("measuring"));
    CHECK(calibrate("--force").status == 0);
    CHECK(calibrate("--no-gpu").status == 0);
}

TEST_CASE("threads that share arithmetic are not cores") {
    probe::LocalHost host;
    host.cores = host.threads = 16;
    CHECK(probe::real_cores(host, 8.3) == 8);
    CHECK(probe::real_cores(host, 12.1) == 16);
    host.is_virtual = true;
    CHECK(probe::real_cores(host, 12.1) == 8);
    CHECK(probe::real_cores(host, 15.2) == 16);
    host.threads = 32;
    CHECK(probe::real_cores(host, 8.3) == 16);
}

TEST_CASE("the topology comes from hwloc") {
    const json::Value cpu = local_profile(
        "cpu", {.environment = {
                    "HWLOC_SYNTHETIC=pack:1 l3:1(size=8388608) l2:1(size=524288) core:1 pu:1"}});
    CHECK(value_in(cpu, "threads").number == 1);
    CHECK(value_in(cpu, "l3").number == 8388608);
    CHECK(value_in(cpu, "l2").number == 524288);
}

TEST_CASE("a local GPU has its profile, its real link and its free memory") {
    const json::Value gpu = local_profile("gpu", with_fake_driver());
    CHECK(gpu.find("id")->string == "rtx-4060-ti-16gb"); // the name alone fits the 8 GB card too
    CHECK(value_in(gpu, "link").string == "PCIe 3.0 x4");
    CHECK(value_in(gpu, "memory_in_use").number == 0x1p30);

    const json::Value unmanaged =
        local_profile("gpu", with_fake_driver({"FAKE_GPU_FAIL=nvmlInit"}));
    CHECK(value_in(unmanaged, "link").string == "PCIe 4.0 x8");
    CHECK(value_in(unmanaged, "memory_in_use").number == Approx(0x1p30).epsilon(0.05));

    const json::Value unknown =
        local_profile("gpu", with_fake_driver({"FAKE_GPU_NAME=NVIDIA GeForce Next"}));
    CHECK(unknown.find("architecture")->string == "Ada Lovelace");
    CHECK(value_in(unknown, "fp32").number == Approx(34 * 128 * 2 * 2.5e9));
    CHECK(value_in(unknown, "fp64_ratio").number == 1.0 / 64);
    CHECK(value_in(unknown, "bandwidth").number == Approx(288e9));

    const auto none = test::run({"profiles", "gpu", "local"}, with_fake_driver({"FAKE_GPU_NAME="}));
    CHECK(none.status == 2);
    CHECK_THAT(none.err, ContainsSubstring("no local GPU"));
}

TEST_CASE("calibrate writes one file that cpu and gpu can both name") {
    // The second card refuses the first allocation, and grants a smaller one.
    const std::string limit = GENERATE("FAKE_GPU_LIMIT=16000000000", "FAKE_GPU_LIMIT=20000000");
    const test::TemporaryFolder folder;
    const std::string path = folder.path("machine.json");
    const auto result =
        test::run({"calibrate", "--quick", "--out", path}, with_fake_driver({limit}));
    INFO(result.err);
    REQUIRE(result.status == 0);
    CHECK_THAT(result.err, ContainsSubstring("measuring page faults"));
    CHECK_THAT(result.out, ContainsSubstring("Pinned up"));

    const auto cpu = Catalog().cpu(json::string(path));
    for (const char* key :
         {"clock", "fp64_flops_per_cycle", "l1_rate", "l2_rate", "core_bandwidth",
          "achieved_bandwidth", "memory_latency", "page_fault_rate", "huge_page_rate",
          "thread_wake", "pageable_upload", "pageable_download", "pageable_cached", "pin_rate"}) {
        INFO(key);
        CHECK(cpu->figure(key)->basis == Basis::measured);
    }
    CHECK_FALSE(cpu->calibrated); // a quick trial narrows no interval
    const auto gpu = Catalog().gpus(json::string(path)).front();
    for (const char* key : {"fp64", "fp32", "achieved_bandwidth", "launch_time", "context_time"}) {
        INFO(key);
        CHECK(gpu->figure(key)->basis == Basis::measured);
    }
    CHECK(gpu->context_memory == 300 * 0x1p20);
    CHECK(gpu->memory_in_use == 0);
    CHECK(link_between(*cpu, *gpu).figure("upload")->basis == Basis::measured);
}

TEST_CASE("without a working GPU, calibrate measures the CPU and says why") {
    const auto [setting, message] = GENERATE(table<std::string, std::string>({
        {"FAKE_GPU_NAME=", "no GPU was found"},
        {"FAKE_GPU_FAIL=cuInit", "no GPU was found"},
        {"FAKE_GPU_FAIL=cuDevicePrimaryCtxRetain", "the GPU failed"},
        {"FAKE_GPU_LIMIT=1000", "cuMemAlloc_v2 failed: out of memory"},
        {"FAKE_GPU_FAIL=cuMemAllocHost", "cuMemAllocHost_v2 failed: out of memory"},
        {"FAKE_GPU_FAIL=cuCtxSynchronize", "unspecified launch failure"},
        {"FAKE_GPU_FAIL=cuMemcpyDtoH", "cuMemcpyDtoH_v2 failed"},
    }));
    const test::TemporaryFolder folder;
    const json::Value path = json::string(folder.path("machine.json"));
    const auto result =
        test::run({"calibrate", "--quick", "--out", path.string}, with_fake_driver({setting}));
    INFO(setting);
    REQUIRE(result.status == 0);
    CHECK_THAT(result.err, ContainsSubstring(message) && ContainsSubstring("only the CPU"));
    CHECK(Catalog().cpu(path)->figure("l1_rate")->basis == Basis::measured);
    CHECK(Catalog().cpu(path)->figure("pageable_upload")->basis == Basis::assumed);
    CHECK_THROWS_WITH(Catalog().gpus(path), ContainsSubstring("describes no GPU"));
}

TEST_CASE("an interrupted calibration leaves the old file, and a bad path fails at once") {
    const test::TemporaryFolder folder;
    const std::string path = folder.write("machine.json", "old");
    // `head` leaves after the first line of progress; the shell then stops the program.
    const auto stopped = test::run_command(
        {"sh", "-c",
         R"(mkfifo "$2"; "$0" calibrate --force --no-gpu --out "$1" 2>"$2" & head -n 1 "$2"; kill $!; wait $!)",
         test::build_path("gpuadvise"), path, folder.path("progress")});
    CHECK(stopped.status > 128);
    CHECK_THAT(stopped.out, ContainsSubstring("measuring"));
    CHECK(folder.read("machine.json") == "old");

    const auto refused = test::run({"calibrate", "--out", folder.path("none/machine.json")});
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, ContainsSubstring("cannot write") && !ContainsSubstring("measuring"));
}

TEST_CASE("the timed loops do the work that they count") {
    const probe::VectorKernels kernels = probe::vector_kernels();
    alignas(64) std::array<double, 128> data{};
    std::fill_n(data.begin() + 32, 32, 1.0);
    std::fill_n(data.begin() + 64, 32, 2.0);
    kernels.triad(data.data(), data.data() + 32, data.data() + 64, 32, 2);
    CHECK(std::count(data.begin(), data.end(), 7.0) == 32);
    CHECK(kernels.multiply_add(20) == 2 * kernels.multiply_add(10));

    constexpr std::size_t lines = 256;
    const probe::Pages block(lines * probe::cache_line);
    probe::link_lines(block.data(), lines);
    std::set<void*> visited;
    for (void* at = block.data(); visited.insert(at).second;) {
        at = probe::chase_links(at, 1);
    }
    CHECK(visited.size() == lines);

    const std::string ptx = probe::calibration_ptx();
    int operations = 0;
    for (std::size_t at = 0; (at = ptx.find("fma.rn.f32", at + 1)) != std::string::npos;) {
        operations += 2;
    }
    CHECK(operations == probe::operations_a_round);
}

TEST_CASE("a thread that fails does not leave its team waiting") {
    const probe::TeamWork work = [](std::size_t member, const std::function<void()>& wait) {
        if (member == 0) {
            throw std::runtime_error("no room");
        }
        wait();
    };
    CHECK_THROWS_WITH(probe::run_team({0, 1, 2}, false, work), "no room");
}

} // namespace gpuadvise
