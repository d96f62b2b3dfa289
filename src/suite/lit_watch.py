"""Records what a lit configuration depends on, so that its result can be reused safely.

Only what is listed here counts as understood. Anything else that could bring in news from
outside, such as the clock, a socket or an extension module, makes the result unfit to keep.
lit_inputs.rs reads the record.
"""

# Long lists of names read better as words.
# ruff: noqa: SIM905

from __future__ import annotations

import builtins
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import types
from typing import Any

# Standard modules that reach the outside only through what this file watches.
WATCHED_MODULES = frozenset(
    """__future__ abc argparse ast codecs collections configparser contextlib copy csv dataclasses
    enum errno fnmatch functools glob hashlib io itertools json locale math operator os pathlib
    pipes platform posixpath re shlex shutil site stat string struct subprocess sys tempfile
    textwrap traceback types typing warnings""".split()
)
# Functions of `os` whose results are fixed by the cache's key, or are seen by the audit hook.
HARMLESS_FUNCTIONS = frozenset(
    """chdir close dup fspath fstat getcwd getcwdb getegid geteuid getgid getuid listdir mkdir open
    pipe putenv read scandir strerror uname unsetenv waitpid waitstatus_to_exitcode write
    WEXITSTATUS WIFEXITED WIFSIGNALED WIFSTOPPED WTERMSIG""".split()
)
PATH_QUERIES = frozenset(["access", "lstat", "readlink", "stat"])
# Callers of `stat` that learn no more of a folder than that it is one.
KIND_QUERIES = frozenset("exists lexists isdir isfile islink realpath _joinrealpath".split())
REPEATABLE_OPTIONS = frozenset(
    """bufsize close_fds cwd encoding env errors shell stderr stdin stdout text
    universal_newlines""".split()
)
STANDARD_LIBRARY = os.path.join(sysconfig.get_path("stdlib"), "")

paths: dict[str, set[str]] = {"asked": set(), "read": set(), "written": set()}
commands: list[RecordedPopen] = []
temporaries: list[str] = []
untracked: list[str] = []


def note(use: str, path: Any) -> None:
    if isinstance(path, int):
        return
    # Not abspath, which takes `link/..` for `.`.
    path = os.path.join(os.getcwd(), os.fsdecode("." if path is None else path))
    if use == "read" and path.startswith(("/proc/", "/sys/", "/dev/")) and path != os.devnull:
        untracked.append(path)
    elif path != os.devnull:
        paths[use].add(path)


def on_audit_event(event: str, args: tuple[Any, ...]) -> None:
    if event == "open":
        note("written" if args[2] & os.O_WRONLY else "read", args[0])
    elif event == "os.mkdir":
        note("asked", args[0])
    elif event == "os.listdir":
        note("read", args[0])
    elif event == "os.scandir" and isinstance(args[0], int):
        untracked.append(event)
    elif event == "os.scandir":
        # Its entries can be asked for their sizes and times without another event.
        folder = os.fsdecode(args[0] or ".")
        note("read", folder)
        for name in os.listdir(folder) if os.path.isdir(folder) else []:
            note("asked", os.path.join(folder, name))
    elif event == "import":
        # A module may appear in any of these, and change what the import finds.
        for folder in sys.path:
            note("read", folder)
    elif event.startswith("tempfile."):
        temporaries.append(os.fsdecode(args[0]))
    elif event.startswith(("ctypes.", "socket.")):
        untracked.append(event)


def watched(name: str, function: Any) -> Any:
    def call(*args: Any, **options: Any) -> Any:
        caller = sys._getframe(1)
        path = args[0] if args and options.get("dir_fd") is None else None
        if name in PATH_QUERIES and path is not None:
            learns_times = "stat" in name and caller.f_code.co_name not in KIND_QUERIES
            note("read" if learns_times else "asked", path)
        elif caller.f_globals.get("__name__") != "tempfile" and path not in temporaries:
            untracked.append(f"os.{name}")
        return function(*args, **options)

    return call


def is_standard(module_globals: dict[str, Any]) -> bool:
    path = module_globals.get("__file__") or STANDARD_LIBRARY
    return path.startswith(STANDARD_LIBRARY) and "-packages" not in path


def watch_imports() -> None:
    real_import = builtins.__import__

    def watched_import(name: str, *args: Any, **options: Any) -> Any:
        module = real_import(name, *args, **options)
        if not is_standard(sys._getframe(1).f_globals):
            is_source = (getattr(module, "__file__", None) or "").endswith(".py")
            is_traceable = is_source and not is_standard(vars(module))
            if not is_traceable and name.partition(".")[0] not in WATCHED_MODULES:
                untracked.append(f"import {name}")
        return module

    builtins.__import__ = watched_import


