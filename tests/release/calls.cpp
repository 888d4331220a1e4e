#include "release/headers.hpp"
#include "support/catch.hpp"

using namespace gpuadvise;

namespace {

constexpr const char* job_text = R"job({"params": {"n": 200000}, "runtime": "numpy",
    "arrays": {"X": ["n", 200], "w": [200]}, "outputs": ["w"], "iterations": 100,
    "stages": [{"name": "step", "code": "w = w - X.T @ tanh(X @ w)"}],
    "cpu": "EPYC 7763", "gpu": "A100 SXM4 80GB", "decision": "gpu", "revisit": ["speedup < 1"],
    "scenarios": [{"name": "twice", "set": {"n": 400000}}], "price_per_hour": {"cpu": 1, "gpu": 2},
    "baselines": [{"name": "today", "seconds": 100}]})job";

struct Job {
    profiles::Catalog catalog;
    workload::Workload workload = workload::read_text(job_text);
    study::Answer answer = study::evaluate(workload, catalog);
    study::Result result = answer.results.at(0);
    advice::DecisionAnswer decided = advice::evaluate_decision(workload, answer, catalog);
};

} // namespace

TEST_CASE("the released functions of core, json and expr") {
    CHECK_FALSE(version.empty());
    CHECK((bytes_of(DType::fp32) == 4 && dtype_named(name_of(DType::int8)) == DType::int8));
    static_assert(is_complex(DType::complex64) && is_integral(DType::int64));
    static_assert(!is_complex(DType::fp64) && !is_integral(DType::bf16));
    CHECK(format_number(1234.5, 2) + format_count(7) + format_seconds(0.5) == "1,2007500 ms");
    CHECK(format_bytes(2e9) + format_rate(2e9, 3) + format_flops(2e9) == "2 GB2 GB/s2 GFLOP/s");

    const auto source = make_source("text", "\n {\"a\": [1]}", "");
    json::Value value = json::parse(source);
    CHECK((value.place.line() == 2 && value.place.column() == 2 && value.find("A") != nullptr));
    value.set("b", json::array({json::boolean(true), json::number(2), json::string("c")}));
    CHECK(json::write(json::object({{"v", value}}), 0) == R"({"v":{"a":[1],"b":[true,2,"c"]}})");
    CHECK_THROWS_AS(read_source("no such file"), InputError);
    const InputError error(value.place, "wrong", "mend it");
    CHECK_THAT(InputError(error.diagnostics()).what(), ContainsSubstring("wrong"));
    const std::array<std::string_view, 1> words{"stages"};
    CHECK_THAT(did_you_mean("stage", words), ContainsSubstring("stages"));

    const expr::Expression count = expr::parse_count("2 * n", Place{});
    CHECK((!count.empty() && count.nodes().size() == 3 && count.text() == "2 * n"));
    CHECK((count.text_of(count.root()) == "2 * n" && !count.place_of(count.root()).source));
    CHECK(expr::Expression(std::make_shared<expr::Expression::Tree>()).nodes().empty());
    CHECK(expr::parse_code("x += 1", {}).at(0).update == expr::Operator::add);
    const workload::Count twice{1, count};
    CHECK(twice.value({{"n", 2}}) == twice.whole(workload::Scope{{"n", 2}}));
    CHECK(workload::CountRange{{2}, {4}}.value({}).mid == 3);
}

TEST_CASE("the released functions of profiles, probe and plan") {
    const profiles::Catalog catalog(
        profiles::Catalog::Options{profiles::user_folders(), probe::detect_cpu, probe::detect_gpu});
    const auto cpu = catalog.cpu(json::string("EPYC 7763"));
    const auto gpu = catalog.gpus(json::string("A100 SXM4 80GB")).at(0);
    CHECK((cpu->total_threads() == 128 && cpu->fp64_peak() > 0));
    CHECK_FALSE(profiles::name_of(gpu->figure("memory")->basis).empty());
    CHECK(profiles::link_between(*cpu, *gpu).rated ==
          catalog.link(json::string("pcie4 x16"))->rated);
    CHECK((!catalog.all_cpus().empty() && !catalog.common_gpus().empty()));
    CHECK(catalog.storage(json::string("hdd"))->rate > 0);
    CHECK(catalog.runtime("numpy", Place{}) != nullptr);
    [[maybe_unused]] const profiles::ProfileFiles& files = catalog.library();
    const std::function calibrate = [] { return probe::calibrate(probe::CalibrationOptions{}); };
    CHECK(calibrate); // it links; a run would take seconds

    const workload::Workload job = workload::read_json(json::parse(make_source("job", job_text)));
    CHECK_THAT(probe::write_script(job).text, ContainsSubstring("tanh"));
    CHECK_THROWS_AS(probe::with_measurement(job, json::object(), catalog), InputError);
    CHECK_THROWS_AS(workload::read_file("no such file"), InputError);
    CHECK((plan::canonical_operation("absolute") == "abs" && !plan::operation_names().empty()));
    CHECK(plan::types_after_stages(job).back().at("w").shape == std::vector<double>{200});
}

