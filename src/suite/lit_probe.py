"""Runs as a lit configuration, and describes another suite's for atomcheck.

It reads question.json from its own folder and writes answer.json and inputs.json there. lit.rs has
the formats. The answer is null if the suite needs a build tree.
"""

from __future__ import annotations

import copy
import json
import os
import re
import shlex
import sys
import warnings
from pathlib import Path
from typing import Any

import lit.discovery
import lit.formats

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    try:
        import sre_parse
    except ImportError:
        from re import _parser as sre_parse  # type: ignore[attr-defined,no-redef]

HERE = os.path.dirname(__file__)
sys.path.insert(0, HERE)
import lit_watch

sys.path.remove(HERE)

# How CMake's settings are named, for tests that were copied away from their site template.
BUILD_SETTING = re.compile(
    r"(build|enable|has|have|host|include|llvm|native)_.*|.*_(dir|executable|root|tests)"
)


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


def describe(config: Any, lit_config: Any, llvm_bin: str | None) -> dict[str, Any]:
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
    is_ours = config.unsupported or test_format is None or uses_run_lines(test_format)
    substitutions = [*getattr(test_format, "extra_substitutions", []), *config.substitutions]
    return {
        "suffixes": sorted(config.suffixes if test_format else []),
        "excludes": sorted(config.excludes),
        "substitutions": [describe_substitution(old, new, tools) for old, new in substitutions],
        "recursion_limit": getattr(config, "recursiveExpansionLimit", None),
        "features": sorted(map(str, config.available_features)),
        "unsupported": unsupported,
        "other_format": None if is_ours else type(test_format).__name__,
        "googletest": None if config.unsupported else describe_googletest(test_format),
        "environment": {name: str(value) for name, value in environment.items()},
        "pipefail": bool(config.pipefail),
        "external_shell": bool(getattr(test_format, "execute_external", False)),
        # lit 23 moved the limit from the whole run to each configuration.
        "time_limit": getattr(config, "maxIndividualTestTime", 0)
        or lit_config.maxIndividualTestTime
        or 0,
        "retries": getattr(config, "test_retry_attempts", None),
        "lit_version": lit.__versioninfo__[0],
    }


def describe_googletest(test_format: Any) -> dict[str, Any] | None:
    if type(test_format) is not lit.formats.GoogleTest:
        return None
    run_under = getattr(test_format, "run_under", None) or []
    return {
        "subfolders": [folder or "." for folder in test_format.test_sub_dirs],
        "suffixes": sorted(test_format.test_suffixes),
        "prefixes": sorted(getattr(test_format, "test_prefixes", None) or [""]),
        "run_under": shlex.split(run_under) if isinstance(run_under, str) else run_under,
        "python": sys.executable,
    }


def uses_run_lines(test_format: Any) -> bool:
    """Whether the format takes each file for one test, and runs its RUN lines and nothing else."""
    is_stock = all(
        getattr(type(test_format), method, None) is getattr(lit.formats.ShTest, method, None)
        for method in ("execute", "getTestsInDirectory", "getTestsForPath")
    )
    return is_stock and not getattr(test_format, "preamble_commands", None)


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


def lacks_build_tree(stop: SystemExit, root: str) -> bool:
    """Whether lit gave up on a file because it reads something that only a build sets up."""
    cause = stop.__context__
    if not isinstance(cause, AttributeError):
        return False
    if str(cause).startswith("'NoneType'"):
        frame = cause.__traceback__
        while frame and frame.tb_next:
            frame = frame.tb_next
        return frame is not None and frame.tb_frame.f_globals.get("llvm_config", True) is None
    missing = re.match(r"'TestingConfig' object has no attribute '(\w+)'", str(cause))
    if not missing:
        return False
    templates = ["lit.site.cfg.py.in", "lit.site.cfg.in"]
    template = lit.discovery.chooseConfigFileFromDir(root, templates)
    if not template:
        return bool(BUILD_SETTING.fullmatch(missing[1]))
    main = lit.discovery.chooseConfigFileFromDir(root, ["lit.cfg.py", "lit.cfg"])
    texts = (Path(path).read_text(errors="replace") for path in (template, main) if path)
    return any(re.search(rf"config\.{missing[1]}\s*=[^=]", text) for text in texts)