def as_bytes(data: Any) -> list[int]:
    return list(data.encode(errors="surrogateescape") if isinstance(data, str) else data)


class RecordedPipe:
    """A child's output. Only reading it whole can be compared with a later run."""

    def __init__(self, pipe: Any, record: dict[str, Any], name: str) -> None:
        self.pipe, self.record, self.name = pipe, record, name
        self.close = pipe.close

    def read(self, *size: Any) -> Any:
        if size:
            untracked.append("a partial read of a pipe")
        data = self.pipe.read(*size)
        self.record[self.name] = self.record.get(self.name, []) + as_bytes(data)
        return data

    def __getattr__(self, name: str) -> Any:
        untracked.append(f"{name} of a pipe")
        return getattr(self.pipe, name)

    def __iter__(self) -> Any:
        return self.__getattr__("__iter__")()

    def __next__(self) -> Any:
        return self.__getattr__("__next__")()

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class RecordedPopen(subprocess.Popen):  # type: ignore[type-arg]
    """Keeps a command, and as much of its result as the configuration looks at."""

    stdout: Any
    stderr: Any

    def __init__(self, args: Any, *positional: Any, **options: Any) -> None:
        words = [args] if isinstance(args, (str, bytes, os.PathLike)) else list(args)
        shell = ["/bin/sh", "-c"] if options.get("shell") else []
        argv = shell + [os.fsdecode(word) for word in words]
        given = options.get("env")
        env = dict(os.environ if given is None else given)
        env = {os.fsdecode(name): os.fsdecode(value) for name, value in env.items()}
        cwd = os.path.join(os.getcwd(), os.fsdecode(options.get("cwd") or ""))
        name = os.path.join(cwd, argv[0]) if os.sep in argv[0] else argv[0]
        program = shutil.which(name, path=env.get("PATH", os.defpath))
        note("asked", cwd)
        own_streams = (None, subprocess.PIPE, subprocess.DEVNULL, subprocess.STDOUT)
        streams = [options.get(stream) for stream in ("stdin", "stdout", "stderr")]
        has_own_streams = all(stream in own_streams for stream in streams)
        if positional or set(options) - REPEATABLE_OPTIONS or not has_own_streams:
            untracked.append(f"the way {argv[0]} is started")

        super().__init__(args, *positional, **options)
        self.record: dict[str, Any] = {
            "program": os.path.join(cwd, program or name),
            "argv": argv,
            "env": env,
            "cwd": cwd,
            "merge_stderr": options.get("stderr") == subprocess.STDOUT,
            "stdin": None if self.stdin else [],
        }
        self.pipes = self.stdout, self.stderr
        self.stdout = self.stdout and RecordedPipe(self.stdout, self.record, "stdout")
        self.stderr = self.stderr and RecordedPipe(self.stderr, self.record, "stderr")
        commands.append(self)

    def communicate(self, input: Any = None, timeout: float | None = None) -> Any:
        self.stdout, self.stderr = self.pipes
        if self.stdin and "stdout" not in self.record:
            self.record["stdin"] = as_bytes(input or b"")
        try:
            output = super().communicate(input, timeout)
        except subprocess.TimeoutExpired:
            untracked.append("a command that timed out")
            raise
        for name, data in zip(("stdout", "stderr"), output):
            if data is not None:
                self.record[name] = self.record.get(name, []) + as_bytes(data)
        return output


def start() -> None:
    for name, function in list(vars(os).items()):
        is_system_call = isinstance(function, types.BuiltinFunctionType)
        if is_system_call and name not in HARMLESS_FUNCTIONS:
            setattr(os, name, watched(name, function))
    subprocess.Popen = RecordedPopen  # type: ignore[misc]
    watch_imports()
    sys.addaudithook(on_audit_event)


def finish(answer: Any, scratch: str) -> dict[str, Any]:
    """The record, without the paths in `scratch`, which are new each time."""
    modules = [getattr(module, "__file__", None) for module in list(sys.modules.values())]
    for path in filter(None, [sys.executable, sys.argv[0], *modules]):
        note("read", path)
    for command in commands:
        command.record["status"] = command.returncode
        has_ended = command.returncode is not None or "stdout" in command.record
        if not has_ended or command.record["stdin"] is None:
            untracked.append(f"the exchange with {command.record['argv'][0]}")
    records = [command.record for command in commands]
    for path in temporaries:
        # Its name is random, so it must have left no trace.
        if os.path.lexists(path) or os.path.basename(path) in json.dumps([answer, records]):
            untracked.append(path)
    kept = {use: sorted(p for p in paths[use] if not p.startswith(scratch)) for use in paths}
    return {**kept, "commands": records, "untracked": untracked}
