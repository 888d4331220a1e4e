#include "ops/rules.hpp"

namespace gpuadvise::ops {

Family networks_family() {
    return {"Layers of networks", {}};
}

} // namespace gpuadvise::ops
