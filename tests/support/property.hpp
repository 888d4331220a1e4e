#pragma once

#include "support/catch.hpp"

#include <rapidcheck.h>

#include <string>
#include <utility>

namespace gpuadvise::test {

/// Checks a RapidCheck property, with a fixed seed. Use RC_ASSERT inside it, not CHECK.
///
///     test::check_property("never negative", [](int n) { RC_ASSERT(square(n) >= 0); });
template <typename Property>
void check_property(const std::string& description, Property&& property) {
#ifdef GPUADVISE_SKIP_PROPERTIES // the installed RapidCheck needs another standard library
    static_cast<void>(property);
    WARN("not checked in this build: " + description);
#else
    INFO(description);
    CHECK(rc::check(description, std::forward<Property>(property)));
#endif
}

} // namespace gpuadvise::test
