#pragma once

#include "gpuadvise/profiles/catalog.hpp"
#include "profiles/index.hpp"

/// Cloud instances: whole machines, which have a provider.
namespace gpuadvise::profiles {

/// Only its whole name selects an instance. Null for any other text.
const Listing* instance_named(const Index& index, std::string_view text,
                              const Listings& skipped = {});

/// The ids of the built-in instances and of the user's own files, of which some may be instances.
std::vector<std::string> instance_ids(const Index& index);

/// The instances of these providers that have no GPU.
std::vector<std::shared_ptr<const Cpu>> cpu_instances(const Catalog& catalog,
                                                      const std::vector<std::string>& providers);

} // namespace gpuadvise::profiles
