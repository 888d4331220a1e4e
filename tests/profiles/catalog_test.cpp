#include "gpuadvise/profiles/catalog.hpp"

#include "gpuadvise/core/error.hpp"
#include "profiles/lookup.hpp"
#include "profiles/runtime.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/program.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace gpuadvise::profiles {
namespace {

using Keys = std::vector<std::string>;

json::Value spec_of(const std::string& text) {
    return text.starts_with('{') || text.starts_with('[')
               ? json::parse(make_source("job.json", text))
               : json::string(text);
}

Cpu cpu_of(const std::string& text, const Catalog& catalog = {}) {
    return *catalog.cpu(spec_of(text));
}

Gpu gpu_of(const std::string& text, const Catalog& catalog = {}) {
    return *catalog.gpus(spec_of(text)).at(0);
}

bool within(double value, double low, double high) {
    return value >= low && value <= high;
}

/// Each figure has a source, and each name leads back to its part unless two parts share it.
void check_identity(const Profile& part, const Index& index) {
    CHECK(std::none_of(part.figures.begin(), part.figures.end(), [](const Figure& figure) {
        return figure.source.empty() || figure.basis == Basis::stated;
    }));
    CHECK(find_part(index, json::string(part.name)).listing->id == part.id);
    for (const std::string& alias : part.aliases) {
        const Listings found = exact_parts(index, alias);
        CHECK(std::any_of(found.begin(), found.end(),
                          [&](const Listing* one) { return one->id == part.id; }));
    }
}

} // namespace

TEST_CASE("every GPU loads and is plausible") {
    const Catalog catalog;
    const Index index(catalog.library(), gpu_schema);
    const auto gpus = catalog.gpus(json::string("all"));
    CHECK(gpus.size() >= 200);
    for (const auto& gpu : gpus) {
        INFO(gpu->name);
        check_identity(*gpu, index);
        if (gpu->figure("cores")->basis == Basis::data_sheet &&
            gpu->figure("clock")->basis == Basis::data_sheet) {
            const double lanes = gpu->fp32 / (2 * gpu->cores * gpu->clock); // CDNA 3 has two
            CHECK((within(lanes, 0.97, 1.03) || within(lanes, 1.97, 2.03)));
        }
        CHECK(within(gpu->fp64, 0.65 * gpu->fp64_ratio * gpu->fp32,
                     1.1 * gpu->fp64_ratio * gpu->fp32));
        CHECK((gpu->fp16_tensor == 0 || within(gpu->fp16_tensor / gpu->fp32, 1.9, 32)));
        CHECK(gpu->tf32_tensor <= gpu->fp16_tensor);
        CHECK(within(gpu->fp32 / gpu->bandwidth, 5, 130));
        CHECK(within(gpu->achieved_bandwidth / gpu->bandwidth, 0.7, 0.95));
        CHECK(within(gpu->memory, 3e9, 6e11));
        CHECK(within(gpu->l2, 2e5, 5e8));
        CHECK(within(gpu->power, 5, 1500));
        CHECK(gpu->context_memory < 0.1 * gpu->memory);
        CHECK(gpu->link.upload < gpu->link.rated);
        CHECK_FALSE(gpu->link_stated);
        CHECK_FALSE(gpu->calibrated);
    }
}

TEST_CASE("every CPU loads and is plausible") {
    const Catalog catalog;
    const Index index(catalog.library(), cpu_schema);
    const auto cpus = catalog.all_cpus();
    CHECK(cpus.size() >= 172);
    for (const auto& cpu : cpus) {
        INFO(cpu->name);
        check_identity(*cpu, index);
        CHECK(within(cpu->threads, cpu->cores, 2 * cpu->cores));
        CHECK(within(cpu->clock, 1.8e9, cpu->single_core_clock));
        CHECK(cpu->single_core_clock < 6e9);
        CHECK(within(cpu->fp64_flops_per_cycle / cpu->vector_bytes, 0.25, 1));
        CHECK(within(cpu->fp64_peak() / cpu->bandwidth, 0.5, 60));
        CHECK(within(cpu->l2, cpu->l1, cpu->l3));
        CHECK(within(cpu->l3_usable, cpu->core_l3, cpu->l3));
        CHECK(within(cpu->l2_rate, cpu->l3_rate, cpu->l1_rate));
        CHECK(within(cpu->core_bandwidth, 4e9, cpu->l3_rate));
        CHECK(within(cpu->achieved_bandwidth, cpu->core_bandwidth, cpu->bandwidth));
        CHECK(cpu->page_fault_rate <= cpu->huge_page_rate);
        CHECK(cpu->calibrated == cpu->id.ends_with("vcpu"));
    }
}

