#include "release/headers.hpp"
#include "support/catch.hpp"

#include <type_traits>
#include <utility>

namespace {

/// A value that tells one member from its neighbours of the same type, where the type has such.
template <typename T> T mark_of(std::size_t position) {
    if constexpr (std::is_same_v<T, std::string>) {
        return std::to_string(position);
    } else if constexpr (std::is_same_v<T, gpuadvise::Interval>) {
        return {.mid = static_cast<double>(position)};
    } else if constexpr (std::is_arithmetic_v<T>) {
        return static_cast<T>(std::is_same_v<T, bool> ? position % 2 : position + 100);
    } else {
        return T{};
    }
}

template <typename T> bool has_mark(const T& value, std::size_t position) {
    if constexpr (std::is_same_v<T, gpuadvise::Interval>) {
        return value.mid == mark_of<T>(position).mid;
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
        return value == mark_of<T>(position);
    } else {
        return true;
    }
}

/// Whether an aggregate starts with these members, of these types and in this order.
template <typename... Types, typename Struct> bool starts_with(Types Struct::*... members) {
    using gpuadvise::profiles::Profile;
    return [&]<std::size_t... At>(std::index_sequence<At...>) {
        if constexpr (std::is_base_of_v<Profile, Struct> && !std::is_same_v<Profile, Struct>) {
            const Struct made{Profile{}, mark_of<Types>(At)...};
            return (has_mark(made.*members, At) && ...);
        } else {
            const Struct made{mark_of<Types>(At)...};
            return (has_mark(made.*members, At) && ...);
        }
    }
    (std::index_sequence_for<Types...>{});
}

template <auto...> constexpr bool enumerators = true;

} // namespace

using namespace gpuadvise;

