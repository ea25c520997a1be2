"""Running a command with a terminal for its output."""
import contextlib
import os
import pty
import subprocess
import termios


def on_terminal(*command, columns=80):
    reader, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, columns))
    with subprocess.Popen(command, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        # A terminal passes on its output in pieces, and ends it with an error.
        with contextlib.suppress(OSError):
            while piece := os.read(reader, 1 << 16):
                shown += piece
    os.close(reader)
    return shown.decode()
