#include "gpuadvise/core/json.hpp"

#include "core/json_scanner.hpp"
#include "core/quantity.hpp"
#include "core/reading.hpp"
#include "core/text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cmath>
#include <unordered_map>

namespace gpuadvise::json {
namespace {

using Library = nlohmann::json;

/// Builds a Value from the parser's events, each of which stands for the scanner's next token.
class Builder {
public:
    Builder(std::shared_ptr<const Source> source, const Scanned& scanned, Faults& faults)
        : source_(std::move(source)), scanned_(&scanned), faults_(&faults) {}

    Value take_root() { return std::move(root_); }

    bool null() { return add({}); }
    bool boolean(bool value) { return add(json::boolean(value)); }
    bool string(std::string& value) { return add(json::string(std::move(value))); }
    bool number_integer(std::int64_t /*placeholder*/) { return add_number(); }
    bool number_unsigned(std::uint64_t /*placeholder*/) { return add_number(); }
    bool number_float(double /*placeholder*/, const std::string& /*text*/) { return add_number(); }
    static bool binary(Library::binary_t& /*never in text*/) { return false; }
    bool start_array(std::size_t /*size*/) { return open(Value::Kind::array); }
    bool start_object(std::size_t /*size*/) { return open(Value::Kind::object); }
    bool end_array() { return close(); }

    bool key(std::string& text) {
        open_.back()->members.push_back({std::move(text), next_place(), {}});
        return true;
    }

    bool end_object() {
        drop_duplicates(open_.back()->members);
        return close();
    }

    bool parse_error(std::size_t characters_read, const std::string& /*token*/,
                     const Library::exception& /*error*/) {
        throw syntax_error(source_, *scanned_, characters_read - 1);
    }

private:
    Place next_place() {
        const Token& token = scanned_->tokens.at(next_++);
        return {source_, token.offset, token.length};
    }

    Value& store(Value value) {
        value.place = next_place();
        if (open_.empty()) {
            return root_ = std::move(value);
        }
        if (open_.back()->kind == Value::Kind::array) {
            return open_.back()->items.emplace_back(std::move(value));
        }
        return open_.back()->members.back().value = std::move(value);
    }

    bool add(Value value) {
        store(std::move(value));
        return true;
    }

    bool add_number() {
        Value& value = store(json::number(0));
        const std::string_view text = source_->text;
        value.number =
            parse_number(text.substr(value.place.offset, value.place.length)).value_or(0);
        return true;
    }

    bool open(Value::Kind kind) {
        const std::size_t entries = scanned_->tokens.at(next_).entries;
        Value& value = *open_.emplace_back(&store({.kind = kind}));
        if (kind == Value::Kind::array) {
            value.items.reserve(entries);
        } else {
            value.members.reserve(entries / 2);
        }
        return true;
    }

    bool close() {
        Place& place = open_.back()->place;
        place.length = next_place().offset + 1 - place.offset;
        open_.pop_back();
        return true;
    }

    /// Keys are compared exactly here: those of `arrays` and `params` may differ only in case.
    void drop_duplicates(std::vector<Member>& members) {
        constexpr std::size_t few = 16; // up to here, comparing all pairs is quicker than hashing
        std::unordered_map<std::string, std::size_t> positions;
        std::size_t kept = 0;
        for (std::size_t i = 0; i < members.size(); ++i) {
            std::size_t first = 0;
            if (members.size() > few) {
                first = positions.try_emplace(members[i].key, kept).first->second;
            }
            while (first < kept && members[first].key != members[i].key) {
                ++first;
            }
            if (first < kept) {
                faults_->add(members[i].key_place, "duplicate key " + in_quotes(members[i].key),
                             fmt::format("it is also on line {}; keep one of the two",
                                         members[first].key_place.line()));
            } else if (kept++ != i) {
                members[kept - 1] = std::move(members[i]);
            }
        }
        members.resize(kept);
    }

    std::shared_ptr<const Source> source_;
    const Scanned* scanned_;
    Faults* faults_;
    std::size_t next_ = 0;
    Value root_;
    std::vector<Value*> open_;
};

class Writer {
public:
    explicit Writer(int indent) : indent_(static_cast<std::size_t>(std::max(indent, 0))) {}

    std::string take_text() { return std::move(text_); }

    // It recurses as deep as the value, which the nesting limit bounds.
    void write(const Value& value, std::size_t depth) {
        if (value.kind != Value::Kind::array && value.kind != Value::Kind::object) {
            write_scalar(value);
            return;
        }
        const bool is_array = value.kind == Value::Kind::array;
        const std::size_t size = is_array ? value.items.size() : value.members.size();
        text_ += is_array ? '[' : '{';
        for (std::size_t i = 0; i < size; ++i) {
            text_ += i > 0 ? "," : "";
            new_line(depth + 1);
            if (!is_array) {
                write_string(value.members[i].key);
                text_ += indent_ > 0 ? ": " : ":";
            }
            write(is_array ? value.items[i] : value.members[i].value, depth + 1);
        }
        if (size > 0) {
            new_line(depth);
        }
        text_ += is_array ? ']' : '}';
    }

private:
    void new_line(std::size_t depth) {
        if (indent_ > 0) {
            text_ += '\n';
            text_.append(depth * indent_, ' ');
        }
    }

    void write_string(const std::string& text) {
        text_ += Library(text).dump(-1, ' ', false, Library::error_handler_t::replace);
    }

    void write_scalar(const Value& value) {
        if (value.kind == Value::Kind::string) {
            write_string(value.string);
        } else if (value.kind != Value::Kind::number) {
            text_ += describe(value);
        } else if (std::isfinite(value.number)) {
            // The shortest digits that read back exactly; adding 0 turns -0 into 0.
            text_ += fmt::format("{}", value.number + 0.0);
        } else {
            throw InputError(value.place, "a result is too large to be written as a number",
                             "check the sizes and counts in the workload");
        }
    }

    std::size_t indent_;
    std::string text_;
};

} // namespace

Value parse(const std::shared_ptr<const Source>& source) {
    Faults faults;
    Value value = parse_json(source, faults);
    faults.throw_if_any();
    return value;
}

std::string write(const Value& value, int indent) {
    Writer writer(indent);
    writer.write(value, 0);
    return writer.take_text();
}

} // namespace gpuadvise::json

namespace gpuadvise {

json::Value parse_json(const std::shared_ptr<const Source>& source, Faults& faults) {
    const json::Scanned scanned = json::scan(source);
    json::Builder builder(source, scanned, faults);
    nlohmann::json::sax_parse(scanned.strict, &builder);
    return builder.take_root();
}

} // namespace gpuadvise
