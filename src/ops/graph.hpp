#pragma once

#include "ops/tensor.hpp"
#include "ops/work.hpp"

#include <cstdint>
#include <limits>
#include <map>
#include <span>
#include <vector>

/// One stage's code as primitive operations over buffers, the same for every runtime.
namespace gpuadvise::ops {

inline constexpr std::uint32_t nowhere = std::numeric_limits<std::uint32_t>::max();

struct Buffer {
    double bytes = 0;
    std::uint32_t symbol = nowhere;    ///< the name that brings it into the stage
    std::uint32_t producer = nowhere;  ///< or the operation that makes it
    std::uint32_t held_until = 0;      ///< operations that run before its last name lets go
    std::uint32_t replaces = nowhere;  ///< the buffer that had its name when the stage began
    bool kept = false;                 ///< a later stage, or the job's caller, reads it
    std::uint32_t successor = nowhere; ///< its next version, once it has been written into
};

struct Access {
    std::uint32_t buffer = 0;
    double bytes = 0;        ///< that memory delivers, with the unused parts of cache lines
    double reuse = 1;        ///< times that each element is read, through broadcasting
    bool aligned = true;     ///< element i of the loop reads element i of the buffer
    bool disposable = false; ///< a nameless operand that could take the result
};

struct Operation : Work {
    Function function = Function::copy;
    double evaluations = 0;
    std::vector<Access> reads;
    std::uint32_t result = 0;
    double write_bytes = 0;
    std::uint32_t base = nowhere; ///< the buffer that it updates in place
    std::uint32_t call = 0;       ///< operations of one library call share this
    double items = 1;             ///< it stands for this many like operations, one for each item
    bool scalar = false;
    std::uint32_t segment = 0;
    bool one_kernel = false; ///< the library runs all the operations of its call as one kernel
};

/// Passes through a loop's body, or through a branch, that one evaluation stands for.
struct Passes {
    std::uint32_t parent = 0; ///< the first entry is the stage itself, and its own parent
    double times = 1;         ///< for each pass through the parent
    double side_by_side = 0;  ///< the trips of the whole loop, where they could run side by side
    bool assumed = false;     ///< `times` is a guess at the data
};

/// Operations that follow one another with no loop, branch or wait between them.
struct Segment {
    std::uint32_t passes = 0;
    double views = 0;
    double wrapper_steps = 0; ///< that NumPy takes in Python, around the operations
    bool waits = false;       ///< it ends with the host reading a result
    bool returns = false;     ///< as a Python value, which no compiled loop can hold
};

/// Something in the code that the report must name.
struct Note {
    enum class Is : std::uint8_t {
        unknown, ///< `text` is the name of an operation that is priced as passes over memory
        refused, ///< `text` is a sentence: the GPU library will not run this as it is written
    };

    Is is = Is::unknown;
    std::string text;

    bool operator==(const Note&) const = default;
};

struct Graph {
    std::vector<Buffer> buffers;
    std::vector<Operation> operations;
    std::vector<Passes> passes{1};
    std::vector<Segment> segments{1};
    bool per_item = false;   ///< some code handles item 0 of a batch, and is costed for every item
    std::vector<Note> notes; ///< each one once
};

/// Appends operations to a graph, and gives their results.
class Builder {
public:
    using Operands = std::span<const Tensor* const>;

    Builder(Graph& graph, double batch) : graph_(graph), batch_(batch) {}

    /// Operations from here on belong to one call, which the code spells as `label`.
    void begin_call(std::string_view label);
    std::uint32_t import(std::uint32_t symbol, double bytes);
    void count_view(double axes = 1) { graph_.segments.back().views += axes; }
    void count_wrapper(double steps) { graph_.segments.back().wrapper_steps += steps; }
    /// The host reads a result, or a size that depends on one, before it goes on.
    void wait();
    /// The same, where Python gets the value, and not only the outcome of a test.
    void read();
    void note(Note::Is is, std::string text);
    /// The share of a mask that is true, so that all its selections agree; negative until it is
    /// set.
    double& share_of(std::uint32_t mask);
    /// The operations from number `first` on are one kernel.
    void fuse_from(std::size_t first);
    /// The newest version of a buffer that may have been written into.
    [[nodiscard]] std::uint32_t latest(std::uint32_t buffer);
    [[nodiscard]] double batch() const { return batch_; }
    [[nodiscard]] Graph& graph() { return graph_; }

    /// An elementwise operation over `shape`, computed in `dtype`; `weight` evaluations an element.
    Tensor map(Function function, Operands operands, const Shape& shape, DType dtype, DType result,
               double weight = 1);
    Tensor map(Function function, const Tensor& operand, DType result);
    /// A contiguous copy, converted to `dtype`.
    Tensor copy(const Tensor& operand, DType dtype);
    /// `axes` marks the axes that go.
    Tensor reduce(Function function, const Tensor& operand, const std::vector<bool>& axes,
                  bool keep_axes, DType result);
    /// Any other operation: it reads each operand once, and writes a new array.
    Tensor routine(const Work& work, Operands operands, Shape shape, DType result);
    /// A further result of the last operation.
    Tensor also(Shape shape, DType dtype);
    /// Makes the last operation write into `whole` instead of a new array; gives the new `whole`.
    Tensor write_into(const Tensor& whole);
    [[nodiscard]] Operation& last() { return graph_.operations.back(); }

private:
    Tensor finish(Operation operation, Operands operands, Tensor result);
    std::uint32_t allocate(double bytes, std::uint32_t producer);

    Graph& graph_;
    double batch_;
    std::string_view label_;
    std::uint32_t call_ = 0;
    std::map<std::uint32_t, double> shares_;
};

/// Fills outer, length and inner for work along one axis of a tensor.
void along_axis(Work& work, const Tensor& tensor, std::size_t axis);

} // namespace gpuadvise::ops
