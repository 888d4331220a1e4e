"""The manual, the man page and both completions must agree with the program."""

import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGING = ROOT / "packaging"
PROGRAM = str(Path(sys.argv.pop(1)).resolve())

BASH = """
source "$1"; shift
COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
_gpuadvise "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
printf '%s\\n' "${COMPREPLY[@]}"
"""
# zsh's completion functions work only inside its line editor, so these print what they are given.
ZSH = """
script=$1 call=$2; shift 2
words=("$@") CURRENT=$#
_arguments() { if [[ -n $call ]]; then $call; else print -rl -- "$@"; fi }
_describe() { print -rl -- ${${(P)2}%%:*} }
compadd() { print -rl -- ${(P)@[-1]} }
_files() { : }
source $script
"""


def output_of(*command):
    with tempfile.TemporaryDirectory() as empty:
        return subprocess.run(
            command, check=True, stdout=subprocess.PIPE, encoding="utf-8", cwd=empty
        ).stdout


def listed_under(heading, text):
    return re.findall(r"^  ([a-z][a-z-]*)", text.split(heading)[1].split("\n\n")[0], re.MULTILINE)


def options_in(text):
    return set(re.findall(r"^  (?:-\w, )?(--[a-z-]+)", text, re.MULTILINE))


def bash(*words):
    lines = output_of("bash", "-c", BASH, "-", PACKAGING / "completion.bash", PROGRAM, *words)
    return {line.replace("\\", "") for line in lines.splitlines() if line}


def zsh(*words, action=""):
    script = PACKAGING / "completion.zsh"
    return set(output_of("zsh", "-fc", ZSH, "-", script, action, PROGRAM, *words).splitlines())


MAIN_HELP = output_of(PROGRAM, "--help")
COMMANDS = listed_under("\nCommands", MAIN_HELP)
HELP = {command: output_of(PROGRAM, command, "--help") for command in COMMANDS}
TEMPLATES = set(listed_under("\nTemplates", HELP["init"]))
NAMES = {
    kind: set(output_of(PROGRAM, "profiles", "--names", kind).splitlines())
    for kind in ("cpu", "gpu")
}


class Help(unittest.TestCase):
    def test_there_is_something_to_compare(self):
        self.assertLessEqual({"init", "profiles", "sweep"}, set(COMMANDS))
        self.assertGreaterEqual(len(TEMPLATES), 8)
        self.assertGreater(min(map(len, NAMES.values())), 100)

    def test_every_command_has_an_example(self):
        for command, text in HELP.items():
            self.assertRegex(text, rf"\nExamples:\n.*gpuadvise {command}")


def prose_of(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text(encoding="utf-8"))


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


class Pages(unittest.TestCase):
    def test_generated_tables_are_fresh(self):
        command = [sys.executable, "-B", "-m", "tools.manual", PROGRAM, "--check"]
        done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_no_link_dangles(self):
        pages = [ROOT / "README.md"]
        for folder in ("docs", "examples", "measurements", "profiles", "tools"):
            pages += (ROOT / folder).rglob("*.md")
        for page in pages:
            for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose_of(page)):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page}: {path}")
                if anchor:
                    self.assertIn(anchor, anchors_of(target), page)

    def test_the_contents_name_every_page(self):
        named = set(re.findall(r"\]\(([\w-]+\.md)\)", prose_of(ROOT / "docs/README.md")))
        self.assertEqual(named | {"README.md"}, {page.name for page in ROOT.glob("docs/*.md")})

    def test_the_chapters_commands_work(self):
        """But not those that time something, or that read what such a command wrote."""
        timed = r"trace|calibrate|job\.json|machine\.json|measured\.json"
        chapters = re.findall(r"(?m)^\d\. .*\((.*)\)", prose_of(ROOT / "docs/README.md"))
        text = "".join((ROOT / "docs" / name).read_text(encoding="utf-8") for name in chapters)
        lines = [x for x in re.findall(r"(?m)^gpuadvise (.*)", text) if not re.search(timed, x)]
        lines = [line for line in lines if re.search(r"\.json|\.md", line)]
        self.assertGreater(len(lines), 10)
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(ROOT / "examples", Path(folder, "examples"))
            for line in lines:
                command = [PROGRAM, *shlex.split(line, comments=True)]
                done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
                self.assertEqual(done.returncode, 0, (line, done.stderr))


class ManPage(unittest.TestCase):
    path = Path(PROGRAM).with_name("gpuadvise.1")

    def test_has_every_command_and_option(self):
        page = self.path.read_text(encoding="utf-8").replace("\\-", "-")
        main, *sections = page.split("\n.SS ")
        self.assertEqual([section.split("\n")[0] for section in sections], COMMANDS)
        for section, text in zip([main, *sections], [MAIN_HELP, *HELP.values()]):
            described = set(re.findall(r"\.TP\n\\fB(?:-\w, )?(--[a-z-]+)", section))
            self.assertEqual(described, options_in(text))

    @unittest.skipUnless(shutil.which("mandoc"), "mandoc is not installed")
    def test_is_valid_roff(self):
        self.assertEqual(output_of("mandoc", "-T", "lint", "-W", "error", self.path), "")


class Bash(unittest.TestCase):
    def test_commands(self):
        self.assertEqual(bash(""), set(COMMANDS))
        self.assertEqual(bash("swe"), {"sweep"})

    def test_options(self):
        self.assertEqual(bash("--"), options_in(MAIN_HELP) | {"--version"})
        for command, text in HELP.items():
            self.assertEqual(bash(command, "job.json", "--"), options_in(text), command)

    def test_values(self):
        self.assertEqual(bash("--format", ""), {"text", "markdown", "json", "csv", "html"})
        self.assertEqual(bash("--format", "=", "j"), {"json"})
        self.assertEqual(bash("init", ""), TEMPLATES)
        self.assertEqual(bash("--plot", ""), set())

    def test_profile_names(self):
        self.assertEqual(bash("--cpu", ""), NAMES["cpu"] | {"local"})
        self.assertEqual(bash("sweep", "--gpu", ""), NAMES["gpu"] | {"local", "all"})
        self.assertLessEqual(NAMES["cpu"] | NAMES["gpu"], bash("profiles", ""))


@unittest.skipUnless(shutil.which("zsh"), "zsh is not installed")
class Zsh(unittest.TestCase):
    def test_commands(self):
        self.assertEqual(zsh("", action="_gpuadvise_argument"), set(COMMANDS))

    def test_options(self):
        for command, text in HELP.items():
            offered = re.findall(r"^\*(--[a-z-]+)", "\n".join(zsh(command, "--")), re.MULTILINE)
            self.assertEqual(set(offered), options_in(text), command)

    def test_values(self):
        self.assertRegex("\n".join(zsh("--")), r"--format=.*:\(text markdown json csv html\)")
        self.assertEqual(zsh("init", "", action="_gpuadvise_argument"), TEMPLATES)

    def test_profile_names(self):
        self.assertEqual(zsh("", action="_gpuadvise_cpus"), NAMES["cpu"] | {"local"})
        self.assertEqual(zsh("", action="_gpuadvise_gpus"), NAMES["gpu"] | {"local", "all"})


if __name__ == "__main__":
    unittest.main()
