#include "ops/operations.hpp"
#include "program/evaluator.hpp"

#include <mutex>
#include <set>

// From the names under which code knows a library to those of the table.
namespace gpuadvise::program {
namespace {

/// Values only point to their texts, and outlive the evaluation that made them.
std::string_view lasting(std::string text) {
    static std::mutex guard;
    static std::set<std::string> texts;
    const std::scoped_lock lock(guard);
    return *texts.insert(std::move(text)).first;
}

using Alias = std::pair<std::string_view, std::string_view>;

constexpr auto usual_aliases = std::to_array<Alias>({
    {"np numpy cp cupy", "numpy"},
    {"scipy sp", "scipy"},
    {"cupyx", "cupyx"},
    {"torch", "torch"},
    {"F functional", "torch.nn.functional"},
    {"nn", "torch.nn"},
    {"aten", "aten"},
    {"jax", "jax"},
    {"jnp", "jax.numpy"},
    {"jsp", "jax.scipy"},
    {"lax", "jax.lax"},
    {"math cmath", "math"},
    {"linalg la", "numpy.linalg"},
    {"fft fftpack", "numpy.fft"},
    {"rng random", "numpy.random"},
    {"special", "scipy.special"},
    {"ndimage ndi", "scipy.ndimage"},
    {"signal", "scipy.signal"},
    {"sparse", "scipy.sparse"},
    {"numba nb", "numba"},
    {"time", "time"},
});

/// Libraries that mean the same as another.
constexpr auto twins = std::to_array<Alias>({{"cupyx.scipy", "scipy"},
                                             {"cupyx", "numpy"},
                                             {"cupy", "numpy"},
                                             {"cmath", "math"},
                                             {"torch.ops.aten", "aten"}});

} // namespace

std::string_view usual_module(std::string_view name, Library library) {
    if (name == "xp") {
        return std::array{"numpy", "torch", "jax.numpy"}.at(static_cast<std::size_t>(library));
    }
    if (name == "random" && library == Library::jax) {
        return "jax.random";
    }
    for (const auto& [names, module] : usual_aliases) {
        if (has_word(names, name)) {
            return module;
        }
    }
    return {};
}

Value library_value(std::string_view path, DType precision) {
    std::string usual(path);
    for (const auto& [twin, module] : twins) {
        if (usual.starts_with(twin) && (usual.size() == twin.size() || usual[twin.size()] == '.')) {
            usual.replace(0, twin.size(), module);
        }
    }
    const std::string_view text = lasting(std::move(usual));
    const std::size_t dot = text.rfind('.');
    std::optional<Value> constant;
    if (dot != std::string_view::npos) {
        constant = library_constant(text.substr(0, dot), text.substr(dot + 1), precision);
    }
    return constant.value_or(Value{.is = Value::Is::module, .text = text});
}

} // namespace gpuadvise::program
