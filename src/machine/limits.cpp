#include "machine/limits.hpp"

#include "core/files.hpp"
#include "core/quantity.hpp"
#include "core/text.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

namespace gpuadvise::probe {
namespace {

/// A control group's file that starts with a positive number; 0 for "max", -1 or no file.
double group_number(const std::string& path) {
    const std::string text = read_system_file(path);
    return !text.empty() && is_digit(text[0]) ? number_after(text, "") : 0;
}

void apply_quota(Limits& limits, double quota, double period) {
    if (quota > 0 && period > 0) {
        limits.processors = std::min(limits.processors, quota / period);
    }
}

void apply_memory(Limits& limits, const std::string& group, const char* limit_file,
                  const char* usage_file, const char* cache_label) {
    if (const double limit = group_number(group + limit_file); limit > 0) {
        const double cache = number_after(read_system_file(group + "/memory.stat"), cache_label);
        const double used = std::clamp(group_number(group + usage_file) - cache, 0.0, limit);
        limits.memory = std::min(limits.memory, limit);
        limits.free_memory = std::min(limits.free_memory, limit - used);
    }
}

void apply_group(Limits& limits, const std::string& mount, const std::string& controllers,
                 const std::string& path) {
    const std::string listed = "," + controllers + ",";
    if (controllers.empty()) {
        const std::string file = mount + path + "/cpu.max";
        apply_quota(limits, group_number(file), number_after(read_system_file(file), " "));
        apply_memory(limits, mount + path, "/memory.max", "/memory.current", "inactive_file");
    } else if (listed.find(",cpu,") != std::string::npos) {
        const std::string group = mount + "/cpu" + path;
        apply_quota(limits, group_number(group + "/cpu.cfs_quota_us"),
                    group_number(group + "/cpu.cfs_period_us"));
    } else if (listed.find(",memory,") != std::string::npos) {
        apply_memory(limits, mount + "/memory" + path, "/memory.limit_in_bytes",
                     "/memory.usage_in_bytes", "total_inactive_file");
    }
}

} // namespace

std::string read_system_file(const std::string& path) {
    const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return {};
    }
    std::string text(4096, '\0');
    const ssize_t length = ::read(file, text.data(), text.size());
    ::close(file);
    text.resize(static_cast<std::size_t>(std::max<ssize_t>(length, 0)));
    return text;
}

double number_after(const std::string& text, const std::string& label) {
    const std::size_t first = text.find_first_of("0123456789", text.find(label));
    if (first == std::string::npos) {
        return 0;
    }
    const std::size_t end = text.find_first_not_of("0123456789.", first);
    return parse_number(std::string_view(text).substr(first, end - first)).value_or(0);
}

Limits read_limits(const std::string& root) {
    Limits limits;
    const double available = number_after(read_system_file(root + "/proc/meminfo"), "MemAvailable");
    if (available > 0) {
        limits.free_memory = available * 1024;
    }
    // Each line is "id:controllers:path", and a limit on any group above ours holds too.
    std::istringstream groups(read_system_file(root + "/proc/self/cgroup"));
    std::string id;
    std::string controllers;
    std::string path;
    while (std::getline(groups, id, ':') && std::getline(groups, controllers, ':') &&
           std::getline(groups, path)) {
        for (; path.size() > 1; path = folder_of(path)) {
            apply_group(limits, root + "/sys/fs/cgroup", controllers, path);
        }
        apply_group(limits, root + "/sys/fs/cgroup", controllers, "");
    }
    return limits;
}

} // namespace gpuadvise::probe
