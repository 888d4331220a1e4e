#include "workload/schema_parts.hpp"

namespace gpuadvise::workload::schema {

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

} // namespace gpuadvise::workload::schema
