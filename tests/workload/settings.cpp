#include "gpuadvise/workload/read.hpp"
#include "support/catch.hpp"
#include "support/faults.hpp"

using namespace gpuadvise;
using namespace gpuadvise::workload;

namespace {

Workload example_job() {
    return read_text(
        R"({"params": {"n": 8, "items": 3}, "gpu": ["a", {"profile": "b"}], "workers": 2,
        "Transfer": "resident", "arrays": {"X": ["n"], "x": ["n"]},
        "stages": [{"name": "step 1.5", "code": "y = 2 * x"},
                   {"name": "a=b", "io": {"bytes": 1, "source": "n MB/s"}, "cpu_time": 1}]})");
}

Workload after(const Workload& workload, const std::vector<std::string>& arguments) {
    Settings settings;
    for (const std::string& argument : arguments) {
        settings.push_back(parse_setting(argument));
    }
    return with_settings(workload, settings);
}

} // namespace

TEST_CASE("the value of a setting is JSON, or else text") {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"k=1_000", "1000"},        {"k = true ", "true"},
        {"k=8 // 2", "\"8 // 2\""}, {"k=RTX 4090", "\"RTX 4090\""},
        {"k=y = x", "\"y = x\""},   {R"(k={"cpu": [1,]})", R"({"cpu":[1]})"},
    };
    for (const auto& [argument, value] : cases) {
        CHECK(parse_setting(argument).key == "k");
        CHECK(json::write(parse_setting(argument).value) == value);
    }
}

TEST_CASE("a setting changes one value and keeps the rest") {
    struct Change {
        const char* argument;
        const char* key;
        const char* value;
    };
    const std::vector<Change> changes{
        {"n=16", "params", R"({"n":16,"items":3})"},
        {"items=5", "params", R"({"n":8,"items":3})"},
        {"params.items=5", "params", R"({"n":8,"items":5})"},
        {R"(params={"m": 1})", "params", R"({"n":8,"items":3,"m":1})"},
        {"transfer=once", "transfer", R"("once")"},
        {"TRANSFER.Pinned=true", "transfer", R"({"pattern":"resident","pinned":true})"},
        {"workers.gpu=1", "workers", R"({"cpu":2,"gpu":1})"},
        {"runtime.gpu=jax", "runtime", R"({"gpu":"jax"})"},
        {"gpu.link=pcie3 x8", "gpu",
         R"([{"profile":"a","link":"pcie3 x8"},{"profile":"b","link":"pcie3 x8"}])"},
        {"arrays.x.dtype=int8", "arrays", R"({"X":["n"],"x":{"shape":["n"],"dtype":"int8"}})"},
    };
    for (const Change& change : changes) {
        CHECK(json::write(*after(example_job(), {change.argument}).document->find(change.key)) ==
              change.value);
    }
}

TEST_CASE("stages are set by name, and parsed again only if they change") {
    const Workload job = example_job();
    CHECK(after(job, {"stages.step 1.5.on=host"}).stages[0].on_host);
    CHECK(after(job, {"stages.step 1.5.name=s", "stages.s.vectorised.gpu=true"})
              .stages[0]
              .vectorised.gpu);
    CHECK(after(job, {"stages.a=b.io.source=hdd"}).stages[1].io->source.string == "hdd");

    const Workload larger = after(job, {"n=16"});
    CHECK(larger.stages[1].io->source.number == 16e6);
    CHECK(larger.stages[0].code[0].value.nodes().data() ==
          job.stages[0].code[0].value.nodes().data());
}

TEST_CASE("the short form's stages and arrays can be set") {
    const Workload fit =
        after(read_text(R"({"jacobian": [100, 2], "transfer": "per-iteration"})"),
              {"stages.step.on=gpu", "stages.step.repeat=2", "arrays.J.dtype=fp32"});
    CHECK_FALSE(fit.stages[1].on_host);
    CHECK(fit.stages[1].repeat.whole({}) == 2);
    CHECK(fit.arrays[3].dtype == DType::fp32);
    CHECK(after(fit, {"jacobian=[7, 2]"}).arrays[0].shape[0].whole({}) == 7);
}

TEST_CASE("stated times stay with the sizes and the hardware at which they were taken") {
    Workload job = example_job();
    job.measurement = std::make_shared<const Measurement>();
    CHECK_FALSE(after(job, {"stages.a=b.cpu_time=2"}).as_timed);
    CHECK_FALSE(after(read_text(R"({"jacobian": [9, 2]})"), {"iterations=2"}).as_timed);

    const Workload changed = after(job, {"n=16", "stages.a=b.cpu_time=2", "cpu=first", "gpu=c"});
    const Workload again = after(changed, {"n=32", "cpu=second"});
    REQUIRE(again.as_timed);
    CHECK(again.as_timed == changed.as_timed);
    CHECK(again.as_timed->params.at("n") == 8);
    CHECK(again.as_timed->stages[1].cpu_time->value({}).mid == 2);
    CHECK(again.as_timed->cpu->string == "first");
    CHECK(again.as_timed->gpus.size() == 2);
    CHECK(again.measurement == job.measurement);
}