TEST_CASE("the released types of advice") {
    using namespace gpuadvise::advice;
    static_assert(
        enumerators<CauseKind::does_not_fit, CauseKind::round_trip, CauseKind::copies,
                    CauseKind::small_kernels, CauseKind::too_little_work, CauseKind::host_stage,
                    CauseKind::storage, CauseKind::contexts, CauseKind::start_up,
                    CauseKind::fp64_penalty, CauseKind::assumed_speedup, CauseKind::memory_rate,
                    CauseKind::arithmetic_rate, CauseKind::serial_baseline>);
    CHECK(starts_with<CauseKind, std::string, std::string, double, bool>(
        &Cause::kind, &Cause::title, &Cause::text, &Cause::share, &Cause::favours_gpu));
    static_assert(enumerators<Severity::pass, Severity::warning, Severity::failure>);
    static_assert(enumerators<CheckFinding::Subject::decision, CheckFinding::Subject::revisit,
                              CheckFinding::Subject::requirement, CheckFinding::Subject::baseline>);
    CHECK(starts_with<CheckFinding::Subject, Severity, std::string, std::string, Place>(
        &CheckFinding::subject, &CheckFinding::severity, &CheckFinding::name, &CheckFinding::text,
        &CheckFinding::place));
    CHECK(starts_with<std::string, workload::Workload>(&Version::name, &Version::workload));
    CHECK(starts_with<std::string, study::Result, Interval, Interval>(
        &Standing::name, &Standing::result, &Standing::cpu_gain, &Standing::gpu_gain));
    CHECK(
        starts_with<double, std::vector<Standing>>(&ComparePoint::value, &ComparePoint::versions));
    CHECK(starts_with<double, bool, std::size_t, std::size_t>(
        &Crossover::value, &Crossover::on_gpu, &Crossover::before, &Crossover::after));
    CHECK(starts_with<std::vector<Standing>, std::size_t, bool, std::optional<Axis>,
                      std::vector<ComparePoint>, std::vector<Crossover>,
                      std::vector<std::optional<double>>, std::vector<std::string>>(
        &Comparison::versions, &Comparison::best, &Comparison::best_on_gpu, &Comparison::axis,
        &Comparison::points, &Comparison::crossovers, &Comparison::memory_walls,
        &Comparison::warnings));
    CHECK(starts_with<std::string, json::Value, std::string>(&Reading::name, &Reading::value,
                                                             &Reading::text));
    CHECK(starts_with<bool, std::vector<Reading>>(&ConditionOutcome::met,
                                                  &ConditionOutcome::readings));
    CHECK(starts_with<Interval, Interval, std::optional<double>, study::Verdict>(
        &Cost::cpu, &Cost::gpu, &Cost::paying_speedup, &Cost::cheaper));
    CHECK(starts_with<double, double>(&Energy::cpu, &Energy::gpu));
    CHECK(starts_with<std::string, std::string, std::vector<study::Result>>(
        &ScenarioAnswer::name, &ScenarioAnswer::note, &ScenarioAnswer::results));
    CHECK(starts_with<std::string, std::size_t, Interval, Interval, study::Verdict>(
        &BaselineAnswer::name, &BaselineAnswer::result, &BaselineAnswer::seconds,
        &BaselineAnswer::speedup, &BaselineAnswer::verdict));
    CHECK(starts_with<std::shared_ptr<const profiles::Gpu>, std::vector<ConditionOutcome>,
                      std::size_t, bool>(&RevisitOnGpu::gpu, &RevisitOnGpu::outcomes,
                                         &RevisitOnGpu::met, &RevisitOnGpu::tripped));
    CHECK(starts_with<std::vector<RevisitOnGpu>>(&Revisit::gpus));
    CHECK(starts_with<std::vector<ScenarioAnswer>, std::vector<BaselineAnswer>, Revisit>(
        &DecisionAnswer::scenarios, &DecisionAnswer::baselines, &DecisionAnswer::revisit));
    CHECK(starts_with<std::vector<std::string>, std::string, std::string, workload::Settings,
                      study::Result, double, double, bool, bool>(
        &Remedy::ids, &Remedy::name, &Remedy::note, &Remedy::set, &Remedy::result,
        &Remedy::seconds_saved, &Remedy::gain, &Remedy::makes_it_fit, &Remedy::lowers_speedup));
    CHECK(starts_with<Remedy, double, bool, std::string>(&Rival::remedy, &Rival::share_of_gain,
                                                         &Rival::gets_most, &Rival::text));
    CHECK(starts_with<std::string, double, double, workload::Settings, study::Result, std::string>(
        &SizeHint::key, &SizeHint::current, &SizeHint::value, &SizeHint::set, &SizeHint::result,
        &SizeHint::text));
    CHECK(starts_with<std::optional<Interval>, std::optional<Interval>>(
        &Ceilings::free_transfers, &Ceilings::instant_kernels));
    CHECK(starts_with<std::vector<Remedy>, std::optional<Remedy>, std::optional<Rival>,
                      std::optional<SizeHint>, Ceilings, std::string>(
        &Advice::remedies, &Advice::combination, &Advice::rival, &Advice::size, &Advice::ceilings,
        &Advice::measurement));
    CHECK(starts_with<std::string, std::vector<double>, bool, bool, Place>(
        &Axis::key, &Axis::values, &Axis::whole, &Axis::logarithmic, &Axis::place));
    CHECK(starts_with<double, study::Verdict, Interval, Interval, Interval, study::Bound, double,
                      double, bool>(&SweepPoint::value, &SweepPoint::verdict, &SweepPoint::speedup,
                                    &SweepPoint::cpu_seconds, &SweepPoint::gpu_seconds,
                                    &SweepPoint::bound, &SweepPoint::needed_bytes,
                                    &SweepPoint::usable_bytes, &SweepPoint::batch_capped));
    CHECK(starts_with<std::shared_ptr<const profiles::Cpu>, std::shared_ptr<const profiles::Gpu>,
                      std::optional<double>, std::vector<SweepPoint>, std::optional<double>,
                      std::optional<double>, std::optional<double>, std::optional<double>,
                      std::optional<double>, bool, std::optional<SweepPoint>>(
        &Series::cpu, &Series::gpu, &Series::second, &Series::points, &Series::break_even,
        &Series::break_even_low, &Series::break_even_high, &Series::largest_fit,
        &Series::smallest_fit, &Series::memory_wall, &Series::at_wall));
    CHECK(starts_with<Axis, std::optional<Axis>, double, std::vector<Series>,
                      std::vector<std::string>>(&Sweep::axis, &Sweep::second, &Sweep::min_speedup,
                                                &Sweep::series, &Sweep::warnings));
}

