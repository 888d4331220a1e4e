#pragma once

#include "program/lower.hpp"
#include "syntax/statements.hpp"

#include <functional>
#include <optional>
#include <set>

/// Runs Python over types: numbers are worked out, and an array is only a shape and a type.
namespace gpuadvise::program {

using expr::Expression;
using expr::Node;
using expr::NodeKind;
using expr::Operator;
using expr::Statement;
using expr::StatementKind;

template <typename AnyValue, typename Visit> void each_tensor(AnyValue& value, const Visit& visit) {
    if (value.is_array()) {
        visit(value.tensor);
    }
    for (auto& item : value.items) {
        each_tensor(item, visit);
    }
}

bool same_type(const Value& a, const Value& b);
/// The loops that any number in a value follows.
std::uint32_t follows_of(const Value& value);

/// What stands for the result of code that could not be read, so that its uses are not reported
/// too.
inline Value unreadable() {
    return {.is = Value::Is::opaque, .text = "unreadable"};
}
inline bool is_unreadable(const Value& value) {
    return value.is == Value::Is::opaque && value.text == "unreadable";
}

/// A list keeps only its first items. Its `number` counts the rest, which are like the last.
inline constexpr std::size_t kept_items = 1024;
/// With those of the lists inside it.
double items_in(const Value& value);
/// Lists are copied as values, so one that holds itself doubles at each step. Throws at the limit.
void require_few_items(const Site& site, double items);
inline Value list_of(std::vector<Value> items) {
    return {.is = Value::Is::tuple, .text = "list", .items = std::move(items)};
}

/// The item of a tuple, a list or a dictionary.
Value& entry_of(const Site& site, Value& sequence, const Value& index);
bool is_builtin(std::string_view name);

/// An outermost loop of up to this many trips is followed pass by pass, if its passes differ.
inline constexpr double stepped_trips = 32;

/// A library's dotted name under its usual root, or the constant that it names.
Value library_value(std::string_view path, DType precision);
/// The module that a name such as `np` or `F` means where nothing imports it; empty for others.
std::string_view usual_module(std::string_view name, Library library);

class Evaluator final : public Caller {
public:
    Evaluator(const workload::Stage& stage, const Environment& environment);

    Lowered finish();
    /// Of the last plain statement at the top of the stage.
    Value last_value;

private:
    enum class Flow : std::uint8_t { goes_on, breaks, continues, returns };
    enum class Truth : std::uint8_t { no, yes, unknown };
    using Values = std::vector<Value>;
    using Names = std::map<std::string_view, Value>;
    using Action = std::function<Flow()>;

    struct Frame {
        Names names;
        Frame* outer = nullptr;       ///< where its function was defined
        const Site* inside = nullptr; ///< the user's call, in a body from the table
        std::optional<Value> returned;
        bool captured = false; ///< a function that was defined in it may outlive it
    };
    struct Function {
        const Statement* definition = nullptr; ///< null for a lambda
        const Expression* expression = nullptr;
        const Node* node = nullptr; ///< its children are the parameters
        Frame* outer = nullptr;
    };
    /// One evaluation of a loop's body, or of an arm of a branch.
    struct Pass {
        std::uint32_t index = 0; ///< in the graph
        std::size_t call = 0;    ///< in the calls around it
        Flow flow = Flow::goes_on;
    };
    /// Counts a level of the evaluator's own recursion for as long as it lives.
    class Level {
    public:
        Level(Evaluator& evaluator, const Site& site);
        Level(const Level&) = delete;
        Level& operator=(const Level&) = delete;
        ~Level() { --*depth_; }

    private:
        std::size_t* depth_;
    };
    /// What the text of a loop tells.
    struct LoopFacts {
        std::vector<std::string_view> carried; ///< names that one pass hands to the next
        bool can_stop = false;                 ///< it has a condition, a `break` or a `return`
        bool independent = false;
    };
    struct Loop;
    class Sampler;

    // evaluator.cpp: names, faults and the record of calls
    Site site_of(const Expression& expression, const Node& node);
    void begin_call(const Site& site);
    void note_fault(const InputError& error);
    void charge(const Site& site, double steps);
    /// For a copy of the names in hand.
    [[nodiscard]] double steps_to_copy() const;
    [[noreturn]] void refuse(const Site& site, std::string_view message, std::string fix);
    [[nodiscard]] Value* local(std::string_view name);
    [[nodiscard]] std::optional<Value> peek(std::string_view name);
    std::optional<Value> find(std::string_view name);
    Value look_up(const Site& site);
    void bind(std::string_view name, Value value);
    void release(const Value& value);
    Value recorded(const Site& site, Call call, const std::function<Value()>& work);
    /// Has the table do the work of a call, which `call` describes but for its arguments.
    template <typename Work>
    Value perform(const Site& site, Call call, const Values& arguments, const Work& work) {
        begin_call(site);
        if (open_calls_.empty()) {
            return work();
        }
        call.arguments = arguments;
        return recorded(site, std::move(call), work);
    }
    void number_variables(Value& value);
    Value unknown_like(const Value& number);
    std::optional<double> stated(const std::vector<workload::Stated>& figures,
                                 std::string_view code);
    void guess(std::string_view key, std::string_view code, double value);
    double share(const Site& site, double usual) override;
    void settle_passes();
    void settle_names();

