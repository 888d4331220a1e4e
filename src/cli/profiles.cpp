#include "report/profiles.hpp"

#include "cli/commands.hpp"
#include "cli/options.hpp"
#include "cli/output.hpp"
#include "core/text.hpp"

namespace gpuadvise::cli {
namespace {

report::Document selection_report(const profiles::Selection& found) {
    report::Document document{"gpuadvise profiles"};
    for (const profiles::Card& card : found.named) {
        document.append(report::profile_details(card));
    }
    if (!found.others.empty()) {
        if (!found.named.empty()) {
            document.add(report::Paragraph{"These have the same words:"});
        }
        document.append(report::profile_list(found.others));
    }
    return document;
}

} // namespace

int run_profiles(CommandLine& line) {
    std::vector<std::string> words;
    bool names = false;
    CatalogOptions folders;
    FormatOption format;
    line.argument("WORDS", words,
                  "A kind (gpu, cpu, link, storage, runtime); then a name, words to look for, "
                  "a .json path, local or all",
                  Need::optional);
    line.flag("--names", names, "Only the names, one a line");
    format.declare(line);
    folders.declare(line);
    line.example("gpuadvise profiles gpu laptop ada");
    line.example("gpuadvise profiles rtx 4090");
    line.example("gpuadvise profiles local");
    line.parse();

    const profiles::Catalog catalog = folders.catalog();
    if (names) {
        std::string text;
        for (const std::string& id : profiles::select_ids(catalog, words)) {
            text += printable(id) + '\n';
        }
        print(text);
        return 0;
    }
    const profiles::Selection found = profiles::select_profiles(catalog, words);
    profiles::Cards all = found.named;
    all.insert(all.end(), found.others.begin(), found.others.end());
    if (format.format() == report::Format::json) {
        print_json(report::profiles_json(all));
    } else if (format.format() == report::Format::csv) {
        print(report::to_csv(report::figure_table(all)));
    } else {
        print(selection_report(found), format.format());
    }
    return 0;
}

} // namespace gpuadvise::cli