TEST_CASE("the released types of core") {
    static_assert(enumerators<DType::boolean, DType::uint8, DType::int8, DType::int16, DType::int32,
                              DType::int64, DType::bf16, DType::fp16, DType::fp32, DType::fp64,
                              DType::complex64, DType::complex128>);
    CHECK(starts_with<Place, std::string, std::string>(&Diagnostic::place, &Diagnostic::message,
                                                       &Diagnostic::fix));
    CHECK(starts_with<double, double, double>(&Interval::low, &Interval::mid, &Interval::high));
    CHECK(starts_with<std::string, std::string, std::string>(&Source::name, &Source::text,
                                                             &Source::folder));
    CHECK(starts_with<std::shared_ptr<const Source>, std::size_t, std::size_t>(
        &Place::source, &Place::offset, &Place::length));
}

TEST_CASE("the released types of json") {
    using namespace gpuadvise::json;
    static_assert(enumerators<Value::Kind::null, Value::Kind::boolean, Value::Kind::number,
                              Value::Kind::string, Value::Kind::array, Value::Kind::object>);
    CHECK(starts_with<Value::Kind, bool, double, std::string, std::vector<Value>,
                      std::vector<Member>, Place>(&Value::kind, &Value::boolean, &Value::number,
                                                  &Value::string, &Value::items, &Value::members,
                                                  &Value::place));
    CHECK(starts_with<std::string, Place, Value>(&Member::key, &Member::key_place, &Member::value));
}

TEST_CASE("the released types of expr") {
    using namespace gpuadvise::expr;
    static_assert(
        enumerators<NodeKind::number, NodeKind::imaginary, NodeKind::boolean, NodeKind::text,
                    NodeKind::none, NodeKind::ellipsis, NodeKind::name, NodeKind::unary,
                    NodeKind::binary, NodeKind::call, NodeKind::method, NodeKind::keyword,
                    NodeKind::attribute, NodeKind::subscript, NodeKind::slice, NodeKind::tuple>);
    static_assert(enumerators<Operator::none, Operator::add, Operator::subtract, Operator::multiply,
                              Operator::divide, Operator::floor_divide, Operator::modulo,
                              Operator::power, Operator::matmul, Operator::negate, Operator::plus,
                              Operator::less, Operator::less_equal, Operator::greater,
                              Operator::greater_equal, Operator::equal, Operator::not_equal,
                              Operator::bit_and, Operator::bit_or, Operator::invert,
                              Operator::logical_and, Operator::logical_or, Operator::logical_not>);
    CHECK(starts_with<NodeKind, Operator, bool, double, std::string, std::vector<std::uint32_t>,
                      std::uint32_t, std::uint32_t>(&Node::kind, &Node::op, &Node::integer,
                                                    &Node::number, &Node::text, &Node::children,
                                                    &Node::offset, &Node::length));
    CHECK(starts_with<std::string, std::vector<Node>, Place>(
        &Expression::Tree::text, &Expression::Tree::nodes, &Expression::Tree::place));
    CHECK(starts_with<std::vector<Expression>, Operator, Expression>(
        &Statement::targets, &Statement::update, &Statement::value));
}