TEST_CASE("every row of the larger tables loads under its own name, with sane figures") {
    const Catalog catalog;
    const Index cpus(catalog.library(), cpu_schema);
    const Listings every_cpu = cpus.all(Reach::instances);
    CHECK(every_cpu.size() > 2800);
    std::set<std::string_view> ids;
    for (std::size_t i = 0; i < every_cpu.size(); ++i) {
        const Listing& listing = *every_cpu[i];
        INFO(listing.name);
        CHECK(ids.insert(listing.id).second);
        const json::Value& row = cpus.object_of(listing);
        const Cpu cpu = *catalog.cpu(row);
        CHECK((within(cpu.threads, cpu.cores, 2 * cpu.cores) &&
               within(cpu.clock, 8e8, cpu.single_core_clock) &&
               within(cpu.achieved_bandwidth, 0.99 * cpu.core_bandwidth, cpu.bandwidth)));
        if (i % 7 == 0) {
            CHECK(find_part(cpus, json::string(std::string(listing.name))).listing == &listing);
        }
    }
    const Index gpus(catalog.library(), gpu_schema);
    for (const Listing* listing : gpus.all(Reach::parts)) {
        INFO(listing->name);
        const Gpu gpu = gpu_of(std::string(listing->name), catalog);
        CHECK(gpu.id == listing->id);
        CHECK((within(gpu.fp32 / gpu.bandwidth, 1, 180) &&
               within(gpu.usable_memory / gpu.memory, 0.49, 1)));
    }
}

TEST_CASE("the traps in data sheets are avoided") {
    CHECK(gpu_of("RTX 4090 Laptop").fp64 == Approx(0.52e12).epsilon(0.02));
    CHECK(gpu_of("RTX 4090").fp16_tensor == Approx(165e12));
    CHECK(gpu_of("RTX 3080").tf32_tensor == Approx(gpu_of("RTX 3080").fp32).epsilon(0.01));
    CHECK(gpu_of("RTX 3080").figure("tf32_tensor")->basis == Basis::assumed);
    CHECK(gpu_of("GTX 1660 Ti").fp16_tensor == 0);
    CHECK(gpu_of("H100 SXM5").fp64 == Approx(33.45e12));
    CHECK(gpu_of("H100 SXM5").fp64_tensor == Approx(66.9e12));
    CHECK(gpu_of("MI250X").memory == 64 * 0x1p30);
    CHECK(gpu_of("Apple M2").fp64 == 0);
    CHECK(gpu_of("GB200").defaulted == Keys{"fp64"});
    CHECK(cpu_of("EPYC 7763").defaulted.empty());
}

TEST_CASE("a class, a vendor or a list gives several GPUs, each once") {
    const Catalog catalog;
    const auto laptops = catalog.gpus(json::string("Laptop"));
    CHECK(laptops.size() > 20);
    CHECK(std::all_of(laptops.begin(), laptops.end(),
                      [](const auto& gpu) { return gpu->category == "laptop"; }));
    CHECK(catalog.gpus(json::string("AMD")).front()->vendor == "AMD");
    CHECK(catalog.gpus(spec_of(R"(["T4", "Tesla T4", "L4"])")).size() == 2);
    CHECK(catalog.common_gpus().size() == 5);
    CHECK(catalog.cpu(spec_of(R"({"cores": 4})")) == catalog.cpu(spec_of(R"({ "cores": 4 })")));
    CHECK(catalog.cpu(spec_of(R"({"cores": 4})")) != catalog.cpu(spec_of(R"({"cores": 5})")));
}

