"""Lets the real lit run a folder of tests with an installed LLVM, as atomcheck's oracle and peer.

    lit xtask/lit[/FOLDER] -Dtests=DIR -Dllvm=BIN [-Dours=BIN]

`ours` is searched before `llvm`. It holds stand-ins for FileCheck or for the update scripts.
"""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from typing import Any

import lit.formats

SCRIPT_TOOLS = {
    "update_analyze_test_checks": "opt",
    "update_llc_test_checks": "llc",
    "update_mir_test_checks": "llc",
    "update_test_checks": "opt",
}


def describe_llvm(config: Any, llvm: str) -> None:
    """Sets the features, and what the lit.local.cfg files of a checkout read."""

    def ask(*command: str) -> str:
        return subprocess.check_output([os.path.join(llvm, command[0]), *command[1:]], text=True)

    version = ask("llc", "--version")
    config.targets_to_build = ask("llvm-config", "--targets-built")
    config.targets = frozenset(config.targets_to_build.split())
    config.target_triple = version.partition("Default target:")[2].split()[0]
    config.llvm_src_root = os.path.dirname(config.test_source_root)
    config.llvm_tools_dir = llvm
    config.python_executable = sys.executable
    config.spirv_tools_tests = config.have_vc_rev = config.force_vc_rev = False

    features = config.available_features
    features.update(f"{target.lower()}-registered-target" for target in config.targets)
    features.update(["default_triple", f"system-{sys.platform}", f"target={config.target_triple}"])
    if "with assertions" in version:
        features.add("asserts")


def configure(config: Any, params: dict[str, str]) -> None:
    llvm, ours = params["llvm"], params.get("ours")
    config.name = "LLVM"
    config.test_format = lit.formats.ShTest(execute_external=False)
    config.suffixes = {".ll", ".mir", ".s", ".test", ".txt"}
    config.excludes = {"Inputs", "CMakeLists.txt", "LICENSE.txt", "README.txt"}
    config.test_source_root = os.path.abspath(params["tests"])
    config.test_exec_root = tempfile.mkdtemp(prefix="atomcheck-lit-")
    atexit.register(shutil.rmtree, config.test_exec_root, ignore_errors=True)
    search = [ours, llvm, os.environ["PATH"]]
    config.environment["PATH"] = os.pathsep.join(folder for folder in search if folder)
    describe_llvm(config, llvm)

    config.substitutions.append(("%ProtectFileCheckOutput", "env -u FILECHECK_OPTS"))
    config.substitutions.append(("%python", sys.executable))
    for script, tool in SCRIPT_TOOLS.items():
        command = f"{script}.py --{tool}-binary {llvm}/{tool} --version=1"
        config.substitutions.append((f"%{script}", command))


# lit defines these two before it runs a configuration.
configure(globals()["config"], globals()["lit_config"].params)
