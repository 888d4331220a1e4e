# Builds the parts of benchmark scripts into the library, in the order that a script defines them.
set(bench_part_entries "")
foreach(name inputs.py job.py filters.py with_numpy.py with_jax.py with_torch.py with_loops.py
             machine.py timing.py loops.cuh reduce.cuh)
  set(path ${PROJECT_SOURCE_DIR}/src/emit/parts/${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(APPEND bench_part_entries "    {\"${name}\", R\"part(${text})part\"},\n")
endforeach()

set(embedded_bench_parts ${PROJECT_BINARY_DIR}/generated/bench_parts.cpp)
file(CONFIGURE OUTPUT ${embedded_bench_parts} @ONLY CONTENT
"// Generated from src/emit/parts/ by cmake/bench_parts.cmake.
#include \"emit/parts.hpp\"

std::vector<gpuadvise::probe::PartFile> gpuadvise::probe::part_files() {
  return {\n@bench_part_entries@  };
}
")