TEST_CASE("an override carries along what follows from it") {
    const Cpu host = cpu_of("sapphire-rapids-16vcpu");
    const Cpu changed = cpu_of(
        R"({"profile": "sapphire-rapids-16vcpu", "cores": 4, "clock": "3 GHz", "bandwidth": "44.3 GB/s"})");
    CHECK(changed.threads == 8);
    CHECK(changed.single_core_clock == 3e9);
    CHECK(changed.l1_rate == Approx(host.l1_rate * 3e9 / host.single_core_clock));
    CHECK(changed.achieved_bandwidth == Approx(host.achieved_bandwidth * 44.3e9 / host.bandwidth));
    CHECK(changed.figure("clock")->basis == Basis::stated);
    CHECK(cpu_of(R"({"profile": "i9-13900H", "threads_per_core": 1})").threads == 14);
    CHECK(cpu_of(R"({"profile": "i9-13900H", "cores": 1})").efficiency_cores == 0);

    const Gpu gpu =
        gpu_of(R"({"profile": "A100 SXM4 80GB", "FP64": "0.3 TFLOPS", "bandwidth": "1 TB/s"})");
    CHECK(gpu.id == "a100-sxm4-80gb");
    CHECK(gpu.fp64_ratio == 1.0 / 64);
    CHECK(gpu.fp64_tensor == Approx(0.6e12));
    CHECK(gpu.achieved_bandwidth == Approx(0.91e12));
    CHECK(gpu_of(R"({"profile": "RTX 4090", "fp64_ratio": "1/2"})").fp64 ==
          Approx(41.3e12).epsilon(0.01));
    CHECK(gpu_of(R"({"profile": "L4", "fp32": "10 TFLOPS"})").fp64_ratio == 1.0 / 64);
}

TEST_CASE("a new part takes defaults, and lists those of its data sheet") {
    const Cpu desktop = cpu_of(
        R"({"cores": 4, "clock": "3.4 GHz", "fp64_flops_per_cycle": 16, "bandwidth": "38.4 GB/s", "l3": "6 MiB"})");
    CHECK(desktop.category == "desktop");
    CHECK(desktop.threads == 8);
    CHECK(desktop.defaulted == Keys{"threads"});
    CHECK(cpu_of(R"({"cores": 32, "bandwidth": "300 GB/s"})").category == "server");

    const Gpu gpu = gpu_of(R"({"name": "Next Card", "fp64": "50 TFLOP/s", "memory": "96 GiB"})");
    CHECK(gpu.id == "next-card");
    CHECK(gpu.fp32 == 100e12);
    CHECK(gpu.defaulted.size() == 5);
    CHECK(gpu_of(R"({"fp32": "64 TFLOP/s", "fp64_ratio": "1/4"})").fp64 == 16e12);
}

TEST_CASE("a link is the slower of the card's and the CPU's, unless it is stated") {
    const auto link = [](const std::string& cpu, const std::string& gpu) -> Link {
        return link_between(cpu_of(cpu), gpu_of(gpu));
    };
    CHECK(link("i7-8700K", "RTX 4090").id == "pcie3-x16");
    CHECK(link("EPYC 9654", "RTX 4060").id == "pcie4-x8");
    CHECK(link("i7-8700K", R"({"profile": "RTX 4090", "link": "PCIe 4.0 x8"})").id == "pcie4-x8");
    CHECK(link("sapphire-rapids-16vcpu", "H100 SXM5").figure("upload")->basis == Basis::measured);
    CHECK(link("Grace", "GH200 96GB").id == "nvlink-c2c");
    CHECK(link("Apple M2", "Apple M2").unified);
    const Link given = link("i7-8700K", R"({"profile": "T4", "link": "160 Gb/s"})");
    CHECK(given.as_given);
    CHECK(given.upload == 20e9);
    CHECK(given.download == 20e9);

    const Catalog catalog;
    CHECK(catalog.link(json::string("gen5 x4"))->rated ==
          catalog.link(json::string("pcie3"))->rated);
    CHECK(catalog.storage(json::string("SATA_SSD"))->id == "sata-ssd");
    CHECK(catalog.storage(json::string("10GbE"))->rate == Approx(1.17e9));
    CHECK(catalog.storage(json::string("50 Mbit/s"))->rate == 6.25e6);
    CHECK_THROWS_WITH(catalog.storage(json::string("tape")), ContainsSubstring("'nvme'"));
    CHECK(catalog.runtime("CuPy") == catalog.runtime("numpy"));
    CHECK(catalog.runtime("C++") == catalog.runtime("native"));
    CHECK_THROWS_WITH(catalog.runtime("jaxx"), ContainsSubstring("'jax'"));
}

