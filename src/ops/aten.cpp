#include "ops/rules.hpp"

namespace gpuadvise::ops {

Family aten_family() {
    return {"PyTorch's own operators, as a trace has them", {}};
}

} // namespace gpuadvise::ops
