# What scripts/operations_test.py compares with the real libraries.
gpuadvise_add_program(describe_operations describe/main.cpp)
add_dependencies(test_ops describe_operations)