TEST_CASE("the released types of model") {
    using namespace gpuadvise::model;
    static_assert(
        enumerators<Factor::cpu_calls, Factor::cpu_memory, Factor::page_faults,
                    Factor::cpu_arithmetic, Factor::cpu_library, Factor::launches, Factor::copies,
                    Factor::gpu_memory, Factor::gpu_arithmetic, Factor::gpu_library,
                    Factor::storage, Factor::start_up, Factor::stated_cpu_time,
                    Factor::stated_gpu_time, Factor::stated_speedup, Factor::stated_sync>);
    CHECK(starts_with<double, double, double, double, double, double, double, double, double>(
        &Breakdown::compute, &Breakdown::memory, &Breakdown::launch, &Breakdown::upload,
        &Breakdown::download, &Breakdown::sync, &Breakdown::host, &Breakdown::io,
        &Breakdown::start_up));
}

TEST_CASE("the released types of plan") {
    using namespace gpuadvise::plan;
    CHECK(starts_with<std::vector<double>, DType, bool, bool>(
        &ArrayType::shape, &ArrayType::dtype, &ArrayType::sparse, &ArrayType::scalar));
}

TEST_CASE("the released types of probe") {
    using namespace gpuadvise::probe;
    CHECK(starts_with<std::string, std::vector<std::string>>(&Script::text, &Script::notes));
    CHECK(starts_with<bool, bool, std::function<void(std::string_view step, double done)>>(
        &CalibrationOptions::gpu, &CalibrationOptions::quick, &CalibrationOptions::progress));
    CHECK(starts_with<double, double, double, double, double>(
        &BandwidthRow::threads, &BandwidthRow::l1, &BandwidthRow::l2, &BandwidthRow::l3,
        &BandwidthRow::memory));
    CHECK(starts_with<double, double, double, double, double>(
        &CopyRow::bytes, &CopyRow::pageable_upload, &CopyRow::pageable_download,
        &CopyRow::pinned_upload, &CopyRow::pinned_download));
    CHECK(starts_with<json::Value, std::vector<BandwidthRow>, std::vector<CopyRow>,
                      std::vector<std::string>>(&Calibration::profile, &Calibration::bandwidth,
                                                &Calibration::copies, &Calibration::warnings));
}

TEST_CASE("the released types of profiles") {
    using namespace gpuadvise::profiles;
    CHECK(starts_with<std::vector<std::string>, std::function<json::Value()>,
                      std::function<json::Value()>>(
        &Catalog::Options::folders, &Catalog::Options::detect_cpu, &Catalog::Options::detect_gpu));
    static_assert(enumerators<Basis::data_sheet, Basis::measured, Basis::fitted, Basis::assumed,
                              Basis::stated>);
    CHECK(starts_with<std::string, std::string, Basis, std::string>(
        &Figure::key, &Figure::text, &Figure::basis, &Figure::source));
    CHECK(starts_with<std::string, std::string, std::string, std::vector<std::string>,
                      std::vector<Figure>, std::vector<std::string>>(
        &Profile::id, &Profile::name, &Profile::description, &Profile::aliases, &Profile::figures,
        &Profile::defaulted));
    CHECK(starts_with<double, double, double, double, bool, bool>(&Link::rated, &Link::upload,
                                                                  &Link::download, &Link::latency,
                                                                  &Link::as_given, &Link::unified));
    CHECK(starts_with<double, double, bool>(&Storage::rate, &Storage::latency, &Storage::as_given));
    CHECK(starts_with<std::string, std::string, std::string, double, double, double, double, double,
                      double, double, double, double, double, double, double, double, double,
                      double, double, double, double, Link, double, double, double, double, double,
                      double, double, double, double, double, double, double, double, double,
                      double, bool, std::string>(
        &Cpu::vendor, &Cpu::category, &Cpu::architecture, &Cpu::sockets, &Cpu::cores,
        &Cpu::efficiency_cores, &Cpu::threads, &Cpu::clock, &Cpu::single_core_clock,
        &Cpu::fp64_flops_per_cycle, &Cpu::vector_bytes, &Cpu::efficiency_core_speed,
        &Cpu::scalar_speed, &Cpu::fp16_instructions, &Cpu::bf16_instructions, &Cpu::l1, &Cpu::l2,
        &Cpu::l3, &Cpu::bandwidth, &Cpu::memory, &Cpu::power, &Cpu::link, &Cpu::l1_rate,
        &Cpu::l2_rate, &Cpu::l3_rate, &Cpu::l3_usable, &Cpu::core_l3, &Cpu::core_bandwidth,
        &Cpu::achieved_bandwidth, &Cpu::memory_latency, &Cpu::page_fault_rate, &Cpu::huge_page_rate,
        &Cpu::thread_wake, &Cpu::pageable_upload, &Cpu::pageable_download, &Cpu::pageable_cached,
        &Cpu::pin_rate, &Cpu::calibrated, &Cpu::detected));
    CHECK(
        starts_with<std::string, std::string, std::string, double, double, double, double, double,
                    double, double, double, double, double, double, double, double, double, double,
                    double, Link, bool, double, double, double, double, double, bool, std::string>(
            &Gpu::vendor, &Gpu::category, &Gpu::architecture, &Gpu::fp64, &Gpu::fp32, &Gpu::fp16,
            &Gpu::fp64_ratio, &Gpu::fp64_tensor, &Gpu::tf32_tensor, &Gpu::fp16_tensor,
            &Gpu::bf16_tensor, &Gpu::memory, &Gpu::memory_in_use, &Gpu::bandwidth, &Gpu::l2,
            &Gpu::sm_count, &Gpu::cores, &Gpu::clock, &Gpu::power, &Gpu::link, &Gpu::link_stated,
            &Gpu::achieved_bandwidth, &Gpu::launch_time, &Gpu::sync_time, &Gpu::context_memory,
            &Gpu::context_time, &Gpu::calibrated, &Gpu::detected));
}

