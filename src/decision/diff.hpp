#pragma once

#include <string>
#include <string_view>

namespace gpuadvise::report {

/// The unified diff that turns `before` into `after`, both called `name`; empty if they are equal.
std::string unified_diff(std::string_view before, std::string_view after, std::string_view name);

} // namespace gpuadvise::report
