#include "core/money.hpp"
#include "core/text.hpp"
#include "workload/evidence.hpp"
#include "workload/sections.hpp"

#include <algorithm>

namespace gpuadvise::workload {
namespace {

/// An amount, or a range of them, without its currency. That must be `currency`, or becomes it.
// NOLINTNEXTLINE(misc-no-recursion): one level, into a range
json::Value in_currency(const json::Value& value, std::string& currency) {
    Money money = split_currency(value);
    if (!same_currency(money.currency, currency)) {
        throw InputError(value.place,
                         "this amount is in " + money.currency + ", and others are in " +
                             in_quotes(currency),
                         "give every amount in one currency");
    }
    currency = currency.empty() ? money.currency : currency;
    for (json::Value& end : money.amount.items) {
        end = end.items.empty() ? in_currency(end, currency) : end;
    }
    return std::move(money.amount);
}

/// A list is an object, or the path of a file that holds one.
void add_price_list(const json::Value& spec, const std::string& key, std::vector<ListedPrice>& all,
                    Faults& faults) {
    json::Value from_file;
    if (spec.kind != json::Value::Kind::object) {
        const FileReference file = read_path(spec, key, "a price list");
        std::shared_ptr<const Source> source;
        try {
            source = read_source(file.path);
        } catch (const InputError& error) {
            const Diagnostic& fault = error.diagnostics().front();
            throw InputError(file.place, fault.message, fault.fix);
        }
        from_file = parse_json(source, faults);
    }
    const json::Value& list = spec.kind == json::Value::Kind::object ? spec : from_file;
    check_version(list);
    const ObjectReader object(list, key, keys::price_list, faults);
    ListedPrice entry;
    object.read("currency", into(entry.currency, read_label));
    object.read("region", into(entry.region, read_label));
    object.read("date", into(entry.date, read_label));
    for (const json::Member& member :
         read_members(object.require("prices"), object.path_of("prices"))) {
        faults.attempt([&] {
            entry.name = json::string(member.key);
            entry.name.place = member.key_place;
            Reading alone;
            entry.per_hour =
                read_amount(in_currency(member.value, entry.currency),
                            path_for_errors("prices", member.key), Dimension::count, {}, alone);
            all.push_back(entry);
        });
    }
}

} // namespace

double read_amount(const json::Value& value, const std::string& key, Dimension dimension,
                   const Scope& params, Reading& reading) {
    const Count count = reading.count(value, key, dimension);
    const double figure = can_evaluate(count, params) ? positive_value(count, params) : 1;
    // Amounts are divided by each other and by times, which must not overflow.
    if (figure < 1e-30 || figure > 1e30) {
        throw out_of_range(count, figure, "within the limits of 1e-30 and 1e30");
    }
    return figure;
}

void carry_prices(const Workload& before, const std::vector<Path>& paths, Workload& after) {
    std::optional<Prices>& prices = after.decision.price_per_hour;
    const auto carried = [&](const std::string& side, bool was, const auto& differs) {
        const auto sets = [&](const std::string& key, const std::string& part) {
            return std::ranges::any_of(paths, [&](const Path& path) {
                return path.key == key && (path.parts.empty() || path.parts.front() == part);
            });
        };
        return !sets("price_per_hour", side) &&
               (was || ((sets(side, "count") || sets(side, "profile")) && differs()));
    };
    if (prices) {
        prices->cpu_is_carried = carried("cpu", prices->cpu_is_carried, [&] {
            return before.cpu && after.cpu && json::write(*before.cpu) != json::write(*after.cpu);
        });
        prices->gpu_is_carried = carried("gpu", prices->gpu_is_carried, [&] {
            return !before.gpus.empty() &&
                   json::write(json::array(before.gpus)) != json::write(json::array(after.gpus));
        });
    }
}

void read_budget(const ObjectReader& file, Workload& workload, Reading& reading) {
    Decision& decision = workload.decision;
    Budget& budget = decision.budget;
    const auto amount_into = [&](auto& target, Dimension dimension = Dimension::count) {
        return [&, dimension](const json::Value& value, const std::string& key) {
            target = read_amount(value, key, dimension, workload.params, reading);
        };
    };
    const auto money_into = [&](double& target) {
        return [&](const json::Value& value, const std::string& key) {
            amount_into(target)(in_currency(value, decision.currency), key);
        };
    };
    file.read("currency", into(decision.currency, read_label));
    file.read("price_per_hour", [&](const json::Value& value, const std::string& key) {
        const ObjectReader sides(value, key, keys::sides, reading.faults);
        Prices prices = decision.price_per_hour.value_or(Prices{0, 0, false, false});
        sides.read("cpu", money_into(prices.cpu));
        sides.read("gpu", money_into(prices.gpu));
        prices.has_cpu = prices.has_cpu || sides.has("cpu");
        prices.has_gpu = prices.has_gpu || sides.has("gpu");
        decision.price_per_hour = prices;
    });
    file.read("price_list", [&](const json::Value& value, const std::string& key) {
        std::vector<ListedPrice> all;
        for (const json::Value& list : one_or_many(value)) {
            add_price_list(list, key, all, reading.faults);
        }
        budget.price_list = std::make_shared<const std::vector<ListedPrice>>(std::move(all));
    });
    file.read("runs_per_month", amount_into(budget.runs_per_month));
    file.read("port_cost", [&](const json::Value& value, const std::string& key) {
        const CountRange range =
            reading.range(in_currency(value, decision.currency), key, Dimension::count);
        if (can_evaluate(range.low, workload.params) && can_evaluate(range.high, workload.params)) {
            budget.port_cost = range.value(workload.params);
            if (budget.port_cost->high > 1e30) {
                throw out_of_range(range.high, budget.port_cost->high, "within the limit of 1e30");
            }
        }
    });
    file.read("service_months", amount_into(budget.service_months));
    file.read("price_per_kwh", money_into(budget.price_per_kwh));
    file.read("deadline", amount_into(budget.deadline, Dimension::seconds));
    file.read("latency_budget", [&](const json::Value& value, const std::string& key) {
        if (!workload.items) {
            throw InputError(value.place, "'latency_budget' is for one batch, so it needs 'items'",
                             R"(add "items", or limit the whole job's time with "deadline")");
        }
        amount_into(budget.latency, Dimension::seconds)(value, key);
    });
}

} // namespace gpuadvise::workload
