#pragma once

#include "workload/values.hpp"

/// A stage's `code`: a text, a list of lines, or a function of a Python file.
namespace gpuadvise::workload {

void read_code(const json::Value& value, const std::string& key, Stage& stage, Reading& reading);

/// `trips` or `share`: one count, or an object of them by the code that each is for.
std::vector<Stated> read_stated(const json::Value& value, const std::string& key,
                                Dimension dimension, const Stage& stage, Reading& reading);

/// Code that only defines functions, which nothing calls, means that the last of them is run.
void add_entries(std::vector<Stage>& stages);

} // namespace gpuadvise::workload