TEST_CASE("the released types of report") {
    using namespace gpuadvise::report;
    CHECK(starts_with<workload::Workload, study::Answer, std::vector<advice::Advice>,
                      advice::DecisionAnswer, workload::BySide<profiles::Profile>,
                      std::optional<study::Result>>(&Findings::workload, &Findings::answer,
                                                    &Findings::advice, &Findings::decided,
                                                    &Findings::runtimes, &Findings::unanchored));
    static_assert(enumerators<Extent::screen, Extent::full, Extent::illustrated>);
    CHECK(starts_with<std::string, std::string, std::string, std::string>(
        &Movement::subject, &Movement::figure, &Movement::before, &Movement::now));
    CHECK(starts_with<std::string, Record, std::vector<advice::CheckFinding>,
                      std::optional<std::vector<Movement>>>(
        &CheckedFile::path, &CheckedFile::record, &CheckedFile::findings, &CheckedFile::moved));
    static_assert(enumerators<Tone::plain, Tone::strong, Tone::muted, Tone::code, Tone::good,
                              Tone::caution, Tone::bad>);
    CHECK(starts_with<std::string, Tone>(&Span::text, &Span::tone));
    CHECK(starts_with<Text, int>(&Heading::text, &Heading::level));
    CHECK(starts_with<Text>(&Paragraph::text));
    CHECK(starts_with<std::vector<Text>, bool>(&List::items, &List::numbered));
    CHECK(starts_with<std::string, std::vector<Text>>(&Fact::label, &Fact::lines));
    CHECK(starts_with<std::vector<Fact>>(&Facts::items));
    static_assert(enumerators<Align::left, Align::right>);
    CHECK(starts_with<std::string, std::string, std::string, Align>(&Column::key, &Column::title,
                                                                    &Column::unit, &Column::align));
    CHECK(starts_with<std::vector<Column>, std::vector<std::vector<Cell>>>(&Table::columns,
                                                                           &Table::rows));
    CHECK(starts_with<std::string, double, int>(&Segment::name, &Segment::value, &Segment::colour));
    CHECK(starts_with<std::string, std::vector<Segment>>(&Bar::label, &Bar::segments));
    CHECK(starts_with<std::string, std::string>(&Preformatted::text, &Preformatted::language));
    CHECK(starts_with<std::string, std::string, std::string>(&Picture::description, &Picture::svg,
                                                             &Picture::path));
    CHECK(starts_with<std::string>(&Comment::text));
    CHECK(starts_with<std::string, std::vector<Block>>(&Document::title, &Document::blocks));
    CHECK(starts_with<std::string, Place>(&LiveBlock::Word::text, &LiveBlock::Word::place));
    CHECK(starts_with<std::vector<LiveBlock::Word>, Place>(&LiveBlock::words, &LiveBlock::place));
    CHECK(starts_with<double, Interval>(&CurvePoint::x, &CurvePoint::y));
    CHECK(starts_with<std::string, std::vector<CurvePoint>, std::optional<double>,
                      std::optional<double>>(&Curve::name, &Curve::points, &Curve::break_even,
                                             &Curve::largest_fit));
    CHECK(starts_with<std::string, std::string, std::vector<Curve>, double, bool>(
        &SweepPlot::title, &SweepPlot::x_label, &SweepPlot::curves, &SweepPlot::min_speedup,
        &SweepPlot::seconds));
    CHECK(starts_with<workload::Workload, profiles::Catalog, study::Answer, advice::DecisionAnswer>(
        &Record::workload, &Record::catalog, &Record::answer, &Record::decided));
    static_assert(enumerators<AdrStyle::nygard, AdrStyle::madr>);
    CHECK(starts_with<std::string, std::string>(&PictureFile::path, &PictureFile::svg));
    CHECK(starts_with<std::string, std::size_t, std::vector<PictureFile>>(
        &Refreshed::text, &Refreshed::blocks, &Refreshed::pictures));
    static_assert(
        enumerators<Format::text, Format::markdown, Format::json, Format::csv, Format::html>);
    CHECK(starts_with<std::size_t, bool>(&Terminal::width, &Terminal::colour));
    CHECK(starts_with<std::string, double>(&Unit::name, &Unit::size));
}

