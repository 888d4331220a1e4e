#pragma once

#include "emit/stage_code.hpp"

#include <functional>
#include <memory>

/// Array code as loops. A value is a rule that writes the code for one of its elements, so values
/// fuse into whichever loop stores them. Only reductions, results and reused values get a buffer.
namespace gpuadvise::emit {

using expr::Operator;
using ops::product;
using ops::Shape;

/// A place along one axis: a variable, or none, plus a number.
struct Position {
    Code base;
    double shift = 0;

    [[nodiscard]] Code code() const;
};
using Index = std::vector<Position>;

struct Buffer {
    std::string identifier;
    Shape shape;
    DType dtype = DType::fp64;
    std::string argument{}; ///< the Python that gives it, where it comes from outside
};

/// The body of one loop over `row` and `column`.
class Loop {
public:
    Loop(Language language, Identifiers& identifiers, const std::vector<Buffer>& buffers)
        : language_(language), identifiers_(&identifiers), buffers_(&buffers) {}

    [[nodiscard]] bool cpp() const { return language_ == Language::cpp; }
    [[nodiscard]] Code constant(double value, DType dtype) const;
    [[nodiscard]] Code cast(const Code& code, DType dtype) const;
    [[nodiscard]] Code choice(const Code& condition, const Code& yes, const Code& no) const;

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

    Lines lines;
    /// Each buffer that the loop touches, with the offsets that it loads.
    std::map<std::size_t, std::set<std::string>> loads;
    double strided_elements = 0; ///< of the largest buffer in which `column` skips whole rows

private:
    Language language_;
    Identifiers* identifiers_;
    const std::vector<Buffer>* buffers_;
    std::map<std::pair<const void*, std::string>, Code> known_;
};

Code offset_of(const Shape& shape, const Index& index);

struct Rule;
using Lazy = std::shared_ptr<const Rule>;
using Element = std::function<Code(Loop&, const Index&)>;

struct Rule {
    Shape shape;
    DType dtype = DType::fp64;
    Element at;
    std::optional<double> constant{};    ///< a plain number, which takes the type of what it meets
    std::optional<std::size_t> buffer{}; ///< it is this whole buffer
    std::set<std::size_t> sources{};     ///< the buffers that it reads
    std::size_t depth = 0;               ///< of rules inside rules
    bool computed = false;               ///< it is more than a view
    bool costly = false;                 ///< it calls a function of the C library
    bool written_out = false;            ///< it holds a short reduction, term by term
};

/// A rule that is made of others, and has their traits. Throws Unwritable for a type that loops
/// lack.
Lazy rule_from(const std::vector<Lazy>& parts, Rule rule);
Lazy constant_of(double value, DType dtype = DType::int64);
/// The element of `value` for an index that may have more axes, in the type asked for.
Code element_as(Loop& loop, const Lazy& value, const Index& index, DType dtype);
/// Broadcast and converted.
Lazy conformed(const Lazy& value, const Shape& shape, DType dtype);

/// The buffers and the loops of one part of a stage.
class Loops {
public:
    Loops(std::string name, Language language) : name_(std::move(name)), language_(language) {}

    [[nodiscard]] Loop begin() { return {language_, identifiers_, buffers}; }
    /// Runs the loop once for each element of `shape`.
    void each(const Loop& loop, const Shape& shape);

    Lazy add_buffer(std::string_view wish, const Shape& shape, DType dtype,
                    std::string argument = {});
    /// The value in a buffer, which it may already be.
    Lazy stored(const Lazy& value, std::string_view wish);
    /// `how` is sum, prod, max or min.
    Lazy reduced(const Lazy& value, std::size_t axis, std::string_view how);
    /// Appends the loops to `code`. Gives the Python that runs them, and then assigns `results`.
    Lines finish(const std::map<std::string, std::size_t>& results, StageCode& code) const;

    std::vector<Buffer> buffers;

private:
    /// `launcher` takes the element's function after `arguments`.
    void launch(const Loop& loop, std::string_view launcher, const std::string& arguments);

    std::string name_;
    Language language_;
    Identifiers identifiers_;
    Lines calls_;
    std::string elements_; ///< Numba's functions for one element
};

using Operand = std::function<Lazy(const Value&)>;

// loop_maths.cpp
/// The result has the shape of the broadcast operands.
Lazy operator_rule(Operator op, const std::vector<Lazy>& operands, DType result, Loops& loops);
/// An elementwise function, a reduction or a product; null for any other step.
Lazy maths_rule(const Step& step, const Operand& operand, Loops& loops);
bool is_maths(std::string_view function);

// loop_views.cpp
/// What slices and whole numbers pick along one axis of an array.
struct Pick {
    double start = 0;
    double step = 1;
    std::optional<std::size_t> axis{}; ///< of the selection; none for a single place
};
struct Selection {
    std::vector<Pick> picks;
    Shape shape;

    /// The place in the whole array of one in the selection.
    [[nodiscard]] Index place(const Index& index) const;
};
Selection selection_of(const Shape& whole, std::span<const Value> index);
Lazy selected(const Lazy& value, const Selection& selection);
Lazy gathered(const Lazy& value, const Lazy& positions);
Lazy reshaped(const Lazy& value, const Shape& shape);
/// `entry` along one axis, and all of the others.
Lazy along(const Lazy& value, std::size_t axis, const Value& entry);
Value whole_slice(double step = 1);
/// A view, or an array made from nothing; null for any other step.
Lazy view_rule(const Step& step, const Operand& operand);
bool is_view(std::string_view function);
/// The axes that a value names, or all if it is null; in rising order.
std::vector<std::size_t> axes_of(const Value* axes, std::size_t rank);
/// The row's name of a function or a method, or else an attribute's.
std::string_view function_of(const Step& step);
/// What a function or a method is given for the parameter at that position; null for None.
const Value* argument_at(const Step& step, std::size_t position);

} // namespace gpuadvise::emit