TEST_CASE("bad figures are errors that name their key") {
    const std::vector<std::pair<std::string, std::string>> gpus{
        {R"({"memroy": "8 GiB"})", "'memory'"},
        {R"({"memory": 16})", "16 GiB"},
        {R"({"memory": "32 Gb"})", "bits or bytes"},
        {R"({"fp32": "3 GB/s"})", "gpu.fp32"},
        {R"({"bandwidth": 0})", "gpu.bandwidth"},
        {R"({"sm_count": 1.5})", "whole"},
        {R"({"fp64_ratio": "-1/2"})", "gpu.fp64_ratio"},
        {R"({"l2": {"basis": "measured"}})", "value"},
        {R"({"l2": {"value": "4 MiB", "basis": "dreamt"}})", "basis"},
        {R"({"category": "toaster"})", "category"},
        {R"({"link": "pcie4 x3"})", "no link named"},
        {R"({"link": true})", "gpu.link"},
        {R"({"profile": "T4", "memory_in_use": "20 GiB"})", "memory_in_use"},
        {R"({"profile": "absent.json"})", "absent.json"},
        {R"({"version": 2})", "version"},
        {"[]", "empty"}};
    for (const auto& [text, message] : gpus) {
        CHECK_THROWS_WITH(gpu_of(text),
                          ContainsSubstring(message) && ContainsSubstring("job.json:1"));
    }
    CHECK_THROWS_WITH(cpu_of(R"({"clock": 3.3})"), ContainsSubstring("3.2 GHz"));
    CHECK_THROWS_WITH(cpu_of(R"({"cores": 8, "threads": 4})"), ContainsSubstring("at least"));
    CHECK_THROWS_WITH(cpu_of(R"({"cores": 8, "efficiency_cores": 8})"), ContainsSubstring("fewer"));
    CHECK_THROWS_WITH(cpu_of(R"({"threads": 8, "threads_per_core": 1})"),
                      ContainsSubstring("one of them"));
}

TEST_CASE("users add profiles by path and by folder") {
    const test::TemporaryFolder folder;
    folder.write("gpus/tesla-t4.json", R"({"profile": "Tesla T4", "memory": "15 GiB"})");
    folder.write(
        "lab.json",
        R"({"name": "Lab Card", "aliases": ["zork"], "fp32": "9 TFLOP/s", "link": "pcie4 x4", "basis": "data sheet"})");
    folder.write("node.json",
                 R"({"cpu": {"profile": "EPYC 7763", "sockets": 2}, "gpu": {"profile": "L4"}})");
    folder.write("job.json", R"({"jacobian": [10, 2], "cpu": {"cores": 2}})");
    folder.write("storage/tape.json", R"({"rate": "300 MB/s"})");
    const Catalog catalog({.folders = {folder.path()}});
    CHECK(gpu_of("T4", catalog).memory == 15 * 0x1p30);
    CHECK(gpu_of("zork", catalog).id == "lab");
    CHECK_FALSE(gpu_of("lab card", catalog).link_stated);
    CHECK(cpu_of("node", catalog).sockets == 2);
    CHECK(gpu_of("node", catalog).fp32 == gpu_of("L4").fp32);
    CHECK(gpu_of("RTX 3060 8GB", catalog).sm_count == 28);
    CHECK(catalog.storage(json::string("tape"))->rate == 3e8);
    CHECK(catalog.gpus(json::string("all")).size() ==
          Catalog().gpus(json::string("all")).size() + 2);
    CHECK_THROWS_AS(cpu_of("job", catalog), InputError);
    CHECK_THROWS_WITH(Catalog({.folders = {folder.path("absent")}}), ContainsSubstring("absent"));

    const json::Value relative =
        json::parse(make_source("job.json", R"("node.json")", folder.path()));
    CHECK(Catalog().cpu(relative)->figure("sockets")->source == "node.json");
    const std::string circle = folder.write("other/circle.json", R"({"profile": "circle.json"})");
    CHECK_THROWS_WITH(cpu_of(circle), ContainsSubstring("in a circle"));

    const test::TemporaryFolder home;
    home.write("gpuadvise/profiles/cpus/desk.json", R"({"cores": 6})");
    CHECK(test::run({"profiles", "--names", "lab card", "--profiles", folder.path()}).out ==
          "lab\n");
    CHECK(test::run({"profiles", "--names", "zork"},
                    {.environment = {"GPUADVISE_PROFILES=:" + folder.path()}})
              .out == "lab\n");
    CHECK_THAT(test::run({"profiles", "--names", "cpu"},
                         {.environment = {"XDG_CONFIG_HOME=" + home.path()}})
                   .out,
               StartsWith("desk\n"));
}