TEST_CASE("the released types of study") {
    using namespace gpuadvise::study;
    static_assert(
        enumerators<Verdict::gpu, Verdict::cpu_only, Verdict::too_close, Verdict::vram_exceeded>);
    static_assert(enumerators<Bound::compute, Bound::memory, Bound::launch, Bound::transfer,
                              Bound::host, Bound::io>);
    CHECK(starts_with<double, double, double, double, double, double, double, Bound, double>(
        &StageSide::runs, &StageSide::seconds, &StageSide::flops, &StageSide::bytes,
        &StageSide::kernels, &StageSide::peak_flops, &StageSide::bandwidth, &StageSide::bound,
        &StageSide::run_seconds));
    CHECK(starts_with<std::string, bool, bool, bool, StageSide, StageSide, bool, double>(
        &StageResult::name, &StageResult::on_host, &StageResult::measured, &StageResult::assumed,
        &StageResult::cpu, &StageResult::gpu, &StageResult::guessed, &StageResult::parallelism));
    CHECK(starts_with<std::string, bool, bool, double, double, double>(
        &CopyResult::array, &CopyResult::upload, &CopyResult::in_loop, &CopyResult::bytes,
        &CopyResult::count, &CopyResult::seconds));
    CHECK(starts_with<std::string, double>(&Holding::name, &Holding::bytes));
    CHECK(starts_with<double, double, double, std::vector<Holding>>(
        &Vram::needed_bytes, &Vram::usable_bytes, &Vram::context_bytes, &Vram::largest));
    CHECK(starts_with<double, Interval, Interval, bool>(
        &Fallback::pieces, &Fallback::streaming_seconds, &Fallback::cpu_seconds,
        &Fallback::streaming_is_better));
    CHECK(starts_with<model::Factor, std::string, double, std::string>(
        &Doubt::factor, &Doubt::name, &Doubt::share, &Doubt::measurement));
    CHECK(starts_with<std::string, std::string, std::string, std::string, std::string>(
        &Working::section, &Working::label, &Working::formula, &Working::numbers, &Working::value));
    CHECK(starts_with<std::shared_ptr<const profiles::Cpu>, std::shared_ptr<const profiles::Gpu>,
                      Verdict, Interval, Interval, Interval, model::Time, model::Time, Bound,
                      model::Breakdown, Vram, std::optional<Fallback>, double,
                      workload::BySide<double>, double, double, workload::BySide<double>,
                      workload::BySide<double>, bool, bool, double, double, double, double, double,
                      workload::BySide<double>, std::vector<StageResult>, std::vector<CopyResult>,
                      std::vector<Doubt>, std::vector<std::string>, std::vector<std::string>,
                      std::vector<Working>>(
        &Result::cpu, &Result::gpu, &Result::verdict, &Result::speedup, &Result::cpu_seconds,
        &Result::gpu_seconds, &Result::cpu_time, &Result::gpu_time, &Result::bound,
        &Result::breakdown, &Result::vram, &Result::fallback, &Result::threads, &Result::workers,
        &Result::iterations, &Result::items, &Result::batch_size, &Result::batches,
        &Result::batch_capped, &Result::uses_fp64, &Result::launches, &Result::round_trips,
        &Result::upload_bytes, &Result::download_bytes, &Result::host_bytes,
        &Result::start_up_seconds, &Result::stages, &Result::copies, &Result::doubts,
        &Result::assumptions, &Result::warnings, &Result::working));
    CHECK(starts_with<std::vector<Result>, std::vector<std::string>>(&Answer::results,
                                                                     &Answer::warnings));
    CHECK(starts_with<bool, bool, bool, bool, std::vector<std::shared_ptr<const profiles::Gpu>>>(
        &Options::details, &Options::explain, &Options::free_transfers, &Options::instant_kernels,
        &Options::gpus));
}

