#include "profiles/defaults.hpp"

#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace gpuadvise::profiles {
namespace {

constexpr std::array<std::string_view, 3> defaults_keys{"version", "description", "rules"};
constexpr std::array<std::string_view, 4> condition_keys{"vendor", "category", "architecture",
                                                         "at_least"};

/// True also where there is no list.
bool allows(const json::Value* list, std::string_view word) {
    if (list == nullptr) {
        return true;
    }
    const auto items = one_or_many(*list);
    return std::any_of(items.begin(), items.end(),
                       [&](const json::Value& item) { return same_keyword(item.string, word); });
}

} // namespace

/// Works out one sheet's defaults, each after those that it depends on.
class Defaults::Filler {
public:
    Filler(const std::vector<Rule>& rules, FigureSheet& sheet)
        : sheet_(&sheet), busy_(sheet.entries.size(), true) {
        for (const Rule& rule : rules) {
            if (allows(rule.vendors, sheet.vendor) &&
                allows(rule.architectures, sheet.architecture)) {
                rules_.push_back(&rule);
            }
        }
        // Defaults depend on the category, so it is judged while every field counts as busy.
        for (const Rule* rule : rules_) {
            if (sheet.category.empty() && rule->category != nullptr && is_large_enough(*rule)) {
                sheet.category = rule->category->string;
            }
        }
        std::erase_if(rules_,
                      [&](const Rule* rule) { return !allows(rule->categories, sheet.category); });
        busy_.assign(busy_.size(), false);
    }

    /// Nothing where no rule has the figure, or where it would depend on itself.
    std::optional<double> value_of(std::size_t field) {
        std::optional<Entry>& entry = sheet_->entries[field];
        if (!entry && !busy_[field]) {
            busy_[field] = true;
            entry = default_for(field);
            busy_[field] = false;
            const Field& about = sheet_->schema->fields[field];
            if (entry && about.is(Field::on_data_sheets)) {
                sheet_->profile.defaulted.emplace_back(about.key);
            }
        }
        return entry ? std::optional(entry->value) : std::nullopt;
    }

    void fill_link() {
        for (const Rule* rule : rules_) {
            if (sheet_->link == nullptr && rule->link != nullptr && is_large_enough(*rule)) {
                sheet_->link = rule->link;
                sheet_->link_origin = {Basis::assumed, "default: " + std::string(rule->source)};
            }
        }
    }

private:
    bool is_large_enough(const Rule& rule) {
        return std::all_of(rule.at_least.begin(), rule.at_least.end(), [&](const Term& term) {
            return value_of(term.field).value_or(0) >= term.number;
        });
    }

    std::optional<Entry> default_for(std::size_t field) {
        const Field& about = sheet_->schema->fields[field];
        for (const Rule* rule : rules_) {
            const auto term = std::find_if(rule->figures.begin(), rule->figures.end(),
                                           [&](const Term& one) { return one.field == field; });
            if (term == rule->figures.end() || !is_large_enough(*rule)) {
                continue;
            }
            const std::optional<double> factor = term->times ? value_of(*term->times) : 1.0;
            if (!factor || (*factor == 0 && !about.is(Field::may_be_zero))) {
                continue;
            }
            const double value = term->number * *factor;
            const std::string formula = term->times ? " of " + std::string(term->formula) : "";
            return Entry{about.is(Field::whole) ? std::ceil(value) : value,
                         {rule->basis, "default" + formula + ": " + std::string(rule->source)}};
        }
        return std::nullopt;
    }

    FigureSheet* sheet_;
    std::vector<const Rule*> rules_;
    std::vector<bool> busy_;
};

Defaults::Term Defaults::read_term(const Schema& schema, const json::Member& member) {
    const auto position = [&](std::string_view key, const Place& place) {
        if (const auto found = schema.position_of(key)) {
            return *found;
        }
        throw InputError(place, in_quotes(key) + " is no figure of a " + std::string(schema.noun));
    };
    const std::size_t field = position(member.key, member.key_place);
    const std::string_view text = member.value.string;
    if (const std::size_t star = text.find('*'); star != std::string_view::npos) {
        if (const auto factor = parse_number(trim(text.substr(0, star))); factor && *factor > 0) {
            return {field, *factor, position(trim(text.substr(star + 1)), member.value.place),
                    text};
        }
    }
    return {field, schema.fields[field].read(member.value, member.key), std::nullopt};
}

Defaults::Rule Defaults::read_rule(const Schema& schema, const json::Value& value) {
    Rule rule;
    for (const json::Member& member : value.members) {
        if (member.key == "when") {
            Faults faults;
            const ObjectReader when(member.value, "when", condition_keys, faults);
            faults.throw_if_any();
            rule.vendors = when.find("vendor");
            rule.categories = when.find("category");
            rule.architectures = when.find("architecture");
            if (const json::Value* floors = when.find("at_least")) {
                for (const json::Member& floor : floors->members) {
                    rule.at_least.push_back(read_term(schema, floor));
                }
            }
        } else if (member.key == "source") {
            rule.source = read_string(member.value, member.key);
        } else if (member.key == "fitted") {
            rule.basis = Basis::fitted;
        } else if (member.key == "category") {
            rule.category = &member.value;
        } else if (member.key == "link") {
            rule.link = &member.value;
        } else {
            rule.figures.push_back(read_term(schema, member));
        }
    }
    return rule;
}

Defaults::Defaults(const Schema& schema, const json::Value& document) : place_(document.place) {
    add_rules(schema, document);
}

void Defaults::add_rules(const Schema& schema, const json::Value& document) {
    Faults faults;
    const ObjectReader object(document, "", defaults_keys, faults);
    faults.throw_if_any();
    for (const json::Value& rule : one_or_many(object.require("rules"))) {
        rules_.push_back(read_rule(schema, rule));
    }
}

void Defaults::fill(FigureSheet& sheet) const {
    Filler filler(rules_, sheet);
    const std::span<const Field> fields = sheet.schema->fields;
    for (std::size_t i = 0; i < fields.size(); ++i) {
        if (!filler.value_of(i) && !fields[i].is(Field::derived)) {
            throw InputError(place_, "no rule gives a default for " + in_quotes(fields[i].key));
        }
    }
    for (std::size_t i = 0; i < fields.size(); ++i) {
        if (!fields[i].at_most.empty() && sheet.entries[i]->origin.basis == Basis::assumed) {
            double& value = sheet.entries[i]->value;
            value = std::min(value, sheet[fields[i].at_most]->value);
        }
    }
    filler.fill_link();
}

} // namespace gpuadvise::profiles