    // expressions.cpp
    Value evaluate(const Expression& expression, const Node& root);
    Value evaluate(const Expression& expression) { return evaluate(expression, expression.root()); }
    Value checked(const Site& site, Values operands);
    Value apply(const Site& site, Values operands);
    Value operate(const Site& site, Operator op, Values operands);
    Value attribute_of(const Site& site, Value owner, std::string_view name);
    void note_indices(Values& operands);
    Value item_of(const Site& site, Values operands);
    Truth truth_of(const Site& site, const Value& value);

    // calls.cpp
    Value dotted(const Site& site, Values arguments);
    Value call_method(const Site& site, std::string_view name, Values arguments);
    Value call_value(const Site& site, const Value& callee, Values arguments);
    Value call_library(const Site& site, std::string_view name, Values arguments);
    Value define(Function function);
    Names bind_arguments(const Site& site, const Function& function, Values arguments);
    Value run_in(Frame frame, const std::function<Value()>& work, Names* kept = nullptr);
    Value run_body(std::span<const Statement> body);
    void run_entry(const Statement& entry);
    Value run(const Site& site, std::string_view body,
              std::vector<std::pair<std::string_view, Value>> bound) override;

    // builtins.cpp
    std::optional<Value> call_builtin(const Site& site, std::string_view name, Values& arguments);
    Value call_container(const Site& site, std::string_view name, Values arguments);
    static void append(Value& list, Value item);
    void replace(const Expression& expression, const Node& node, Value list);
    void replace(std::string_view name, Value value);

    // statements.cpp
    Flow execute(std::span<const Statement> code);
    Flow execute(const Statement& statement);
    void assign_all(const Statement& statement, Value value);
    Values unpacked(const Site& site, Value value, std::size_t count);
    void store(const Expression& target, const Node& node, Operator update, Value value);
    Value updated(const Site& site, Operator update, Value old, Value value);
    void store_part(const Site& site, Operator update, Value value);
    void give_back(Value value);

    // branches.cpp
    Pass enter(double times);
    void leave(std::uint32_t outer);
    Pass run_pass(double times, const Action& action);
    void weigh(const Pass& pass, double times);
    [[nodiscard]] std::uint32_t current_pass() const { return graph().segments.back().passes; }
    Flow branch(const Site& condition, const Action& first, const Action& second);
    std::optional<double> periodic_share(const Site& condition);
    Value merged(Value likely, const Value& other);
    Flow either(const Site& condition, std::optional<double> known, const Action& first,
                const Action& second);
    /// Runs `action`, and then undoes all that it did.
    void on_trial(const std::function<void()>& action);

    // loops.cpp and sampler.cpp
    double length_of(const Site& site, const Value& iterable);
    Value element_of(const Site& site, const Value& iterable, double position,
                     std::uint32_t follows);
    Values elements_of(const Site& site, Value iterable);
    Flow iterate(Loop& loop, const Value& iterable, const std::function<void(Value)>& assign);
    const LoopFacts& facts_of(const Statement& statement);
    Flow for_loop(const Statement& statement);
    Flow while_loop(const Statement& statement);
    Value comprehension(const Site& site);
    Flow sample(Loop& loop);

    [[nodiscard]] Graph& graph() { return result_.graph; }
    [[nodiscard]] const Graph& graph() const { return result_.graph; }

    const workload::Stage& stage_;
    const Environment& environment_;
    Lowered result_;
    Builder builder_;
    Frame top_;
    Frame* frame_ = &top_;
    std::vector<std::unique_ptr<Frame>> captured_;
    Names inputs_; ///< as they came in
    std::vector<Function> functions_;
    std::vector<std::string_view> starred_modules_;
    std::vector<Loop*> loops_;
    std::map<const Statement*, LoopFacts> loop_facts_;
    std::uint32_t shaped_ = 0; ///< the loops whose variables have set a size or chosen a path
    std::uint32_t chosen_ = 0; ///< those of them that have chosen a path, or an item of a list
    std::pair<const Node*, double> forced_; ///< a remainder, while its values are tried in turn
    std::vector<double> python_steps_{0.0}; ///< by pass
    std::size_t first_guessed_ = nowhere;   ///< operation whose size may rest on a guess
    std::vector<Calls*> open_calls_;        ///< empty where calls are not kept
    Calls input_calls_;
    std::uint32_t variables_ = 0;
    double steps_ = 0;
    std::size_t depth_ = 0;
    std::size_t calls_deep_ = 0;
    bool loose_bounds_ = false; ///< the subscript in hand has a slice whose bounds are data
    bool refused_ = false;      ///< a limit was met, so nothing more is read
};

struct Evaluator::Loop {
    Site site;
    double trips = 0; ///< infinite for `while`
    Action body;
    std::function<void(double)> begin; ///< gives the variable its value for one pass
    LoopFacts facts;
    bool varied = false;       ///< its items may differ in kind
    std::uint32_t follows = 0; ///< the loops around it that its bounds depend on

    Frame* frame = nullptr;
    std::uint32_t bit = 0;
    /// The conditions on its variable that a pass has met, and whether each held.
    std::set<std::pair<const Node*, bool>> path;
    std::string_view stops_on; ///< the condition on the data that ends it, once that is seen
};

} // namespace gpuadvise::program