TEST_CASE("the released functions of model, study and advice") {
    const auto [catalog, job, answer, result, decided] = Job{};
    model::Time time;
    time.add(model::Factor::launches, 1, 2);
    time.add(model::Factor::copies, Interval{1, 1, 1});
    time.add(model::Time(time), 2);
    CHECK((time.seconds() == 6 && time.shares().size() == model::factor_count));
    CHECK(study::interval_of(time).low < study::ratio_of(time, result.gpu_time).high);
    CHECK(study::variance_shares(time, result.cpu_time).size() == model::factor_count);
    model::Breakdown parts{1, 2, 0, 4};
    parts.add(model::Breakdown{}, 1);
    CHECK(parts.kernels() + parts.transfer() == parts.total());
    CHECK(study::name_of(study::bound_of(parts)) == "transfer");
    CHECK(study::name_of(study::verdict_for(result.speedup, 1.2, result.fits())) == "gpu");
    CHECK(study::verdict_text(result.verdict, result.speedup) == result.text());
    CHECK(result.link().rated > 0);

    const workload::Settings settings{workload::parse_setting("n=1000")};
    const workload::Workload small = workload::with_settings(job, settings);
    CHECK(study::evaluate(job, settings, catalog, study::Options{false}).results[0].speedup.mid ==
          study::evaluate(small, catalog, {}).results[0].speedup.mid);

    CHECK_FALSE(advice::name_of(advice::causes_of(job, result).at(0).kind).empty());
    CHECK_FALSE(advice::cause_sentence(job, result).empty());
    CHECK_FALSE(advice::advise(job, result, catalog).remedies.empty());
    CHECK(advice::cost_of(result, workload::Prices{1, 2}).paying_speedup == 2);
    CHECK(advice::energy_of(result));
    const expr::Expression fast = expr::parse_condition("speedup > 1", {});
    const advice::ConditionOutcome outcome = advice::test_condition(fast, job, result, catalog);
    CHECK((outcome.met && !advice::readings_text(outcome).empty()));
    CHECK_NOTHROW(advice::require_named_hardware(job));
    CHECK((decided.unbeaten_baseline() == nullptr && !decided.revisit.tripped()));
    CHECK(decided.revisit.nearest() != nullptr);
    CHECK_FALSE(advice::revisit_text(job.decision, decided.revisit).empty());
    CHECK(advice::worst_of(advice::check_decision(job, answer, decided, {fast}, catalog)) !=
          advice::Severity::failure);

    const advice::Axis axis = advice::parse_axis("n=1000,100000", 0);
    const advice::Sweep sweep = advice::sweep(job, {axis}, catalog);
    CHECK_FALSE(report::sweep_document(sweep, "t", report::Format::text).blocks.empty());
    CHECK_FALSE(report::sweep_json(sweep).members.empty());
    CHECK_THAT(report::sweep_svg(report::sweep_plot(sweep, "t")), ContainsSubstring("<svg"));
    const advice::Comparison both = advice::compare({{"a", job}, {"b", small}}, axis, catalog);
    CHECK_FALSE(report::comparison_document(both, report::Format::text).blocks.empty());
    CHECK_FALSE(report::comparison_json(both).members.empty());
    CHECK_FALSE(report::comparison_plot(both).curves.empty());
}