def load_local(parent: Any, folder: str, lit_config: Any, bare_root: str | None) -> Any:
    """`parent` with the folder's lit.local.cfg applied. `bare_root` is a suite without a build."""
    if hasattr(parent, "unsupported_because"):
        return parent
    local = copy.deepcopy(parent)
    path = lit.discovery.chooseConfigFileFromDir(folder, lit_config.local_config_names)
    try:
        local.load_from_path(path, lit_config)
    except SystemExit as stop:
        if not bare_root or not lacks_build_tree(stop, bare_root):
            raise
        local = copy.deepcopy(parent)
        local.unsupported = True
        local.unsupported_because = "its lit.local.cfg needs a build tree"
    return local


def load_suite(root: str, lit_config: Any) -> Any:
    """None if the suite needs a build tree, and this lit knows of none for it."""
    path = lit.discovery.dirContainsTestSuite(root, lit_config)
    if not path:
        return None
    built = {os.path.realpath(source) for source in lit_config.params.get("config_map", {})}
    has_site = os.path.basename(path).startswith("lit.site.") or os.path.realpath(path) in built
    try:
        return lit.discovery.getTestSuite(root, lit_config, {})[0]
    except SystemExit as stop:
        if has_site or not lacks_build_tree(stop, root):
            raise
        return None


def answer(question: dict[str, Any], config: Any, lit_config: Any) -> dict[str, Any] | None:
    root = source_root = exec_root = question["root"]
    if question["base"]:
        configure(config, root, question["base"])
    else:
        suite = load_suite(root, lit_config)
        if suite is None:
            return None
        config, source_root, exec_root = suite.config, suite.source_root, suite.exec_root

    configs: dict[Path, Any] = {}

    def above(folder: Path) -> Any:
        return next((configs[each] for each in folder.parents if each in configs), config)

    for local in question["folders"]:
        folder = Path(local["path"])
        steps = [folder, *folder.parents][: local["depth"]]
        if not any(step.name in above(step).excludes for step in steps):
            bare_root = root if question["base"] else None
            configs[folder] = load_local(above(folder), str(folder), lit_config, bare_root)
    if lit_config.numErrors:
        sys.exit(2)
    llvm_bin = question["llvm_bin"]
    return {
        "name": config.name,
        "source_root": source_root,
        "exec_root": exec_root,
        "tools_dir": str(getattr(config, "llvm_tools_dir", None) or "") or None,
        "top": describe(config, lit_config, llvm_bin),
        "folders": {
            str(folder): describe(local, lit_config, llvm_bin) for folder, local in configs.items()
        },
    }


def needed_temporaries(result: dict[str, Any]) -> list[str]:
    """The temporary paths that the tests are told of. atomcheck can replace only the exec root."""
    settings = json.dumps([result["top"], result["folders"]])
    named = (path for path in lit_watch.temporaries if os.path.basename(path) in settings)
    return [path for path in named if path != result["exec_root"] and os.path.lexists(path)]


def write(name: str, value: Any) -> None:
    # The inputs hold the environment, which is no other user's to read.
    descriptor = os.open(os.path.join(HERE, name), os.O_WRONLY | os.O_CREAT, 0o600)
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(json.dumps(value))


def main(config: Any, lit_config: Any) -> None:
    question = json.loads(Path(HERE, "question.json").read_bytes())
    said: list[str] = []
    lit_config.warning = lambda message: said.append(str(message))
    lit_watch.start()
    result = answer(question, config, lit_config)
    if result:
        result["temporaries"] = needed_temporaries(result)
        result["warnings"] = said
    write("inputs.json", lit_watch.finish(result, HERE))
    if result:
        result["exec_root_existed"] = os.path.isdir(result["exec_root"])
    write("answer.json", result)
    sys.exit(0)


# lit defines these two before it runs a configuration.
main(globals()["config"], globals()["lit_config"])
