#pragma once

#include "emit/stage_code.hpp"

#include <functional>
#include <memory>

/// Array code as loops. A value is a rule that writes the code for one of its elements, so values
/// fuse into whichever loop stores them. Only reductions, results and reused values get a buffer.
namespace gpuadvise::probe {

/// A place along one axis: a variable, or none, plus a number.
struct Position {
    Code base;
    Number shift = 0;
};
using Index = std::vector<Position>;

struct Buffer {
    std::string identifier;
    Type type;
    bool input = false;
    std::string takes_turns_with; ///< the input that it may have been in the last call
};

/// The body of one loop over `row` and `column`.
class Loop {
public:
    Loop(Writing& writing, Language language, const std::vector<Buffer>& buffers)
        : writing_(&writing), language_(language), buffers_(&buffers) {}

    [[nodiscard]] bool cpp() const { return language_ == Language::cpp; }
    [[nodiscard]] Code number(const Number& value) const;
    [[nodiscard]] Code constant(Number value, DType dtype) const;
    [[nodiscard]] Code cast(const Code& code, DType dtype) const;
    [[nodiscard]] Code function(std::string_view c_name, const std::vector<Code>& arguments) const;
    [[nodiscard]] Code choice(const Code& condition, const Code& yes, const Code& no) const;
    [[nodiscard]] Code at(const Position& position) const;
    [[nodiscard]] Code quotient(const Code& code, const Number& divisor) const;
    [[nodiscard]] Code offset(const Shape& shape, const Index& index) const;

    /// Gives a name to what is not one yet.
    Code let(std::string_view wish, const Code& code);
    /// Works a value out once for each place, however often it is asked for.
    Code once(const void* value, const Index& index, const std::function<Code()>& make);
    Index unravel(Code flat, const Shape& shape);
    /// The place of this pass in an array: `column` runs along the last axis.
    Index index_in(const Shape& shape);
    Code load(std::size_t buffer, const Index& index);
    void store(std::size_t buffer, const Index& index, const Code& code);
    /// Where `condition` holds, stores `code` and ends the pass.
    void store_and_leave(const Code& condition, std::size_t buffer, const Index& index,
                         const Code& code);

    std::vector<std::string> lines;
    /// Each buffer that the loop touches, with the offsets that it loads.
    std::map<std::size_t, std::set<std::string>> loads;
    double strided_elements = 0; ///< of the largest buffer in which `column` skips whole rows

private:
    Writing* writing_;
    Language language_;
    const std::vector<Buffer>* buffers_;
    std::map<std::pair<const void*, std::string>, Code> known_;
};

struct Rule;
using Lazy = std::shared_ptr<const Rule>;
using Element = std::function<Code(Loop&, const Index&)>;

struct Rule {
    Type type;
    Element at;
    std::optional<Number> constant;    ///< a plain number, which takes the type of what it meets
    std::optional<std::size_t> buffer; ///< it is this whole buffer
    std::set<std::size_t> sources;     ///< the buffers that it reads
    std::size_t depth = 0;             ///< of rules inside rules
    bool computed = false;             ///< it is more than a view
    bool costly = false;               ///< it calls a function of the C library
    bool written_out = false;          ///< it holds a short reduction, term by term
};

/// A rule that is made of others.
Rule rule_from(const std::vector<Lazy>& parts, Type type, Element at);
Lazy lazy(Rule rule);
Lazy constant_of(const Number& value);
/// The element of `value` for an index that may have more axes, in the type asked for.
Code element_as(Loop& loop, const Lazy& value, const Index& index, DType dtype);

/// The buffers and the loops of one stage.
class Loops {
public:
    Loops(std::string name, Language language, Writing& writing)
        : name_(std::move(name)), language_(language), writing_(&writing) {}

    [[nodiscard]] DType precision() const { return writing_->precision; }
    [[nodiscard]] Loop begin() const { return {*writing_, language_, buffers}; }
    /// Runs the loop once for each element of `shape`.
    void each(const Loop& loop, const Shape& shape);

    Lazy add_buffer(std::string identifier, const Type& type, bool input);
    Lazy fresh_buffer(std::string_view wish, const Type& type);
    /// The value in a buffer, which it may already be.
    Lazy stored(const Lazy& value, std::string_view wish);
    /// `how` is sum, prod, max or min.
    Lazy reduced(const Lazy& value, std::size_t axis, std::string_view how);

    [[nodiscard]] StageCode finish(const Routine& routine,
                                   const std::vector<std::string>& results) const;

    std::vector<Buffer> buffers;

private:
    /// `launcher` takes the element's function after `arguments`.
    void launch(const Loop& loop, std::string_view launcher, const std::string& arguments);

    std::string name_;
    Language language_;
    Writing* writing_;
    std::vector<std::string> calls_;
    std::string elements_; ///< Numba's functions for one element
};

// loop_maths.cpp
Lazy operator_rule(expr::Operator op, const std::vector<Lazy>& operands, Loops& loops);
Lazy converted(const Lazy& value, DType dtype);
/// An elementwise function or a reduction; null for any other call.
Lazy maths_rule(const Term& call, const std::vector<Lazy>& operands, Loops& loops);

// loop_views.cpp
/// What slices and whole numbers pick along one axis of an array.
struct Pick {
    Number start = 0;
    Number step = 1;
    std::optional<std::size_t> axis; ///< of the selection; none for a single place
};
struct Selection {
    std::vector<Pick> picks;
    Shape shape;

    /// The place in the whole array of one in the selection.
    [[nodiscard]] Index place(const Loop& loop, const Index& index) const;
};
Selection selection_of(const Shape& whole, const Term& index);
Lazy selected(const Lazy& value, const Selection& selection);
Lazy gathered(const Lazy& value, const Lazy& positions);
Lazy with_axis(const Lazy& value, std::size_t axis);
/// A view, or an array made from nothing; null for any other call.
Lazy view_rule(const Term& call, const std::vector<Lazy>& operands);
/// The axes that a term names, or all if it is null; in rising order.
std::vector<std::size_t> axes_of(const Term* term, std::size_t rank);

} // namespace gpuadvise::probe
