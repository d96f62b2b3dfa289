"""Runs as a lit configuration, and describes another suite's for atomcheck.

It reads question.json from its own folder and writes answer.json there. lit.rs has both formats.
"""

from __future__ import annotations

import copy
import json
import os
import re
import shutil
import sys
import warnings
from typing import Any

import lit.discovery
import lit.formats

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    try:
        import sre_parse
    except ImportError:
        from re import _parser as sre_parse  # type: ignore[attr-defined,no-redef]


def watch_inputs() -> set[str]:
    """Collects the paths that Python opens, runs or asks about from now on."""
    inputs = {os.path.abspath(sys.argv[0])}
    real_stat = os.stat

    def note(path: object) -> None:
        if isinstance(path, (str, os.PathLike)):
            inputs.add(os.path.abspath(path))

    def stat(path: Any, **options: Any) -> os.stat_result:
        note(path)
        return real_stat(path, **options)

    def audit(event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and args[2] & (os.O_WRONLY | os.O_RDWR) == 0:
            note(args[0])
        elif event == "subprocess.Popen":
            note(shutil.which(args[0]))

    os.stat = stat
    sys.addaudithook(audit)
    return inputs


def describe_substitution(pattern: str, value: Any, tools: tuple[str, str]) -> dict[str, Any]:
    """Finds the longest text that every match contains, so that most patterns need no compiling."""
    parsed = sre_parse.parse(pattern)
    runs = [""]
    for kind, code in parsed.data:
        if str(kind) == "LITERAL" and isinstance(code, int):
            runs[-1] += chr(code)
        else:
            runs.append("")
    uses_groups = type(value).__name__ == "SubstituteCaptures"
    value = str(value).replace(*tools)
    if uses_groups:
        value = re.sub(r"\\(\d+)|\\g<(\w+)>", r"${\1\2}", value.replace("$", "$$"))
    ignores_case = parsed.state.flags & re.IGNORECASE
    return {
        "text": "" if ignores_case else max(runs, key=len),
        "pattern": pattern if len(runs) > 1 or ignores_case else None,
        "value": value,
        "uses_groups": uses_groups,
    }


def describe(config: Any, llvm_bin: str | None) -> dict[str, Any]:
    test_format = config.test_format
    environment = dict(config.environment)
    tools = ("", "")
    if llvm_bin:
        # The user's choice of LLVM wins over the one that the configuration spells out.
        environment["PATH"] = os.pathsep.join([llvm_bin, environment.get("PATH", "")])
        configured = getattr(config, "llvm_tools_dir", None)
        if configured and os.path.realpath(configured) != os.path.realpath(llvm_bin):
            tools = (os.path.join(configured, ""), os.path.join(llvm_bin, ""))
    unsupported = None
    if config.unsupported:
        unsupported = getattr(config, "unsupported_because", "its lit configuration says so")
    elif not uses_run_lines(test_format):
        unsupported = f"only lit can run the test format {type(test_format).__name__}"
    substitutions = [*getattr(test_format, "extra_substitutions", []), *config.substitutions]
    return {
        "suffixes": sorted(config.suffixes),
        "excludes": sorted(config.excludes),
        "substitutions": [describe_substitution(old, new, tools) for old, new in substitutions],
        "recursion_limit": getattr(config, "recursiveExpansionLimit", None),
        "features": sorted(map(str, config.available_features)),
        "unsupported": unsupported,
        "environment": {name: str(value) for name, value in environment.items()},
        "pipefail": bool(config.pipefail),
        "external_shell": bool(getattr(test_format, "execute_external", False)),
    }


def uses_run_lines(test_format: Any) -> bool:
    """Whether the format runs a test's RUN lines and nothing else."""
    execute = getattr(type(test_format), "execute", None)
    return execute is lit.formats.ShTest.execute and not test_format.preamble_commands


def configure(config: Any, root: str, base: dict[str, Any]) -> None:
    """Gives `config` what the lit.local.cfg files of an LLVM checkout read."""
    config.test_format = lit.formats.ShTest(False)
    config.suffixes = set(base["suffixes"])
    config.excludes = set(base["excludes"])
    config.substitutions = [
        (re.escape(each["text"]), each["value"]) for each in base["substitutions"]
    ]
    config.available_features = set(base["features"])
    config.environment = base["environment"]
    config.targets = frozenset(base["targets"])
    config.targets_to_build = " ".join(base["targets"])
    config.target_triple = config.host_triple = base["triple"]
    config.llvm_tools_dir = base["tools_dir"] or ""
    config.llvm_src_root = os.path.dirname(root)
    config.test_source_root = config.test_exec_root = root
    config.python_executable = sys.executable
    config.spirv_tools_tests = config.have_vc_rev = config.force_vc_rev = False


def load_local(config: Any, folder: str, lit_config: Any) -> Any:
    """A copy of `config` with the folder's lit.local.cfg applied. That may well need a build."""
    local = copy.deepcopy(config)
    path = lit.discovery.chooseConfigFileFromDir(folder, lit_config.local_config_names)
    try:
        local.load_from_path(path, lit_config)
    except SystemExit:
        local = copy.deepcopy(config)
        local.unsupported = True
        local.unsupported_because = f"{path} needs a build tree"
    return local


def answer(question: dict[str, Any], config: Any, lit_config: Any) -> dict[str, Any]:
    root = question["root"]
    configs: dict[str, Any] = {}
    if question["base"]:
        configure(config, root, question["base"])
        source_root = exec_root = root
        for folder in question["folders"]:
            above = [other for other in configs if folder.startswith(other + os.sep)]
            parent = configs[max(above, key=len)] if above else config
            configs[folder] = load_local(parent, folder, lit_config)
    else:
        suite, _ = lit.discovery.getTestSuite(root, lit_config, {})
        config, source_root, exec_root = suite.config, suite.source_root, suite.exec_root
        seen: dict[Any, Any] = {}
        for folder in question["folders"]:
            parts = os.path.relpath(folder, source_root).split(os.sep)
            path = tuple(part for part in parts if part != os.curdir)
            configs[folder] = lit.discovery.getLocalConfig(suite, path, lit_config, seen)
    if lit_config.numErrors:
        sys.exit(2)
    llvm_bin = question["llvm_bin"]
    return {
        "name": config.name,
        "source_root": source_root,
        "exec_root": exec_root,
        "top": describe(config, llvm_bin),
        "folders": {folder: describe(local, llvm_bin) for folder, local in configs.items()},
    }


def main(config: Any, lit_config: Any) -> None:
    here = os.path.dirname(__file__)
    with open(os.path.join(here, "question.json"), encoding="utf-8") as file:
        question = json.load(file)
    inputs = watch_inputs()
    result = answer(question, config, lit_config)
    result["inputs"] = sorted(inputs)
    with open(os.path.join(here, "answer.json"), "w", encoding="utf-8") as file:
        json.dump(result, file)
    sys.exit(0)


# lit defines these two before it runs a configuration.
main(globals()["config"], globals()["lit_config"])
