#include "gpuadvise/core/error.hpp"
#include "gpuadvise/profiles/catalog.hpp"
#include "profiles/pairing.hpp"
#include "support/catch.hpp"

#include <cmath>

namespace gpuadvise::profiles {
namespace {

using NamesAndIds = std::vector<std::pair<std::string, std::string>>;

Cpu cpu_named(const std::string& name, const Catalog& catalog = {}) {
    return *catalog.cpu(json::string(name));
}

Gpu gpu_named(const std::string& name, const Catalog& catalog = {}) {
    return *catalog.gpus(json::string(name)).at(0);
}

} // namespace

TEST_CASE("names compare as sets of words") {
    const Catalog catalog;
    const NamesAndIds gpus{{"NVIDIA H100 80GB HBM3", "h100-sxm5-80gb"},
                           {"h100 sxm", "h100-sxm5-80gb"},
                           {"GPU 0: NVIDIA A100-SXM4-80GB (UUID: GPU-0000-1111)", "a100-sxm4-80gb"},
                           {"80 GB a100 pcie", "a100-pcie-80gb"},
                           {"NVIDIA GeForce RTX 4090 Laptop GPU", "rtx-4090-laptop"},
                           {"RTX 4090 Mobile", "rtx-4090-laptop"},
                           {"rtx4090", "rtx-4090"},
                           {"GeForce® RTX™ 4070Ti", "rtx-4070-ti"},
                           {"NVIDIA RTX 6000 Ada Generation", "rtx-6000-ada"},
                           {"T4", "tesla-t4"},
                           {"A10", "a10"}};
    for (const auto& [name, id] : gpus) {
        CHECK(gpu_named(name, catalog).id == id);
    }
    const NamesAndIds cpus{{"13th Gen Intel(R) Core(TM) i9-13900H", "core-i9-13900h"},
                           {"Model name:    AMD EPYC 7763 64-Core Processor", "epyc-7763"},
                           {"Intel(R) Xeon(R) CPU E5-2650 v4 @ 2.20GHz", "xeon-e5-2650-v4"},
                           {"INTEL(R) XEON(R) PLATINUM 8592+", "xeon-platinum-8592"},
                           {"AMD Ryzen 7 7840HS w/ Radeon 780M Graphics", "ryzen-7-7840hs"},
                           {"Intel(R) Core(TM) Ultra 7 155H", "core-ultra-7-155h"},
                           {"6248r", "xeon-gold-6248r"},
                           {"Grace", "grace-72-cores"},
                           {"m2", "apple-m2"}};
    for (const auto& [name, id] : cpus) {
        CHECK(cpu_named(name, catalog).id == id);
    }
    CHECK_THROWS_WITH(gpu_named("A100"), ContainsSubstring("'A100 SXM4 80GB'") &&
                                             ContainsSubstring("'A100 PCIe 40GB'"));
    CHECK_THROWS_WITH(gpu_named("RTX 4095"), ContainsSubstring("did you mean 'GeForce RTX 4090'"));
    CHECK_THROWS_WITH(cpu_named("Intel"), ContainsSubstring("no CPU named 'Intel'"));
    CHECK_THROWS_WITH(cpu_named("local"), ContainsSubstring("this machine's own CPU"));
}

TEST_CASE("what tools and people print selects its part without a caution") {
    const Catalog catalog;
    const NamesAndIds gpus{
        {"01:00.0 3D controller [0300]: NVIDIA Corporation GA106M [GeForce RTX 3060 Mobile / "
         "Max-Q] [10de:2520] (rev a1)",
         "rtx-3060-laptop"},
        {"Advanced Micro Devices, Inc. [AMD/ATI] Aldebaran/MI200 [Instinct MI210]",
         "instinct-mi210"},
        {"Marketing Name:     AMD Instinct MI250X (amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-)",
         "instinct-mi250x"},
        {"NVIDIA GeForce RTX 3080/PCIe/SSE2", "rtx-3080"},
        {"Tesla T4, 15360 MiB", "tesla-t4"},
        {"RTX 3080 10GB", "rtx-3080"},
        {"RTX 3080 12G", "rtx-3080-12gb"},
        {"Nvidia 2070S", "rtx-2070-super"},
        {"1050", "gtx-1050"},
        {"Orin Nano 8GB", "jetson-orin-nano-8gb"},
        {"AMD Ryzen AI Max+ 395 w/ Radeon 8060S", "radeon-8060s"},
        {"Apple M3 Max (14-core CPU, 30-core GPU)", "apple-m3-max-30-core-gpu"},
        {"M4 Max (4E+12P+40GPU+128GB)", "apple-m4-max"},
        {"M4", "apple-m4"},
        {"Tesla M4", "tesla-m4"}};
    for (const auto& [name, id] : gpus) {
        INFO(name);
        CHECK(gpu_named(name, catalog).id == id);
        CHECK(gpu_named(name, catalog).cautions.empty());
    }
    const NamesAndIds cpus{{"Intel(R) Xeon(R) CPU E5-2670 0 @ 2.60GHz", "xeon-e5-2670"},
                           {"AMD Ryzen 7 2700X Eight-Core Processor", "ryzen-7-2700x"},
                           {"AMD EPYC 7R13 Processor", "epyc-7r13"},
                           {"R7 5800 X3D 8C/16T", "ryzen-7-5800x3d"},
                           {"i713700k", "core-i7-13700k"},
                           {"MacBook Pro M1", "apple-m1"},
                           {"M3 Pro (6E+5P+14GPU+18GB)", "apple-m3-pro-11-core"},
                           {"AWS m5.large", "m5.large"},
                           {"D16s v5", "standard_d16s_v5"}};
    for (const auto& [name, id] : cpus) {
        INFO(name);
        CHECK(cpu_named(name, catalog).id == id);
        CHECK(cpu_named(name, catalog).cautions.empty());
    }
}

TEST_CASE("a name that may mean another part is refused, or comes with a caution") {
    const Catalog catalog;
    for (const char* name :
         {"RTX 5080 (Super)", "RTX 4090 or RTX 4080", "RTX 4070 16GB", "H200 PCIe", "RTX 6000",
          "Apple M6", "AMD Radeon(TM) Graphics", "AMD Instinct MI250X/MI250"}) {
        INFO(name);
        CHECK_THROWS_AS(gpu_named(name, catalog), InputError);
    }
    for (const char* name : {"AMD Opteron 6338", "Pentium 4410Y", "EPYC 7700", "7700", "m4.large",
                             "Intel(R) Xeon(R) CPU @ 2.20GHz", "Core i5-9900K"}) {
        INFO(name);
        CHECK_THROWS_AS(cpu_named(name, catalog), InputError);
    }
    CHECK_THAT(gpu_named("NVIDIA GeForce RTX 3060").cautions.at(0), ContainsSubstring("3060 8GB"));
    CHECK_THAT(gpu_named("RTX 4050").cautions.at(0), ContainsSubstring("4050 Laptop"));
    CHECK(gpu_named("8x A100-SXM4-80GB").count == 8);
    CHECK_THAT(gpu_named("Strix RTX 4090").cautions.at(0), ContainsSubstring("not all"));
    CHECK_THAT(cpu_named("7900X").cautions.at(0), ContainsSubstring("Core i9-7900X"));
    CHECK_THAT(cpu_named("Neoverse-N1").cautions.at(0), ContainsSubstring("other makers"));
}

TEST_CASE("a name can state sockets and memory") {
    for (const char* name :
         {"2x EPYC 7713", "2 \xC3\x97 EPYC 7713", "Dual EPYC 7713", "EPYC 7713 x2"}) {
        INFO(name);
        CHECK(cpu_named(name).total_threads() == 256);
    }
    CHECK(cpu_named("M1 Pro (16GB RAM)").memory == 16 * 0x1p30);
    const Catalog catalog;
    const auto usable = [&](const char* cpu, const char* gpu) {
        return usable_memory(cpu_named(cpu, catalog), gpu_named(gpu, catalog)) / 0x1p30;
    };
    CHECK(usable("Apple M1", "Apple M1") == Approx(10.67).epsilon(0.01));
    CHECK(usable("Apple M1", "Apple M1, 8 GB") == Approx(5.33).epsilon(0.01));
    CHECK(usable("Apple M1, 8 GB", "Apple M1") == Approx(5.33).epsilon(0.01));
    CHECK(usable("M1 Max 32GB", "M1 Max") == Approx(21.33).epsilon(0.01));
    CHECK(usable("M1 Max", "M1 Max") == Approx(48));
    CHECK(usable("Ryzen 7 7840HS 64GB", "Radeon 780M") == Approx(32));
    CHECK(usable("EPYC 7763 8GB", "Tesla T4") == Approx(14.56));
}

TEST_CASE("an instance has its share of a processor") {
    const Cpu whole = cpu_named("EPYC 7R13");
    const Cpu part = cpu_named("m6a.4xlarge");
    CHECK((part.sockets == 1 && part.cores == 8 && part.threads == 16));
    CHECK(part.memory == 64 * 0x1p30);
    CHECK(part.achieved_bandwidth == Approx(whole.achieved_bandwidth * std::cbrt(1.0 / 36)));
    const Cpu largest = cpu_named("p5.48xlarge");
    CHECK((largest.sockets == 2 && largest.total_threads() == 192));
    CHECK(largest.achieved_bandwidth == whole.achieved_bandwidth);
}

TEST_CASE("a GPU that is built with its own processor pairs with no other") {
    const Catalog catalog;
    const auto pairs = [&](const char* cpu, const char* gpu) {
        return can_pair(cpu_named(cpu, catalog), gpu_named(gpu, catalog));
    };
    CHECK(pairs("EPYC 7763", "MI300X"));
    CHECK(pairs("Grace", "GH200 96GB"));
    CHECK(pairs("M3 Pro 11-core", "M3 Pro"));
    CHECK(pairs("Ryzen 7 7840HS", "Radeon 780M"));
    CHECK_FALSE(pairs("EPYC 7763", "MI300A"));
    CHECK_FALSE(pairs("EPYC 7763", "GH200 96GB"));
    CHECK_FALSE(pairs("M1", "M4 Max"));
    CHECK_FALSE(pairs("M1", "RTX 4090"));
    CHECK_FALSE(pairs("i7-13700H", "Radeon 780M"));
    CHECK(can_pair(*catalog.cpu(json::object({{"cores", json::number(24)}})), gpu_named("MI300A")));
}

} // namespace gpuadvise::profiles
