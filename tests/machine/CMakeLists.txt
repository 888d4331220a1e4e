# A stand-in for each of NVIDIA's two libraries, in a folder of its own for LD_LIBRARY_PATH.
foreach(library IN ITEMS cuda nvidia-ml)
  add_library(fake_${library} MODULE fake/driver.cpp)
  set_target_properties(fake_${library} PROPERTIES OUTPUT_NAME ${library} SUFFIX .so.1
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fake-driver)
  add_dependencies(test_machine fake_${library})
endforeach()
