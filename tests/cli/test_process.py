"""What shows only in a process of its own: imports, pipes, signals and the terminal."""

import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import numba
import pytest

import otsampling
from otsampling.cli import terminal

HOME = Path(otsampling.__file__).parent.parent


def popen(command, **options):
    """A process that heeds Ctrl-C. A background job, which pytest may be, hands down SIG_IGN."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:  # a handler, unlike SIG_IGN, becomes the default in the child
        return subprocess.Popen(command, cwd=HOME, **options)
    finally:
        signal.signal(signal.SIGINT, inherited)


def start(*arguments, flags=(), **streams):
    command = [sys.executable, *flags, "-m", "otsampling", *map(str, arguments)]
    return popen(command, env=os.environ | {"TERM": "xterm"}, **streams)


def imported(*arguments):
    with start(*arguments, flags=["-X", "importtime"], stderr=subprocess.PIPE) as process:
        lines = process.stderr.read().decode().splitlines()
    assert process.returncode == 0
    return {line.split("|")[-1].strip() for line in lines}


@pytest.mark.parametrize("arguments", [["--help"], ["sample", "--help"]])
def test_help_loads_no_numerical_library(arguments):
    modules = imported(*arguments)
    assert "cyclopts" in modules
    assert not modules & {"numpy", "numba", "shapely", "scipy"}


def test_an_svg_loads_only_what_it_needs(tmp_path):
    modules = imported("sample", "-n", 64, "-o", tmp_path / "a.svg")
    assert "shapely" in modules
    assert not modules & {"matplotlib", "PIL", "pyproj", "finufft", "scipy.stats", "scipy.spatial"}


def test_a_closed_pipe_ends_the_command_quietly():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with start("sample", "-n", 5000, flags=["-u"], **pipes) as process:
        assert process.stdout.readline().startswith(b"x,y")
        assert process.stdout.readline()  # so the pipe closes in the middle of a write
        process.stdout.close()
        complaint = process.stderr.read()
    assert process.returncode == 141
    assert b"rror" not in complaint


def test_ctrl_c_clears_the_bar_and_keeps_the_old_file(tmp_path):
    output = tmp_path / "a.svg"
    output.write_text("old")
    screen, tty = pty.openpty()
    with start("sample", "-n", 2000, "--iterations", 10**5, "-o", output, stderr=tty) as process:
        os.close(tty)
        shown = b""
        while b"iteration" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        while b"interrupted" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert process.returncode == -signal.SIGINT
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l")  # the cursor is back
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_while_writing_leaves_no_draft(tmp_path, number):
    with start("sample", "-n", 20_000, "--iterations", 0, "-o", tmp_path / "a.gpkg") as process:
        while not list(tmp_path.glob("*/a.gpkg")) and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(number)
    assert (process.returncode, list(tmp_path.iterdir())) == (-number, [])


def test_ctrl_c_ends_a_shell_loop(tmp_path):
    job = '"$0" -m otsampling sample -n 20000 --iterations 0 -o "$1/a.gpkg"'
    command = ["bash", "-c", f"for _ in 1; do {job}; echo on; done", sys.executable, tmp_path]
    with popen(command, stdout=subprocess.PIPE, process_group=0) as shell:
        while not list(tmp_path.glob("*/a.gpkg")) and shell.poll() is None:
            time.sleep(0.005)
        os.killpg(shell.pid, signal.SIGINT)  # as a terminal does
        assert shell.stdout.read() == b""
    assert shell.returncode == -signal.SIGINT


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing compiles")
def test_compiling_is_announced_once(capsys):
    double = numba.njit(lambda x: 2 * x)
    terminal._say_once.cache_clear()
    for value, expected in [(None, 0), (1, 1), (1.0, 0)]:
        with terminal.progress("Working"):
            assert value is None or double(value) == 2
        assert capsys.readouterr().err.count("Compiling") == expected