TEST_CASE("a program's edits survive settings") {
    Workload job = read_text(
        R"({"params": {"n": 8, "k": 2, "m": "n * k", "twice": "2 * k"}, "gpu": "a", "iterations": "n",
        "min_speedup": "k", "arrays": {"x": ["n"], "z": ["n"], "c": {"shape": [2], "dtype": "complex"}},
        "stages": [{"name": "s", "code": "y = 2 * x"}, {"name": "t", "flops": 1}]})");
    job.params["n"] = 5;
    job.params["twice"] = 7;
    job.params["mine"] = 1;
    job.iterations = {.constant = 9};
    job.transfer.overlap = true;
    job.workers.cpu = {.constant = 3};
    job.gpus = {json::string("b")};
    job.arrays[1].dtype = DType::int8;
    job.arrays[0].shape[0] = {.constant = 11};
    job.stages[0].skip = true;
    job.stages.insert(job.stages.begin(), {.name = "added", .flops = Count{.constant = 4}});
    job.decision.currency = "EUR";

    const std::vector<std::string> arguments{"k=3",
                                             "mine=2",
                                             "precision=fp32",
                                             "transfer.pinned=true",
                                             "workers.gpu=2",
                                             "gpu.link=pcie3 x8",
                                             "arrays.x.fill=index",
                                             "stages.s.repeat=2",
                                             "stages.added.on=host",
                                             "decision=gpu"};
    Workload in_turn = job;
    for (const std::string& argument : arguments) {
        in_turn = after(in_turn, {argument});
    }
    for (const Workload& changed : {after(job, arguments), in_turn}) {
        CHECK(changed.params == Scope{{"n", 5}, {"k", 3}, {"m", 15}, {"twice", 7}, {"mine", 2}});
        CHECK(changed.min_speedup == 3);
        CHECK(changed.iterations.whole({}) == 9);
        CHECK((changed.transfer.overlap && changed.transfer.pinned));
        CHECK(changed.workers.cpu.whole({}) == 3);
        CHECK(json::write(changed.gpus.at(0)) == R"({"profile":"b","link":"pcie3 x8"})");
        CHECK(changed.arrays[0].shape[0].whole({}) == 11);
        CHECK(changed.arrays[0].dtype == DType::fp32);
        CHECK(changed.arrays[1].dtype == DType::int8);
        CHECK(changed.arrays[2].dtype == DType::complex64);
        REQUIRE(changed.stages.size() == 3);
        CHECK(changed.stages[0].on_host);
        CHECK((changed.stages[1].skip && changed.stages[1].repeat.whole({}) == 2));
        CHECK(changed.decision.currency == "EUR");
    }
    const Workload again = after(in_turn, {"stages.s.repeat=4"});
    CHECK(again.document->find("stages")->items[0].find("repeat")->number == 4);
}

TEST_CASE("edits of the short form survive, and so does a workload made with no file") {
    Workload fit = read_text(R"({"jacobian": [100, 2]})");
    fit.stages[1].repeat = {.constant = 3};
    fit = after(fit, {"transfer=per-iteration", "precision=fp32", "jacobian=[50, 2]"});
    CHECK((fit.stages[1].on_host && fit.stages[1].repeat.whole({}) == 3));
    CHECK(fit.arrays[0].shape[0].whole({}) == 50);

    const Workload made{.params = {{"n", 2}}, .stages = {{.name = "s", .flops = Count{}}}};
    const Workload changed = after(made, {"n=3", "stages.s.repeat=n"});
    CHECK(changed.stages.at(0).repeat.whole(changed.params) == 3);
}