TEST_CASE("the released types of workload") {
    using namespace gpuadvise::workload;
    CHECK(starts_with<double, expr::Expression, std::string, Place>(
        &Count::constant, &Count::expression, &Count::key, &Count::place));
    CHECK(starts_with<Count, Count>(&CountRange::low, &CountRange::high));
    CHECK(starts_with<std::string, json::Value, Place>(&Setting::key, &Setting::value,
                                                       &Setting::place));
    CHECK(starts_with<std::string, Place>(&FileReference::path, &FileReference::place));
    CHECK(starts_with<std::string, std::string, std::optional<FileReference>, Settings,
                      std::vector<std::size_t>, Place>(&Scenario::name, &Scenario::note,
                                                       &Scenario::workload, &Scenario::set,
                                                       &Scenario::sum, &Scenario::place));
    CHECK(starts_with<std::string, std::optional<double>, std::optional<double>,
                      std::optional<FileReference>, Place>(&Baseline::name, &Baseline::seconds,
                                                           &Baseline::items_per_second,
                                                           &Baseline::workload, &Baseline::place));
    CHECK(starts_with<std::string, std::optional<FileReference>, expr::Expression, Place>(
        &Condition::name, &Condition::workload, &Condition::when, &Condition::place));
    CHECK(starts_with<double, double>(&Prices::cpu, &Prices::gpu));
    static_assert(enumerators<Choice::cpu_only, Choice::gpu>);
    CHECK(starts_with<std::optional<Choice>, Place, std::vector<Scenario>, std::vector<Baseline>,
                      std::vector<Condition>, bool, std::optional<Prices>>(
        &Decision::choice, &Decision::choice_place, &Decision::scenarios, &Decision::baselines,
        &Decision::revisit, &Decision::revisit_on_any, &Decision::price_per_hour));
    CHECK(starts_with<int, int>(&BySide<int>::cpu, &BySide<int>::gpu));
    CHECK(starts_with<std::string, Place>(&Name::text, &Name::place));
    static_assert(enumerators<Fill::uniform, Fill::spd, Fill::index>);
    static_assert(enumerators<Sparsity::banded, Sparsity::random>);
    CHECK(starts_with<std::string, std::vector<Count>, DType, std::optional<Count>, Sparsity, Fill,
                      bool, bool, Place>(&Array::name, &Array::shape, &Array::dtype,
                                         &Array::nonzeros, &Array::pattern, &Array::fill,
                                         &Array::batched, &Array::input, &Array::place));
    CHECK(starts_with<Count, json::Value>(&Io::bytes, &Io::source));
    static_assert(enumerators<Each::iteration, Each::batch, Each::job>);
    CHECK(starts_with<std::string, std::vector<expr::Statement>, std::optional<Count>,
                      std::optional<Count>, std::optional<Count>, std::optional<Count>,
                      std::vector<Name>, std::vector<Name>, std::optional<CountRange>,
                      std::optional<CountRange>, std::optional<CountRange>, std::optional<Io>, bool,
                      std::optional<Name>, Count, Each, BySide<bool>, bool, Place>(
        &Stage::name, &Stage::code, &Stage::flops, &Stage::bytes, &Stage::parallelism,
        &Stage::kernels, &Stage::reads, &Stage::writes, &Stage::cpu_time, &Stage::gpu_time,
        &Stage::kernel_speedup, &Stage::io, &Stage::on_host, &Stage::runtime, &Stage::repeat,
        &Stage::each, &Stage::vectorised, &Stage::skip, &Stage::place));
    static_assert(
        enumerators<Pattern::resident, Pattern::once, Pattern::per_batch, Pattern::per_iteration>);
    CHECK(starts_with<Pattern, bool, bool, bool>(&Transfer::pattern, &Transfer::pinned,
                                                 &Transfer::overlap, &Transfer::count_pinning));
    static_assert(enumerators<Loop::host, Loop::compiled>);
    CHECK(starts_with<std::string, std::optional<Interval>, std::optional<Interval>>(
        &Measurement::StageTime::name, &Measurement::StageTime::cpu_seconds,
        &Measurement::StageTime::gpu_seconds));
    CHECK(starts_with<std::shared_ptr<const Workload>, std::optional<Interval>,
                      std::optional<Interval>, std::vector<Measurement::StageTime>,
                      std::vector<std::string>>(&Measurement::workload, &Measurement::cpu_seconds,
                                                &Measurement::gpu_seconds, &Measurement::stages,
                                                &Measurement::notes));
    CHECK(starts_with<std::string, std::string, Scope, DType, std::optional<json::Value>,
                      std::vector<json::Value>, BySide<Name>, BySide<bool>, std::optional<Count>,
                      BySide<Count>, std::vector<Array>, std::vector<Stage>, std::vector<Name>,
                      Count, BySide<Loop>, std::optional<Count>, std::optional<BySide<Count>>,
                      Transfer, std::optional<CountRange>, std::optional<CountRange>,
                      std::optional<CountRange>, bool, double, double, std::vector<std::string>,
                      bool, Decision, std::shared_ptr<const json::Value>,
                      std::shared_ptr<const Workload>, std::shared_ptr<const Measurement>>(
        &Workload::name, &Workload::description, &Workload::params, &Workload::precision,
        &Workload::cpu, &Workload::gpus, &Workload::runtime, &Workload::fuse, &Workload::threads,
        &Workload::workers, &Workload::arrays, &Workload::stages, &Workload::outputs,
        &Workload::iterations, &Workload::loop, &Workload::items, &Workload::batch_size,
        &Workload::transfer, &Workload::sync_time, &Workload::cpu_time, &Workload::kernel_speedup,
        &Workload::cold_start, &Workload::min_speedup, &Workload::reserve, &Workload::fixed,
        &Workload::short_form, &Workload::decision, &Workload::document, &Workload::as_timed,
        &Workload::measurement));
}
