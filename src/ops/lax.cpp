#include "ops/rules.hpp"

namespace gpuadvise::ops {

Family lax_family() {
    return {"JAX's own operators, as a trace has them", {}};
}

} // namespace gpuadvise::ops