TEST_CASE("settings give what the file gives when they are written into it") {
    const auto summary = [](const Workload& job) {
        std::string text;
        const auto add = [&](const auto&... values) {
            ((text += std::to_string(static_cast<double>(values)) + " "), ...);
        };
        add(job.transfer.pattern, job.transfer.pinned, job.fuse.cpu, job.fuse.gpu, job.reserve,
            job.workers.cpu.whole(job.params), job.decision.scenarios.size(), job.fixed.size(),
            job.decision.price_per_hour->cpu, job.decision.price_per_hour->gpu);
        if (job.batch_size) {
            add(job.batch_size->cpu.whole(job.params), job.batch_size->gpu.whole(job.params));
        }
        for (const Array& array : job.arrays) {
            add(array.dtype, array.batched, array.shape.size(), array.nonzeros.has_value());
        }
        for (const Stage& stage : job.stages) {
            add(stage.on_host, stage.vectorised.cpu, stage.vectorised.gpu, stage.code.size(),
                stage.runtime.has_value(), stage.io ? stage.io->source.number : 0);
            text += stage.name;
        }
        return text + json::write(json::array(job.gpus));
    };
    const Workload job = read_text(
        R"({"params": {"n": 8}, "gpu": {"profile": "a", "memory": "n GB"}, "reserve": "1 / n",
        "fuse": true, "workers": 2, "transfer": {"pinned": true}, "fixed": ["n"],
        "scenarios": [{"name": "one"}], "price_per_hour": {"cpu": 1, "gpu": "n"},
        "arrays": {"x": ["n", "n"], "c": {"shape": [2], "dtype": "complex"}},
        "stages": [{"name": "s", "code": "y = 2 * x", "runtime": "numpy", "vectorised": true},
                   {"name": "t", "io": {"bytes": 1, "source": "n MB/s"}}]})");
    const std::vector<std::string> changes{"n=4",
                                           "precision=fp32",
                                           "transfer=resident",
                                           "transfer.pattern=once",
                                           "items=6",
                                           R"(fuse={"gpu": true})",
                                           R"(workers={"gpu": 3})",
                                           "gpu.link=pcie3 x8",
                                           "gpu=b",
                                           "price_per_hour.cpu=2",
                                           R"(scenarios=[{"name": "one"}])",
                                           R"(fixed=["stages.t.on"])",
                                           "arrays.x.nonzeros=3",
                                           "arrays.c=[3]",
                                           "arrays.c.dtype=int8",
                                           "stages.s.on=host",
                                           R"(stages.s.vectorised={"gpu": true})",
                                           "stages.s.code=z = x",
                                           "stages.t.io.bytes=n",
                                           "stages.t.io.source=2 * n MB/s"};
    const auto check = [&](const Workload& start, const std::vector<std::string>& arguments) {
        CAPTURE(arguments);
        const Workload changed = after(start, arguments);
        CHECK(summary(changed) == summary(read_json(*changed.document)));
    };
    for (std::size_t i = 0; i < changes.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
            check(job, {changes[i], changes[j]});
            check(after(job, {changes[i]}), {changes[j]});
        }
    }
    const Workload batches = after(job, {"items=6", "batch_size.gpu=2"});
    check(job, {R"(stages.t={"flops": 2})", "n=2"});
    check(batches, {"items=12"});
    check(batches, {R"(batch_size={"cpu": 3})"});
    check(job, {R"(arrays.c=["batch"])", "items=6"});
}

TEST_CASE("sizes set under timed_at are those at which the times hold") {
    const Workload changed = after(example_job(), {R"(timed_at={"n": 2})"});
    REQUIRE(changed.as_timed);
    CHECK(changed.params.at("n") == 8);
    CHECK(changed.as_timed->params.at("n") == 2);
}

TEST_CASE("faults in settings are explained") {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"n", "1:1 a setting must be KEY=VALUE [for example: --set iterations=100]"},
        {"N=1", "1:1 unknown key 'N' [did you mean 'n'?]"},
        {"transfer.pined=true", "1:1 unknown key 'pined' in 'transfer' [did you mean 'pinned'?]"},
        {"threads.cpu=1", "1:1 unknown key 'cpu' in 'threads' [set 'threads' as a whole]"},
        {"stages.blur.on=host",
         "1:1 the workload has no stage named 'blur' [it has a=b and step 1.5]"},
        {"cpu.sockets=2",
         "1:1 cannot set 'cpu.sockets': the workload names no cpu [set 'cpu' first]"},
        {"stages.step 1.5.flops=1",
         "1:23 'stages.step 1.5.flops' cannot stand beside 'code' [it follows from the code; "
         "remove one of the two, or write two stages]"},
        {"gpu=[A100]", "1:6 'A100' is not JSON [put keys, names, expressions and numbers with "
                       "units in double quotes]"},
        {"iterations=2 * m", "1:16 in 'iterations': unknown name 'm' [add it to 'params']"},
        {"threads=1,000", "1:9 'threads' = '1,000' has a comma inside a number [write thousands as "
                          "1000 or 1_000, and decimals with a point]"},
    };
    for (const auto& entry : cases) {
        CHECK(test::faults_of([&] { after(example_job(), {entry.first}); }) == entry.second);
    }
}
