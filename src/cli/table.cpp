#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "gpuadvise/report/answer.hpp"
#include "gpuadvise/report/record.hpp"
#include "report/record_tables.hpp"

namespace gpuadvise::cli {

int run_table(CommandLine& line) {
    WorkloadOptions options;
    FormatOption format;
    std::string kind = "verdict";
    const std::vector<std::string_view> kinds = report::table_kinds();
    options.declare(line);
    options.declare_measured(line);
    line.choice("--kind", kind, {kinds.begin(), kinds.end()}, "Which table");
    format.declare(line, {"markdown", "csv", "json", "text", "html"});
    line.example("gpuadvise table fit.json --kind transfer");
    line.example("gpuadvise table fit.json --kind hardware --gpu datacenter --format csv");
    line.parse();

    workload::Workload workload = options.load();
    if (!options.gpus.empty()) {
        workload.decision.card.reset();
    }
    const report::Record record = report::make_record(std::move(workload), options.catalog());
    const bool as_data =
        format.format() == report::Format::json || format.format() == report::Format::csv;
    print(report::Document{kind}.add(kind == "hardware"
                                         ? report::record_hardware_table(record, as_data)
                                         : report::record_table(record, kind)),
          format.format());
    for (const std::string& warning : report::warnings_of(record.answer)) {
        print_message("warning: " + warning);
    }
    return 0;
}

} // namespace gpuadvise::cli
