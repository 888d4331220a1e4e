#include "workload/fingerprint.hpp"

#include "support/catch.hpp"

namespace {

bool same_source(const char* path, const char* one, const char* other) {
    return gpuadvise::workload::fingerprint(path, one) ==
           gpuadvise::workload::fingerprint(path, other);
}

} // namespace

TEST_CASE("comments, blank lines and line ends leave a fingerprint alone") {
    CHECK(same_source("a.py", "def f(x):\n    return g(x, 1)\n",
                      "\xEF\xBB\xBF# it's new\r\ndef f(x):  # why\r\n    \"\"\"Doc #.\r\n    "
                      "\"\"\"\r\n\r\n    return g(x,\r\n   1)"));
    CHECK(same_source("a.cpp", "int n = 1'000;\nchar c = '\"';\n",
                      "/* a\n b */ int n=1'000; // it's\n\n  char c = '\"'; // \""));
    CHECK(same_source("a.F90", "x = 'a\\'\n", "! note\n  x = 'a\\' ! it's\n"));
    CHECK(same_source("a.f", "      call f(x)\n", "C note\n* more\n      call f(x)\n"));
    CHECK(same_source("a.jl", "x = 1\ny = 2\n", "x = 1  \r\n\r\ny = 2"));
}

TEST_CASE("a change of meaning changes the fingerprint") {
    CHECK_FALSE(same_source("a.py", "s = '#1'\n", "s = '#2'\n"));
    CHECK_FALSE(same_source("a.py", "n = a // 2\n", "n = a // 3\n"));
    CHECK_FALSE(same_source("a.py", "if a:\n  b\n  c\n", "if a:\n  b\nc\n"));
    CHECK_FALSE(same_source("a.py", "k = f(\n'''x # 1'''\n)\n", "k = f(\n'''x # 2'''\n)\n"));
    CHECK_FALSE(same_source("a.c", "#define N 1\n", "#define N 2\n"));
    CHECK_FALSE(same_source("a.c", "p = \"//a\";\n", "p = \"//b\";\n"));
    CHECK_FALSE(same_source("a.c", "a - -b;\n", "a--b;\n"));
    CHECK_FALSE(same_source("a.cpp", "p = R\"x(\" //a)x\";\n", "p = R\"x(\" //b)x\";\n"));
    CHECK_FALSE(same_source("a.f90", "!$omp parallel do\nx = 1\n", "x = 1\n"));
    CHECK_FALSE(same_source("a.f90", "call f(1)\n", "call f(2)\n"));
    CHECK_FALSE(same_source("a.jl", "x = 1 # a\n", "x = 1 # b\n"));
}

TEST_CASE("stored fingerprints stay valid, and cut-off text has one too") {
    CHECK(gpuadvise::workload::fingerprint("a.py", "") == "cbf29ce484222325");
    for (const char* text : {"'", "\"\"\"\\", "/*", "R\"(", "(", "\\", "1'", "!"}) {
        for (const char* path : {"a.py", "a.c", "a.f", "a"}) {
            CHECK(gpuadvise::workload::fingerprint(path, text).size() == 16);
        }
    }
}
