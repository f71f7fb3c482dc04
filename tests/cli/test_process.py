"""The command as a process: pipes, terminals, signals and what it imports."""

import gzip
import os
import pty
import select
import shlex
import signal
import subprocess
import sys
import termios
from subprocess import PIPE

import pytest

COMMAND = [sys.executable, "-m", "pysetops"]
TRIANGLE = b"1 2\n2 3\n1 3\n"
MORE_THAN_A_PIPE_HOLDS = TRIANGLE * 200_000


def test_compressed_standard_input():
    done = subprocess.run([*COMMAND, "triangles", "-"], input=gzip.compress(TRIANGLE), capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"1\n", b"")


@pytest.mark.parametrize("output", ["/dev/stdout >>", "/dev/stderr 2>>", "/dev/fd/3 3>>", "link >>"])
def test_a_log_is_appended_to(tmp_path, output):
    (tmp_path / "link").symlink_to("/dev/stdout")
    (log := tmp_path / "log").write_text("earlier\n")
    command = f"{shlex.join(COMMAND)} match - -o {output} log"
    subprocess.run(command, shell=True, input=b"1 2\n", cwd=tmp_path, check=True)
    assert log.read_text() == "earlier\n1\t2\n"


@pytest.mark.parametrize("setup", ["", "del os.O_TMPFILE"], ids=["a file without a name", "a temporary name"])
def test_sigterm_leaves_nothing_behind(tmp_path, setup):
    script = f"""import os, signal, pysetops.cli, pysetops.io._writing as writing
{setup}
writing.write_rows = lambda *_: signal.raise_signal(signal.SIGTERM)
pysetops.cli.main(["generate", "mesh", "2", "-o", "g.txt"])"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 128 + signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_a_closed_pipe_is_quiet():
    with subprocess.Popen(
        [*COMMAND, "generate", "mesh", "300", "-o", "-"], stdout=PIPE, stderr=PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_ctrl_c_stops_without_a_traceback():
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE}
    with subprocess.Popen([*COMMAND, "triangles", "-"], preexec_fn=as_in_a_terminal, **pipes) as process:
        process.stdin.write(MORE_THAN_A_PIPE_HOLDS)  # returns once the command is reading
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stdout.read(), process.stderr.read()) == (-signal.SIGINT, b"", b"")


def test_a_long_read_shows_progress_on_a_terminal():
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with subprocess.Popen([*COMMAND, "triangles", "-"], stdin=PIPE, stdout=PIPE, stderr=terminal) as process:
        for _ in range(50):
            process.stdin.write(MORE_THAN_A_PIPE_HOLDS)
            if shown := select.select([screen], [], [], 0.2)[0]:
                break
        assert process.communicate()[0] == b"1\n"
    assert shown
    assert b"B/s" in os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize(
    ("arguments", "needless"),
    [
        (["--help"], {"pyarrow", "scipy"}),
        (["triangles", "-"], {"pandas", "scipy", "torch", "tqdm", "pyarrow.compute"}),
    ],
)
def test_slow_imports_are_avoided(arguments, needless):
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments]
    log = subprocess.run(command, input=TRIANGLE, capture_output=True, check=True).stderr.decode()
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "pysetops.cli" in imported
    assert not imported & needless
