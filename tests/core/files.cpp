#include "core/files.hpp"
#include "support/catch.hpp"
#include "support/faults.hpp"
#include "support/files.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

using namespace gpuadvise;

TEST_CASE("replacing a file keeps its mode and the links to it") {
    const test::TemporaryFolder folder;
    const std::string file = folder.write("real/a.md", "old");
    REQUIRE(::chmod(file.c_str(), 0640) == 0);
    REQUIRE(::symlink("real/a.md", folder.path("link.md").c_str()) == 0);

    replace_file(folder.path("link.md"), "new");

    struct stat status {};
    CHECK(folder.read("real/a.md") == "new");
    REQUIRE(::stat(file.c_str(), &status) == 0);
    CHECK((status.st_mode & 0777U) == 0640U);
    REQUIRE(::lstat(folder.path("link.md").c_str(), &status) == 0);
    CHECK(S_ISLNK(status.st_mode));
    CHECK(test::list_files(folder.path("real")).size() == 1);
}

TEST_CASE("a write that fails half way leaves the old file whole") {
    const test::TemporaryFolder folder;
    const std::string file = folder.write("a.md", "old");
    rlimit before{};
    REQUIRE(::getrlimit(RLIMIT_FSIZE, &before) == 0);
    const rlimit small{100, before.rlim_max};
    const auto handler = std::signal(SIGXFSZ, SIG_IGN);
    ::setrlimit(RLIMIT_FSIZE, &small);
    const std::string fault = test::faults_of([&] { replace_file(file, std::string(1000, 'x')); });
    ::setrlimit(RLIMIT_FSIZE, &before);
    std::signal(SIGXFSZ, handler);

    CHECK(fault == "0:0 cannot write '" + file + "': file too large");
    CHECK(folder.read("a.md") == "old");
    CHECK(test::list_files(folder.path()).size() == 1);
}

TEST_CASE("a full disk is named") {
    CHECK(test::faults_of([] { replace_file("/dev/full", "x"); }) ==
          "0:0 cannot write '/dev/full': the disk is full (no space left on device) [free some "
          "space, or write somewhere else]");
}

TEST_CASE("what cannot be read is named") {
    const test::TemporaryFolder folder;
    CHECK_THAT(test::faults_of([&] { read_bytes(folder.path()); }),
               EndsWith("it is a directory [name a file inside it]"));
    CHECK_THAT(test::faults_of([&] { read_bytes(folder.path("none")); }),
               EndsWith("no such file or directory [check the path]"));
    CHECK(test::faults_of([] { read_bytes("/dev/zero"); }) ==
          "0:0 '/dev/zero' is larger than the limit of 16 MiB for a file");
}

TEST_CASE("paths in a file are relative to its folder") {
    CHECK(join_path(folder_of("a/b.json"), "gpus\\c.json") == "a/gpus/c.json");
    CHECK(join_path(folder_of("b.json"), "c.json") == "c.json");
    CHECK(join_path(folder_of("/b.json"), "c.json") == "/c.json");
    CHECK(join_path("a", "/c.json") == "/c.json");
}

TEST_CASE("a command replaces its own unedited output, and nothing else unless forced") {
    const test::TemporaryFolder folder;
    const std::string path = folder.path("out.py");
    const Overwrite rule{.kind = "# script", .released = "# old script"};
    const auto script = [](const char* body) {
        return "# script " + std::string(blank_seal) + "\n" + body;
    };
    const auto rewrite = [&] {
        return test::faults_of([&] { write_own_file(path, script("new\n"), rule); });
    };

    std::string on_windows = sealed(script("first\n"));
    on_windows.insert(on_windows.find('\n'), "\r");
    for (const std::string& own : {std::string(), on_windows, std::string("# old script\n")}) {
        folder.write("out.py", own);
        CHECK(rewrite() == "no fault");
        CHECK(folder.read("out.py") == sealed(script("new\n")));
    }
    for (const std::string& other : {sealed(script("first\n")) + "mine\n", std::string("mine\n"),
                                     sealed("<svg> " + std::string(blank_seal))}) {
        folder.write("out.py", other);
        CHECK(rewrite().find("--force") != std::string::npos);
        CHECK(folder.read("out.py") == other);
    }
    write_own_file(path, script("new\n"), {.force = true});
    CHECK(seal_is_intact(folder.read("out.py")));
}