TEST_CASE("a user's copy of the defaults or the shared figures may lack newer ones") {
    const test::TemporaryFolder folder;
    folder.write("defaults/gpu.json", R"({"rules": [{"source": "ours", "launch_time": "9 us"}]})");
    folder.write("model.json", R"({"common": {"assumed": {"duplex": 0.9}}})");
    const Catalog catalog({.folders = {folder.path()}});
    CHECK(gpu_of("T4", catalog).launch_time == Approx(9e-6));
    CHECK(gpu_of("T4", catalog).tensor_speed == gpu_of("T4").tensor_speed);
    CHECK(catalog.runtime("numpy")->common.duplex == 0.9);
    CHECK(catalog.runtime("numpy")->gpu.warp == 32);
}

TEST_CASE("gpuadvise profiles lists, filters and shows") {
    const auto output = [](std::vector<std::string> words) {
        words.insert(words.begin(), "profiles");
        const auto result = test::run(words);
        INFO(result.err);
        CHECK(result.status == 0);
        return result.out;
    };
    CHECK_THAT(output({}), ContainsSubstring("h100-sxm5-80gb") && ContainsSubstring("epyc-7763") &&
                               ContainsSubstring("pcie4") && ContainsSubstring("nvme") &&
                               ContainsSubstring("numba"));
    CHECK(output({"--names", "gpu", "a100", "sxm"}) == "a100-sxm4-40gb\na100-sxm4-80gb\n");
    CHECK_THAT(output({"gpu"}), !ContainsSubstring("mx450"));
    CHECK_THAT(output({"gpu", "all"}), ContainsSubstring("mx450"));
    CHECK_THAT(output({"cpu", "google", "cloud"}), ContainsSubstring("xeon-ice-lake"));
    CHECK_THAT(output({"gpu", "laptop", "ada"}),
               ContainsSubstring("rtx-4090-laptop") && !ContainsSubstring("3080"));
    CHECK_THAT(output({"RTX 4090 Laptop"}),
               ContainsSubstring("515.3 GFLOP/s") && ContainsSubstring("TechPowerUp"));
    CHECK_THAT(output({"pcie4 x8", "--format", "markdown"}),
               ContainsSubstring("15.75 GB/s") && ContainsSubstring("|"));
    CHECK_THAT(output({"cpu", "7763", "--format", "csv"}),
               ContainsSubstring("cpu,epyc-7763,EPYC 7763,cores,64,data sheet,"));
    CHECK_THAT(output({"runtime", "torch", "--format", "html"}), ContainsSubstring("<table"));
    const json::Value shown =
        json::parse(make_source("output", output({"T4", "--format", "json"})));
    CHECK(shown.find("profiles")
              ->items.at(0)
              .find("figures")
              ->find("fp64_ratio")
              ->find("value")
              ->number == 1.0 / 32);

    const auto unknown = test::run({"profiles", "gpu", "RTX 4095"});
    CHECK(unknown.status == 2);
    CHECK_THAT(unknown.err, ContainsSubstring("RTX 4090"));
}

} // namespace gpuadvise::profiles