TEST_CASE("the released functions for documents and values") {
    using namespace report;
    Text text = Text("a") + strong("b") + muted("c") + code("d");
    text += Text(std::string("e"), Tone::good);
    CHECK((text.plain() == "abcde" && !text.empty() && text.spans[1].tone == Tone::strong));
    const Interval range{1, 2, 4};
    const Unit unit = time_unit(1);
    Table table{{number_column("k", "K", "s")}};
    for (const Cell& cell : {Cell("a"), Cell(std::string("b")), Cell(text), Cell(text, 1.0),
                             Cell(text, range), Cell(text, json::number(1)), unit.cell(1, 3),
                             byte_unit(1).cell(range), speedup_cell(range)}) {
        table.rows.push_back({cell});
    }
    CHECK((table.rows[3][0].value->number == 1 && table.rows[0][0].text.plain() == "a"));
    Document document{"title"};
    document.add(Heading{"h", 2}).append({"", {Block{Paragraph{text}}, table}});
    CHECK(render(document, Format::text, Terminal{80, false}) == to_text(document, {80}));
    CHECK_THAT(to_markdown(document), ContainsSubstring(to_markdown(table)));
    CHECK((!to_html(document).empty() && !to_csv(table).empty()));
    CHECK(to_json(table).items.size() == table.rows.size());

    CHECK(printable("a\nb") + printable_lines("\n") + escape_xml("<") + escape_markdown("*") ==
          "a b\n&lt;\\*");
    CHECK(display_width(shorten("abcdef", 4)) == 4);
    CHECK(format_speedup(2) + format_percent(0.5) == "2x50%");
    CHECK_THAT(format_speedup(range) + format_estimate(range) + format_time(range),
               ContainsSubstring(format_range(range)));
    CHECK((per(4, range).high == 4 && to_json(range).find("mid")->number == 2));
    const workload::Settings settings{{"n", json::number(2)}};
    CHECK((format_settings(settings) == "--set n=2" && to_json(settings).find("n") != nullptr));

    const BlockWriter write = [](const LiveBlock& block) { return block.words.at(0).text; };
    CHECK_THAT(rewrite_blocks(live_block({"word"}, "old"), "name", write),
               !ContainsSubstring("old"));
}

TEST_CASE("the released functions for reports") {
    using namespace report;
    const auto [catalog, job, answer, result, decided] = Job{};
    CHECK((tone_of(result.verdict) == Tone::good && !verdict_cell(result).text.empty()));
    CHECK(to_json(result).members.size() >= summary_json(result).members.size());
    CHECK_THAT(roofline_svg(result) + breakdown_svg(result) + overview_svg(result, "title"),
               ContainsSubstring("<svg"));
    const Findings findings{
        job, answer, {advice::advise(job, result, catalog)}, decided, runtimes_of(job, catalog)};
    CHECK_THAT(to_text(answer_document(findings, Extent::full)), ContainsSubstring(result.text()));
    CHECK(warnings_of(answer).size() >= answer.warnings.size());
    Table table = answer_table(findings);
    json::Value object = answer_json(findings);
    add_decision_columns(table, job.decision, answer, decided);
    add_decision_json(object, job.decision, answer, decided);
    CHECK((table.rows.size() == 1 && object.find("scenarios") != nullptr));
    CHECK((!scenarios_table(job.decision, decided).rows.empty() &&
           !baselines_table(answer, decided).rows.empty() &&
           !revisit_table(job.decision, decided.revisit).rows.empty()));
    CHECK_FALSE(decision_sections(job.decision, answer, decided, false).blocks.empty());

    const Record record = make_record(job, catalog);
    CHECK_FALSE(record_table(record, table_kinds().at(0), Place{}).rows.empty());
    CHECK_THAT(draft_adr(make_portable_record(job, catalog), AdrStyle::madr, "job.json", {}),
               ContainsSubstring("job.json"));
    CHECK(refresh_document("plain\n", "page.md", catalog).text == "plain\n");
    const std::vector<CheckedFile> files{
        {"job.json", record, advice::check_decision(job, answer, decided, {}, catalog)}};
    CHECK(movements_since(check_json(files), files[0], true).empty());
    CHECK((!check_document(files).blocks.empty() && !check_junit(files).empty()));
    CHECK_THAT(check_annotations(files, "") + error_annotations(InputError({}, "wrong"), ""),
               ContainsSubstring("::error"));
}
