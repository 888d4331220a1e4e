#pragma once

#include "ops/row.hpp"

#include <optional>
#include <string>
#include <string_view>

/// The names of rows: see Row::names.
namespace gpuadvise::ops {

/// "*linalg.solve" has the root "*", the path "linalg" and the last part "solve".
struct Name {
    std::string_view root; ///< "." for a method of any library, and empty for a bare name
    std::string_view path;
    std::string_view last;

    [[nodiscard]] unsigned libraries() const; ///< that have it, as bits
    [[nodiscard]] bool is_method() const;
    /// As a script writes it: "torch.linalg.solve".
    [[nodiscard]] std::string in(Library library) const;
};

Name read_name(std::string_view word);
/// The root and the path of a module, as rows write them: "jax.numpy.fft" is "jnp" and "fft".
Name module_name(std::string_view module);

} // namespace gpuadvise::ops
